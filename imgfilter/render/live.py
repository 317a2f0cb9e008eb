"""Capture a Playwright page that is somebody else's, and leave it as it was."""

import inspect
from collections.abc import Coroutine, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from playwright.async_api import Error

from imgfilter.errors import ArgumentError, InputError
from imgfilter.model import Box, Layout, Pixels, Resource
from imgfilter.options import Options
from imgfilter.render import capture
from imgfilter.render.world import World

T = TypeVar("T")

_LOADING_SHARE = 0.5  # of the time-out


@dataclass(frozen=True, repr=False)
class Snapshot:
    """All that the pipeline asks of an open page, taken at once. `tiles` are PNG files by their box in CSS pixels."""

    url: str
    layout: Layout
    tiles: list[tuple[Box, bytes]]
    robots: Mapping[str, str]
    archive: bytes = b""
    originals: Mapping[str, Resource] = field(default_factory=dict)

    @property
    def missing(self) -> int:
        return len(self.layout.missing)

    def screenshot(self) -> Pixels:
        return capture.join_tiles(self.layout, self.tiles, self.url)

    def mhtml(self) -> bytes:
        return self.archive

    def files(self, urls: Iterable[str]) -> dict[str, Resource]:
        return {url: self.originals[url] for url in urls if url in self.originals}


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


async def take_snapshot(page: Any, options: Options, robots_header: str = "") -> Snapshot:
    """Raises InputError. The page keeps its own window, scale, colour scheme and network."""
    browser = page.context.browser
    if browser and browser.browser_type.name != "chromium":
        raise ArgumentError(f"a live page must be Chromium's, Chrome's or Edge's, not {browser.browser_type.name}'s")
    try:
        opened = await _result(page.context.new_cdp_session(page))
        try:
            return await _take(page, _Session(opened), options, robots_header)
        finally:
            with suppress(Error):
                await _result(opened.detach())
    except Error as error:
        raise InputError(page.url, "browser", error.message.partition("\n")[0]) from error


async def _take(page: Any, session: Any, options: Options, robots_header: str) -> Snapshot:
    world = await World.enter(session, (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"])
    scale = await world.call("borrow")
    try:
        await world.call("loadImagesWithin", 1000 * _LOADING_SHARE * options.timeout)
        await world.call("flatten")
        options = replace(options, scale=min(max(scale, 0.25), 4))
        layout = await capture.read_layout(world, options, options.max_height, str, stopped=False)
        tiles = []
        for box in (tile.box for tile in capture.tiles(layout, options.window[1]) if tile.scroll is None):
            # Through Playwright's session: a screenshot by any other would end its emulation of the device.
            clip = {"x": box[0], "y": box[1], "width": box[2] - box[0], "height": box[3] - box[1]}
            taking = page.screenshot(full_page=True, clip=clip, caret="initial", timeout=1000 * options.timeout)
            tiles.append((box, await _result(taking)))
        snapshot = Snapshot(page.url, layout, tiles, {"": robots_header})
        if options.keep_page:
            archive = await session.send("Page.captureSnapshot")
            snapshot = replace(snapshot, archive=archive["data"].encode(errors="replace"))
        if options.originals:
            urls = {element.url for element in layout.elements if element.url}
            snapshot = replace(
                snapshot, originals=await capture.loaded_files(session, urls) | capture.inline_files(urls)
            )
        return snapshot
    finally:
        await world.call("giveBack")
