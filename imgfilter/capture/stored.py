"""A page as it is stored or served, with no browser."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from w3lib.html import get_meta_refresh

from imgfilter.capture.base import PageCapture
from imgfilter.causes import Cause
from imgfilter.charset import decode_html
from imgfilter.credentials import without_login
from imgfilter.errors import InputError
from imgfilter.formats import image_type, is_markup, is_pdf, is_sitemap
from imgfilter.model import Page, Resource
from imgfilter.net.addresses import host_of
from imgfilter.options import Options

if TYPE_CHECKING:
    from imgfilter.net.network import Network

FORWARDING_SECONDS = 5
"""A page that forwards its reader within this time is only a notice. The browser waits as long."""

_MAX_FORWARDS = 10
_NOTICE_LENGTH = 50_000  # characters in which a refresh is looked for
# A pattern that starts with a character without case is far quicker to search for.
_REFRESH = re.compile(r"-equiv\s*=\s*[\"']?refresh", re.IGNORECASE)
# In XHTML these end where they start. An HTML parser would take the rest of the page for their content.
_EMPTY_ELEMENT = re.compile(r"<(?!br|hr|img|input|link|meta)([a-z][\w:]*+)([^<>]*+)(?<=/)>")


class StoredCapture(PageCapture):
    """If the page is only a URL, it is downloaded, and may turn out to be a picture. Raises InputError."""

    def __init__(self, page: Page, options: Options, network: Callable[[], Network]) -> None:
        super().__init__(page, options, network)
        url, document = (page.url, page.document) if page.document else self._download(page.url or "")
        for _ in range(_MAX_FORWARDS):
            self.url, self.document = url and without_login(url), document
            self.headers, self.is_truncated = document.headers, document.is_truncated
            if page.is_remote and image_type(document.body):
                self.picture, self.caption = document, page.caption
                return
            self.html = _html_of(document)
            if not (forwarded := self._forwarded(self.html)):
                return
            url, document = forwarded
        raise InputError(page.name, Cause.REDIRECT_LOOP, "the page keeps loading itself or others")

    def as_page(self) -> Page:
        """The page with its document, for a browser to open without downloading that again."""
        url = self._page.url if self.url == without_login(self._page.url or "") else self.url
        is_named = self._page.is_named and host_of(url or "") == host_of(self._page.url or "")
        return replace(self._page, url=url, document=self.document, requested=self.requested, is_named=is_named)

    def _download(self, url: str) -> tuple[str, Resource]:
        url, document = self._network().download(self._page, url)
        kind, body = document.content_type.lower(), document.body
        if is_sitemap(body):
            raise InputError(self.name, Cause.SITEMAP, "give it to `imgfilter extract`, or to find_sources")
        if not (image_type(body) or is_markup(body) or not kind or re.search("html|xml|^text/", kind)):
            cause = Cause.NOT_AN_IMAGE if kind.startswith("image/") else Cause.NOT_A_PAGE
            way = "; save it, and give the file" if is_pdf(body) else ""
            raise InputError(self.name, cause, f"it is {document.content_type[:80]}{way}")
        return url, document

    def _forwarded(self, html: str) -> tuple[str, Resource] | None:
        """Where a refresh leads. As in the browser, a stored page may only lead to a file beside it."""
        notice = html[:_NOTICE_LENGTH]
        if refresh := self.headers.get("refresh"):
            notice = f'<meta http-equiv="refresh" content="{refresh}">'
        if not (self.url and _REFRESH.search(notice)):
            return None
        try:
            seconds, target = get_meta_refresh(notice, self.url)
        except ValueError:
            return None
        if seconds is None or seconds > FORWARDING_SECONDS or not target or target.partition("#")[0] == self.url:
            return None
        if self._page.is_remote:
            return self._download(target) if target.startswith(("http:", "https:")) else None
        found = None if self._page.web_url else self._look_up(target)
        return (target, found) if found and "html" in found.content_type else None


def _html_of(document: Resource) -> str:
    html = decode_html(document.body, document.content_type)
    if "xml" not in document.content_type.lower():
        return html
    return _EMPTY_ELEMENT.sub(lambda empty: f"<{empty[1]}{empty[2][:-1]}></{empty[1]}>", html)
