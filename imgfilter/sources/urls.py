"""Pages on the web."""

from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlsplit

from imgfilter.capture.opener import is_picture_url
from imgfilter.causes import Cause
from imgfilter.credentials import masked_url, without_login
from imgfilter.model import Page
from imgfilter.net.addresses import host_of
from imgfilter.options import Options
from imgfilter.sources.base import FailedSource, Source


@dataclass(frozen=True)
class UrlSource(Source):
    """`url` may hold a password or a token, which `name` does not. `Page` explains the other fields."""

    url: str = field(repr=False)
    is_listed: bool = False
    is_named: bool = True
    caption: str | None = None

    @cached_property
    def host(self) -> str:
        return host_of(self.url)

    @property
    def secret_key(self) -> str:
        return without_login(self.url)

    def stamp(self, known: str = "") -> str:
        return (self.caption or "").replace("@", " ")  # so that a corrected caption reaches the record

    def needs_browser(self, options: Options) -> bool:
        return super().needs_browser(options) and not is_picture_url(self.url, self.caption)

    def may_download(self, options: Options) -> bool:
        return True

    def open(self) -> Page:
        return Page(
            name=self.name,
            url=self.url,
            fetched=True,
            caption=self.caption,
            is_listed=self.is_listed,
            is_named=self.is_named,
        )


def url_source(url: str) -> UrlSource | FailedSource:
    name = masked_url(url)
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            return FailedSource(name, Cause.BAD_URL, "it does not start with http:// or https://")
        if not host_of(url) or parts.port == 0:
            return FailedSource(name, Cause.BAD_URL, "it names no host")
    except ValueError:
        return FailedSource(name, Cause.BAD_URL, "its host or port is malformed")
    return UrlSource(name, url)
