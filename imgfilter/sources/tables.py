"""The one reader of tables, for lists of URLs and for labelled pages: CSV, TSV, JSON lines and Parquet."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeAlias

from imgfilter.causes import Cause
from imgfilter.charset import decode_text
from imgfilter.errors import InputError
from imgfilter.sources.files import MAX_FILE_BYTES

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *JSON_SUFFIXES)

IsHeader: TypeAlias = Callable[[Sequence[str]], bool]
IsValue: TypeAlias = Callable[[str], bool]

_DELIMITERS = "\t;,|"
_REMEMBERED_CELLS, _LABEL_LENGTH = 10_000, 40
_TOP_ROWS = 50  # the header, under any titles, is among these


class Row(NamedTuple):
    """The cells that are not blank, by their column's name in lower case, or by its number if there is no header."""

    line: int
    cells: Mapping[str, str]
    fault: str | None = None
    """Why the row could not be read."""
    is_too_wide: bool = False
    """It had more cells than the header, and the last column holds the rest."""


class _Shape(NamedTuple):
    delimiter: str
    names: list[str]
    header_line: int


def column_name(heading: str) -> str:
    return heading.strip().casefold()


def lines_of(text: str) -> list[str]:
    """Only line feeds and carriage returns end a line, unlike for `str.splitlines`."""
    return io.StringIO(text, newline=None).readlines()


def read_table(
    name: str, data: bytes, suffix: str, is_header: IsHeader, is_value: IsValue | None = None
) -> Iterator[Row]:
    """The rows under the header. Raises InputError if the file is no table at all.

    Args:
        is_header: whether a row of column names is the header. With no such row, a CSV file has no rows, unless:
        is_value: whether a cell is data, such as a URL. The rows then start with the first that has such a cell.
    """
    if suffix == ".parquet":
        return _parquet_rows(name, data)
    if suffix in JSON_SUFFIXES:
        return _json_rows(decode_text(data))
    return _csv_rows(lines_of(decode_text(data)), is_header, is_value)


def _row(line: int, values: Mapping[str, object]) -> Row:
    texts = ((key, str(value).strip()) for key, value in values.items() if isinstance(value, str | int | float))
    return Row(line, {column_name(key): text for key, text in texts if text and values[key] == values[key]})  # not NaN


def _parquet_rows(name: str, data: bytes) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).iter_batches(1024)
        for number, values in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            yield _row(number, values)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(name, Cause.BAD_LIST, str(error)) from error


def _json_rows(text: str) -> Iterator[Row]:
    """One array may stand in place of the lines, and a string in place of an object."""

    def row(line: int, value: object) -> Row:
        if isinstance(value, dict | str):
            return _row(line, value if isinstance(value, dict) else {"url": value})
        return Row(line, {}, "it is not a JSON object")

    if text.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            yield from [row(*numbered) for numbered in enumerate(json.loads(text), 1)]
            return
    for number, line in enumerate(lines_of(text), 1):
        try:
            if line.strip():
                yield row(number, json.loads(line))
        except (ValueError, RecursionError) as error:
            yield Row(number, {}, str(error))


def _csv_rows(lines: list[str], is_header: IsHeader, is_value: IsValue | None) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_BYTES)  # a cell may hold a whole page
    if not (shape := _with_header(lines, is_header, is_value) or (is_value and _without_header(lines, is_value))):
        return
    delimiter, names, header_line = shape
    for line, cells in _records(lines, delimiter, is_value, len(names)):
        if line > header_line and [*map(column_name, cells)] != names:  # joined files repeat their header
            is_too_wide = any(map(str.strip, cells[len(names) :]))
            if is_too_wide:
                cells[len(names) - 1 :] = [delimiter.join(cells[len(names) - 1 :])]
            if (row := _row(line, dict(zip(names, cells, strict=False)))).cells:
                yield row._replace(is_too_wide=is_too_wide)


def _with_header(lines: list[str], is_header: IsHeader, is_value: IsValue | None) -> _Shape | None:
    """The separator and the row that give the most columns, since a title may pass for a header of one."""
    shapes = []
    for delimiter in _DELIMITERS:
        for line, cells in islice(_records(lines, delimiter, is_value), _TOP_ROWS):
            if is_value and any(is_value(cell.strip()) for cell in cells):
                break
            if is_header(names := [*map(column_name, cells)]):
                shapes.append(_Shape(delimiter, names, line))
    return max(shapes, key=lambda shape: sum(map(bool, shape.names)), default=None)


def _without_header(lines: list[str], is_value: IsValue) -> _Shape | None:
    """The separator must part every row alike, since a URL may hold one too."""
    shapes = []
    for delimiter in _DELIMITERS:
        top = islice(_records(lines, delimiter, is_value), _TOP_ROWS)
        if rows := [(line, len(cells)) for line, cells in top if any(is_value(cell.strip()) for cell in cells)]:
            shapes.append(_Shape(delimiter, list(map(str, range(min(width for _, width in rows)))), rows[0][0] - 1))
    return max(shapes, key=lambda shape: len(shape.names), default=None)


def _records(
    lines: list[str], delimiter: str, is_value: IsValue | None, width: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The first line and the cells of each row that is not empty. A stray quote swallows no other row."""
    seen: set[tuple[int, str]] = set()

    def plain_cells(line: str) -> list[str]:
        return [cell.strip().strip('"') for cell in line.split(delimiter)]

    def is_row(line: str) -> bool:
        """Whether a line inside a quoted cell has a URL, or a label that earlier rows had, in the right place."""
        cells = plain_cells(line)
        is_known = len(cells) == width and not seen.isdisjoint(enumerate(cells))
        return (is_known and width > 1) or (is_value is not None and any(map(is_value, cells)))

    start = 0
    while start < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader, done = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True), 0
        with suppress(csv.Error):
            for cells in reader:
                # Two stray quotes make a well-formed cell of the rows between them.
                spanned = lines[start + done : start + reader.line_num]
                if len(spanned) > 1 and sum(map(is_row, spanned)) > max(1, len(spanned) // 2):
                    break
                if any(cells):
                    yield start + done + 1, cells
                if len(seen) < _REMEMBERED_CELLS:
                    seen.update((column, cell) for column, cell in enumerate(cells) if 0 < len(cell) <= _LABEL_LENGTH)
                done = reader.line_num
            else:
                return
        line, start = lines[start + done].rstrip("\n"), start + done + 1
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        is_swallowed = len(cells) < width or (not width and line.count('"') % 2)
        yield start, plain_cells(line) if is_swallowed else cells
