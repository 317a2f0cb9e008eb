"""Read the layout, the pixels and the files of a loaded page. All that this needs is a DevTools session."""

import base64
import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from playwright.async_api import CDPSession, Error
from w3lib.url import parse_data_uri

from imgfilter.images import MAX_PIXELS, decode_pixels
from imgfilter.model import NODE_ATTRIBUTE, Box, Element, Layout, Pixels, Resource
from imgfilter.options import Options
from imgfilter.render.world import World

_TILE_PIXELS = 12_000_000  # one capture of a very tall page is silently wrong, and would take gigabytes
_LEAST_ELEMENT = 8  # CSS pixels; icons are listed too, so that a detection on them can be named
_MAX_FRAMES = 200


class Tile(NamedTuple):
    """A box in CSS pixels, and where to scroll to before it is captured."""

    box: Box
    scroll: int | None


async def read_layout(
    world: World, options: Options, limit: int, restore_urls: Callable[[str], str], *, stopped: bool
) -> Layout:
    """Survey the page down to `limit` CSS pixels, in one round trip and one more for each visible frame.

    `stopped` says that the page was still growing.
    """
    elements: list[dict[str, Any]] = []
    lines: list[list[float]] = []
    missing: set[str] = set()
    frames_left = _MAX_FRAMES

    async def survey(world: World, **where: Any) -> dict[str, Any]:
        nonlocal frames_left
        least = min(_LEAST_ELEMENT, options.min_size)
        settings = {"attribute": NODE_ATTRIBUTE, "firstNode": len(elements), "least": least, "limit": limit}
        seen: dict[str, Any] = json.loads(restore_urls(await world.call("survey", settings | where)))
        elements.extend(seen["elements"])
        lines.extend(seen["lines"])
        missing.update(seen["missing"])
        for index, frame in enumerate(seen["frames"][: max(frames_left, 0)]):
            frames_left -= 1
            with suppress(Error):  # a frame that is gone or has failed leaves a gap, and no more
                inner = await world.surveyed_frame(index)
                seen["html"][index] += "".join(
                    (await survey(inner, origin=frame["origin"], view=frame["view"]))["html"]
                )
        return seen

    page = await survey(world, origin=(0, 0), maxArea=MAX_PIXELS / options.scale**2)
    scale = options.scale

    def pixels(box: list[float]) -> Box:
        x0, y0, x1, y1 = (math.floor(edge * scale + 0.5) for edge in box)
        return x0, y0, x1, y1

    def element(part: dict[str, Any]) -> Element:
        natural = part.get("natural")
        known = {name: part.get(name) for name in ("url", "alt", "link")}
        size = (natural[0], natural[1]) if natural else None
        box, is_sprite = pixels(part["box"]), part.get("isSprite", False)
        return Element(node=part["node"], kind=part["kind"], box=box, natural_size=size, is_sprite=is_sprite, **known)

    return Layout(
        html="".join(page["html"]),
        width=math.floor(page["width"] * scale),
        height=math.floor(page["height"] * scale),
        scale=scale,
        truncated=stopped or page["truncated"],
        elements=tuple(map(element, elements)),
        lines=tuple(map(pixels, lines)),
        missing=frozenset(missing),
    )


def tiles(layout: Layout, window_height: int) -> Iterator[Tile]:
    """The parts to capture, in order. Later ones overwrite earlier ones."""
    # In hundreds of CSS pixels, so that tiles meet on a whole pixel at scales such as 1.25.
    step = max(100, int(_TILE_PIXELS / layout.width / layout.scale) // 100 * 100)
    width, height = (math.ceil(side / layout.scale) for side in (layout.width, layout.height))
    for top in range(0, height, step):
        yield Tile((0, top, width, min(top + step, height)), None)
    # Chromium paints a frame of another origin only while some of it is in the window.
    painted = [*layout.lines, *(element.box for element in layout.elements if element.kind != "frame")]
    for x0, y0, x1, y1 in (element.box for element in layout.elements if element.kind == "frame"):
        is_below = y0 >= window_height * layout.scale
        if is_below and any(x0 <= box[0] < x1 and y0 <= box[1] < y1 for box in painted):
            left, top = (int(edge / layout.scale) // 4 * 4 for edge in (x0, y0))
            right, bottom = (math.ceil(edge / layout.scale) for edge in (x1, y1))
            for start in range(top, bottom, step):
                yield Tile((left, start, right, min(start + step, bottom)), top - window_height // 2)


async def take_tile(session: CDPSession, tile: Tile) -> str:
    """A PNG in base 64, which is left for the caller's thread to decode."""
    if tile.scroll is not None:
        await session.send("Runtime.evaluate", {"expression": f"scrollTo({{top: {tile.scroll}, behavior: 'instant'}})"})
    x0, y0, x1, y1 = tile.box
    clip = {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "scale": 1}
    return str((await session.send("Page.captureScreenshot", {"clip": clip, "optimizeForSpeed": True}))["data"])


def join_tiles(layout: Layout, taken: Iterable[tuple[Box, bytes]], name: str) -> Pixels:
    """The page from its tiles, each a box in CSS pixels and its PNG. `name` is for errors."""
    pixels = np.zeros((layout.height, layout.width, 3), np.uint8)
    for box, data in taken:
        x, y = (round(edge * layout.scale) for edge in box[:2])
        part = decode_pixels(data, name)[: layout.height - y, : layout.width - x]
        if part.shape == pixels.shape:
            pixels = np.ascontiguousarray(part)  # most pages are one tile, which needs no copy
        else:
            pixels[y : y + part.shape[0], x : x + part.shape[1]] = part
    return pixels


def inline_files(urls: Iterable[str]) -> dict[str, Resource]:
    """The files of those that are data: URLs."""
    found = {}
    for url in urls:
        with suppress(ValueError):
            inline = parse_data_uri(url)
            found[url] = Resource(inline.data, inline.media_type)
    return found


async def loaded_files(session: CDPSession, urls: set[str]) -> dict[str, Resource]:
    """Those of the files that the page holds in memory. Nothing is downloaded again."""
    await session.send("Page.enable")
    found = {}
    trees = [(await session.send("Page.getResourceTree"))["frameTree"]]
    for tree in trees:
        trees += tree.get("childFrames", ())
        for resource in tree["resources"]:
            if (url := resource["url"]) in urls and url not in found:
                with suppress(Error):
                    held = await session.send("Page.getResourceContent", {"frameId": tree["frame"]["id"], "url": url})
                    body = base64.b64decode(held["content"]) if held["base64Encoded"] else held["content"].encode()
                    found[url] = Resource(body, resource["mimeType"])
    return found
