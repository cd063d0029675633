"""Giving memory back after a large job, so that the runner is small while it idles."""

import ctypes
import gc
import platform

from jobs.triage.text import forget_folded


def release_memory() -> None:
    forget_folded()  # its entries were made all through a pass, and each would pin a page
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
