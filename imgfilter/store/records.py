"""records.jsonl: one line of JSON for each input."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from imgfilter.errors import ArgumentError
from imgfilter.model import OUTPUT_MARKER
from imgfilter.version import RECORD_VERSION

RECORDS = "records.jsonl"

Line: TypeAlias = dict[str, Any]


def read_records(folder: str | os.PathLike[str], start: int = 0) -> Iterator[tuple[int, Line]]:
    """Each whole line from byte `start` on, with the offset of its end. A line still being written is left out.

    While a run is going, a later line for a `source` supersedes an earlier one. Raises ArgumentError, at once if
    `folder` is no output folder, and on reaching a line that is damaged or of a newer version.
    """
    path = Path(folder, RECORDS)
    if not (path.is_file() and path.with_name(OUTPUT_MARKER).exists()):
        raise ArgumentError(f"{folder} is not an output folder; make one with `imgfilter extract INPUT -o DIR`")
    return _lines(path, start)


def _lines(path: Path, end: int) -> Iterator[tuple[int, Line]]:
    with path.open("rb") as file:
        file.seek(end)
        for text in file:
            if not text.endswith(b"\n"):
                return
            start, end = end, end + len(text)
            if text.isspace():
                continue
            try:
                line = json.loads(text)
                is_newer, _ = line["version"] > RECORD_VERSION, line["source"]
            except (ValueError, KeyError, TypeError) as error:
                raise ArgumentError(f"{path}: the line at byte {start} is not a record; remove it") from error
            if is_newer:
                raise ArgumentError(f"{path} was written by a newer imgfilter; upgrade to read it")
            yield end, line
