"""The file that each picture has on a sub-page."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from imgfilter.images import encode_png
from imgfilter.model import NODE_ATTRIBUTE, Element, Layout, Pixels, Resource
from imgfilter.subpages.styles import ComputedStyles, Flag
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
_SPACER_SIDE, _SPACER_BYTES = 3, 200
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


def wanted_files(tree: Tree, layout: Layout) -> dict[int, str]:
    """The URL of the picture, if it has one, for each `<img>` element of the tree."""
    parts = _parts(tree, layout).items()
    urls = {element: part.url if part else tree.get(element, "src") for element, part in parts}
    return {element: url for element, url in urls.items() if url}


def _parts(tree: Tree, layout: Layout) -> dict[int, Element | None]:
    parts = {str(part.node): part for part in reversed(layout.elements) if part.kind not in _NO_PICTURES}
    return {element: parts.get(tree.get(element, NODE_ATTRIBUTE)) for element in tree.find("img")}


def gather_pictures(tree: Tree, styles: ComputedStyles, layout: Layout, capture: Capture) -> dict[int, Shown]:
    """The pictures that are worth showing, by their `<img>` element in the tree."""
    urls = wanted_files(tree, layout)
    files, shown = capture.files(set(urls.values())), {}
    for element, part in _parts(tree, layout).items():
        file, alt = _raster(files.get(urls.get(element, ""))), (part.alt if part else tree.get(element, "alt")) or ""
        if part is None:
            file = None if tree.get(element, NODE_ATTRIBUTE) else _unlisted(styles, element, file)
        elif part.kind == "background":
            file = _background(tree, styles, element, part, file, capture)
        else:
            file = _listed(part, file, capture)
        if file or (part and part.kind == "broken" and alt.strip()):
            shown[element] = Shown(_name(file) if file else "", file, alt)
    return shown


def _listed(part: Element, file: Resource | None, capture: Capture) -> Resource | None:
    is_spacer = part.natural_size is not None and min(part.natural_size) <= 1
    if part.kind == "broken" or is_spacer:
        return None
    if file and (len(file.body) <= _MAX_FILE_BYTES or part.kind == "covered"):
        return file
    return _crop(capture, part)


def _unlisted(styles: ComputedStyles, element: int, file: Resource | None) -> Resource | None:
    """An image that is too small for the layout to list, or is scrolled out of its box, as a carousel's slides are."""
    x0, y0, x1, y1 = styles.boxes[element]
    is_picture = min(x1 - x0, y1 - y0) > _SPACER_SIDE if x1 else file and len(file.body) > _SPACER_BYTES
    return file if is_picture else None


def _background(
    tree: Tree, styles: ComputedStyles, element: int, part: Element, file: Resource | None, capture: Capture
) -> Resource | None:
    """A background counts as a picture if it stands alone, or is a large photograph behind text."""
    x0, y0, x1, y1 = part.box
    short, long = sorted((x1 - x0, y1 - y0))
    width, height = part.natural_size or (0, 0)
    is_whole = (
        styles.flags[element] & Flag.SCALED_BACKGROUND or width * height <= 2 * short * long
    )  # else it is a sprite
    holder = tree.runs_in(tree.parents[element])
    if long > _MAX_BACKGROUND_RATIO * short:
        return None
    if any(tree.runs[run].strip() or (run > holder.start + 1 and not tree.runs[run]) for run in holder):
        return file if file and is_whole and short >= _HERO_SIDE and len(file.body) >= _HERO_BYTES else None
    return file if file and is_whole else _crop(capture, part)


def _raster(file: Resource | None) -> Resource | None:
    for kind, signature in _SIGNATURES.items():
        if file and re.match(signature, file.body, re.DOTALL):
            return Resource(file.body, f"image/{kind}")
    return None


def _crop(capture: Capture, part: Element) -> Resource | None:
    x0, y0, x1, y1 = part.box
    pixels = capture.screenshot()[y0:y1, x0:x1].copy()
    if not pixels.size or (part.kind == "embed" and (pixels == pixels[0, 0]).all()):  # a plug-in that is missing
        return None
    return Resource(encode_png(pixels), "image/png")


def _name(file: Resource) -> str:
    return f"pictures/{hashlib.sha256(file.body).hexdigest()[:16]}.{file.content_type.removeprefix('image/')}"
