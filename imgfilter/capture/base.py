"""What the pipeline may ask of an open input."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from w3lib.url import parse_data_uri

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.model import Box, Element, Layout, Page, Pixels, PrintedPage, Resource, Size
from imgfilter.options import Options

if TYPE_CHECKING:
    from imgfilter.net.network import Network

_MAX_REDIRECTS = 20


class Capture:
    """An open input. It may have HTML, a layout and pixels, and the pipeline does what these allow.

    | input                        | html | layout | pixels |
    |------------------------------|------|--------|--------|
    | a page in a browser          | yes  | yes    | yes    |
    | a page as stored or served   | yes  |        |        |
    | a screenshot                 |      |        | yes    |
    | a page of a PDF file         |      |        | yes    |
    """

    name: str
    url: str | None = None
    """Where the page ended up."""
    requested: str | None = None
    """The URL that was asked for, before any redirect."""
    html: str | None = None
    layout: Layout | None = None
    has_pixels = False
    scale: float | None = None
    """Image pixels per CSS pixel, where that is known without a layout."""
    printed: PrintedPage | None = None
    picture: Resource | None = None
    """The file, if the input is the URL of a picture."""
    caption: str | None = None
    """What its list says of that picture."""

    fetched = False
    """Whether it came from the web, so that its opt-outs apply."""
    headers: Mapping[str, str] = MappingProxyType({})
    is_truncated = False
    missing = 0
    """How many of its files did not load."""
    failures: Mapping[str, InputError] = MappingProxyType({})
    """For the URL of each picture that the browser could not load, why."""

    @property
    def size(self) -> Size | None:
        """That of the screenshot, which need not have been taken yet."""
        return (self.layout.width, self.layout.height) if self.layout else None

    def screenshot(self) -> Pixels:
        """The page from its first row to `layout.height`, if it `has_pixels`."""
        raise InputError(self.name, Cause.NOT_AN_IMAGE, "it was opened without a browser")

    def screenshot_around(self, boxes: Sequence[Box]) -> tuple[Pixels, list[Box]]:
        """A screenshot that need show no more than these boxes, and the areas that it does show."""
        pixels = self.screenshot()
        return pixels, [(0, 0, pixels.shape[1], len(pixels))]

    def styled_layout(self) -> Layout:
        """The layout again, with each element's box and computed style in its HTML, as splitting needs it."""
        raise InputError(self.name, Cause.NOT_A_PAGE, "only a page has blocks to split; give HTML, MHTML or a URL")

    def uncovered(self, elements: Sequence[Element]) -> Mapping[Element, Pixels]:
        """For those of the layout's `overlaid` elements, the pixels in their boxes without what lies over them.

        No screenshot may be taken after this, unless the page is to be kept.
        """
        return {}

    def mhtml(self) -> bytes | None:
        return None

    def headers_of(self, url: str) -> Mapping[str, str]:
        """Of the headers that came with one of the page's files, at least those that can opt out."""
        return {}

    def files(self, urls: Iterable[str]) -> dict[str, Resource]:
        """Those of the files that are at hand, in the source or in the browser's memory. Nothing is downloaded."""
        found = {}
        for url in urls:
            if url.startswith("data:"):
                with suppress(ValueError):
                    inline = parse_data_uri(url)
                    found[url] = Resource(inline.data, inline.media_type)
        return found

    def fetch(self, urls: Iterable[str]) -> dict[str, Resource | InputError]:
        """As `files`, and download the rest if the page may use the network. The caller must heed their opt-outs."""
        return dict(self.files(urls))


class ScreenshotCapture(Capture):
    has_pixels = True

    def __init__(self, name: str, pixels: Pixels) -> None:
        self.name, self._pixels = name, pixels

    @property
    def size(self) -> Size:
        return self._pixels.shape[1], len(self._pixels)

    def screenshot(self) -> Pixels:
        return self._pixels


class PageCapture(Capture):
    """A `Page`, whose files come from its source or from the network. `network` starts that when it is needed."""

    def __init__(self, page: Page, options: Options, network: Callable[[], Network]) -> None:
        self._page, self._options, self._network = page, options, network
        self.name, self.fetched, self.requested = page.name, page.fetched, page.requested or page.url

    def mhtml(self) -> bytes | None:
        return self._page.mhtml

    def files(self, urls: Iterable[str]) -> dict[str, Resource]:
        urls = set(urls)
        found = super().files(urls)
        return found | {url: own for url in urls - found.keys() if (own := self._look_up(url))}

    def fetch(self, urls: Iterable[str]) -> dict[str, Resource | InputError]:
        urls = list(urls)
        found = super().fetch(urls)
        rest = [url for url in urls if url not in found and url.lower().startswith(("http:", "https:"))]
        if rest and not self._options.offline and (self._page.online or self._options.fetch_missing):
            found |= self._network().download_files(self._page, rest)
        return found

    def _look_up(self, url: str) -> Resource | None:
        for _ in range(_MAX_REDIRECTS):
            if not (found := self._page.lookup(url.partition("#")[0]) if self._page.lookup else None):
                break
            if "location" not in found.headers or found.status < 300:
                return found if found.status == 200 else None
            with suppress(ValueError):
                url = urljoin(url, found.headers["location"])
        return None
