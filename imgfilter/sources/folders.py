"""The inputs in a folder."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from imgfilter.causes import Cause
from imgfilter.formats import HEAD_BYTES, HTML_SUFFIXES
from imgfilter.model import OUTPUT_MARKER
from imgfilter.sources.base import FailedSource
from imgfilter.sources.files import FileSource
from imgfilter.sources.lists import INPUT_SUFFIXES
from imgfilter.sources.mhtml import is_mhtml
from imgfilter.sources.neighbours import SAVED_FOLDER


def walk(folder: Path, skipped: Counter[str]) -> Iterator[FileSource | FailedSource]:
    """Sorted by name, at any depth. `skipped` counts the other files by their suffix."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        yield FailedSource(str(folder), Cause.UNREADABLE, error.strerror or "")
        return
    if any(entry.name == OUTPUT_MARKER for entry in entries):
        return
    pages = {path.stem for entry in entries if (path := Path(entry.name)).suffix.lower() in HTML_SUFFIXES}
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):  # a link to a folder could lead in a circle
            saved = SAVED_FOLDER.fullmatch(entry.name)
            if not (saved and saved[1] in pages):
                yield from walk(path, skipped)
        elif _is_input(path):
            yield FileSource(str(path), path.absolute())
        else:
            skipped[path.suffix.lower() or "no suffix"] += 1


def _is_input(path: Path) -> bool:
    try:
        if path.name.lower().endswith(INPUT_SUFFIXES):
            return path.is_file() or not path.exists()  # a dangling link gets its error record
        if not path.is_file() or path.suffix.lower() == ".eml":
            return False
        with path.open("rb") as file:
            return is_mhtml(file.read(HEAD_BYTES))
    except OSError:
        return False
