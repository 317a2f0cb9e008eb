"""The desktop page with each sub-page's blocks in a colour."""

import colorsys
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from imgfilter.model import Pixels
from imgfilter.subpages.parts import SubPage

_HUE_STEP = 0.382  # the golden angle, which keeps any few colours in a row apart
_LABEL_SIDE = 48  # pixels
_TINT = 60  # of 255


def draw_overview(screenshot: Pixels, subpages: Sequence[SubPage]) -> None:
    """Tint and outline each block, and mark it with the number of its sub-page. In place, as a page may be huge."""
    font = ImageFont.load_default(18)
    for number, page in enumerate(subpages, 1):
        colour = tuple(round(255 * share) for share in colorsys.hsv_to_rgb(number * _HUE_STEP % 1, 0.9, 0.75))
        for x0, y0, x1, y1 in (block.box for block in page.blocks if block.area):
            part = screenshot[y0 : max(y1, y0 + _LABEL_SIDE), x0 : max(x1, x0 + _LABEL_SIDE)]
            if not part.size:  # it lies beyond the screenshot
                continue
            pen = ImageDraw.Draw(image := Image.fromarray(part), "RGBA")
            pen.rectangle((0, 0, x1 - x0 - 1, y1 - y0 - 1), (*colour, _TINT), colour, 3)
            pen.text((5, 3), str(number), "white", font, stroke_width=3, stroke_fill=colour)
            part[:] = np.asarray(image)
