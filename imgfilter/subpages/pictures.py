"""The file that each picture has on a sub-page."""

import hashlib
import io
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from PIL import Image

from imgfilter.images import encode_png
from imgfilter.model import NODE_ATTRIBUTE, Element, Layout, Pixels, Resource
from imgfilter.subpages.styles import ComputedStyles, Flag
from imgfilter.text import ParsedArticle
from imgfilter.text.document import is_among
from imgfilter.text.links import absolute
from imgfilter.text.placement import laid_out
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
_BACKGROUND = f"{NODE_ATTRIBUTE}-background"
_LEAST_BACKGROUND = 44  # CSS pixels; a smaller background is a bullet, an arrow or an ornament
_HERO_SIDE, _MAX_BACKGROUND_RATIO = 150, 6
_HERO_BYTES = 10_000  # a smaller file behind text is a gradient or a frame
_SHADE_BYTES = 0.012  # for each pixel; no photograph or drawing packs so small


class Capture(Protocol):
    """An open page."""

    def screenshot(self) -> Pixels: ...

    def files(self, urls: Iterable[str]) -> Mapping[str, Resource]: ...


class Shown(NamedTuple):
    """A picture with its file's name in the site. One that failed to load has no file, and shows its alt text.

    `size` is its width and height on the desktop page, in CSS pixels, and `ratio` its file's width to height.
    """

    name: str
    file: Resource | None
    alt: str
    size: tuple[int, int]
    ratio: float = 1


def wanted_files(article: ParsedArticle, layout: Layout) -> dict[int, str]:
    """The URL of the file that each picture of the tree shows, if it has one."""
    tree, urls = article.tree, {}
    for element, part in _parts(article, layout).items():
        stated = tree.get(element, "src") if tree.tags[element] == "img" else tree.get(element, _BACKGROUND)
        urls[element] = part.url if part else stated and (absolute(article.base, stated) or stated)
    return {element: url for element, url in urls.items() if url}


def _parts(article: ParsedArticle, layout: Layout) -> dict[int, Element | None]:
    """For each element that starts with a picture, what the layout lists of it."""
    tree = article.tree
    parts = {str(part.node): part for part in reversed(layout.elements) if part.kind not in _NO_PICTURES}
    elements = (tree.owners[run] for run in article.placement.picture_runs)
    return {
        element: parts.get(tree.get(element, NODE_ATTRIBUTE))
        for element in elements
        if tree.tags[element] != "noscript"
    }


def gather_pictures(
    article: ParsedArticle, styles: ComputedStyles, layout: Layout, capture: Capture
) -> dict[int, Shown]:
    """The pictures that are worth showing, by their element in the tree."""
    tree, urls = article.tree, wanted_files(article, layout)
    files, shown, text = capture.files(set(urls.values())), {}, tree.flow.text.casefold()
    for element, part in _parts(article, layout).items():
        file, alt = _raster(files.get(urls.get(element, ""))), (part.alt if part else tree.get(element, "alt")) or ""
        size = _size(tree, styles, element, file)
        if part is None:
            is_picture = min(size) > _SPACER_SIDE and file and len(file.body) > _SPACER_BYTES
            file = file if is_picture and not tree.get(element, NODE_ATTRIBUTE) else None
        elif _is_backdrop(article, styles, element):
            continue
        elif part.kind == "background":
            file = _background(article, styles, element, part, file, capture)
        else:
            file = _listed(part, file, capture)
        if file and all(natural := _natural_size(file)):
            shown[element] = Shown(_name(file), file, alt, size, natural[0] / natural[1])
        elif part and part.kind == "broken" and alt.strip().casefold() not in text:
            shown[element] = Shown("", None, alt, (0, 0))
    return shown


def _size(tree: Tree, styles: ComputedStyles, element: int, file: Resource | None) -> tuple[int, int]:
    """As it is laid out, or, on a hidden slide, as its file is."""
    x0, y0, x1, y1 = laid_out(tree, element, "box") or styles.boxes[element].tolist()
    return (x1 - x0, y1 - y0) if x1 > x0 or file is None else _natural_size(file)


def _natural_size(file: Resource) -> tuple[int, int]:
    try:
        return Image.open(io.BytesIO(file.body)).size
    except (OSError, Image.DecompressionBombError):
        return 0, 0


def _listed(part: Element, file: Resource | None, capture: Capture) -> Resource | None:
    is_spacer = part.natural_size is not None and min(part.natural_size) <= 1
    if part.kind == "broken" or is_spacer:
        return None
    if file and (len(file.body) <= _MAX_FILE_BYTES or part.kind == "covered"):
        return file
    return _crop(capture, part)


def _background(
    article: ParsedArticle, styles: ComputedStyles, element: int, part: Element, file: Resource | None, capture: Capture
) -> Resource | None:
    """A background counts as a picture if it stands alone, or is a large photograph behind text."""
    x0, y0, x1, y1 = part.box
    short, long = sorted((x1 - x0, y1 - y0))
    width, height = part.natural_size or (0, 0)
    is_whole = styles.flags[element] & Flag.SCALED_BACKGROUND or width * height <= 2 * short * long  # and no sprite
    is_ornament = short < _LEAST_BACKGROUND and not _is_cells_value(article.tree, element)
    is_shade = file and short >= _HERO_SIDE and len(file.body) < _SHADE_BYTES * width * height
    if is_ornament or long > _MAX_BACKGROUND_RATIO * short or is_shade:
        return None
    if article.tree.length_of(element) or len(article.placement.pictures_in(element)) > 1:
        return file if file and is_whole and short >= _HERO_SIDE and len(file.body) >= _HERO_BYTES else None
    return file if file and is_whole else _crop(capture, part)


def _is_backdrop(article: ParsedArticle, styles: ComputedStyles, element: int) -> bool:
    """Whether a large picture lies on it, which is then the one to look at."""
    inside = slice(element + 1, article.tree.ends[element])
    sides = styles.boxes[inside, 2:] - styles.boxes[inside, :2]
    return bool((is_among("img")[article.tree.elements.tags[inside]] & (sides.min(axis=1) >= _HERO_SIDE)).any())


def _is_cells_value(tree: Tree, element: int) -> bool:
    """Whether it is all that a table's cell shows, as a tick is."""
    cell = tree.enclosing("td", "th")[element]
    return bool(cell) and not tree.text_in(cell) and bool(tree.length_of(tree.parents[cell]))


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
