"""Sources that carry their bytes, for a machine that has none of our files."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urljoin

from w3lib.url import safe_url_string

from imgfilter.errors import InputError
from imgfilter.model import Page, Pixels, Resource
from imgfilter.sources.kinds import FailedSource, FileSource, Source, UrlSource, open_bytes
from imgfilter.sources.mhtml import is_mhtml

MAX_BUNDLE_BYTES = 512 << 20

# Each starts with a fixed word, which is searched for many times faster than a choice of words.
_VALUE = rb"""\s*=\s*(?:"([^"]{1,999})"|'([^']{1,999})'|([^\s>"']{1,999}))"""
_REFERENCES = [
    *(re.compile(name + _VALUE) for name in (b"src", b"poster", rb"<link\b[^>]{0,300}?href")),
    re.compile(rb"""url\(\s*["']?([^"')]{1,999})["')]"""),
]
_ELSEWHERE = (b"http:", b"https:", b"/", b"data:")


@dataclass(frozen=True)
class _FileBundle(Source):
    data: bytes = field(repr=False)
    suffix: str

    def open(self) -> Page | Pixels:
        return open_bytes(self.name, self.data, self.suffix)


@dataclass(frozen=True)
class PageBundle(Source):
    """A page with the answers to the requests that it is expected to make. None says that there is no such file."""

    page: Page
    files: dict[str, Resource | None] = field(repr=False)
    origin: dict[str, Any] | None

    @property
    def warc(self) -> dict[str, Any] | None:
        return self.origin

    def open(self) -> Page:
        return replace(self.page, lookup=self.files.get)


def bundle(source: Source, asked: Iterable[str] = (), *, text_only: bool = False) -> Source:
    """The source with its bytes. A page to render brings the files that its markup names, and those `asked` for."""
    if isinstance(source, UrlSource):
        return source
    whole: Source
    try:
        if isinstance(source, FileSource):
            whole = _FileBundle(source.name, source.read(), source.path.suffix.lower())
            page = None if source.is_screenshot or is_mhtml(whole.data) else source.open_data(whole.data)
        else:
            whole, page = source, source.open() if source.warc else None
        if not isinstance(page, Page):
            return whole
        return PageBundle(
            source.name, replace(page, lookup=None), {} if text_only else _files(page, asked), source.warc
        )
    except InputError as error:
        return FailedSource(source.name, error.cause, error.detail)


def _files(page: Page, asked: Iterable[str]) -> dict[str, Resource | None]:
    files: dict[str, Resource | None] = {}
    if not (page.lookup and page.document and page.url):
        return files
    urls, size = [*asked, *_references(page.url, page.document)], 0
    for url in urls:
        if url not in files:
            files[url] = found = page.lookup(url)
            size += len(found.body) if found else 0
            if size > MAX_BUNDLE_BYTES:
                raise InputError(page.name, "too large", f"a cluster takes {MAX_BUNDLE_BYTES >> 20} MB for one page")
            if found and found.content_type.startswith(("text/css", "text/html")):
                urls += _references(url, found)
    return files


def _references(base: str, text: Resource) -> list[str]:
    """A guess, which only saves the page from being opened again with what it asked for."""
    body, folded, is_local, urls = text.body, text.body.lower(), base.startswith("file:"), []
    matches = (match for pattern in _REFERENCES for match in pattern.finditer(folded))
    for address in dict.fromkeys(body[slice(*match.span(match.lastindex or 0))] for match in matches):
        if not (is_local and address.startswith(_ELSEWHERE)):
            with suppress(ValueError):
                url = urljoin(base, html.unescape(address.decode()).strip())
                urls.append(safe_url_string(url.partition("#")[0].partition("?")[0] if is_local else url))
    return urls
