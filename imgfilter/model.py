"""The data that the steps hand to each other."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, TypedDict

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Box: TypeAlias = tuple[int, int, int, int]
"""(x0, y0, x1, y1) in image pixels, ends exclusive."""

Size: TypeAlias = tuple[int, int]
"""(width, height) in pixels."""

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


SOFT_HYPHEN = "\xad"


class PrintedPage(NamedTuple):
    """What a PDF file says of a page, beside its pixels."""

    title: str
    """The whole file's, or ""."""
    lines: list[tuple[Box, str]]
    """Its text layer, which a scan lacks. A line that breaks off within a word ends in a `SOFT_HYPHEN`."""
    drawings: list[Box]
    """Its images and shapes, other than ruled lines."""
    images: list[Box]


class WarcOrigin(TypedDict):
    """The WARC record that a page comes from."""

    file: str
    record_id: str
    date: str | None


@dataclass(frozen=True)
class Resource:
    """A file as a page loads it. Header names are in lower case, and a line break parts a repeated header's values."""

    body: bytes = field(repr=False)
    content_type: str = ""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    status: int = 200
    is_truncated: bool = False


@dataclass(frozen=True, kw_only=True)
class Page:
    """A page that is ready to be opened. With neither `document` nor `mhtml`, it is fetched from `url`."""

    name: str
    url: str | None = field(repr=False)
    document: Resource | None = None
    lookup: Callable[[str], Resource | None] | None = None
    """Gives the source's own answer to a URL, or to a `request_key`, or else None."""
    online: bool = True
    """Whether what the source lacks is asked of the network."""
    fetched: bool = False
    """Whether the page came from the web, so that its opt-outs apply and it may be an error page."""
    mhtml: bytes | None = field(default=None, repr=False)
    """The archive that the page is in."""
    is_snapshot: bool = False
    """Whether Chromium saved that archive, and so can open it by itself."""
    is_named: bool = True
    """Whether the user named its host, which may then be private."""
    is_listed: bool = False
    """Whether its URL comes from a list, so that robots.txt applies."""
    requested: str | None = field(default=None, repr=False)
    """The URL that a crawler asked for, if a redirect led from there to `url`."""
    caption: str | None = None
    """What a list says of the URL, should that be a picture's."""

    @property
    def web_url(self) -> str | None:
        return self.url if self.url and self.url.lower().startswith(("http:", "https:")) else None

    @property
    def is_remote(self) -> bool:
        return not (self.document or self.mhtml)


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
    natural_size: Size | None = None
    is_sprite: bool = False
    overlaid: tuple[tuple[int, ...], str] | None = None
    """If the page lays text or paint over it: its path in the DOM and its pseudo-element, by which to show it alone."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A loaded page, in image pixels, of which `scale` make one CSS pixel.

    `html` is the DOM after scripts, with frames and shadow trees in place and what is invisible marked `hidden`.
    `lines` are the boxes of its text. `unexplained` are the boxes that may show a picture though no element says so,
    such as a mosaic of coloured cells. `truncated` says that the page goes on below `height`.
    `missing` are the URLs of the images and style sheets that it lacks.
    """

    html: str = field(repr=False)
    width: int
    height: int
    scale: float
    truncated: bool
    elements: tuple[Element, ...] = field(repr=False)
    lines: tuple[Box, ...] = field(repr=False)
    unexplained: tuple[Box, ...] = field(repr=False)
    missing: frozenset[str] = field(repr=False)


def request_key(method: str, url: str, body: bytes) -> str:
    """What `Page.lookup` is asked for: a GET request's URL, and any other's with its method and a hash of its body."""
    return url if method == "GET" else f"{url}#{method}:{hashlib.sha256(body).hexdigest()[:16]}"
