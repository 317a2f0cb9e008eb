"""A page with its files, for a machine that has none of ours."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urljoin

from w3lib.url import safe_url_string

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.model import Page, Resource, WarcOrigin
from imgfilter.options import Options
from imgfilter.sources.base import Source

MAX_BUNDLE_BYTES = 512 << 20

# Each starts with a fixed word, which is searched for many times faster than a choice of words.
_VALUE = rb"""\s*=\s*(?:"([^"]{1,999})"|'([^']{1,999})'|([^\s>"']{1,999}))"""
_REFERENCES = [
    *(re.compile(name + _VALUE) for name in (b"src", b"poster", rb"<link\b[^>]{0,300}?href")),
    re.compile(rb"""url\(\s*["']?([^"')]{1,999})["')]"""),
]
_ELSEWHERE = (b"http:", b"https:", b"/", b"data:")


@dataclass(frozen=True)
class PageBundle(Source):
    """A page with the answers to the requests that it is expected to make. None says that there is no such file."""

    page: Page
    files: dict[str, Resource | None] = field(repr=False)
    origin: WarcOrigin | None

    @property
    def warc(self) -> WarcOrigin | None:
        return self.origin

    @property
    def carried(self) -> dict[str, Resource | None]:
        return self.files

    def open(self) -> Page:
        return replace(self.page, lookup=self.files.get)


def bundle(page: Page, origin: WarcOrigin | None, asked: Iterable[str], options: Options) -> PageBundle:
    """The page with the files that its markup names, and those that it `asked` for. Raises InputError."""
    files = _files(page, asked, guess=not options.text_only)
    return PageBundle(page.name, replace(page, lookup=None), files, origin)


def _files(page: Page, asked: Iterable[str], *, guess: bool) -> dict[str, Resource | None]:
    files: dict[str, Resource | None] = {}
    if not (page.lookup and page.document and page.url):
        return files
    urls, size = [*asked, *(_references(page.url, page.document) if guess else ())], 0
    for url in urls:
        if url not in files:
            files[url] = found = page.lookup(url)
            size += len(found.body) if found else 0
            if size > MAX_BUNDLE_BYTES:
                raise InputError(
                    page.name, Cause.TOO_LARGE, f"a cluster takes {MAX_BUNDLE_BYTES >> 20} MB for one page"
                )
            if guess and found and found.content_type.startswith(("text/css", "text/html")):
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
