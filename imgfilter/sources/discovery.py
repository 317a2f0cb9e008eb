"""From inputs as people name them to sources."""

from __future__ import annotations

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, TypeAlias
from urllib.parse import urlsplit
from urllib.request import url2pathname

from isal import isal_zlib

from imgfilter.causes import Cause
from imgfilter.credentials import masked_url
from imgfilter.errors import InputError
from imgfilter.formats import WARC_SUFFIXES, is_markup, is_sitemap, is_text
from imgfilter.model import OUTPUT_MARKER
from imgfilter.net.addresses import host_of
from imgfilter.net.login import Login, has_secrets, only_site
from imgfilter.options import Options
from imgfilter.sources import sitemaps
from imgfilter.sources.archives import ArchiveSource
from imgfilter.sources.base import FailedSource, Source
from imgfilter.sources.files import DataSource, FileSource, read_file
from imgfilter.sources.folders import walk
from imgfilter.sources.lists import LIST_SUFFIXES, Entry, read_list
from imgfilter.sources.mhtml import is_mhtml
from imgfilter.sources.remote import RemoteSource, places_under
from imgfilter.sources.urls import UrlSource, url_source

if TYPE_CHECKING:
    from imgfilter.sources.warc import Catalogue

SourceLike: TypeAlias = "Source | str | bytes | os.PathLike[str]"

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_MAX_SITEMAP_DEPTH = 4
_MAX_UNPACKED_LIST = 256 << 20
_OBJECT_STORES = "s3", "s3a", "gs", "gcs", "az", "abfs", "hf"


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
        return replace(
            options,
            login_site=only_site(
                chain([options.base_url] if options.base_url and options.base_url.startswith("http") else [], urls)
            ),
        )

    def __iter__(self) -> Iterator[tuple[str, Source]]:
        found = self.with_whole_archives()
        for given, source in found:
            if not isinstance(source, ArchiveSource):
                yield given, source
                continue
            # A page's pictures may lie in any archive of the command, so all are read before the first page.
            rest = [(given, source), *found]
            for _, each in rest:
                if isinstance(each, ArchiveSource) and not each.stands_alone:
                    self._catalogue.add(each.name, each.place)
            yield from ((given, page) for given, each in rest for page in self._pages_of(each))

    def for_counting(self) -> Iterator[object | None]:
        """One thing for each source, or None where the count is not to be had without reading an archive again."""
        for _, source in self.with_whole_archives():
            if not isinstance(source, ArchiveSource):
                yield source
            else:
                yield from [None] if source.stands_alone else self._pages_of(source)

    def with_whole_archives(self) -> Iterator[tuple[str, Source]]:
        """As going through the inputs, but with each archive as one source."""
        _, skipped = self.options, Counter[str]()
        for given, source in self._given(skipped):
            if isinstance(source, UrlSource) and sitemaps.is_named_like_one(source.url):
                yield from ((given, each) for each in self.in_sitemap(source))
            elif isinstance(source, FileSource | RemoteSource):
                yield from ((given, each) for each in source.pages())
            else:
                yield given, source
        self.skipped = skipped

    def in_sitemap(self, source: Source) -> Iterator[Source]:
        """The sources of a URL that turned out to be a sitemap when it was opened."""
        return self._from_sitemap_url(source, set(), 0) if isinstance(source, UrlSource) else iter([source])

    @cached_property
    def _catalogue(self) -> Catalogue:
        from imgfilter.sources.warc import Catalogue

        return Catalogue()

    def _pages_of(self, source: Source) -> Iterator[Source]:
        from imgfilter.sources.warc import Catalogue, pages_in

        if not isinstance(source, ArchiveSource):
            return iter([source])
        catalogue = Catalogue() if source.stands_alone else self._catalogue
        catalogue.add(source.name, source.place, copy=source.stands_alone)
        return pages_in(catalogue, source.name, may_be_empty=source.stands_alone)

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
        if isinstance(source, FileSource):
            shown = source.path if _SCHEME.match(source.name) else Path(source.name)
            if os.path.isdir(source.path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
                yield from _from_folder(source.name, shown, skipped)
            elif _list_suffix(source.path.name) and not in_list:
                yield from self._from_document(source, self._read(source.name, source.path), shown.parent, skipped)
            else:
                yield source
        elif not isinstance(source, RemoteSource) or in_list:
            yield source
        elif _list_suffix(source.name) and "*" not in source.place:
            yield from self._from_document(source, self._keep(source.place, source.read), source.place, skipped)
        elif (places := places_under(source.name, source.place, skipped)) is None:
            yield source
        else:
            yield from map(_locate, places) if places else [FailedSource(source.name, Cause.NOTHING_TO_EXTRACT)]

    def _from_document(
        self, source: Source, data: bytes, beside: Path | str, skipped: Counter[str]
    ) -> Iterator[Source]:
        """A file with the name of a list or a sitemap."""
        is_xml = _list_suffix(source.name) == ".xml"
        data = sitemaps.unpacked(source.name, data, sitemaps.MAX_BYTES if is_xml else _MAX_UNPACKED_LIST)
        if is_sitemap(data):
            yield from self._from_sitemap(source.name, data)
        elif is_mhtml(data) or is_markup(data):
            yield source
        else:
            yield from self._from_list(source.name, data, _list_suffix(source.name) or "", beside, skipped)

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
        if name == "-" or _is_stream(name):
            return self._keep(name, sys.stdin.buffer.read if name == "-" else lambda: read_file(path, name))
        return read_file(path, name)

    def _keep(self, key: str, read: Callable[[], bytes]) -> bytes:
        """What can be read only once, or only slowly. It is kept packed, as a large site has gigabytes of sitemaps."""
        if key not in self._kept:
            try:
                self._kept[key] = isal_zlib.compress(read(), 0)
            except InputError as error:
                self._kept[key] = error
        if isinstance(kept := self._kept[key], InputError):
            raise kept
        return isal_zlib.decompress(kept)

    def _from_list(
        self, name: str, data: bytes, suffix: str, beside: Path | str | None, skipped: Counter[str]
    ) -> Iterator[Source]:
        """`beside` is the list's folder, or its own address if it is remote."""
        is_empty, is_paths = True, suffix == ".paths"
        # Common Crawl lists its files by their paths from the root of its bucket, or of its site.
        base = self._options.base_url or (beside if isinstance(beside, str) else None)
        if base and not self._options.base_url:
            base = "/".join(base.split("/")[: 3 if is_paths else -1])
        for entry in read_list(name, data, suffix, self._options.column):
            is_empty = False
            if not isinstance(entry, Entry):
                yield entry
                continue
            address = (
                f"{base.rstrip('/')}/{entry.address.lstrip('/')}"
                if base and not _SCHEME.match(entry.address)
                else entry.address
            )
            source = self.listed(_locate(address, beside if isinstance(beside, Path) else None), entry.caption)
            if is_paths and isinstance(source, ArchiveSource):
                source = replace(source, stands_alone=True)
            yield from self._from_place(source, skipped, in_list=True)
        if is_empty:
            raise InputError(name, Cause.EMPTY_LIST)

    def listed(self, source: Source, caption: str | None = None) -> Source:
        """The source as a list's entry, which a stranger may have aimed at a private network."""
        if isinstance(source, RemoteSource | ArchiveSource) and not self._may_read(source.place):
            detail = "its host was not named, and files from there pass no guard; name it with --base-url"
            return FailedSource(source.name, Cause.PRIVATE_ADDRESS, detail)
        if not isinstance(source, UrlSource):
            return source
        return replace(source, is_listed=True, is_named=source.host in self._named_hosts, caption=caption)

    def _may_read(self, place: str) -> bool:
        """An object store's address names a bucket. Any other names a host, which fsspec would ask whatever it is."""
        scheme = _SCHEME.match(place)
        return (
            not scheme
            or scheme[1] in _OBJECT_STORES
            or self._options.allow_private
            or host_of(place) in self._named_hosts
        )

    def _from_sitemap(self, name: str, data: bytes) -> Iterator[Source]:
        """A sitemap's own entries. Those of an index are sitemaps, which are downloaded later."""
        return (self.listed(url_source(location.url)) for location in sitemaps.read_sitemap(name, data) or ())

    def _from_sitemap_url(self, source: UrlSource, seen: set[str], depth: int) -> Iterator[Source]:
        seen.add(source.url)
        try:
            if (
                locations := sitemaps.read_sitemap(
                    source.name, self._keep(source.url, partial(sitemaps.download, source, self.options, self._login))
                )
            ) is None:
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

    @cached_property
    def _login(self) -> Login:
        return Login(self.options)


def _is_stream(name: str) -> bool:
    """Whether the file can be read only once."""
    with suppress(OSError, ValueError):
        return Path(name).is_fifo() or Path(name).is_char_device()
    return False


def _list_suffix(name: str) -> str | None:
    suffix = PurePosixPath(name.lower().removesuffix(".gz")).suffix
    return suffix if suffix in (*LIST_SUFFIXES, ".xml") else None


def _locate(name: str, folder: Path | None = None) -> Source:
    """The source at a URL or path. A list's entry is looked for in the list's `folder` first."""
    if not _SCHEME.match(name):
        path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on a name such as "~draft")
        if folder and not path.is_absolute() and os.path.lexists(folder / path):
            path = folder / path
            name = str(path)
        return _file(name, path.absolute()) if name else FailedSource(name, Cause.NO_SUCH_FILE)
    try:
        url = urlsplit(name)
    except ValueError:
        return url_source(name)  # which says what is wrong
    if url.scheme == "file" and url.netloc in ("", "localhost"):
        return _file(name, Path(url2pathname(url.path)))
    is_web = url.scheme in ("http", "https")
    if url.path.lower().endswith(WARC_SUFFIXES) and "*" not in name and (is_web or _is_store(url.scheme)):
        return ArchiveSource(masked_url(name), name)
    is_stored = url.path.endswith(".paths.gz") if is_web else _is_store(url.scheme)
    return RemoteSource(masked_url(name), name) if is_stored else url_source(name)


def _file(name: str, path: Path) -> Source:
    return ArchiveSource(name, str(path)) if path.name.lower().endswith(WARC_SUFFIXES) else FileSource(name, path)


def _is_store(scheme: str) -> bool:
    import fsspec

    return scheme != "file" and scheme in fsspec.available_protocols()


def _from_folder(name: str, folder: Path, skipped: Counter[str]) -> Iterator[Source]:
    folder = Path(os.path.expanduser(folder))  # noqa: PTH111 (as above)
    if os.path.lexists(folder / OUTPUT_MARKER):
        yield FailedSource(name, Cause.OUTPUT_FOLDER, "name the pages or screenshots instead")
    elif first := next(found := walk(folder, skipped), None):
        yield from (
            _file(each.name, each.path) if isinstance(each, FileSource) else each for each in chain([first], found)
        )
    else:
        yield FailedSource(name, Cause.NOTHING_TO_EXTRACT, "the folder holds no screenshot, page or archive")
