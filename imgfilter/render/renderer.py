"""The browser behind plain, blocking calls that any thread may make.

It lives on an event loop in a thread of its own, so it works beside a loop that is already running.
"""

from __future__ import annotations

import asyncio
import base64
import logging
import os
import sys
import threading
import time
from collections.abc import Awaitable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from playwright.async_api import Error

from imgfilter.errors import ImgfilterError, InputError
from imgfilter.model import MAX_RESOURCE_BYTES, Layout, Page, Pixels, Resource
from imgfilter.options import Options
from imgfilter.render import capture
from imgfilter.render.browser import Browser
from imgfilter.render.gate import Resolver, resolve
from imgfilter.render.login import Login
from imgfilter.render.looks import read_looks
from imgfilter.render.serving import Server

if TYPE_CHECKING:
    from imgfilter.render.tab import Tab

T = TypeVar("T")

MAX_OPEN_PAGES = 8


class Renderer:
    """`resolver` stands in for the system's DNS."""

    def __init__(self, options: Options, login: Login, resolver: Resolver | None = None) -> None:
        self._options, self._login, self._resolver = options, login, resolver or resolve
        self.browser = Browser(options, login, self._resolver)
        self._slots = threading.Semaphore(MAX_OPEN_PAGES)
        self._owner, self._closing, self._is_closed = os.getpid(), threading.RLock(), False
        if sys.platform == "win32":
            self._loop = asyncio.ProactorEventLoop()  # Jupyter's kind of loop cannot start a process
        else:
            self._loop = asyncio.new_event_loop()
        # Playwright leaves the faults of calls that we gave up on for the loop to print.
        self._loop.set_exception_handler(lambda _, context: logging.getLogger("imgfilter").debug("%s", context))
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="imgfilter-browser", daemon=True)
        self._thread.start()

    @contextmanager
    def starting(self, page: Page) -> Iterator[None]:
        """Start the browser for the page while the block runs."""
        self._check_online(page)
        with ThreadPoolExecutor(1) as pool:
            started = pool.submit(lambda: self.run(self.browser.start()))
            yield
            started.result()

    @contextmanager
    def open(self, page: Page) -> Iterator[View]:
        """Load the page, and hold it for as long as the block lasts. Raises InputError."""
        self._check_online(page)
        if page.document and len(page.document.body) > MAX_RESOURCE_BYTES:
            raise InputError(page.name, "too large", f"the limit for HTML is {MAX_RESOURCE_BYTES >> 20} MB")
        with self._slots:
            self.run(self.browser.start())
            view = View(self, page, Server(page, self._login), self._options)
            reusable = False
            try:
                view.load()
                yield view
                reusable = page.mhtml is not None
            finally:
                if view.tab and not self._is_closed:
                    self.run(self.browser.release(view.tab, reusable=reusable))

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
        with self._closing:
            if self._is_closed:
                step.close()
                raise ImgfilterError("the extractor was closed while it had a page open")
            future = asyncio.run_coroutine_threadsafe(step, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    def close(self) -> None:
        if os.getpid() != self._owner:  # a forked child has neither the thread nor the right
            return
        with self._closing:
            self._is_closed = True
        self._loop.call_soon_threadsafe(self._stop.set)
        if threading.current_thread() is not self._thread:  # the garbage collector may call from there
            self._thread.join()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._stop.wait())
            runner.run(self.browser.close())


class View:
    """An open page, with its scripts stopped. All its calls to the browser share the page's time-out."""

    layout: Layout
    url: str | None
    """Where the page ended up."""
    missing: int
    """How many of its files did not load."""
    robots: Mapping[str, str]
    """The X-Robots-Tag of each URL that has one. The page's own is under ""."""

    def __init__(self, renderer: Renderer, page: Page, server: Server, options: Options) -> None:
        self._renderer, self._page, self._server = renderer, page, server
        self._options, self._left = options, options.timeout
        self.tab: Tab | None = None
        self._pixels: Pixels | None = None

    def load(self) -> None:
        page = self._page
        self.tab = self._tab = tab = self._wait(self._renderer.browser.tab_for(page, self._server))
        self.layout = self._wait(tab.show(page, self._server))
        self.url = page.url if page.mhtml or not page.url else self._server.restore_urls(tab.url)
        self.missing = len(self.layout.missing.union(map(self._server.restore_urls, tab.traffic.missing)))
        response = tab.traffic.response
        self.robots = {**tab.traffic.robots, "": response.headers.get("x-robots-tag", "") if response else ""}

    def screenshot(self) -> Pixels:
        """The page from its first row to `layout.height`. It is taken once."""
        if self._pixels is None:  # before Python 3.12, a cached_property would make all pages wait for each other
            taken = (
                (tile.box, base64.b64decode(self._wait(capture.take_tile(self._tab.session, tile))))
                for tile in capture.tiles(self.layout, self._options.window[1])
            )
            self._pixels = capture.join_tiles(self.layout, taken, self._page.name)
        return self._pixels

    def looks(self) -> Layout:
        """The layout again, with each element's box and style in its HTML."""
        return self._wait(read_looks(self._tab.session, self.layout, self._options, self._server.restore_urls))

    def mhtml(self) -> bytes:
        if self._page.mhtml:
            return self._page.mhtml
        return str(self._wait(self._tab.session.send("Page.captureSnapshot"))["data"]).encode(errors="replace")

    def files(self, urls: Iterable[str]) -> dict[str, Resource]:
        """The files that the page loaded from these URLs."""
        found: dict[str, Resource] = {}
        rest = set()
        for url in urls:
            if url.startswith("data:"):
                found |= capture.inline_files([url])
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
        """Run the step until it ends, the tab fails or the time is up."""
        name, tab = self._page.name, self.tab
        work = asyncio.ensure_future(step)
        work.add_done_callback(lambda _: work.cancelled() or work.exception())  # it may fail once nobody waits
        racing: list[asyncio.Future[Any]] = [work, tab.fault] if tab else [work]
        try:
            await asyncio.wait(racing, timeout=self._left, return_when=asyncio.FIRST_COMPLETED)
            if work.done():
                return work.result()
            if tab and tab.fault.done():
                raise InputError(name, *tab.fault.result())
            raise _timed_out(self._page, self._options.timeout)
        except Exception as error:
            if isinstance(error, Error) and tab:
                raise tab.explain(name, error) from error
            if not (isinstance(error, Error) or type(error) is Exception):  # Playwright's word for a dead driver
                raise
            self._renderer.browser.is_broken = True
            raise InputError(name, "crash", str(error).partition("\n")[0]) from error
        finally:
            work.cancel()


def _timed_out(page: Page, timeout: float) -> InputError:
    return InputError(page.name, "time-out", f"not done in {timeout:g} s; --timeout gives it longer")
