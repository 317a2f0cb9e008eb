"""The data that the steps hand to each other."""

from __future__ import annotations

from collections.abc import Callable, Mapping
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

ElementKind: TypeAlias = Literal[
    "image", "canvas", "video", "svg", "background", "tile", "backdrop", "embed", "frame", "broken", "covered"
]

NODE_ATTRIBUTE = "data-imgfilter"
"""In a captured page's HTML, the attribute that holds an element's number in the layout."""

OUTPUT_MARKER = ".imgfilter"
"""A folder that holds a file of this name is an output folder, and never an input."""

MAX_RESOURCE_BYTES = 48 << 20
"""The largest HTML or other file that is handed to the browser, whose messages cannot hold much more."""


@dataclass(frozen=True)
class Resource:
    """A file as a page loads it. Header names are in lower case."""

    body: bytes = field(repr=False)
    content_type: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, kw_only=True)
class Picture:
    """A picture on a page. `score` is the confidence, from 0 to 1, that `box` is a picture.

    The fields from `url` on come from a page's layout, so they are None on a screenshot. `natural_size` is the
    (width, height) of the picture's own file, and `original` is that file, if originals were asked for.
    """

    box: Box
    score: float
    pixels: Pixels | None = field(default=None, repr=False, compare=False)
    url: str | None = None
    alt: str | None = None
    caption: str | None = None
    link: str | None = None
    natural_size: tuple[int, int] | None = None
    role: Role | None = None
    original: Resource | None = field(default=None, repr=False, compare=False)

    def _repr_png_(self) -> bytes | None:
        """Show the picture in a notebook."""
        if self.pixels is None:
            return None
        from PIL import Image

        return Image.fromarray(self.pixels)._repr_png_()


@dataclass(frozen=True, kw_only=True)
class Page:
    """A page that is ready to be opened: what a source hands to the browser.

    With neither `document` nor `mhtml`, it is fetched from `url`. `lookup` gives the resource at a URL, or None
    if the source lacks it; that is then asked of the network, if `online`. `fetched` says that the page came
    from the web, so that its opt-outs apply.
    """

    name: str
    url: str | None
    document: Resource | None = None
    mhtml: bytes | None = field(default=None, repr=False)
    lookup: Callable[[str], Resource | None] | None = None
    online: bool = True
    fetched: bool = False


@dataclass(frozen=True, kw_only=True)
class Element:
    """A part of the layout that may paint a picture. `box` is what clipping leaves of it.

    `node` is its value of NODE_ATTRIBUTE. A "tile" is a repeated background, and a "backdrop" is the whole page's.
    A "broken" element is an image that failed to load, and a "covered" one lies under another image.
    A "frame" shows a document of another origin. A sprite shows one of several pictures that its file holds.
    """

    node: int
    kind: ElementKind
    box: Box
    url: str | None = None
    alt: str | None = None
    link: str | None = None
    natural_size: tuple[int, int] | None = None
    is_sprite: bool = False


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A loaded page, in image pixels, of which `scale` make one CSS pixel.

    `html` is the DOM after scripts, with frames and shadow trees in place and without what is invisible.
    `lines` are the boxes of its text. `truncated` says that the page goes on below `height`. `missing` are the
    URLs of the images and style sheets that it lacks.
    """

    html: str = field(repr=False)
    width: int
    height: int
    scale: float
    truncated: bool
    elements: tuple[Element, ...] = field(repr=False)
    lines: tuple[Box, ...] = field(repr=False)
    missing: frozenset[str] = field(repr=False)
