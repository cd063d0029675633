"""Giving memory back after a large job, so that the runner is small while it idles."""

import ctypes
import gc
import platform
import sys

from jobs import language, triage


def release_memory() -> None:
    _empty_caches()
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _empty_caches() -> None:
    """Word lists and weights are loaded in the midst of a pass, and pin far more pages than they fill."""
    for name, module in list(sys.modules.items()):
        if name.startswith((language.__name__, triage.__name__)):
            for value in list(vars(module).values()):
                if hasattr(value, "cache_clear"):
                    value.cache_clear()
