"""Pages as people bring them to the classifier: a folder for each class, or a table in CSV or JSON lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from imgfilter.charset import decode_text
from imgfilter.errors import ArgumentError, InputError
from imgfilter.options import Options
from imgfilter.sources import FailedSource, Source, as_source, find_sources
from imgfilter.sources.kinds import read_file, unreadable
from imgfilter.sources.tables import JSON_SUFFIXES, TABLE_SUFFIXES, column_name, headed_rows, json_rows
from imgfilter.text import ParsedArticle, clean
from imgfilter.text.words import fold
from imgfilter.topics.terms import Document, read_document

Row: TypeAlias = Mapping[str, str]
"""The cells of a row that are not blank, by their column's name in lower case."""

_SUFFIXES = (*TABLE_SUFFIXES, *JSON_SUFFIXES, ".json")
_LABEL = ("label", "category", "class", "topic", "类别", "分类", "标签")
_CONTENT = ("html", "text", "content", "body", "正文", "内容")
_PATH = ("path", "file", "source", "路径")
_URL = ("url", "link", "网址", "链接")
_TAG = re.compile(r"</[a-z]+\d?>|<(?:html|p|br|img|title|div)\b", re.IGNORECASE)


class Example(NamedTuple):
    """A page that is yet to be read: its source, or its HTML or plain text."""

    name: str
    page: Source | str
    url: str | None = None
    label: str = ""


def read_example(example: Example, article_of: Callable[[Source], ParsedArticle]) -> Document:
    """Raises InputError."""
    if isinstance(example.page, Source):
        return read_document(article_of(example.page), example.url)
    if not _TAG.search(example.page):
        return read_document(ParsedArticle.from_text(example.page), example.url)
    try:
        return read_document(clean(example.page, example.url))
    except InputError as error:
        raise InputError(example.name, error.cause, error.detail) from error


def labelled_examples(data: Path, options: Options, label_column: str | None = None) -> list[Example]:
    """The pages of a training set. Labels that differ only in case or script are one class."""
    if data.is_dir():
        return list(_class_folders(data, options))
    labels = (column_name(label_column),) if label_column else _LABEL
    if not data.exists():
        raise ArgumentError(f"{data}: no such file or folder")
    if data.suffix.lower() not in _SUFFIXES:
        raise ArgumentError(f"{data} must be a folder with a folder for each class, or a .csv, .tsv or .jsonl file")
    examples, spellings = [], dict[str, str]()
    for name, row in _rows(data, lambda names: _has(names, labels) and _has(names, _CONTENT + _PATH + _URL)):
        if isinstance(row, FailedSource):
            examples.append(Example(name, row))
        elif label := " ".join(_cell(row, labels).split()):
            label = spellings.setdefault(fold(label).rstrip(".。"), label)
            examples.append(_example(name, row, data.parent, options)._replace(label=label))
        else:
            examples.append(Example(name, FailedSource(name, "no label")))
    if not spellings:
        raise ArgumentError(
            f"{data} has no row with a {labels[0]!r} (--label-column names another) and an html, text, path or url"
        )
    return examples


def unlabelled_examples(inputs: Iterable[str], options: Options) -> Iterator[Example]:
    """The pages of any inputs. A table that holds the pages' HTML or text is read as in training."""
    for name in inputs:
        path, rows = Path(name), []
        if path.suffix.lower() in _SUFFIXES:
            with suppress(InputError):  # it is reported when it is read as a list
                rows = list(_rows(path, lambda names: _has(names, _CONTENT)))
        if any(not isinstance(row, FailedSource) and _has(row, _CONTENT) for _, row in rows):
            yield from (_example(place, row, path.parent, options) for place, row in rows)
        else:
            yield from (Example(source.name, source) for source in find_sources([name], options))


def _class_folders(data: Path, options: Options) -> Iterator[Example]:
    folders = sorted(path for path in data.iterdir() if path.is_dir() and not path.name.startswith((".", "__MACOSX")))
    if not folders:
        raise ArgumentError(f"{data} holds no folders; put each class's pages in a folder named after it")
    for folder in folders:
        # A folder of text files alone is reported as one with no inputs, under its own name.
        sources = [source for source in find_sources([str(folder)], options) if source.name != str(folder)]
        pages = [Example(source.name, source) for source in sources]
        pages += map(_text_file, sorted(folder.rglob("[!.]*.[tT][xX][tT]")))
        if not pages:
            raise ArgumentError(f"the class {folder.name!r} is empty: {folder} holds no pages")
        yield from (page._replace(label=folder.name) for page in pages)


def _text_file(path: Path) -> Example:
    try:
        return Example(str(path), _read_text(path))
    except InputError as error:
        return Example(str(path), FailedSource(str(path), error.cause, error.detail))


def _example(name: str, row: Row | FailedSource, folder: Path, options: Options) -> Example:
    if isinstance(row, FailedSource):
        return Example(name, row)
    url, path = _cell(row, _URL), _cell(row, _PATH)
    if content := _cell(row, _CONTENT):
        return Example(url or path or name, content, url or None)
    if not (place := path or url):
        return Example(name, FailedSource(name, "no page", "the row has no html, text, path or url"))
    source = as_source(place if "://" in place else folder / place.replace("\\", "/"), options)
    return Example(source.name, source, url if path and url else None)


def _cell(row: Row, names: Iterable[str]) -> str:
    return next((row[name] for name in names if name in row), "")


def _has(names: Iterable[str], wanted: Iterable[str]) -> bool:
    return not set(wanted).isdisjoint(names)


def _read_text(path: Path) -> str:
    try:
        data = read_file(path, str(path))
    except (OSError, ValueError) as error:
        raise unreadable(str(path), error) from error
    return decode_text(data)


def _rows(path: Path, is_header: Callable[[list[str]], bool]) -> Iterator[tuple[str, Row | FailedSource]]:
    """Each row with its name, such as "pages.csv:12". A table with no such header has none."""
    text = _read_text(path)
    rows = list(headed_rows(text, is_header) if path.suffix.lower() in TABLE_SUFFIXES else json_rows(text))
    holds_pages = any(isinstance(row, Mapping) and _has(map(column_name, row), _CONTENT) for _, row in rows)
    for line, row in rows:
        name = f"{path}:{line}"
        if not isinstance(row, Mapping):
            fault = str(row) if isinstance(row, Exception) else "it is not a JSON object"
            yield name, FailedSource(name, "bad row", fault)
        elif cells := {column_name(key): cell for key, value in row.items() if (cell := _text(value))}:
            # Where the pages come in the table, a URL is only their address, and is never fetched.
            is_empty = holds_pages and not _has(cells, _CONTENT + _PATH)
            yield name, FailedSource(name, "no page", "its html or text is empty") if is_empty else cells


def _text(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int | float) and value == value else ""
