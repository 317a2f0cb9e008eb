"""Refuse, before parsing, markup on which the HTML standard's algorithm takes quadratic time.

The parser cannot be interrupted, so its work is estimated from a rough model of its stack.
"""

import re

import numpy as np

from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter_kernels.html import count_styling_tags

MAX_BYTES = 64 * 2**20
MAX_ELEMENTS = 500_000
MAX_STEPS = 400_000_000  # open elements, summed over all tags: about a second, or 20,000 levels
MAX_ATTRIBUTES = 20_000

# Pages under both counts, of tags and of distinct styling tags, cannot do harm, and are nearly all pages.
_SAFE_TAGS, _SAFE_STYLES = 27_000, 100
_MOST_GROWTH = 8  # times; escaping alone makes a character up to six
_STYLES = b"b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_STYLE = re.compile(rb"<(?=[bcefinstuBCEFINSTU])(?i:%b)[\s/][^<>]*" % _STYLES)
_TAG = re.compile(rb"<(script|style)\b.*?(?:</\1|\Z)|<!--.*?(?:-->|\Z)|<(/?)([a-z][^\s/>]*+)([^>]*+)", re.DOTALL)
_QUOTED = re.compile(rb"\"[^\"]*\"|'[^']*'|/")
_STYLE_NAMES = frozenset(_STYLES.split(b"|"))
_INLINE = _STYLE_NAMES | {b"a", b"span", b"label", b"sub", b"sup"}
_VOID = frozenset(b"area base br col embed hr img input link meta param path source track use wbr".split())
# Each of these ends an open one of its family.
_FAMILIES = {b"p": 1, b"li": 2, b"dd": 3, b"dt": 3, b"td": 4, b"th": 4, b"tr": 4, b"option": 5, b"a": 6}


def check_markup(data: bytes, source: str) -> None:
    if len(data) > MAX_BYTES:
        raise InputError(source, Cause.PAGE_TOO_LARGE, f"its HTML is over {MAX_BYTES >> 20} MB")
    tags, styling = count_styling_tags(np.frombuffer(data, np.uint8))
    if tags > 2 * MAX_ELEMENTS:
        raise too_many_elements(source)
    if _most_attributes(data) > MAX_ATTRIBUTES:
        raise InputError(source, Cause.PAGE_TOO_LARGE, f"one tag has over {MAX_ATTRIBUTES:,} attributes")
    if tags > _SAFE_TAGS or (tags * styling > 8 * MAX_ELEMENTS and len(set(_STYLE.findall(data))) > _SAFE_STYLES):
        _simulate(data.lower(), source)


def check_growth(given: int, parsed: int, source: str) -> None:
    """The parser copies an unclosed link, with its attributes, into every later paragraph. Both are lengths of HTML."""
    if parsed > _MOST_GROWTH * given + MAX_BYTES // 4:
        raise InputError(source, Cause.PAGE_TOO_LARGE, f"its unclosed tags repeat to {parsed >> 20} MB of HTML")


def too_many_elements(source: str) -> InputError:
    return InputError(source, Cause.PAGE_TOO_LARGE, f"it has over {MAX_ELEMENTS:,} elements")


def _most_attributes(data: bytes) -> int:
    """A tag with too many is longer than the limit, so it is enough to look at places that far apart."""
    most = end = 0
    for place in range(MAX_ATTRIBUTES, len(data), MAX_ATTRIBUTES):
        if place > end:
            after = data.rfind(b">", end, place) + 1
            end = found if (found := data.find(b">", place)) >= 0 else len(data)
            if end - after > MAX_ATTRIBUTES and (start := data.find(b"<", after, place)) >= 0:
                most = max(most, len(set(_QUOTED.sub(b" ", data[start:end]).split())))
    return most


def _simulate(data: bytes, source: str) -> None:
    stack = [b""]
    styles: dict[bytes, set[bytes]] = {}  # the parser copies each distinct unclosed one into every later paragraph
    steps = copies = 0
    for tag in _TAG.finditer(data):
        _, is_end, name, attributes = tag.groups()
        if not name or name in _VOID:
            continue
        steps += len(stack)
        if name in _STYLE_NAMES:
            if not is_end:
                styles.setdefault(name, set()).add(attributes)
            elif styles.get(name):
                styles[name].pop()
        elif name not in _INLINE:
            copies += sum(len(unclosed) - 1 for unclosed in styles.values() if unclosed)
        if is_end or name in _FAMILIES:
            _close(stack, name)
        if not is_end:
            stack.append(name)
        if steps > MAX_STEPS:
            raise InputError(source, Cause.PAGE_TOO_DEEP, f"{len(stack):,} elements are open at once")
        if copies > 2 * MAX_ELEMENTS:
            raise too_many_elements(source)


def _close(stack: list[bytes], name: bytes) -> None:
    """Close the element if it is near the top. Only the end tag of a box closes the boxes above it."""
    family = _FAMILIES.get(name, -1)
    for depth, above in enumerate(stack[:-9:-1], 1):
        if above == name or _FAMILIES.get(above) == family:
            del stack[-depth:]
            return
        if above not in _INLINE and above != b"p" and (name in _INLINE or name in _FAMILIES):
            return
