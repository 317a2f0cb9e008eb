"""A page's pixels, taken in tiles."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from playwright.async_api import CDPSession

from imgfilter.images import decode_pixels
from imgfilter.model import Box, Layout, Pixels

TILE_PIXELS = 12_000_000  # one capture of a very tall page is silently wrong, and would take gigabytes

_BAND_GAP = 700  # CSS pixels; over a shorter gap, one screenshot takes less time than two
_ALIGNMENT = 4  # CSS pixels, so that a part starts on a whole pixel at scales such as 1.25


class Tile(NamedTuple):
    """A box in CSS pixels, and where to scroll to before it is captured."""

    box: Box
    scroll: int | None


def bands(boxes: Iterable[Box], scale: float) -> list[Box]:
    """The few areas that are quickest to capture and hold all these boxes, from the top down."""
    found: list[Box] = []
    for x0, y0, x1, y1 in sorted(boxes, key=lambda box: box[1]):
        if found and y0 - found[-1][3] <= _BAND_GAP * scale:
            left, y0, right, bottom = found.pop()
            x0, x1, y1 = min(x0, left), max(x1, right), max(y1, bottom)
        found.append((x0, y0, x1, y1))
    return found


def tiles_of(area: Box, layout: Layout) -> Iterator[Box]:
    """Boxes in CSS pixels that between them cover an area, which is in image pixels."""
    # In hundreds of CSS pixels, so that tiles meet on a whole pixel at scales such as 1.25.
    step = max(100, int(TILE_PIXELS / layout.width / layout.scale) // 100 * 100)
    left, top = (int(edge / layout.scale) // _ALIGNMENT * _ALIGNMENT for edge in area[:2])
    right, bottom = (math.ceil(edge / layout.scale) for edge in area[2:])
    return ((left, start, right, min(start + step, bottom)) for start in range(top, bottom, step))


def tiles(layout: Layout, areas: Sequence[Box], window_height: int) -> Iterator[Tile]:
    """The parts to capture for these areas, in order. Later ones overwrite earlier ones."""
    yield from (Tile(box, None) for area in areas for box in tiles_of(area, layout))
    # Chromium paints a frame of another origin only while some of it is in the window.
    painted = [*layout.lines, *(element.box for element in layout.elements if element.kind != "frame")]
    for x0, y0, x1, y1 in (element.box for element in layout.elements if element.kind == "frame"):
        is_below = y0 >= window_height * layout.scale
        if is_below and any(x0 <= box[0] < x1 and y0 <= box[1] < y1 for box in painted):
            scroll = int(y0 / layout.scale) - window_height // 2
            yield from (Tile(box, scroll) for box in tiles_of((x0, y0, x1, y1), layout))


async def take_tile(session: CDPSession, tile: Tile) -> str:
    """A PNG in base 64, which is left for the caller's thread to decode."""
    if tile.scroll is not None:
        await session.send("Runtime.evaluate", {"expression": f"scrollTo({{top: {tile.scroll}, behavior: 'instant'}})"})
    x0, y0, x1, y1 = tile.box
    clip = {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0, "scale": 1}
    return str((await session.send("Page.captureScreenshot", {"clip": clip, "optimizeForSpeed": True}))["data"])


def join_tiles(layout: Layout, taken: Iterable[tuple[Box, bytes]], name: str) -> Pixels:
    """The page from its tiles, each a box in CSS pixels and its PNG. It is black elsewhere. `name` is for errors."""
    pixels = np.zeros((layout.height, layout.width, 3), np.uint8)
    for box, data in taken:
        x, y = (round(edge * layout.scale) for edge in box[:2])
        part = decode_pixels(data, name)[: layout.height - y, : layout.width - x]
        if part.shape == pixels.shape:
            pixels = np.ascontiguousarray(part)  # most pages are one tile, which needs no copy
        else:
            pixels[y : y + part.shape[0], x : x + part.shape[1]] = part
    return pixels
