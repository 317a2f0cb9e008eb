"""A stamp tells a later run whether an input has changed. It reads "content", or "content@times" for a file."""

import os
import stat
from functools import lru_cache
from pathlib import Path

from isal import isal_zlib

_BLOCK_BYTES = 1 << 18


def stamp_data(data: bytes) -> str:
    return f"{len(data)}-{isal_zlib.crc32(data):08x}"


def stamp_file(path: Path, known: str = "") -> str:
    """The file's stamp, or "" if it cannot be read. It is not read if its times are those in the `known` stamp."""
    try:
        status = path.stat()
        times = f"@{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
        if known.endswith(times):
            return known
        if not stat.S_ISREG(status.st_mode):
            return ""
        return f"{status.st_size}-{_checksum(path, times):08x}{times}"
    except (OSError, ValueError):
        return ""


@lru_cache(256)
def _checksum(path: Path, times: str) -> int:
    """Each page of a long document asks for it, and so does each page that shares a style sheet."""
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = isal_zlib.crc32(block, checksum)
    return checksum


def content_of(stamp: str) -> str:
    return stamp.partition("@")[0]


def is_unchanged(path: str | os.PathLike[str], stamp: str) -> bool:
    return content_of(stamp_file(Path(path), stamp)) == content_of(stamp)
