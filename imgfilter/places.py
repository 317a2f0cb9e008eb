"""A path on this machine, or an address that fsspec knows, such as s3://bucket/folder."""

import os
import re
from pathlib import Path
from typing import cast

from imgfilter.errors import ArgumentError, SetupError

_ADDRESS = re.compile(r"(?!file:)([a-z][a-z0-9+.-]+)://", re.IGNORECASE)


def is_remote(place: str | os.PathLike[str]) -> bool:
    return _ADDRESS.match(str(place)) is not None


def as_path(place: str | os.PathLike[str]) -> Path:
    """A remote place comes as a `UPath`, which has the methods of `Path`, but is known to no function of `os`."""
    if not (address := _ADDRESS.match(str(place))):
        return Path(str(place).removeprefix("file://")).expanduser()
    from upath import UPath

    try:
        path = UPath(str(place), use_listings_cache=False)  # other machines write there too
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
        return bytes(file_system.cat_file(str(path), start, start + length))
    with path.open("rb") as file:
        file.seek(start)
        return file.read(length)
