"""Take the pictures that the page lays something over once more, each shown alone."""

import math
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import TypeAlias

from imgfilter.images import decode_pixels
from imgfilter.model import Box, Element, Layout, Pixels
from imgfilter.render.context import IsolatedContext, script
from imgfilter.render.screenshots import TILE_PIXELS

Shots: TypeAlias = list[tuple[Box, bytes, list[Element]]]
"""PNG files, each with its box in CSS pixels and the elements that it shows."""

_MOST_PASSES = 4  # pictures that lie on each other need a pass each
_BAND_GAP = 1500  # CSS pixels; over a shorter gap, one screenshot takes less time than two
_ALIGNMENT = 4  # CSS pixels, so that a band starts on a whole pixel at scales such as 1.25


async def take_uncovered(
    context: IsolatedContext, layout: Layout, elements: Sequence[Element], take: Callable[[Box], Awaitable[bytes]]
) -> Shots:
    """`take` gives the PNG of a box in CSS pixels. The page is left as it was."""
    shots: Shots = []
    await context._evaluate(script("uncover.js"))
    for shown in _passes(elements):
        await context.call("uncover", [element.overlaid for element in shown])
        try:
            shots += [(box, await take(box), own) for box, own in _bands(layout, shown)]
        finally:
            await context.call("coverAgain")
    return shots


def cut_out(shots: Shots, layout: Layout, name: str) -> dict[Element, Pixels]:
    """The pixels in each element's box. `name` is for errors."""
    found = {}
    for box, data, elements in shots:
        pixels, (left, top) = decode_pixels(data, name), (round(edge * layout.scale) for edge in box[:2])
        for element in elements:
            x0, y0, x1, y1 = element.box
            found[element] = pixels[y0 - top : y1 - top, x0 - left : x1 - left].copy()
    return found


def _passes(elements: Sequence[Element]) -> list[list[Element]]:
    """Groups in which no two overlap, each from the top down."""
    passes: list[list[Element]] = [[] for _ in range(_MOST_PASSES)]
    reaching: list[list[Box]] = [[] for _ in passes]
    for element in sorted(elements, key=lambda element: element.box[1]):
        x0, y0, x1, _ = element.box
        for shown, boxes in zip(passes, reaching, strict=True):
            boxes[:] = [box for box in boxes if box[3] > y0 + 1]
            if not any(box[0] + 1 < x1 and x0 + 1 < box[2] for box in boxes):
                shown.append(element)
                boxes.append(element.box)
                break
    return [shown for shown in passes if shown]


def _bands(layout: Layout, elements: list[Element]) -> Iterator[tuple[Box, list[Element]]]:
    """Boxes in CSS pixels that between them hold these elements, which are in order from the top."""
    band: list[Element] = []
    bottom = 0
    for element in elements:
        is_too_tall = band and (element.box[3] - band[0].box[1]) * layout.width > TILE_PIXELS
        if band and (is_too_tall or element.box[1] - bottom > _BAND_GAP * layout.scale):
            yield _around(band, layout.scale), band
            band = []
        band.append(element)
        bottom = max(bottom, element.box[3])
    yield _around(band, layout.scale), band


def _around(elements: list[Element], scale: float) -> Box:
    left, top = (int(min(each.box[at] for each in elements) / scale) // _ALIGNMENT * _ALIGNMENT for at in (0, 1))
    right, bottom = (math.ceil(max(each.box[at] for each in elements) / scale) for at in (2, 3))
    return left, top, right, bottom
