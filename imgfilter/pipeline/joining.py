"""Join a page's layout with its pixels.

The layout proposes boxes. The pixels say which of them show something, and trim them to it. The detector adds
the pictures that the markup hides.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from imgfilter.model import Box, Element, Layout, Picture, Pixels
from imgfilter.options import Options

Found: TypeAlias = tuple[Picture, Element | None]
_Boxes: TypeAlias = NDArray[np.int64]

_DRAWN = frozenset({"image", "canvas", "video", "svg", "background"})
_SAME_COLOUR = 4  # levels; compression moves a flat colour by about this much
_CLEAR_INK = 20  # levels
_EDGE = 8  # levels between neighbouring pixels
_LEAST_DETAIL = {"background": 0.02}  # share of pixels on an edge; a plainer background is a shade or a pattern
_MOST_TEXT = 0.3  # share of a box under the page's text, above which it is the text's backdrop
_SAMPLE_SIDE = 160  # pixels; statistics are taken on about this many each way


def join(pixels: Pixels, layout: Layout, detected: list[Picture], options: Options) -> list[Found]:
    """The pictures in reading order, each with the element that paints it, where there is one."""
    elements = [element for element in layout.elements if element.kind != "covered"]
    if options.method == "classic":
        owners = [(picture, _owner(picture.box, elements)) for picture in detected]
        return [(picture, owner) for picture, owner in owners if not (owner and owner.kind == "broken")]
    lines = _array(list(layout.lines))
    least = options.min_size * layout.scale
    proposed = [
        (box, element)
        for element in elements
        if element.kind in _DRAWN and (box := _confirm(pixels, element, lines, least))
    ]
    confirmed = _join_slices(pixels, _without_doubles(proposed))
    found: list[Found] = [(_crop(pixels, box), element) for box, element in confirmed]
    known = _array([box for box, _ in confirmed] + [e.box for e in elements if e.kind in ("image", "broken", "svg")])
    for picture in detected:
        box = picture.box
        if _overlaps(box, known).sum() < 0.2 * _area(box) and _overlaps(box, lines).sum() < _MOST_TEXT * _area(box):
            owner = _owner(box, elements)
            if owner:
                found.append((picture, owner))
    return sorted(found, key=lambda pair: (pair[0].box[1], pair[0].box[0]))


def _crop(pixels: Pixels, box: Box) -> Picture:
    return Picture(box=box, score=1.0, pixels=pixels[box[1] : box[3], box[0] : box[2]].copy())


def _array(boxes: list[Box]) -> _Boxes:
    return np.array(boxes, np.int64).reshape(-1, 4)


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def _overlaps(box: Box, others: _Boxes) -> _Boxes:
    sides = np.minimum(others[:, 2:], box[2:]) - np.maximum(others[:, :2], box[:2])
    return np.maximum(sides, 0).prod(axis=1)


def _owner(box: Box, elements: list[Element]) -> Element | None:
    """The element that fits the box best, among those that hold most of it."""
    common = _overlaps(box, _array([element.box for element in elements]))
    holders = [elements[index] for index in np.flatnonzero(common >= 0.6 * _area(box))]
    return min(holders, key=lambda element: _area(element.box), default=None)


def _confirm(pixels: Pixels, element: Element, lines: _Boxes, least: float) -> Box | None:
    """The part of the element that shows a picture, if any does."""
    height, width = pixels.shape[:2]
    x0, y0, x1, y1 = element.box
    box = max(x0, 0), max(y0, 0), min(x1, width), min(y1, height)
    if min(box[2] - box[0], box[3] - box[1]) < least - 0.5:
        return None
    box = _trim(pixels, box)
    if min(box[2] - box[0], box[3] - box[1]) < least - 0.5:
        return None
    over = lines[_overlaps(box, lines) > 0]
    if element.kind == "background" and _overlaps(box, over).sum() > _MOST_TEXT * _area(box):
        return None
    return box if _detail(pixels, box, over) > _LEAST_DETAIL.get(element.kind, 0) else None


def _distance(a: Pixels, b: Pixels) -> Pixels:
    gap = np.maximum(a, b) - np.minimum(a, b)
    return np.maximum(np.maximum(gap[..., 0], gap[..., 1]), gap[..., 2])


def _trim(pixels: Pixels, box: Box) -> Box:
    """Cut off the margins that only continue the plain colour around the box."""
    x0, y0, x1, y1 = box
    across, down = pixels[y0:y1].swapaxes(0, 1), pixels[:, x0:x1]
    return (
        x0 + _margin(across[x0:x1], across[max(x0 - 2, 0) : x0]),
        y0 + _margin(down[y0:y1], down[max(y0 - 2, 0) : y0]),
        x1 - _margin(across[x0:x1][::-1], across[x1 : x1 + 2]),
        y1 - _margin(down[y0:y1][::-1], down[y1 : y1 + 2]),
    )


def _margin(inside: Pixels, outside: Pixels) -> int:
    """How many of the lines `inside`, from the first on, are empty and of the colour of the lines `outside`."""
    if not len(outside):
        return 0
    colour = np.median(outside.reshape(-1, 3), axis=0).astype(np.uint8)
    if (_distance(outside, colour) <= _SAME_COLOUR).mean() < 0.9:
        return 0
    start, step = 0, 4
    while start < len(inside):
        gap = _distance(inside[start : start + step], colour)
        inked = ((gap > _CLEAR_INK).sum(axis=1) >= 2) | ((gap > _SAME_COLOUR).mean(axis=1) >= 0.5)
        if inked.any():
            return start + int(inked.argmax())
        start, step = start + step, 2 * step
    return len(inside)


def _detail(pixels: Pixels, box: Box, lines: _Boxes) -> float:
    """The share of the box, away from the page's text, that has an edge or a grain."""
    x0, y0, x1, y1 = box
    step = max(2, min(x1 - x0, y1 - y0) // _SAMPLE_SIDE)
    sample = pixels[y0:y1:step, x0:x1:step]
    corner = sample[1:, 1:]
    edges = np.maximum(_distance(corner, sample[:-1, 1:]), _distance(corner, sample[1:, :-1])) > _EDGE
    free = np.ones_like(edges)
    for left, top, right, bottom in np.maximum((lines - (x0, y0, x0, y0)) // step + (-2, -2, 1, 1), 0):
        free[top:bottom, left:right] = False
    return float(edges[free].mean()) if free.any() else 0.0


def _without_doubles(proposed: list[tuple[Box, Element]]) -> list[tuple[Box, Element]]:
    """Of several elements in about one place, keep one: an image before a background, then the larger."""
    ranked = sorted(proposed, key=lambda pair: (pair[1].kind == "background", -_area(pair[0])))
    boxes = _array([box for box, _ in ranked])
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    kept = np.zeros(len(ranked), bool)
    for index, (box, _) in enumerate(ranked):
        doubles = _overlaps(box, boxes[:index]) > 0.6 * np.maximum(areas[:index], areas[index])
        kept[index] = not (doubles & kept[:index]).any()
    return [pair for pair, keep in zip(ranked, kept, strict=True) if keep]


def _join_slices(pixels: Pixels, found: list[tuple[Box, Element]]) -> list[tuple[Box, Element]]:
    return found
