"""Settings for glibc's `malloc`, which by default keeps much memory that a service has freed."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_KEPT_BYTES = 4 * 1024 * 1024


def limit_kept_memory() -> None:
    """Call it before any thread starts.

    Each thread would get a heap of its own, and one that has hashed a password would keep its
    19 MB. Threads that take turns on Python's lock gain nothing from separate heaps.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, _KEPT_BYTES)
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
