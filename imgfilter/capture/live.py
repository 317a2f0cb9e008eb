"""Capture a Playwright page that is somebody else's, and leave it as it was."""

import inspect
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from playwright.async_api import Error

from imgfilter.capture.base import Capture
from imgfilter.causes import Cause
from imgfilter.credentials import masked_url
from imgfilter.errors import ArgumentError, InputError
from imgfilter.model import Box, Element, Layout, Pixels, Resource
from imgfilter.options import Options
from imgfilter.render import screenshots
from imgfilter.render.context import IsolatedContext
from imgfilter.render.files import loaded_files
from imgfilter.render.layout import read_layout
from imgfilter.render.uncovering import Shots, cut_out, take_uncovered

T = TypeVar("T")

_LOADING_SHARE = 0.5  # of the time-out


class LiveCapture(Capture):
    """All that the pipeline asks of an open page, taken at once. `tiles` are PNG files by their box in CSS pixels."""

    has_pixels = True
    layout: Layout

    def __init__(self, url: str, layout: Layout, tiles: list[tuple[Box, bytes]]) -> None:
        self.name, self.url, self.layout, self.html, self.tiles = masked_url(url), url, layout, layout.html, tiles
        self.fetched, self.is_truncated = url.startswith(("http:", "https:")), layout.truncated
        self.missing = len(layout.missing)
        self.archive: bytes | None = None
        self.shots: Shots = []
        self.loaded: dict[str, Resource] = {}

    def screenshot(self) -> Pixels:
        return screenshots.join_tiles(self.layout, self.tiles, self.name)

    def uncovered(self, elements: Sequence[Element]) -> Mapping[Element, Pixels]:
        return cut_out(self.shots, self.layout, self.name)

    def mhtml(self) -> bytes | None:
        return self.archive

    def files(self, urls: Iterable[str]) -> dict[str, Resource]:
        urls = set(urls)
        return super().files(urls) | {url: self.loaded[url] for url in urls if url in self.loaded}


class _Session:
    """A DevTools session of either of Playwright's APIs, with the asynchronous one's `send`."""

    def __init__(self, session: Any) -> None:
        self._session = session

    async def send(self, method: str, parameters: dict[str, Any] | None = None) -> Any:
        return await _result(self._session.send(method, parameters))


async def _result(answer: Any) -> Any:
    return await answer if inspect.isawaitable(answer) else answer


def without_loop(steps: Coroutine[Any, Any, T]) -> T:
    """Run steps on a page of the synchronous API, where none of them has anything to await."""
    try:
        steps.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("a synchronous page gave something to await")


async def capture_live(page: Any, options: Options) -> LiveCapture:
    """Raises InputError. The page keeps its own window, scale, colour scheme and network."""
    browser = page.context.browser
    if browser and browser.browser_type.name != "chromium":
        raise ArgumentError(f"a live page must be Chromium's, Chrome's or Edge's, not {browser.browser_type.name}'s")
    try:
        opened = await _result(page.context.new_cdp_session(page))
        try:
            return await _take(page, _Session(opened), options)
        finally:
            with suppress(Error):
                await _result(opened.detach())
    except Error as error:
        raise InputError(masked_url(page.url), Cause.BROWSER, error.message.partition("\n")[0]) from error


async def _take(page: Any, session: Any, options: Options) -> LiveCapture:
    context = await IsolatedContext.enter(
        session, (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
    )
    scale = await context.call("borrow")
    try:
        await context.call("loadImagesWithin", 1000 * _LOADING_SHARE * options.timeout)
        await context.call("flatten")
        options = replace(options, scale=min(max(scale, 0.25), 4))
        layout = await read_layout(context, options, options.max_height, str, stopped=False)

        async def take(box: Box) -> bytes:
            # Through Playwright's session: a screenshot by any other would end its emulation of the device.
            clip = {"x": box[0], "y": box[1], "width": box[2] - box[0], "height": box[3] - box[1]}
            taking = page.screenshot(full_page=True, clip=clip, caret="initial", timeout=1000 * options.timeout)
            return bytes(await _result(taking))

        boxes = screenshots.tiles_of((0, 0, layout.width, layout.height), layout)
        capture = LiveCapture(page.url, layout, [(box, await take(box)) for box in boxes])
        if overlaid := [element for element in layout.elements if element.overlaid]:
            try:
                capture.shots = await take_uncovered(context, layout, overlaid, take)
            finally:
                await context.call("coverAgain")
        if options.keep_page:
            capture.archive = (await session.send("Page.captureSnapshot"))["data"].encode(errors="replace")
        capture.loaded = await loaded_files(session, {element.url for element in layout.elements if element.url})
        return capture
    finally:
        await context.call("giveBack")
