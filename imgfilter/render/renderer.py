"""The browser behind plain, blocking calls that any thread may make.

It lives on an event loop in a thread of its own, so it works beside a loop that is already running.
"""

from __future__ import annotations

import asyncio
import base64
import threading
import time
from collections.abc import Awaitable, Coroutine, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from playwright.async_api import Error
from w3lib.url import parse_data_uri

from imgfilter.errors import InputError
from imgfilter.images import decode_pixels
from imgfilter.model import Layout, Page, Pixels, Resource
from imgfilter.options import Options
from imgfilter.render import capture
from imgfilter.render.browser import Browser
from imgfilter.render.gate import Resolver, resolve
from imgfilter.render.login import Login
from imgfilter.render.serving import Server

if TYPE_CHECKING:
    from imgfilter.render.tab import Tab

T = TypeVar("T")

MAX_OPEN_PAGES = 8


class Renderer:
    """`resolver` stands in for the system's DNS."""

    def __init__(self, options: Options, login: Login, resolver: Resolver | None = None) -> None:
        self._options, self._login, self._resolver = options, login, resolver or resolve
        self._browser = Browser(options, login, self._resolver)
        self._slots = threading.Semaphore(MAX_OPEN_PAGES)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="imgfilter-browser", daemon=True)
        self._thread.start()

    @contextmanager
    def open(self, page: Page) -> Iterator[View]:
        """Load the page, and hold it for as long as the block lasts. Raises InputError."""
        self._check_online(page)
        with self._slots:
            self.run(self._browser.start())
            view = View(self, page, Server(page, self._login), self._options.timeout)
            reusable = False
            try:
                view.load(self._browser)
                yield view
                reusable = page.mhtml is not None
            finally:
                if view.tab and not self._loop.is_closed():
                    self.run(self._browser.release(view.tab, reusable=reusable))

    def download(self, page: Page) -> tuple[str, Resource]:
        """A web page's final URL and HTML, with no browser."""
        from imgfilter.render.download import download

        self._check_online(page)
        fetching = download(page.name, page.url or "", self._options, self._login, self._resolver)
        try:
            return self.run(asyncio.wait_for(fetching, self._options.timeout))
        except TimeoutError as error:
            raise _timed_out(page, self._options.timeout) from error

    def _check_online(self, page: Page) -> None:
        if self._options.offline and not (page.document or page.mhtml):
            raise InputError(page.name, "offline", "a URL cannot be opened without the network")

    def run(self, step: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(step, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    def close(self) -> None:
        async def finish() -> None:
            await self._browser.close()
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        self.run(finish())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class View:
    """An open page, with its scripts stopped. All its calls to the browser share the page's time-out."""

    layout: Layout
    url: str | None
    """Where the page ended up."""
    missing: int
    """How many of its files did not load."""
    robots: Mapping[str, str]
    """The X-Robots-Tag of each URL that has one. The page's own is under ""."""

    def __init__(self, renderer: Renderer, page: Page, server: Server, timeout: float) -> None:
        self._renderer, self._page, self._server = renderer, page, server
        self._timeout = self._left = timeout
        self.tab: Tab | None = None

    def load(self, browser: Browser) -> None:
        page = self._page
        self.tab = self._tab = tab = self._wait(browser.tab_for(page, self._server))
        self.layout = self._wait(tab.show(page, self._server))
        self.url = page.url if page.mhtml or not page.url else self._server.restore_urls(tab.url)
        self.missing = tab.traffic.missing
        response = tab.traffic.response
        self.robots = {**tab.traffic.robots, "": response.headers.get("x-robots-tag", "") if response else ""}

    def screenshot(self) -> Pixels:
        """The page from its first row to `layout.height`."""
        height, width = self.layout.height, self.layout.width
        pixels = np.full((height, width, 3), 255, np.uint8)
        for top, clip in capture.tiles(self.layout):
            data = base64.b64decode(self._wait(capture.take_tile(self._tab.session, clip)))
            tile = decode_pixels(data, self._page.name)[: height - top, :width]
            pixels[top : top + len(tile), : tile.shape[1]] = tile
        return pixels

    def mhtml(self) -> bytes:
        if self._page.mhtml:
            return self._page.mhtml
        return str(self._wait(self._tab.session.send("Page.captureSnapshot"))["data"]).encode(errors="replace")

    def files(self, urls: Iterable[str]) -> dict[str, Resource]:
        """The files that the page loaded from these URLs."""
        found, rest = {}, set()
        for url in urls:
            if url.startswith("data:"):
                inline = parse_data_uri(url)
                found[url] = Resource(inline.data, inline.media_type)
            elif self._page.lookup and (own := self._page.lookup(url)):
                found[url] = own
            else:
                rest.add(url)
        return found | (self._wait(capture.loaded_files(self._tab.session, rest)) if rest else {})

    def _wait(self, step: Awaitable[T]) -> T:
        began = time.monotonic()
        try:
            return self._renderer.run(self._guarded(step))
        finally:
            self._left -= time.monotonic() - began

    async def _guarded(self, step: Awaitable[T]) -> T:
        """A dead renderer answers no call, so its death is waited for as well."""
        name, tab = self._page.name, self.tab
        work = asyncio.ensure_future(step)
        racing: list[asyncio.Future[Any]] = [work, *([asyncio.ensure_future(tab.lost.wait())] if tab else [])]
        try:
            done, _ = await asyncio.wait(racing, timeout=self._left, return_when=asyncio.FIRST_COMPLETED)
            if work in done:
                return work.result()
            raise (
                InputError(name, "crash", "the page's process died") if done else _timed_out(self._page, self._timeout)
            )
        except Error as error:
            raise tab.explain(name, error) if tab else InputError(name, "crash", error.message) from error
        finally:
            for task in racing:
                task.cancel()


def _timed_out(page: Page, timeout: float) -> InputError:
    return InputError(page.name, "time-out", f"not done in {timeout:g} s; --timeout gives it longer")
