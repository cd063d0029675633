"""Giving memory back after a large job, so that the runner is small while it idles."""

import ctypes
import gc
import platform
import re
import sys

# The idle runner uses these, and the rules' version must stay that of the code that was loaded.
_KEPT = ("jobs.wording.", "jobs.diary.", "jobs.engine.read_once")


def release_memory() -> None:
    _empty_caches()
    re.purge()
    # The interpreter's own cache keeps a thousand names alive, scattered among the pass's garbage.
    if sys.version_info >= (3, 13):
        sys._clear_internal_caches()
    else:
        sys._clear_type_cache()
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _empty_caches() -> None:
    """Word lists and weights are loaded in the midst of a pass, and pin far more pages than they fill."""
    for name, module in list(sys.modules.items()):
        if name.startswith("jobs."):
            for value in list(vars(module).values()):
                if hasattr(type(value), "cache_clear") and not value.__module__.startswith(_KEPT):
                    value.cache_clear()
