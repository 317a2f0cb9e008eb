"""The desktop page with each sub-page's blocks in a colour."""

import colorsys
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from imgfilter.model import Pixels
from imgfilter.subpages.parts import SubPage

_HUE_STEP = 0.382  # the golden angle, which keeps any few colours in a row apart
_TINT = 60  # of 255


def draw_overview(screenshot: Pixels, subpages: Sequence[SubPage]) -> Pixels:
    """Each block is tinted, outlined and marked with the number of its sub-page."""
    image = Image.fromarray(screenshot)
    pen, font = ImageDraw.Draw(image, "RGBA"), ImageFont.load_default(18)
    for number, page in enumerate(subpages, 1):
        colour = tuple(round(255 * share) for share in colorsys.hsv_to_rgb(number * _HUE_STEP % 1, 0.9, 0.75))
        for x0, y0, x1, y1 in (block.box for block in page.blocks if block.area):
            pen.rectangle((x0, y0, x1 - 1, y1 - 1), (*colour, _TINT), colour, 3)
            pen.text((x0 + 5, y0 + 3), str(number), "white", font, stroke_width=3, stroke_fill=colour)
    return np.asarray(image)
