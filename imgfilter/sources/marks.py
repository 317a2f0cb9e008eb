"""Marks tell a later run whether an input has changed. One reads "content", or "content@times" for a file."""

import os
import stat
from pathlib import Path

from isal import isal_zlib

_BLOCK_BYTES = 1 << 18


def mark_data(data: bytes) -> str:
    return f"{len(data)}-{isal_zlib.crc32(data):08x}"


def mark_file(path: Path, known: str = "") -> str:
    """The file's mark, or "" if it cannot be read. It is not read if its times are those in the `known` mark."""
    try:
        status = path.stat()
        times = f"@{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
        if known.endswith(times):
            return known
        if not stat.S_ISREG(status.st_mode):
            return ""
        checksum = 0
        with path.open("rb", buffering=0) as file:
            while block := file.read(_BLOCK_BYTES):
                checksum = isal_zlib.crc32(block, checksum)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size}-{checksum:08x}{times}"


def content_of(mark: str) -> str:
    return mark.partition("@")[0]


def is_unchanged(path: str | os.PathLike[str], mark: str) -> bool:
    return content_of(mark_file(Path(path), mark)) == content_of(mark)
