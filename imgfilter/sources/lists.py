"""Lists of URLs or paths: one to a line, or a column of a table."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from imgfilter.causes import Cause
from imgfilter.charset import decode_text
from imgfilter.errors import InputError
from imgfilter.formats import HTML_SUFFIXES, MHTML_SUFFIXES, WARC_SUFFIXES
from imgfilter.images import IMAGE_SUFFIXES
from imgfilter.sources.base import FailedSource
from imgfilter.sources.tables import JSON_SUFFIXES, TABLE_SUFFIXES, Row, column_name, lines_of, read_table

LIST_SUFFIXES = frozenset({".txt", ".paths", *TABLE_SUFFIXES})
INPUT_SUFFIXES = (*HTML_SUFFIXES, *MHTML_SUFFIXES, *IMAGE_SUFFIXES, *WARC_SUFFIXES, ".pdf")

_USUAL_COLUMNS = ("url", "urls", "uri", "link", "href", "path", "file", "source", "网址", "链接", "路径")
_CAPTION_COLUMNS = ("caption", "text", "alt", "标题", "描述")
_SAMPLE_ROWS = 50
_URL = re.compile(r"(?:https?|file|s3)://\S", re.IGNORECASE)


class Entry(NamedTuple):
    """`caption` is None where the list has no such column."""

    address: str
    caption: str | None = None


def read_list(name: str, data: bytes, suffix: str, column: str | None) -> Iterator[Entry | FailedSource]:
    """Give each entry, and a failed source for each bad line. Raises InputError if the whole list is unusable."""
    if suffix not in TABLE_SUFFIXES:
        lines = (line.strip().strip('"') for line in lines_of(decode_text(data)))
        yield from (Entry(line) for line in lines if line and not line.startswith("#"))
        return
    wanted = (column_name(column),) if column else _USUAL_COLUMNS
    rows = read_table(name, data, suffix, lambda names: not set(wanted).isdisjoint(names), _is_address)
    top = list(islice(rows, _SAMPLE_ROWS))
    if not column and (only := _only_column(top)) and not _first_of(wanted, top):
        wanted = (only,)
    # Each line of JSON may name its keys as it likes, but all rows of a table have the same columns.
    is_json = suffix in JSON_SUFFIXES
    if not is_json and (top or (data.strip() and data.count(b"\n") > 1)):
        if not (found := _first_of(wanted, top)):
            detail = f"none is called {column!r}" if column else "name the one with the URLs or paths with --column"
            raise InputError(name, Cause.NO_SUCH_COLUMN, detail)
        wanted = (found,)
    captions = _first_of(_CAPTION_COLUMNS, top)
    for row in chain(top, rows):
        if key := _first_of(wanted, [row]):
            yield Entry(row.cells[key], row.cells.get(captions, "") if captions else None)
        elif is_json:
            detail = f"the line has no {wanted[0]!r}; name the key that holds the URL or path with --column"
            yield FailedSource(f"{name}:{row.line}", Cause.BAD_LIST, row.fault or detail)


def _is_address(cell: str) -> bool:
    return bool(_URL.match(cell)) or cell.lower().endswith(INPUT_SUFFIXES)


def _first_of(columns: Iterable[str], rows: Sequence[Row]) -> str | None:
    return next((column for column in columns if any(column in row.cells for row in rows)), None)


def _only_column(rows: Sequence[Row]) -> str | None:
    columns = {column for row in rows for column, cell in row.cells.items() if _is_address(cell)}
    return columns.pop() if len(columns) == 1 else None
