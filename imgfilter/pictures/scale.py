"""Guessing how many of a screenshot's pixels make one CSS pixel."""

import math

from imgfilter_kernels.maps import Floats

# The screen widths of common phones, in pixels. Android's 2.6 to 3.5 count as 3.
_PHONE_SCALES = {640: 2, 720: 2, 750: 2, 828: 2} | dict.fromkeys(
    (1080, 1125, 1170, 1179, 1206, 1220, 1242, 1260, 1284, 1290, 1320, 1344, 1440), 3
)
_PHONE_SHAPES = 1.75, 2.35  # a whole screen's height over its width
_ALSO_DESKTOP_WIDTHS = {1440}
_USUAL_WIDTHS = range(320, 481), range(960, 2561)  # CSS pixels: phones, and desktops

# What speaks for or against a scale is counted in doublings of the text's size.
_UNUSUAL_WIDTH = {1: 0.4, 2: 0.7, 3: 1.0}  # higher for a higher scale, which would lose small pictures if it is wrong
_PHONE_WIDTH, _PHONE_SCREEN = 0.3, 0.6
_LEAST_TEXT_PLACES = 6


def guess_scale(text_scales: Floats, width: int, height: int) -> int:
    """1, 2 or 3, from the screenshot's size and from the binary logarithms of the scales that its text suggests."""
    has_text = len(text_scales) >= _LEAST_TEXT_PLACES
    is_screen = _PHONE_SHAPES[0] <= height / width <= _PHONE_SHAPES[1]
    phone = None if width in _ALSO_DESKTOP_WIDTHS and not (has_text and is_screen) else _PHONE_SCALES.get(width)
    if not has_text:
        return phone if phone and is_screen else 1
    doublings = float(text_scales.mean())

    def doubt(scale: int) -> float:
        is_usual = any(width // scale in widths for widths in _USUAL_WIDTHS)
        prior = -(_PHONE_SCREEN if is_screen else _PHONE_WIDTH) * (scale == phone) + _UNUSUAL_WIDTH[scale] * (
            not is_usual
        )
        return abs(doublings - math.log2(scale)) + prior

    return min(_UNUSUAL_WIDTH, key=doubt)
