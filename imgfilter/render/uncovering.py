"""Take the pictures that the page lays something over once more, each shown alone."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeAlias

from imgfilter.model import Box, Element, Layout, Pixels
from imgfilter.render.context import IsolatedContext
from imgfilter.render.screenshots import bands, join_tiles, tiles_of

Shots: TypeAlias = list[tuple[list[Element], list[tuple[Box, bytes]]]]
"""Groups of elements, each with the tiles that show them: a box in CSS pixels, and its PNG."""

_MOST_PASSES = 4  # pictures that lie on each other need a pass each


async def take_uncovered(
    context: IsolatedContext, layout: Layout, elements: Sequence[Element], take: Callable[[Box], Awaitable[bytes]]
) -> Shots:
    """`take` gives the PNG of a box in CSS pixels. The rest of the page stays hidden until `coverAgain` is called."""
    shots: Shots = []
    for shown in _passes(elements):
        await context.call("uncover", [element.overlaid for element in shown])
        areas = bands((element.box for element in shown), layout.scale)
        shots.append((shown, [(box, await take(box)) for area in areas for box in tiles_of(area, layout)]))
    return shots


def cut_out(shots: Shots, layout: Layout, name: str) -> dict[Element, Pixels]:
    """The pixels in each element's box. `name` is for errors."""
    found = {}
    for elements, tiles in shots:
        pixels = join_tiles(layout, tiles, name)
        for element in elements:
            x0, y0, x1, y1 = element.box
            found[element] = pixels[y0:y1, x0:x1].copy()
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
