"""The files of a record: where they go, and which of them may be removed."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from imgfilter.errors import ArgumentError
from imgfilter.sources.marks import is_unchanged
from imgfilter.store.records import Line

_LONGEST_STEM = 40  # characters, of up to four bytes each


def folder_name(source: str, *facts: str) -> str:
    """A readable name that is safe on any system, and differs with the facts.

    >>> folder_name("shots/My page.PNG"), folder_name("https://site.test/%E7%8C%AB?a=1")
    ('My-page-e350d382', 'site-test-猫-a5f1addf')
    """
    if address := re.match(r"https?://(?:www\.)?([^?#]*)", source, re.IGNORECASE):
        stem = unquote(address[1])
    else:
        stem = Path(source).stem
    words = "-".join(re.findall(r"\w+", unicodedata.normalize("NFC", stem)))[:_LONGEST_STEM].rstrip("-")
    digest = hashlib.sha256("\0".join((source, *facts)).encode(errors="backslashreplace")).hexdigest()
    return f"{words or 'page'}-{digest[:8]}"


def file_entries(line: Line) -> Iterator[Line]:
    """The parts of a line that have a `file`, with its `sha256` and `bytes`."""
    for picture in line["pictures"]:
        yield from (entry for entry in (picture, picture.get("original")) if entry and entry["file"])
    yield from filter(None, (line["screenshot"], line["mhtml"], *line["stages"].values()))


def path_in(folder: Path, file: str) -> Path:
    """Where a record's file is. Raises ArgumentError if an edited line or a link leads somewhere else."""
    path = folder / file
    if not re.fullmatch(r"[\w-]+/[\w-]+\.\w+", file) or path.parent.is_symlink() or path.is_symlink():
        raise ArgumentError(f"{path} is not a file that imgfilter wrote")
    return path


def input_screenshot(line: Line) -> Path | None:
    """The screenshot file that the record was made from, if it has not changed since."""
    given = line.get("input", {})
    is_screenshot = line.get("size") and not line["url"] and "@" in given.get("mark", "")
    return Path(given["key"]) if is_screenshot and is_unchanged(given["key"], given["mark"]) else None


def are_whole(folder: Path, line: Line) -> bool:
    try:
        return all(path_in(folder, entry["file"]).stat().st_size == entry["bytes"] for entry in file_entries(line))
    except (OSError, ArgumentError):
        return False


def remove_files(folder: Path, files: Iterable[tuple[str, str | None]]) -> None:
    """Remove files by their name and, where given, only with that SHA-256. A folder goes when it is empty."""
    for file, sha256 in files:
        with suppress(OSError, ArgumentError):
            path = path_in(folder, file)
            with suppress(FileNotFoundError):
                if sha256 is None or hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
                    path.unlink()
            path.parent.rmdir()
