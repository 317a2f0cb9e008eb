"""Join a page's layout with its pixels.

The layout proposes boxes. The pixels say which of them show something, and trim them to it. The detector adds
the pictures that the markup hides.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from imgfilter.model import Box, Element, Layout, Pixels
from imgfilter.options import Options
from imgfilter.record import Picture, PixelsFile

Found: TypeAlias = tuple[Picture, Element | None]
_Boxes: TypeAlias = NDArray[np.int64]

_REPLACED = ("image", "canvas", "video", "svg")
_SURROUNDINGS = 32  # CSS pixels
_LEAST_TILE = 100  # pixels of a repeated file; a smaller one is a texture, and no photograph
_SAME_COLOUR = 4  # levels; compression moves a flat colour by about this much
_CLEAR_INK = 20  # levels
_EDGE = 8  # levels between neighbouring samples
_SAMPLE_SIDE = 160  # statistics are taken on about this many pixels each way
# Shares of a box. They were set on every other page of the corpus.
_BACKGROUND_DETAIL = 0.02  # a plainer background is a shade
_DETECTED_DETAIL = 0.15  # a plainer detection that no element explains is a button or a panel
_MOST_COVERED = 0.35  # a background with more text and pictures on it is their backdrop
_DOUBLE = 0.6  # two boxes with this much in common are one picture


def possible_places(layout: Layout, min_size: int) -> list[Box]:
    """Where a picture can be, with enough around it to tell where it ends. The rest is text on plain colours."""
    least, margin = min_size * layout.scale - 0.5, round(_SURROUNDINGS * layout.scale)
    painting = (
        element.box
        for element in layout.elements
        if element.kind not in ("covered", "broken")
        and not (element.kind == "tile" and min(element.natural_size or [0]) < _LEAST_TILE)
    )
    boxes = _array(box for box in (*painting, *layout.unexplained) if _short_side(box) >= least)
    boxes = (boxes + np.array([-margin, -margin, margin, margin])).clip(0, [layout.width, layout.height] * 2)
    return [(x0, y0, x1, y1) for x0, y0, x1, y1 in boxes.tolist() if x0 < x1 and y0 < y1]


def join(pixels: Pixels, layout: Layout, detected: list[Picture], options: Options) -> list[Found]:
    """The pictures in reading order, each with the element that paints it, where there is one."""
    elements = [element for element in layout.elements if element.kind not in ("covered", "tile")]
    boxes = _array(element.box for element in elements)
    owned = [(picture, _owner(_box(picture), elements, boxes)) for picture in detected]
    owned = [(picture, owner) for picture, owner in owned if not (owner and owner.kind == "broken")]
    if options.method == "classic":
        return owned
    lines = _array(layout.lines)
    found: list[Found] = []
    for box, element in _confirmed(pixels, elements, lines, options.min_size * layout.scale):
        parts = [picture for picture, owner in owned if owner is element] if element.kind == "canvas" else []
        pictures = parts if _is_collage(pixels, box, parts) else [_crop(pixels, box)]
        found += [(picture, element) for picture in pictures]
    known = _array([*(_box(picture) for picture, _ in found), *(e.box for e in elements if e.kind in _REPLACED)])
    found += [(picture, owner) for picture, owner in owned if _is_new(pixels, _box(picture), known, lines)]
    return sorted(found, key=lambda pair: _box(pair[0])[1::-1])


def _confirmed(pixels: Pixels, elements: list[Element], lines: _Boxes, least: float) -> list[tuple[Box, Element]]:
    """The elements that show a picture, each with its trimmed box. Of two in one place, an image beats a background."""
    proposed = [element for element in elements if element.kind in (*_REPLACED, "background")]
    proposed.sort(key=lambda element: (element.kind == "background", -_area(element.box)))
    confirmed: list[tuple[Box, Element]] = []
    taken = np.zeros((len(proposed), 4), np.int64)
    for element in proposed:
        x0, y0, x1, y1 = element.box
        box = max(x0, 0), max(y0, 0), min(x1, pixels.shape[1]), min(y1, pixels.shape[0])
        if _short_side(box) < least - 0.5:
            continue
        text = lines[_overlaps(box, lines) > 0]
        if _short_side(trimmed := _trim(pixels, box, text)) < least - 0.5:
            continue
        others = taken[: len(confirmed)]
        common, sizes = _overlaps(trimmed, others), _areas(others)
        if (common > _DOUBLE * np.maximum(sizes, _area(trimmed))).any():
            continue
        if element.kind == "background":
            upon = np.concatenate([text, others[common > 0.9 * sizes]])
            is_backdrop = _overlaps(trimmed, upon).sum() > _MOST_COVERED * _area(trimmed)
            if is_backdrop or _detail(pixels, trimmed, upon) < _BACKGROUND_DETAIL:
                continue
        elif element.kind != "image" and not _detail(pixels, trimmed, text):  # a blank canvas, or a dark video
            continue
        taken[len(confirmed)] = trimmed
        confirmed.append((trimmed, element))
    return confirmed


def _is_new(pixels: Pixels, box: Box, known: _Boxes, lines: _Boxes) -> bool:
    """Whether a detection is a picture that the layout has not given already."""
    text = lines[_overlaps(box, lines) > 0]
    is_free = _overlaps(box, np.concatenate([known, text])).sum() < 0.1 * _area(box)
    return bool(is_free) and _detail(pixels, box, text) > _DETECTED_DETAIL


def _is_collage(pixels: Pixels, box: Box, parts: list[Picture]) -> bool:
    """Whether the box holds several textured pictures on a plain ground."""
    if len(parts) < 2 or any(_detail(pixels, _box(part), _array(())) < _DETECTED_DETAIL for part in parts):
        return False
    boxes = _array(map(_box, parts))
    return _areas(boxes).sum() < 0.97 * _area(box) and _detail(pixels, box, boxes) < _DETECTED_DETAIL / 2


def _owner(box: Box, elements: list[Element], boxes: _Boxes) -> Element | None:
    """The smallest element that holds most of the box."""
    holders = [elements[index] for index in np.flatnonzero(_overlaps(box, boxes) >= _DOUBLE * _area(box))]
    return min(holders, key=lambda element: _area(element.box), default=None)


def _crop(pixels: Pixels, box: Box) -> Picture:
    return Picture(box=box, score=1.0, crop=PixelsFile(pixels[box[1] : box[3], box[0] : box[2]].copy()))


def _box(picture: Picture) -> Box:
    assert picture.box, "a picture that was found in the pixels has one"
    return picture.box


def _array(boxes: Iterable[Box]) -> _Boxes:
    return np.array(list(boxes), np.int64).reshape(-1, 4)


def _area(box: Box) -> int:
    return (box[2] - box[0]) * (box[3] - box[1])


def _areas(boxes: _Boxes) -> _Boxes:
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def _short_side(box: Box) -> int:
    return min(box[2] - box[0], box[3] - box[1])


def _overlaps(box: Box, others: _Boxes) -> _Boxes:
    sides = np.maximum(np.minimum(others[:, 2:], box[2:]) - np.maximum(others[:, :2], box[:2]), 0)
    return np.asarray(sides[:, 0] * sides[:, 1])


def _distance(a: Pixels, b: Pixels) -> Pixels:
    gap = np.maximum(a, b) - np.minimum(a, b)
    return np.asarray(np.maximum(np.maximum(gap[..., 0], gap[..., 1]), gap[..., 2]))


def _uncovered(box: Box, covers: _Boxes, step: int = 1, rim: int = 0) -> NDArray[np.bool_]:
    """For every `step`th pixel of the box, whether it is more than `rim` steps away from the covers."""
    x0, y0, x1, y1 = box
    free = np.ones((-((y0 - y1) // step), -((x0 - x1) // step)), bool)
    for left, top, right, bottom in np.maximum((covers - (x0, y0, x0, y0)) // step + (-rim, -rim, rim, rim), 0):
        free[top:bottom, left:right] = False
    return free


def _trim(pixels: Pixels, box: Box, text: _Boxes) -> Box:
    """Cut off the margins that, but for the page's text, only continue the plain colour around the box."""
    x0, y0, x1, y1 = box
    across, down, free = pixels[y0:y1].swapaxes(0, 1), pixels[:, x0:x1], _uncovered(box, text)
    return (
        x0 + _margin(across[x0:x1], free.T, across[max(x0 - 2, 0) : x0]),
        y0 + _margin(down[y0:y1], free, down[max(y0 - 2, 0) : y0]),
        x1 - _margin(across[x0:x1][::-1], free.T[::-1], across[x1 : x1 + 2]),
        y1 - _margin(down[y0:y1][::-1], free[::-1], down[y1 : y1 + 2]),
    )


def _margin(inside: Pixels, free: NDArray[np.bool_], outside: Pixels) -> int:
    """How many of the lines `inside`, from the first on, have only the colour of the lines `outside`."""
    if not len(outside):
        return 0
    samples = outside.reshape(-1, 3)
    colour = np.sort(samples[:: 1 + len(samples) // 32], axis=0)
    colour = colour[len(colour) // 2]
    if np.count_nonzero(_distance(samples, colour) <= _SAME_COLOUR) < 0.8 * len(samples):
        return 0
    start, step = 0, 2
    while start < len(inside):
        gap = _distance(inside[start : start + step], colour) * free[start : start + step]
        inked = ((gap > _CLEAR_INK).sum(axis=1) >= 2) | (2 * (gap > _SAME_COLOUR).sum(axis=1) >= gap.shape[1])
        if inked.any():
            return start + int(inked.argmax())
        start, step = start + step, 4 * step
    return len(inside)


def _detail(pixels: Pixels, box: Box, covers: _Boxes) -> float:
    """The share of the box, away from the covers, that has an edge or a grain."""
    x0, y0, x1, y1 = box
    step = max(2, _short_side(box) // _SAMPLE_SIDE)
    sample = pixels[y0:y1:step, x0:x1:step]
    corner = sample[1:, 1:]
    edges = np.maximum(_distance(corner, sample[:-1, 1:]), _distance(corner, sample[1:, :-1])) > _EDGE
    free = _uncovered(box, covers, step, rim=2)[1:, 1:]
    return float(edges[free].mean()) if free.any() else 0.0
