"""The folder that `imgfilter split` writes. Its JSON lists the files in it, and only those are ever replaced."""

import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from imgfilter.errors import ArgumentError
from imgfilter.images import encode_png
from imgfilter.model import Pixels
from imgfilter.subpages.parts import SubPage, least_area
from imgfilter.subpages.site import site_files

VERSION = 1
MANIFEST, OVERVIEW = "split.json", "overview.png"
_FORMAT = "imgfilter-split"


def describe(source: str, screen: tuple[int, int], method: str, subpages: Sequence[SubPage]) -> dict[str, Any]:
    return {
        "format": _FORMAT,
        "version": VERSION,
        "source": source,
        "screen": screen,
        "method": method,
        "least_area": least_area(screen),
        "subpages": [
            {"number": number, "file": page.file, "label": page.label, "area": page.area}
            | {"sections": [asdict(section) for section in page.sections]}
            for number, page in enumerate(subpages, 1)
        ],
        "blocks": [
            {"subpage": number, "box": block.box, "number": block.number, "main": block.is_main, "text": block.text}
            for number, page in enumerate(subpages, 1)
            for block in page.blocks
        ],
    }


def write_folder(folder: Path, subpages: Sequence[SubPage], overview: Pixels, description: dict[str, Any]) -> None:
    """Replace an earlier split. Raises ArgumentError, with nothing written, if any other file is in the way."""
    files = site_files(subpages) | {OVERVIEW: encode_png(overview)}
    digests = {name: _digest(data) for name, data in files.items()}
    try:
        earlier = _unchanged_files(folder)
        for name, digest in digests.items():
            if os.path.lexists(folder / name) and name not in earlier and not _holds(folder, name, digest):
                raise _in_the_way(folder / name)
        for name in earlier - files.keys():
            (folder / name).unlink()
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        manifest = json.dumps(description | {"files": digests}, ensure_ascii=False, indent=1)
        (folder / MANIFEST).write_bytes(manifest.encode(errors="replace"))
    except OSError as error:
        raise ArgumentError(f"{error.filename or folder} cannot be written: {error.strerror}") from error


def _unchanged_files(folder: Path) -> set[str]:
    """The files of an earlier split that nobody has edited since."""
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return set()
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != _FORMAT or manifest["version"] != VERSION or path.is_symlink():
            raise _in_the_way(path)
        return {name for name, digest in manifest["files"].items() if _holds(folder, name, digest)}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise _in_the_way(path) from error


def _holds(folder: Path, name: str, digest: str) -> bool:
    path = folder / name
    is_inside = path.resolve().is_relative_to(folder.resolve()) and not path.is_symlink()
    return is_inside and path.is_file() and _digest(path.read_bytes()) == digest


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _in_the_way(path: Path) -> ArgumentError:
    return ArgumentError(f"{path} is not a file as this `imgfilter split` wrote it; move it, or name another folder")
