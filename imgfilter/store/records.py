"""records.jsonl: one line of JSON for each input."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from imgfilter.credentials import Secrets
from imgfilter.errors import ArgumentError
from imgfilter.model import OUTPUT_MARKER
from imgfilter.record import Record
from imgfilter.record.files import Storage
from imgfilter.record.lines import Line, from_line
from imgfilter.record.masking import masked
from imgfilter.record.migrations import migrated
from imgfilter.version import RECORD_VERSION

RECORDS = "records.jsonl"

_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")  # to some readers


def read_records(folder: str | os.PathLike[str], start: int = 0) -> Iterator[tuple[int, Line]]:
    """Each whole line from byte `start` on, as plain JSON, with the offset of its end. `Results` gives typed records.

    A line still being written is left out. While a run is going, a later line for a `source` supersedes an earlier one.
    Raises ArgumentError, at once if `folder` is no output folder, and on reaching a line that is damaged or too new.
    """
    path = Path(folder, RECORDS)
    if not (path.is_file() and path.with_name(OUTPUT_MARKER).exists()):
        raise not_an_output_folder(folder)
    return lines_at(path, start)


def not_an_output_folder(folder: object) -> ArgumentError:
    return ArgumentError(f"{folder} is not an output folder; make one with `imgfilter extract INPUT -o DIR`")


def lines_at(path: Path, start: int = 0) -> Iterator[tuple[int, Line]]:
    with path.open("rb") as file:
        file.seek(start)
        yield from lines_in(file, str(path), start)


def lines_in(file: Iterable[bytes], name: str, end: int = 0) -> Iterator[tuple[int, Line]]:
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
            raise ArgumentError(f"{name}: the line at byte {start} is not a record; remove it") from error
        if is_newer:
            raise ArgumentError(f"{name} was written by a newer imgfilter; upgrade to read it")
        yield end, line


def encode_line(line: Line) -> bytes:
    text = json.dumps(line, ensure_ascii=False)
    if not text.isascii():
        text = _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text.encode(errors="replace") + b"\n"


class RecordReader:
    """Makes records of a folder's lines, whichever release wrote them."""

    def __init__(self, folder: Path, storage: Storage) -> None:
        self._folder, self._storage = folder, storage

    def __call__(self, line: Line) -> Record:
        try:
            record = from_line(migrated(line, lambda path: self._pictures.get(path)), self._storage)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise ArgumentError(
                f"{self._folder}: the record of {line['source']} is damaged ({error!r}); remove its line"
            ) from error
        if line["version"] == 1:  # which wrote URLs as they were given
            return masked(record, Secrets([record.source, record.url, record.options.base_url]))
        return record

    @cached_property
    def _pictures(self) -> dict[str, Line]:
        lines = (line for _, line in read_records(self._folder))
        return {entry["file"]: entry for line in lines for entry in line["pictures"] if entry["file"]}
