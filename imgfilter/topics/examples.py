"""Pages as people bring them to the classifier: a folder for each class, or a table in CSV or JSON lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from imgfilter.causes import Cause
from imgfilter.charset import decode_text
from imgfilter.errors import ArgumentError, InputError
from imgfilter.options import Options
from imgfilter.sources import FailedSource, Inputs, Source, as_source, find_sources
from imgfilter.sources.files import read_file
from imgfilter.sources.tables import TABLE_SUFFIXES, IsHeader, column_name, read_table
from imgfilter.text import ParsedArticle, clean
from imgfilter.text.words import fold
from imgfilter.topics.terms import Document, read_document

Row: TypeAlias = Mapping[str, str]
"""The cells of a row that are not blank, by their column's name in lower case."""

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
    if data.suffix.lower() not in TABLE_SUFFIXES:
        raise ArgumentError(
            f"{data} must be a folder with a folder for each class, or a .csv, .tsv, .jsonl or .parquet file"
        )
    examples, spellings = [], dict[str, str]()
    for name, row in _rows(data, lambda names: _has(names, labels) and _has(names, _CONTENT + _PATH + _URL)):
        if isinstance(row, FailedSource):
            examples.append(Example(name, row))
        elif label := " ".join(_cell(row, labels).split()):
            label = spellings.setdefault(fold(label).rstrip(".。"), label)
            examples.append(_example(name, row, data.parent, options)._replace(label=label))
        else:
            examples.append(Example(name, FailedSource(name, Cause.NO_LABEL)))
    if not spellings:
        raise ArgumentError(
            f"{data} has no row with a {labels[0]!r} (--label-column names another) and an html, text, path or url"
        )
    return examples


def unlabelled_examples(inputs: Iterable[str], options: Options) -> Iterator[Example]:
    """The pages of any inputs. A table that holds the pages' HTML or text is read as in training."""
    for name in inputs:
        path, rows = Path(name), []
        if path.suffix.lower() in TABLE_SUFFIXES:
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
        return Example(str(path), decode_text(read_file(path, str(path))))
    except InputError as error:
        return Example(str(path), FailedSource.of(str(path), error))


def _example(name: str, row: Row | FailedSource, folder: Path, options: Options) -> Example:
    if isinstance(row, FailedSource):
        return Example(name, row)
    url, path = _cell(row, _URL), _cell(row, _PATH)
    if content := _cell(row, _CONTENT):
        return Example(url or path or name, content, url or None)
    if not (place := path or url):
        return Example(name, FailedSource(name, Cause.NO_PAGE, "the row has no html, text, path or url"))
    source = as_source(place if "://" in place else folder / place.replace("\\", "/"), options)
    source = Inputs([], options).listed(source)
    return Example(source.name, source, url if path and url else None)


def _cell(row: Row, names: Iterable[str]) -> str:
    return next((row[name] for name in names if name in row), "")


def _has(names: Iterable[str], wanted: Iterable[str]) -> bool:
    return not set(wanted).isdisjoint(names)


def _rows(path: Path, is_header: IsHeader) -> Iterator[tuple[str, Row | FailedSource]]:
    """Each row with its name, such as "pages.csv:12". A table with no such header has none."""
    rows = list(read_table(str(path), read_file(path, str(path)), path.suffix.lower(), is_header))
    holds_pages = any(_has(row.cells, _CONTENT) for row in rows)
    for row in rows:
        name = f"{path}:{row.line}"
        if row.fault or row.is_too_wide:
            yield (
                name,
                FailedSource(
                    name,
                    Cause.BAD_ROW,
                    row.fault or "it has more cells than the header; quote a cell that holds the separator",
                ),
            )
        # Where the pages come in the table, a URL is only their address, and is never fetched.
        elif row.cells and holds_pages and not _has(row.cells, _CONTENT + _PATH):
            yield name, FailedSource(name, Cause.NO_PAGE, "its html or text is empty")
        elif row.cells:
            yield name, row.cells
