"""A path on this machine, or an address that fsspec knows, such as s3://bucket/folder."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Literal, cast

from imgfilter.errors import ArgumentError, SetupError

_BLOCK_BYTES = 16 << 20
_ADDRESS = re.compile(r"(?!file:)([a-z][a-z0-9+.-]+)://", re.IGNORECASE)


def is_remote(place: str | os.PathLike[str]) -> bool:
    return _ADDRESS.match(str(place)) is not None


def as_path(place: str | os.PathLike[str]) -> Path:
    """A remote place comes as a `UPath`, which has the methods of `Path`, but is known to no function of `os`."""
    if not (address := _ADDRESS.match(str(place))):
        return Path(str(place).removeprefix("file://")).expanduser()
    from upath import UPath

    try:
        is_web = address[1].lower() in ("http", "https")  # whose file system takes no such setting
        path = UPath(str(place)) if is_web else UPath(str(place), use_listings_cache=False)  # others write there too
        _ = path.fs
    except ImportError as error:
        way = "pip install 'imgfilter[s3]'" if address[1].startswith("s3") else str(error)
        raise SetupError(f"{address[0]} needs another package: {way}") from error
    except ValueError as error:
        raise ArgumentError(f"{address[0]} is no kind of address that fsspec knows") from error
    return cast(Path, path)


def read_range(path: Path, start: int, length: int) -> bytes:
    """On an object store this is one request, for just these bytes."""
    if file_system := getattr(path, "fs", None):
        return bytes(file_system.cat_file(str(path), start=start, end=start + length))
    with path.open("rb") as file:
        file.seek(start)
        return file.read(length)


def stamp_of(path: Path) -> str:
    """What changes with a file, without reading it."""
    if file_system := getattr(path, "fs", None):
        return _stamp(file_system.info(str(path)))
    return f"{(status := path.stat()).st_size}-{status.st_mtime_ns}"


def listing(folder: Path) -> dict[str, tuple[int, str]]:
    """The size and the stamp of each file in the folder, by its name. An object store gives a thousand at a time."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if file_system := getattr(folder, "fs", None):
            found = (entry for entry in file_system.ls(str(folder), detail=True) if entry["type"] == "file")
            return {entry["name"].rpartition("/")[2]: (entry["size"], _stamp(entry)) for entry in found}
        return {path.name: (path.stat().st_size, stamp_of(path)) for path in folder.iterdir() if path.name[0] != "."}
    return {}


def _stamp(about: dict[str, Any]) -> str:
    """Each kind of store has its own name for what tells a file's versions apart."""
    version = next(filter(None, map(about.get, ("ETag", "etag", "mtime", "LastModified", "created"))), "")
    return f"{about['size']}-{version}".replace('"', "").replace("@", "")


def write_at_once(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, never a part. An object store gives that by itself."""
    if is_remote(path):
        path.write_bytes(data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    (draft := path.with_name(f".{path.name}-{os.urandom(4).hex()}")).write_bytes(data)
    draft.replace(path)


def copy_to(local: Path, target: Path) -> None:
    """The copy is on the disk, or in the store, when this returns."""
    if not is_remote(target):
        target.parent.mkdir(parents=True, exist_ok=True)
    with local.open("rb") as source, open_file(target, "wb") as copy:
        shutil.copyfileobj(source, copy, _BLOCK_BYTES)
        if not is_remote(target):
            copy.flush()
            os.fsync(copy.fileno())


def open_file(path: Path, mode: Literal["rb", "wb"] = "rb", block_size: int = _BLOCK_BYTES) -> BinaryIO:
    """A remote file is moved in blocks of this size, where fsspec would hold 50 MB and more."""
    if file_system := getattr(path, "fs", None):
        return cast(BinaryIO, file_system.open(str(path), mode, block_size=block_size))
    return path.open(mode)
