"""From inputs as people name them to sources."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from imgfilter.addresses import without_login
from imgfilter.charset import decode_text
from imgfilter.errors import InputError
from imgfilter.model import OUTPUT_MARKER
from imgfilter.options import Options
from imgfilter.sources.kinds import (
    HTML_SUFFIXES,
    WARC_SUFFIXES,
    DataSource,
    FailedSource,
    FileSource,
    Source,
    UrlSource,
    is_markup,
)
from imgfilter.sources.lists import INPUT_SUFFIXES, LIST_SUFFIXES, read_list
from imgfilter.sources.mhtml import is_mhtml

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
# What browsers call a saved page's folder, in the languages that rename it.
_RESOURCE_FOLDER = re.compile(r"(.+)[_.-](files|Dateien|fichiers|archivos|arquivos|ficheiros|bestanden|file|pliki)")
_SNIFFED_BYTES = 4096


def find_sources(inputs: Iterable[str], options: Options) -> Iterator[Source]:
    """Stream the sources in files, folders, lists, WARC files, URLs and "-" (standard input), in a stable order.

    A bad input never raises: it becomes a source that fails when it is opened.
    """
    return (source for _, source in find_sources_by_input(inputs, options))


def find_sources_by_input(inputs: Iterable[str], options: Options) -> Iterator[tuple[str, Source]]:
    """As `find_sources`, each with the input that it was found in."""
    catalogue, postponed = None, []
    for name in dict.fromkeys(map(os.fspath, inputs)):
        for source in _sources_in(name, options):
            if not (isinstance(source, FileSource) and source.is_warc):
                yield name, source
                continue
            from imgfilter.sources.warc import Catalogue

            try:
                archive = (catalogue := catalogue or Catalogue()).add(source)
            except InputError as error:
                yield name, FailedSource(source.name, error.cause, error.detail)
                continue
            if archive.needs_others():
                postponed.append((name, archive))
            else:
                yield from ((name, page) for page in archive.sources())
    yield from ((name, page) for name, archive in postponed for page in archive.sources())


def is_stream(name: str) -> bool:
    """Whether the input can be read only once."""
    with suppress(OSError, ValueError):
        return name == "-" or Path(name).is_fifo() or Path(name).is_char_device()
    return False


def _sources_in(name: str, options: Options) -> Iterator[Source]:
    try:
        if name == "-":
            yield from _piped(name, sys.stdin.buffer.read(), options)
        elif is_stream(name) and Path(name).suffix.lower() not in LIST_SUFFIXES:
            yield from _piped(name, FileSource(name, Path(name)).read(), options)
        else:
            yield from _expand(_locate(name), options)
    except InputError as error:
        yield FailedSource(name, error.cause, error.detail)


def as_source(given: Source | str | bytes | os.PathLike[str], options: Options) -> Source:
    """The one source that a path, a URL, a string of HTML or the bytes of a file stand for."""
    if isinstance(given, Source):
        return given
    if isinstance(given, bytes) or (isinstance(given, str) and re.search(r"<[a-zA-Z!?][^>]*>", given[:100_000])):
        return DataSource(options.base_url or "<string>", given, options.base_url)
    return _locate(os.fspath(given))


def _locate(name: str, folder: Path | None = None) -> Source:
    """The source at a URL or path. A list's entry is looked for in the list's `folder` first."""
    if not (scheme := _SCHEME.match(name)):
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on a name such as "~draft")
        if folder and not path.is_absolute() and os.path.lexists(folder / path):
            path = folder / path
            name = str(path)
        return FileSource(name, path.absolute()) if name else FailedSource(name, "no such file")
    shown = without_login(name)
    try:
        url = urlsplit(name)
        if url.scheme == "file" and url.netloc in ("", "localhost"):
            return FileSource(name, Path(url2pathname(url.path)))
        if url.scheme not in ("http", "https"):
            return FailedSource(shown, "bad URL", f"{scheme[0]} is not http://, https:// or a local file://")
        if not url.hostname or url.port == 0:
            return FailedSource(shown, "bad URL", "it names no host")
    except ValueError as error:
        return FailedSource(shown, "bad URL", str(error))
    return UrlSource(shown, name)


def _expand(source: Source, options: Options, *, in_list: bool = False) -> Iterator[Source]:
    if not isinstance(source, FileSource):
        yield replace(source, listed=in_list) if isinstance(source, UrlSource) else source
        return
    shown = source.path if _SCHEME.match(source.name) else Path(source.name)
    suffix = source.path.suffix.lower()
    if os.path.isdir(source.path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        if os.path.lexists(source.path / OUTPUT_MARKER):
            yield FailedSource(source.name, "an output folder", "name the pages or screenshots instead")
        elif first := next(found := _walk(shown), None):
            yield first
            yield from found
        else:
            yield FailedSource(source.name, "nothing to extract", "the folder holds no screenshot, page or archive")
    elif suffix in LIST_SUFFIXES and not in_list:
        data = source.read()
        if is_mhtml(data) or is_markup(data):
            yield source
        else:
            yield from _listed(source.name, data, suffix, shown.parent, options)
    else:
        yield source


def _listed(name: str, data: bytes, suffix: str, folder: Path | None, options: Options) -> Iterator[Source]:
    empty = True
    for entry in read_list(name, decode_text(data), suffix, options.column):
        empty = False
        yield from _expand(_locate(entry, folder) if isinstance(entry, str) else entry, options, in_list=True)
    if empty:
        raise InputError(name, "empty list")


def _piped(name: str, data: bytes, options: Options) -> Iterator[Source]:
    head = data[:_SNIFFED_BYTES]
    is_binary = b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff"))
    if is_binary or is_markup(data) or is_mhtml(data):
        yield DataSource(name, data, options.base_url)
    else:
        suffix = ".jsonl" if head.lstrip().startswith(b"{") else ".csv" if options.column else ".txt"
        yield from _listed(name, data, suffix, None, options)


def _walk(folder: Path) -> Iterator[Source]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        yield FailedSource(str(folder), "unreadable", error.strerror or "")
        return
    if any(entry.name == OUTPUT_MARKER for entry in entries):
        return
    pages = {path.stem for entry in entries if (path := Path(entry.name)).suffix.lower() in HTML_SUFFIXES}
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith("."):
            continue
        if entry.is_dir(follow_symlinks=False):  # a link to a folder could lead in a circle
            saved = _RESOURCE_FOLDER.fullmatch(entry.name)
            if not (saved and saved[1] in pages):
                yield from _walk(path)
        elif _is_input(path):
            yield FileSource(str(path), path.absolute())


def _is_input(path: Path) -> bool:
    try:
        if path.suffix.lower() in INPUT_SUFFIXES or path.name.lower().endswith(WARC_SUFFIXES):
            return path.is_file() or not path.exists()  # a dangling link gets its error record
        if not path.is_file() or path.suffix.lower() == ".eml":
            return False
        with path.open("rb") as file:
            return is_mhtml(file.read(_SNIFFED_BYTES))
    except OSError:
        return False
