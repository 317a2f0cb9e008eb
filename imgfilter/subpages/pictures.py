"""The file that each picture has on a sub-page."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from imgfilter.images import encode_png
from imgfilter.model import NODE_ATTRIBUTE, Element, Layout, Pixels, Resource
from imgfilter.subpages.looks import Flag, Looks
from imgfilter.text.links import picture_address
from imgfilter.text.tree import Tree

# Only these are passed on as they are. An SVG file can hold scripts, so it is taken from the screenshot.
_SIGNATURES = {
    "png": rb"\x89PNG",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8",
    "webp": rb"RIFF.{4}WEBP",
    "avif": rb".{4}ftypavif",
}
_NO_PICTURES = frozenset({"tile", "backdrop", "frame"})
_MAX_FILE_BYTES = 1 << 20  # a larger file is too heavy for a phone
_SPACER_SIDE = 3  # pixels
_HERO_SIDE, _MAX_BACKGROUND_RATIO = 150, 6
_HERO_BYTES = 10_000  # a smaller file behind text is a gradient or a frame


class Capture(Protocol):
    """An open page."""

    def screenshot(self) -> Pixels: ...

    def files(self, urls: Iterable[str]) -> Mapping[str, Resource]: ...


class Shown(NamedTuple):
    """A picture with its file's name in the site. One that failed to load has no file, and shows its alt text."""

    name: str
    file: Resource | None
    alt: str


def gather_pictures(tree: Tree, looks: Looks, layout: Layout, capture: Capture) -> dict[int, Shown]:
    """The pictures that are worth showing, by their `<img>` element in the tree."""
    parts = {str(part.node): part for part in reversed(layout.elements) if part.kind not in _NO_PICTURES}
    images = {element: parts.get(tree.get(element, NODE_ATTRIBUTE)) for element in tree.find("img")}
    urls = {element: part.url if part else picture_address(tree, element, "") for element, part in images.items()}
    files = capture.files({url for url in urls.values() if url})
    shown = {}
    for element, part in images.items():
        x0, y0, x1, y1 = looks.boxes[element]
        file, alt = _raster(files.get(urls[element] or "")), (part.alt if part else tree.get(element, "alt")) or ""
        if part is None:  # too small for the layout to list, or clipped away
            if tree.get(element, NODE_ATTRIBUTE) or not file or min(x1 - x0, y1 - y0) <= _SPACER_SIDE:
                continue
        elif part.kind == "broken":
            if not alt.strip():
                continue
        elif part.kind == "background":
            if not (file := _background(tree, looks, element, part, file, capture)):
                continue
        elif part.natural_size and min(part.natural_size) <= 1:  # a stretched spacer
            continue
        elif not file or (len(file.body) > _MAX_FILE_BYTES and part.kind != "covered"):
            file = _crop(capture, part)
        shown[element] = Shown(_name(file) if file else "", file, alt)
    return shown


def _background(
    tree: Tree, looks: Looks, element: int, part: Element, file: Resource | None, capture: Capture
) -> Resource | None:
    """A background counts as a picture if it stands alone, or is a large photograph behind text."""
    x0, y0, x1, y1 = part.box
    short, long = sorted((x1 - x0, y1 - y0))
    width, height = part.natural_size or (0, 0)
    is_whole = (
        looks.flags[element] & Flag.SCALED_BACKGROUND or width * height <= 2 * short * long
    )  # else it is a sprite
    holder = tree.runs_in(tree.parents[element])
    if long > _MAX_BACKGROUND_RATIO * short:
        return None
    if any(tree.runs[run].strip() or (run > holder.start and not tree.runs[run]) for run in holder):
        return file if file and is_whole and short >= _HERO_SIDE and len(file.body) >= _HERO_BYTES else None
    return file if file and is_whole else _crop(capture, part)


def _raster(file: Resource | None) -> Resource | None:
    for kind, signature in _SIGNATURES.items():
        if file and re.match(signature, file.body, re.DOTALL):
            return Resource(file.body, f"image/{kind}")
    return None


def _crop(capture: Capture, part: Element) -> Resource:
    x0, y0, x1, y1 = part.box
    return Resource(encode_png(capture.screenshot()[y0:y1, x0:x1].copy()), "image/png")


def _name(file: Resource) -> str:
    return f"pictures/{hashlib.sha256(file.body).hexdigest()[:16]}.{file.content_type.removeprefix('image/')}"
