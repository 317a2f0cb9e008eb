"""Boxes drawn on a page."""

from collections.abc import Iterable

from imgfilter.model import Box, Pixels

_OUTLINE = (255, 0, 128)


def draw_boxes(pixels: Pixels, boxes: Iterable[Box], colour: tuple[int, int, int] = _OUTLINE) -> Pixels:
    """A copy of the page with each box outlined on its inside."""
    drawn = pixels.copy()
    stroke = max(3, pixels.shape[1] // 400)
    for x0, y0, x1, y1 in boxes:
        inside = drawn[y0:y1, x0:x1]
        inside[:stroke] = inside[-stroke:] = inside[:, :stroke] = inside[:, -stroke:] = colour
    return drawn
