"""A page in our own browser, behind plain, blocking calls that any thread may make."""

from __future__ import annotations

import asyncio
import base64
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from playwright.async_api import Error

from imgfilter.capture.base import PageCapture
from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.formats import image_type
from imgfilter.model import MAX_RESOURCE_BYTES, Box, Element, Layout, Page, Pixels, Resource
from imgfilter.net.network import Network
from imgfilter.render import screenshots
from imgfilter.render.browser import Browser
from imgfilter.render.serving import Server
from imgfilter.render.styles import read_styled_layout
from imgfilter.render.uncovering import cut_out, take_uncovered

if TYPE_CHECKING:
    from imgfilter.render.tab import Tab

T = TypeVar("T")

MAX_OPEN_PAGES = 8

_MOST_PROBES = 8


class Renderer:
    """Opens pages on one browser. `while_starting` runs while that first starts, and counts against no time-out."""

    def __init__(self, network: Network, while_starting: Callable[[], None]) -> None:
        self.network, self.browser = network, Browser(network)
        self._while_starting, self._has_started = while_starting, False
        self._slots = threading.Semaphore(MAX_OPEN_PAGES)
        network.loop.on_close(self.browser.close)

    @contextmanager
    def open(self, page: Page) -> Iterator[BrowserCapture | None]:
        """Load the page, and hold it while the block lasts. None is for a URL that is a picture or XML."""
        if page.document and not page.is_snapshot and len(page.document.body) > MAX_RESOURCE_BYTES:
            raise InputError(page.name, Cause.TOO_LARGE, f"the limit for HTML is {MAX_RESOURCE_BYTES >> 20} MB")
        if self.network.options.fetch_missing:  # an archive that the browser reads by itself could load nothing else
            page = replace(page, is_snapshot=False)
        if not self._has_started:
            with ThreadPoolExecutor(1) as pool:
                starting = pool.submit(lambda: self.network.loop.run(self.browser.start()))
                self._while_starting()
                starting.result()
            self._has_started = True
        with self._slots:
            tab = self.network.loop.run(self.browser.tab_for(page))
            is_reusable = False
            try:
                capture = BrowserCapture(page, self.network, tab)
                yield capture if capture.load() else None
                is_reusable = page.is_snapshot
            finally:
                if not self.network.loop.is_closed:
                    self.network.loop.run(self.browser.release(tab, reusable=is_reusable))


class BrowserCapture(PageCapture):
    """A loaded page, with its scripts stopped. All its calls to the browser share the page's time-out."""

    has_pixels = True
    layout: Layout

    def __init__(self, page: Page, network: Network, tab: Tab) -> None:
        super().__init__(page, network.options, lambda: network)
        self._tab, self._server, self._seconds_left = tab, Server(page, network), network.options.timeout
        self._pixels: Pixels | None = None

    def load(self) -> bool:
        """Whether it is a page."""
        page, tab, restore_urls = self._page, self._tab, self._server.restore_urls
        if not (layout := self._wait(tab.show(page, self._server))):
            return False
        self.layout, self.html = layout, layout.html
        self.url = page.url if page.mhtml or not page.url else restore_urls(tab.url)
        self.headers = page.document.headers if page.document else self._wait(tab.traffic.document_headers())
        self.is_truncated = layout.truncated or bool(page.document and page.document.is_truncated)
        self.missing = len(layout.missing.union(map(restore_urls, tab.traffic.missing)))
        self.failures = self._failed_pictures() if page.online else self._failed_downloads()
        return True

    def screenshot(self) -> Pixels:
        if self._pixels is None:  # before Python 3.12, a cached_property would make all pages wait for each other
            self._pixels = self._take([(0, 0, self.layout.width, self.layout.height)])
        return self._pixels

    def screenshot_around(self, boxes: Sequence[Box]) -> tuple[Pixels, list[Box]]:
        areas = screenshots.bands(boxes, self.layout.scale)
        return self.screenshot() if self._options.keep_page else self._take(areas), areas

    def uncovered(self, elements: Sequence[Element]) -> Mapping[Element, Pixels]:
        async def take(box: Box) -> bytes:
            return base64.b64decode(await screenshots.take_tile(self._tab.session, screenshots.Tile(box, None)))

        if not elements:
            return {}
        shots = self._wait(take_uncovered(self._tab.context, self.layout, elements, take))
        if self._options.keep_page:  # any other page is looked at no more, and styling it again takes long
            self._wait(self._tab.context.call("coverAgain"))
        return cut_out(shots, self.layout, self.name)

    def styled_layout(self) -> Layout:
        return self._wait(read_styled_layout(self._tab.session, self.layout, self._options, self._server.restore_urls))

    def mhtml(self) -> bytes:
        if self._page.mhtml:
            return self._page.mhtml
        return str(self._wait(self._tab.session.send("Page.captureSnapshot"))["data"]).encode(errors="replace")

    def headers_of(self, url: str) -> Mapping[str, str]:
        return self._tab.traffic.opt_out_headers.get(url, {})

    def files(self, urls: Iterable[str]) -> dict[str, Resource]:
        urls = set(urls)
        found = super().files(urls)
        rest = urls - found.keys()
        return found | self._wait(self._tab.loaded_files(rest)) if rest else found

    def _take(self, areas: Sequence[Box]) -> Pixels:
        taken = (
            (tile.box, base64.b64decode(self._wait(screenshots.take_tile(self._tab.session, tile))))
            for tile in screenshots.tiles(self.layout, areas, self._options.window[1])
        )
        return screenshots.join_tiles(self.layout, taken, self.name)

    def _failed_downloads(self) -> dict[str, InputError]:
        return {url: error for url, error in self._server.failures.items() if url in self._tab.traffic.failed_images}

    def _failed_pictures(self) -> dict[str, InputError]:
        failures, unexplained = self._tab.image_failures()
        # The browser hides the status of another site's error page from us, so we ask that site ourselves.
        for url in [url for url in unexplained if url in self.layout.missing][:_MOST_PROBES]:
            try:
                if image_type(self._network().download(replace(self._page, is_listed=False), url).resource.body):
                    failures[url] = InputError(url, Cause.NETWORK, "it failed, and loaded a moment later")
            except InputError as error:
                failures[url] = error
        return failures

    def _wait(self, step: Awaitable[T]) -> T:
        began = time.monotonic()
        try:
            return self._network().loop.run(self._guarded(step))
        finally:
            self._seconds_left -= time.monotonic() - began

    async def _guarded(self, step: Awaitable[T]) -> T:
        """Run the step until it ends, the tab fails or the time is up."""
        tab, work = self._tab, asyncio.ensure_future(step)
        work.add_done_callback(lambda _: work.cancelled() or work.exception())  # it may fail once nobody waits
        racing: list[asyncio.Future[Any]] = [work, tab.fault]
        try:
            await asyncio.wait(racing, timeout=self._seconds_left, return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                return work.result()
            if tab.fault.done():
                raise InputError(self.name, *tab.fault.result())
            raise InputError.timed_out(self.name, self._options.timeout)
        except Error as error:
            raise self._server.refusal or tab.explain(self.name, error) from error
        except Exception as error:
            if type(error) is not Exception:  # Playwright raises a bare Exception when its driver has died
                raise
            raise InputError(self.name, Cause.CRASH, str(error).partition("\n")[0]) from error
        finally:
            work.cancel()
