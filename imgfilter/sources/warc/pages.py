"""The HTML pages of an archive, as sources."""

from __future__ import annotations

import mimetypes
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice

from imgfilter.causes import Cause
from imgfilter.credentials import masked_url
from imgfilter.errors import InputError
from imgfilter.model import Page, Resource, WarcOrigin
from imgfilter.options import Options
from imgfilter.sources.base import FailedSource, Source
from imgfilter.sources.bundle import bundle
from imgfilter.sources.warc.catalogue import Catalogue
from imgfilter.sources.warc.scanning import Entry

_MOST_NOTED = 20  # of the files that a page lacks, which are noted in case another archive brings them


@dataclass(frozen=True)
class WarcSource(Source):
    """An HTML page in the WARC file `archive`, which is `size` bytes long. Its `name` is its URL."""

    archive: str
    size: int
    entry: Entry = field(repr=False)
    catalogue: Catalogue = field(repr=False)

    @property
    def key(self) -> str:
        return f"{masked_url(self.entry.url)} {self.entry.id}"

    @property
    def warc(self) -> WarcOrigin:
        return {"file": self.archive, "record_id": self.entry.id, "date": self.entry.date}

    def may_download(self, options: Options) -> bool:
        return options.fetch_missing

    def stamp(self, known: str = "") -> str:
        return f"{self.size}-{self.entry.digest}"  # a longer archive may hold files that the page lacked

    def dependencies(self, asked: Iterable[str]) -> dict[str, str]:
        mixed = sorted(asked, key=lambda url: url[::-1])  # so that those that are noted are not all of one host
        lacking = (url for url in mixed if not self.catalogue.answer(url, self.entry))
        return dict.fromkeys(map(masked_url, islice(lacking, _MOST_NOTED)), "")

    def are_current(self, dependencies: Mapping[str, str]) -> bool:
        return not any(self.catalogue.answer(url, self.entry) for url in dependencies)

    def portable(self, asked: Iterable[str], options: Options) -> Source:
        try:
            return bundle(self.open(), self.warc, asked, options)
        except InputError as error:
            return FailedSource.of(self.name, error)

    def open(self) -> Page:
        try:
            document = self.catalogue.read(self.entry)
        except InputError as error:
            raise InputError(self.name, error.cause, error.detail) from error
        url = self.entry.url
        return Page(
            name=self.name, url=url, document=document, lookup=self._lookup, online=False, fetched=True, is_named=False
        )

    def _lookup(self, key: str) -> Resource | None:
        try:
            return self.catalogue.read(entry) if (entry := self.catalogue.answer(key, self.entry)) else None
        except InputError:
            return None


def pages_in(catalogue: Catalogue, name: str, *, may_be_empty: bool = False) -> Iterator[Source]:
    """The pages of an archive that the catalogue holds, and then a failed source if the archive is not whole."""
    size, fault = catalogue.archives[name]
    for entry in catalogue.possible_pages(name):
        if _is_page(catalogue, entry):
            yield WarcSource(masked_url(entry.url), name, size, entry, catalogue)
    if fault:
        yield FailedSource.of(name, fault)
    # A crawler may put only pictures, or only its own notes, into one file of several.
    elif (
        not may_be_empty and name == next(iter(catalogue.archives)) and not catalogue.select("is_page IS NOT 0 LIMIT 1")
    ):
        holder = "the archive holds" if len(catalogue.archives) == 1 else "the archives hold"
        yield FailedSource(name, Cause.NOTHING_TO_EXTRACT, f"{holder} no HTML page")


def _is_page(catalogue: Catalogue, entry: Entry) -> bool:
    if entry.request.startswith(("#HEAD", "#OPTIONS")):
        return False
    if entry.is_page is not None:
        return True
    if original := catalogue.original(entry):
        return bool(original.is_page)
    return (
        mimetypes.guess_type(entry.url.partition("?")[0])[0] or "text/html"
    ) == "text/html"  # to report it as missing
