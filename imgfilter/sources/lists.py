"""Lists of URLs or paths: one to a line, or a column of a table or of JSON lines."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath

from imgfilter.errors import InputError
from imgfilter.images import IMAGE_SUFFIXES
from imgfilter.sources.kinds import HTML_SUFFIXES, MHTML_SUFFIXES, WARC_SUFFIXES, FailedSource
from imgfilter.sources.tables import (
    DELIMITERS,
    JSON_SUFFIXES,
    TABLE_SUFFIXES,
    cells_of,
    column_name,
    json_rows,
    lines_of,
)

LIST_SUFFIXES = frozenset({".txt", *TABLE_SUFFIXES, *JSON_SUFFIXES})
INPUT_SUFFIXES = HTML_SUFFIXES | MHTML_SUFFIXES | frozenset(IMAGE_SUFFIXES)

_USUAL_COLUMNS = ("url", "urls", "uri", "link", "href", "path", "file", "source", "网址", "链接", "路径")
_SAMPLE_ROWS = 50
_ENTRY = re.compile(rf"(https?|file)://|({'|'.join(map(re.escape, INPUT_SUFFIXES))})\b", re.IGNORECASE)


def read_list(name: str, text: str, suffix: str, column: str | None) -> Iterator[str | FailedSource]:
    """Give each entry, and a failed source for each bad line. Raises InputError if the whole list is unusable."""
    if suffix in TABLE_SUFFIXES:
        return _table_entries(name, lines_of(text), column)
    if suffix in JSON_SUFFIXES:
        return (_json_entry(f"{name}:{line}", value, column) for line, value in json_rows(text))
    entries = (line.strip().strip('"') for line in lines_of(text))
    return (entry for entry in entries if entry and not entry.startswith("#"))


def _is_entry(cell: str) -> bool:
    return (
        bool(_ENTRY.match(cell))
        or PurePath(cell).suffix.lower() in INPUT_SUFFIXES
        or cell.lower().endswith(WARC_SUFFIXES)
    )


def _named_column(names: Sequence[str], column: str | None) -> int | None:
    folded = list(map(column_name, names))
    wanted = (column_name(column),) if column else _USUAL_COLUMNS
    return next((folded.index(name) for name in wanted if name in folded), None)


def _only_column(rows: Sequence[Sequence[str]]) -> int | None:
    columns = {index for row in rows for index, cell in enumerate(row) if _is_entry(cell)}
    return columns.pop() if len(columns) == 1 else None


def _no_column(name: str, column: str | None) -> InputError:
    detail = f"none is called {column!r}" if column else "name the one that holds the URLs or paths with --column"
    return InputError(name, "no such column", detail)


def _table_entries(name: str, lines: Iterator[str], column: str | None) -> Iterator[str]:
    sample = list(islice(filter(str.strip, lines), _SAMPLE_ROWS))
    if not sample:
        return
    rows = cells_of(chain(sample, lines), _delimiter(sample))
    cells = ([cell.strip() for cell in row] for row in rows)
    try:
        top = list(islice(cells, _SAMPLE_ROWS))
        index, start = _find_column(name, top, column)
        heading = top[start - 1][index : index + 1] if start else None
        for row in chain(top[start:], cells):
            if any(cell := row[index : index + 1]) and cell != heading:
                yield cell[0]
    except csv.Error as error:
        raise InputError(name, "bad list", f"line {rows.line_num}: {error}") from error


def _delimiter(sample: Sequence[str]) -> str:
    """The separator that fits the header. With no header it must fit every line, since a URL may hold one too."""

    def fit(delimiter: str) -> int:
        rows = list(csv.reader((line[:2000] for line in sample), delimiter=delimiter))  # a cell may span lines
        first_entry = next((at for at, row in enumerate(rows) if any(map(_ENTRY.search, row))), 0)
        widths = list(map(len, rows))
        header = widths[first_entry - 1] if first_entry else min(widths)
        return widths.count(header) if header > 1 else 0

    return max(DELIMITERS, key=fit)


def _find_column(name: str, rows: Sequence[Sequence[str]], column: str | None) -> tuple[int, int]:
    """The column of entries, and the first row below the title and header."""
    for at, row in enumerate(rows):
        if any(map(_is_entry, row)) and at and any(_is_entry(cell) for cell in rows[at - 1]):
            break
        if (index := _named_column(row, column)) is not None and (len(row) == 1 or not any(map(_is_entry, row))):
            return index, at + 1
    if column or (index := _only_column(rows)) is None:
        raise _no_column(name, column)
    return index, next(at for at, row in enumerate(rows) if any(map(_is_entry, row)))


def _json_entry(name: str, value: object, column: str | None) -> str | FailedSource:
    if isinstance(value, Exception):
        return FailedSource(name, "bad list", str(value))
    if isinstance(value, dict):
        cells = {key: cell.strip() for key, cell in value.items() if isinstance(cell, str)}
        index = _named_column(list(cells), column)
        if index is None and not column:
            index = _only_column([list(cells.values())])
        value = None if index is None else list(cells.values())[index]
    if not isinstance(value, str) or not value.strip():
        detail = f"the line has no {column or 'url'!r}; name the key that holds the URL or path with --column"
        return FailedSource(name, "bad list", detail)
    return value.strip()
