"""Rows of CSV and JSON lines, as people save them."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from imgfilter.sources.kinds import MAX_FILE_BYTES

TABLE_SUFFIXES, JSON_SUFFIXES = (".csv", ".tsv"), (".jsonl", ".ndjson")
DELIMITERS = "\t;,|"

_TITLE_ROWS = 20


def column_name(heading: str) -> str:
    return heading.strip().casefold()


def lines_of(text: str) -> io.StringIO:
    return io.StringIO(text, newline=None)


def cells_of(lines: Iterable[str], delimiter: str) -> Any:
    """A `csv.reader`. A cell may hold a whole page."""
    csv.field_size_limit(MAX_FILE_BYTES)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def json_rows(text: str) -> Iterator[tuple[int, object]]:
    """Each line's number, and its value or its fault. One array may stand in place of the lines."""
    if text.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            yield from enumerate(json.loads(text), 1)
            return
    for number, line in enumerate(lines_of(text), 1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except (ValueError, RecursionError) as error:
            yield number, error


def headed_rows(text: str, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[int, object]]:
    """Each row's line, and its cells by column or its fault. The separator is whichever one yields the header."""
    for delimiter in DELIMITERS:
        rows = cells_of(lines_of(text), delimiter)
        top = ([*map(column_name, row)] for row in islice(filter(any, rows), _TITLE_ROWS))
        if header := next(filter(is_header, top), None):
            too_wide = ValueError(f"it has more cells than the header; quote a cell with {delimiter!r}")
            for row in rows:
                if [*map(column_name, row)] != header:
                    yield rows.line_num, too_wide if any(row[len(header) :]) else dict(zip(header, row, strict=False))
            return
