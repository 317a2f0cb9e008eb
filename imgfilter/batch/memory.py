"""The allocator's settings, for the processes that are ours alone."""

import ctypes
import sys

_SETTINGS = {-1: 192 << 20, -3: 32 << 20, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX


def keep_freed_memory() -> None:
    """glibc would give each image's memory back to the system, and fault it in again: 6% of a screenshot's time."""
    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, value in _SETTINGS.items():
            tune(setting, value)
