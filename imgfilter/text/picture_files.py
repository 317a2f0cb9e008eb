"""Which file a picture's markup offers: the largest, and the one that a browser would load."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from imgfilter.text.document import Attributes, Document
from imgfilter.text.links import absolute
from imgfilter.text.vocabulary import BACKGROUND_ATTRIBUTES

# Zoom viewers keep the full picture in one of the first, and lazy loaders the real one in one of the second.
_FULL = (
    "data-orig-file",
    "data-zoom-image",
    "data-large_image",
    "data-old-hires",
    "data-full-url",
    "data-hi-res-src",
    "zoomfile",
)
_LAZY = ("data-src", "data-original", "data-lazy-src", "data-actualsrc", "data-lazy", "data-lazyload", "file")
_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_OFFERING = frozenset((*_FULL, *_LAZY, *_SETS))
_BACKGROUNDS = BACKGROUND_ATTRIBUTES.split()
_IMAGE_FILE = re.compile(r"[^\s?#]*\.(?:jpe?g|png|gif|webp|avif|svg)(?:[?#!]\S*)?", re.IGNORECASE)
_PAGE_ABOUT_FILE = re.compile(r"/(?:wiki/)?[^\W\d]+:[^/]*$|/blob/")  # as wikis and code hosts have
_PLACEHOLDER = re.compile(
    r"(?:^|[-_.])(?:blank|spacer|placeholder|lazy|lazyload|loading|loader|spinner|transparent|1x1|1px)"
    r"(?:[-_.]?(?:im(?:g|age)|[\dx]+))*\.(?:gif|png|svg|jpe?g|webp)$|^(?:gr[ae]y|pixel|clear|none|t|px|trans|empty)\.(?:gif|png)$"
)
# An address ends at white space, and may hold commas. Its descriptor ends at a comma.
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|\s*+(?:(\d{1,6}(?:\.\d+)?)([wx]))?[^,]*+)")
_CSS_URL = re.compile(r"""url\(\s*["']?([^"')]+)""")
_WIDTH_AT_1X = 600  # pixels; lets a density be compared with a width where the picture declares no size
_RARE_TYPES = ("image/avif", "image/jxl")  # fewer programs read these, so they lose to an equally wide file
_TEMPLATE_WIDTH = "1200"  # for an address with "{width}" in it, which a script fills in


class Files(NamedTuple):
    """`best` and `loaded` are absolute, or empty. `inline` is a data: URL, if the markup has nothing better."""

    best: str
    loaded: str
    inline: str


def files_of(document: Document, element: int, link: str, base: str) -> Files:
    """`link` is the address of a link that holds this picture and no other."""
    attributes = document.attributes[element]
    source = attributes.get("src", "").strip() if document.tags[element] in ("img", "amp-img", "input") else ""
    source = source or _background(attributes) or attributes.get("poster", "")
    loaded = "" if is_placeholder(source) else absolute(base, source)
    is_plain = loaded and _OFFERING.isdisjoint(attributes) and document.tags[document.parents[element]] != "picture"
    for address in () if is_plain and not is_image_file(link) else _offers(document, element, link, bool(loaded)):
        if not is_placeholder(address) and (best := absolute(base, address.replace("{width}", _TEMPLATE_WIDTH))):
            return Files(best, loaded, "")
    return Files(loaded, loaded, source if source.startswith("data:image/") else "")


def is_placeholder(address: str) -> bool:
    name = address[-200:].partition("?")[0].rpartition("/")[2].lower()
    return not address or address.startswith(("data:", "#")) or _PLACEHOLDER.search(name) is not None


def is_image_file(address: str) -> bool:
    return _IMAGE_FILE.fullmatch(address) is not None and not _PAGE_ABOUT_FILE.search(address)


def _offers(document: Document, element: int, link: str, has_source: bool) -> Iterator[str]:
    """The addresses that beat `src`, the best first."""
    attributes = document.attributes[element]
    if link and is_image_file(link):
        yield link
    yield from filter(None, map(attributes.get, _FULL))
    lazy = [address.strip() for address in map(attributes.get, _LAZY) if address]
    declared = int(width) if (width := attributes.get("width", "")).isdecimal() and len(width) < 6 else 0
    candidates = sorted(_set_candidates(document, element, declared or _WIDTH_AT_1X), key=lambda pair: -pair[0])
    # A set may hold only smaller copies of the file in `src`.
    yield from (address for width, address in candidates if width >= declared or not (has_source or lazy))
    yield from lazy
    if not has_source:
        others = ((name, value) for name, value in attributes.items() if name != "src" and "/" in value)
        yield from (value for name, value in others if name.endswith(("src", "delayed-url")) or is_image_file(value))


def _set_candidates(document: Document, element: int, width_at_1x: int) -> Iterator[tuple[float, str]]:
    """Those of the element's `srcset` and of the `<source>` tags before it, each with its width in pixels."""
    holder = document.parents[element]
    while holder and document.tags[holder] in ("noscript", "span"):
        holder = document.parents[holder]
    in_picture = range(holder + 1, min(element, holder + 30)) if document.tags[holder] == "picture" else ()
    for offer in (element, *(at for at in in_picture if document.tags[at] == "source")):
        attributes = document.attributes[offer]
        penalty = attributes.get("type") in _RARE_TYPES
        for stated in filter(None, map(attributes.get, _SETS)):
            for address, size, unit in _CANDIDATE.findall(stated):
                yield float(size or 1) * (1 if unit == "w" else width_at_1x) - penalty, address.rstrip(",")


def _background(attributes: Attributes) -> str:
    stated = next(filter(None, map(attributes.get, _BACKGROUNDS)), "")
    if found := _CSS_URL.search(stated or attributes.get("style", "")) if not stated.startswith("data:") else None:
        return found[1].strip()
    return stated if "/" in stated or "." in stated else ""
