"""From inputs as people name them to sources."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import urlsplit
from urllib.request import url2pathname

from imgfilter.causes import Cause
from imgfilter.credentials import masked_url
from imgfilter.errors import InputError
from imgfilter.formats import WARC_SUFFIXES, is_markup, is_sitemap, is_text
from imgfilter.model import OUTPUT_MARKER
from imgfilter.net.addresses import host_of
from imgfilter.net.login import Login, has_secrets, only_site
from imgfilter.options import Options
from imgfilter.sources import sitemaps
from imgfilter.sources.base import FailedSource, Source
from imgfilter.sources.files import MAX_FILE_BYTES, DataSource, FileSource, read_file
from imgfilter.sources.folders import walk
from imgfilter.sources.lists import LIST_SUFFIXES, Entry, read_list
from imgfilter.sources.mhtml import is_mhtml
from imgfilter.sources.urls import UrlSource, url_source

if TYPE_CHECKING:
    from imgfilter.sources.warc import Catalogue

SourceLike: TypeAlias = "Source | str | bytes | os.PathLike[str]"

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_MAX_SITEMAP_DEPTH = 4


def as_source(given: SourceLike, options: Options) -> Source:
    """The one source that a path, a URL, a string of HTML or the bytes of a file stand for."""
    if isinstance(given, Source):
        return given
    if isinstance(given, bytes) or (isinstance(given, str) and re.search(r"<[a-zA-Z!?][^>]*>", given[:100_000])):
        return DataSource(masked_url(options.base_url or "<string>"), given, options.base_url)
    return _locate(os.fspath(given))


def find_sources(inputs: Iterable[str], options: Options) -> Iterator[Source]:
    """Stream the sources in files, folders, lists, sitemaps, archives, URLs and "-" (stdin), in a stable order.

    A bad input never raises: it becomes a source that fails when it is opened. If the options hold a secret and it is
    not clear which site is to get it, that raises ArgumentError before the first source.
    """
    return (source for _, source in Inputs(inputs, options))


class Inputs:
    """The sources of a command, each with the input that it was found in.

    They can be gone through more than once, as for counting them. Standard input, sitemaps and archives are read once.
    """

    def __init__(self, names: Iterable[str | os.PathLike[str]], options: Options) -> None:
        self.names, self._options = list(dict.fromkeys(os.fspath(name) for name in names)), options
        site = options.login_site and (options.login_site if "://" in options.login_site else f"//{options.login_site}")
        self._named_hosts = {host_of(url) for url in (*self.names, site, options.base_url) if url and "//" in url}
        self._kept: dict[str, bytes | InputError] = {}
        self.skipped = Counter[str]()
        """How many files of each suffix the folders held that are no inputs."""

    @cached_property
    def options(self) -> Options:
        """The options, with the one site that gets their secrets. Raises ArgumentError; makes no request."""
        options = self._options
        if options.login_site or not has_secrets(options):
            return options
        urls = (source.url for _, source in self._given(Counter()) if isinstance(source, UrlSource))
        return replace(options, login_site=only_site(chain(filter(None, [options.base_url]), urls)))

    def __iter__(self) -> Iterator[tuple[str, Source]]:
        _, skipped = self.options, Counter[str]()
        found = self._given(skipped)
        for given, source in found:
            if _is_archive(source):
                # A page's pictures may lie in any archive of the command, so all are read before the first page.
                rest = [(given, source), *found]
                for _, each in rest:
                    if isinstance(each, FileSource) and _is_archive(each):
                        self._catalogue.add(each.name, str(each.path))
                yield from ((given, each) for given, source in rest for each in self._expanded(source))
            else:
                yield from ((given, each) for each in self._expanded(source))
        self.skipped = skipped

    def in_sitemap(self, source: Source) -> Iterator[Source]:
        """The sources of a URL that turned out to be a sitemap when it was opened."""
        return self._from_sitemap_url(source, set(), 0) if isinstance(source, UrlSource) else iter([source])

    @cached_property
    def _catalogue(self) -> Catalogue:
        from imgfilter.sources.warc import Catalogue

        return Catalogue()

    def _expanded(self, source: Source) -> Iterator[Source]:
        if _is_archive(source):
            from imgfilter.sources.warc import pages_in

            return pages_in(self._catalogue, source.name)
        if isinstance(source, FileSource):
            return iter(source.pages())
        is_sitemap_url = isinstance(source, UrlSource) and sitemaps.is_named_like_one(source.url)
        return self.in_sitemap(source) if is_sitemap_url else iter([source])

    def _given(self, skipped: Counter[str]) -> Iterator[tuple[str, Source]]:
        """The sources that can be found with no request, with each archive and each sitemap's URL as one."""
        for name in self.names:
            try:
                if name == "-" or (_is_stream(name) and Path(name).suffix.lower() not in LIST_SUFFIXES):
                    yield from ((name, source) for source in self._from_stream(name, skipped))
                else:
                    yield from ((name, source) for source in self._from_place(_locate(name), skipped))
            except InputError as error:
                yield name, FailedSource.of(name, error)

    def _from_place(self, source: Source, skipped: Counter[str], *, in_list: bool = False) -> Iterator[Source]:
        if not isinstance(source, FileSource):
            yield source
            return
        shown = source.path if _SCHEME.match(source.name) else Path(source.name)
        suffix = Path(source.path.name.lower().removesuffix(".gz")).suffix
        if os.path.isdir(source.path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            yield from _from_folder(source.name, shown, skipped)
        elif suffix in (*LIST_SUFFIXES, ".xml") and not in_list:
            data = sitemaps.unpacked(source.name, self._read(source.name, source.path), MAX_FILE_BYTES)
            if is_sitemap(data):
                yield from self._from_sitemap(source.name, data)
            elif is_mhtml(data) or is_markup(data):
                yield source
            else:
                yield from self._from_list(source.name, data, suffix, shown.parent, skipped)
        else:
            yield source

    def _from_stream(self, name: str, skipped: Counter[str]) -> Iterator[Source]:
        data = self._read(name, Path(name))
        if is_sitemap(data):
            yield from self._from_sitemap(name, data)
        elif not is_text(data) or is_markup(data) or is_mhtml(data):
            yield DataSource(name, data, self._options.base_url)
        else:
            suffix = ".jsonl" if data.lstrip().startswith(b"{") else ".csv" if self._options.column else ".txt"
            yield from self._from_list(name, data, suffix, None, skipped)

    def _read(self, name: str, path: Path) -> bytes:
        if isinstance(kept := self._kept.get(name), bytes):
            return kept
        data = sys.stdin.buffer.read() if name == "-" else read_file(path, name)
        if name == "-" or _is_stream(name):
            self._kept[name] = data
        return data

    def _from_list(
        self, name: str, data: bytes, suffix: str, folder: Path | None, skipped: Counter[str]
    ) -> Iterator[Source]:
        is_empty = True
        for entry in read_list(name, data, suffix, self._options.column):
            is_empty = False
            if isinstance(entry, Entry):
                source = self.listed(_locate(entry.address, folder), entry.caption)
                yield from self._from_place(source, skipped, in_list=True)
            else:
                yield entry
        if is_empty:
            raise InputError(name, Cause.EMPTY_LIST)

    def listed(self, source: Source, caption: str | None = None) -> Source:
        """The source as a list's entry, which a stranger may have aimed at a private network."""
        if not isinstance(source, UrlSource):
            return source
        return replace(source, is_listed=True, is_named=source.host in self._named_hosts, caption=caption)

    def _from_sitemap(self, name: str, data: bytes) -> Iterator[Source]:
        """A sitemap's own entries. Those of an index are sitemaps, which are downloaded later."""
        return (self.listed(url_source(location.url)) for location in sitemaps.read_sitemap(name, data) or ())

    def _from_sitemap_url(self, source: UrlSource, seen: set[str], depth: int) -> Iterator[Source]:
        seen.add(source.url)
        try:
            if (locations := sitemaps.read_sitemap(source.name, self._downloaded(source))) is None:
                yield source
                return
            is_empty = True
            for location in locations:
                is_empty, entry = False, self.listed(url_source(location.url))
                if not (location.is_sitemap and isinstance(entry, UrlSource)):
                    yield entry
                elif depth >= _MAX_SITEMAP_DEPTH:
                    yield FailedSource(entry.name, Cause.BAD_LIST, f"it lies over {_MAX_SITEMAP_DEPTH} indexes deep")
                elif entry.url not in seen:
                    yield from self._from_sitemap_url(entry, seen, depth + 1)
            if is_empty and not depth:
                raise InputError(source.name, Cause.EMPTY_LIST)
        except InputError as error:
            yield FailedSource.of(source.name, error)

    def _downloaded(self, source: UrlSource) -> bytes:
        from isal import isal_zlib

        if source.url not in self._kept:
            try:  # kept packed, since a large site has gigabytes of sitemaps
                self._kept[source.url] = isal_zlib.compress(sitemaps.download(source, self.options, self._login))
            except InputError as error:
                self._kept[source.url] = error
        if isinstance(kept := self._kept[source.url], InputError):
            raise kept
        return isal_zlib.decompress(kept)

    @cached_property
    def _login(self) -> Login:
        return Login(self.options)


def _is_stream(name: str) -> bool:
    """Whether the file can be read only once."""
    with suppress(OSError, ValueError):
        return Path(name).is_fifo() or Path(name).is_char_device()
    return False


def _is_archive(source: Source) -> bool:
    return isinstance(source, FileSource) and source.path.name.lower().endswith(WARC_SUFFIXES)


def _locate(name: str, folder: Path | None = None) -> Source:
    """The source at a URL or path. A list's entry is looked for in the list's `folder` first."""
    if not _SCHEME.match(name):
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on a name such as "~draft")
        if folder and not path.is_absolute() and os.path.lexists(folder / path):
            path = folder / path
            name = str(path)
        return FileSource(name, path.absolute()) if name else FailedSource(name, Cause.NO_SUCH_FILE)
    with suppress(ValueError):
        if (url := urlsplit(name)).scheme == "file" and url.netloc in ("", "localhost"):
            return FileSource(name, Path(url2pathname(url.path)))
    return url_source(name)


def _from_folder(name: str, folder: Path, skipped: Counter[str]) -> Iterator[Source]:
    folder = Path(os.path.expanduser(folder))  # noqa: PTH111 (as above)
    if os.path.lexists(folder / OUTPUT_MARKER):
        yield FailedSource(name, Cause.OUTPUT_FOLDER, "name the pages or screenshots instead")
    elif first := next(found := walk(folder, skipped), None):
        yield first
        yield from found
    else:
        yield FailedSource(name, Cause.NOTHING_TO_EXTRACT, "the folder holds no screenshot, page or archive")
