"""What a process has to work with: its cores, and its memory."""

import ctypes
import gc
import os
import sys

_SETTINGS = {-1: 192 << 20, -3: 32 << 20, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def tune_memory() -> None:
    """For the processes that are ours alone.

    Python would look for cycles after each 700 new objects, though a page makes thousands and frees them all. And glibc
    would give each image's memory back to the system, and fault it in again for the next one.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if sys.platform == "linux" and (tune := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, value in _SETTINGS.items():
            tune(setting, value)
