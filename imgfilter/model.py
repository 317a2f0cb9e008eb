"""The data that the steps hand to each other."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Box: TypeAlias = tuple[int, int, int, int]
"""(x0, y0, x1, y1) in image pixels, ends exclusive."""

Pixels: TypeAlias = "NDArray[np.uint8]"
"""An RGB image of shape (height, width, 3)."""

Role: TypeAlias = Literal["content", "logo", "icon", "advertisement", "decoration"]

NODE_ATTRIBUTE = "data-imgfilter"
"""In a captured page's HTML, the attribute that holds an element's number in the layout."""


@dataclass(frozen=True, kw_only=True)
class Picture:
    """A picture on a page. `score` is the confidence, from 0 to 1, that `box` is a picture."""

    box: Box
    score: float
    pixels: Pixels | None = field(default=None, repr=False, compare=False)
