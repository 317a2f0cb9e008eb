"""The label of a rendered page, in the form that `bench.picture_scores` reads.

A picture's box is what its element visibly paints. What pixels alone cannot decide is ignored: icons, logos, formulas,
textures, frames, collages, and pictures that are faint or mostly covered.
"""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from bench.picture_scores import areas, as_boxes, intersections, window
from imgfilter.images import encode_png
from training.pictures.rendering import Element, Rendering

# Lengths are in CSS pixels, and differences in levels of the channel that differs most.
LEAST_SIDE = 48
_TINT, _INK = 5, 20  # a faint difference counts along half a line, and a clear one anywhere
_SIGN_NAME = re.compile("logo|brand|sponsor|partner|client|badge|btn|button|math|equation|formula|signature", re.I)
_SIGN_HEIGHT, _FLAT_SIGN_HEIGHT, _GLYPH_HEIGHT = 130, 260, 110
_TILE = 16  # pixels; the visible part of a backdrop is ignored in such tiles

Box = list[int]


def difference(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    red, green, blue = np.moveaxis(np.maximum(one, other) - np.minimum(one, other), -1, 0)
    return np.maximum(np.maximum(red, green), blue)


def ink_box(gaps: np.ndarray, box: Box) -> Box | None:
    """The part of `box` in which `gaps`, which are of its size, show something."""
    spans = []
    for axis in 0, 1:
        tinted = ndimage.minimum_filter1d((gaps >= _TINT).mean(axis=axis) >= 0.5, 3)
        inked = np.flatnonzero(ndimage.maximum_filter1d(tinted, 3) | ((gaps > _INK).sum(axis=axis) >= 2))
        if not len(inked):
            return None
        spans.append((box[axis] + int(inked[0]), box[axis] + int(inked[-1]) + 1))
    return [spans[0][0], spans[1][0], spans[0][1], spans[1][1]]


def _ring(image: np.ndarray, box: Box, outward: int) -> dict[int, np.ndarray]:
    """By side, the lines of pixels that lie this far outside the box, where the image has them. 0 is just inside."""
    x0, y0, x1, y1 = box
    places = x0 - outward, y0 - outward, x1 - 1 + outward, y1 - 1 + outward
    return {
        side: image[place, x0:x1] if side % 2 else image[y0:y1, place]
        for side, place in enumerate(places)
        if 0 <= place < image.shape[1 - side % 2]
    }


def _has_outline(image: np.ndarray, box: Box) -> bool:
    """Whether all four sides of the box show, by a border or by another colour."""
    inside, near, far = (_ring(image, box, outward) for outward in (0, 1, 2))
    steps = (np.maximum(difference(inside[side], near[side]), difference(inside[side], far[side])) for side in far)
    return len(far) == 4 and all((step >= _TINT).mean() > 0.8 for step in steps)


def _visible_box(box: Box, shown: np.ndarray, hidden: np.ndarray) -> Box | None:
    if not (ink := ink_box(difference(shown[window(box)], hidden[window(box)]), box)):
        return None
    if areas(np.array(ink)) > 0.3 * areas(np.array(box)) and _has_outline(shown, box):
        return box
    # A margin in the colour of its surroundings does not show, whatever lies behind it.
    trimmed, inside = list(ink), _ring(shown, ink, 0)
    for side, line in _ring(shown, ink, 1).items():
        colour = np.median(line, axis=0).astype(np.uint8)
        if (difference(line, colour) < _TINT).mean() > 0.9 and (difference(inside[side], colour) < _TINT).mean() > 0.9:
            trimmed[side] = (ink_box(difference(shown[window(ink)], colour), ink) or ink)[side]
    return trimmed if areas(np.array(trimmed)) else None


def _is_collage(gaps: np.ndarray, least: float) -> bool:
    """Whether the picture is mostly several solid panels, which look just like several pictures."""
    solid = ndimage.maximum_filter(gaps[::2, ::2] > 8, 3)
    parts = [solid[span] for span in ndimage.find_objects(ndimage.label(solid)[0])]
    panels = [part.size for part in parts if 2 * min(part.shape) >= least and part.mean() > 0.85]
    return len(panels) > 1 and sum(panels) > 0.4 * solid.size


def _is_doubtful(element: Element, box: Box, page: Rendering) -> bool:
    shown, hidden = page.layers[element.layer]
    pixels, gaps = shown[window(box)], difference(shown[window(box)], hidden[window(box)])
    height, width = np.divide(gaps.shape, page.scale)
    if min(height, width) < LEAST_SIDE:
        return True
    sample = pixels[::2, ::2]
    colours = np.sort(np.bincount(((sample >> 4) @ np.array([256, 16, 1])).ravel(), minlength=2))
    is_flat = colours[-2:].sum() > 0.72 * colours.sum()
    inner, painted = sample[3:-3, 3:-3, 1].astype(int), (gaps >= 3).mean()
    detail = np.mean(np.maximum(abs(inner[2:, 2:] - inner[2:, :-2]), abs(inner[2:, 2:] - inner[:-2, 2:])) > 8)
    written = intersections(as_boxes(box), as_boxes(page.lines)).sum() / gaps.size
    return bool(
        (_SIGN_NAME.search(element.names) and height < (_FLAT_SIGN_HEIGHT if is_flat else _SIGN_HEIGHT))
        or (is_flat and height < _GLYPH_HEIGHT and not _GLYPH_HEIGHT <= width <= 2.5 * height)
        or (gaps > _INK).mean() < 0.01
        or (detail < 0.004 and painted > 0.9)
        or (element.layer == "back" and (detail < 0.02 or painted < 0.45 or written > 0.3))
        or (_is_collage(gaps, LEAST_SIDE * page.scale) and not _has_outline(shown, box))
    )


def _backdrop_tiles(shown: np.ndarray, hidden: np.ndarray) -> list[Box]:
    """Where a backdrop shows, as runs of tiles."""
    rows, columns = (side // _TILE for side in shown.shape[:2])
    painted = (difference(shown, hidden) >= 3)[: rows * _TILE, : columns * _TILE]
    tiles = painted.reshape(rows, _TILE, columns, _TILE).mean(axis=(1, 3)) > 0.4
    ys, xs = np.nonzero(np.diff(tiles, axis=1, prepend=False, append=False))
    return (np.column_stack([xs[::2], ys[::2], xs[1::2], ys[::2] + 1]) * _TILE).tolist()


def _joined_slices(boxes: list[Box], image: np.ndarray) -> list[Box]:
    """Old pages cut one picture into several files, which meet without a seam."""
    whole: list[Box] = []
    for box in sorted(boxes, key=lambda box: (box[1], box[0])):
        for first in whole:
            for axis, lines in enumerate((image[box[1] : box[3]].swapaxes(0, 1), image[:, box[0] : box[2]])):
                gaps = first[axis + 2] - box[axis], first[1 - axis] - box[1 - axis], first[3 - axis] - box[3 - axis]
                if max(map(abs, gaps)) <= 1:
                    seam, grain = (difference(lines[box[axis]], lines[box[axis] + step]).mean() for step in (-1, 2))
                    if seam < 1.5 * grain + 2:
                        first[2:] = box[2:]
            if first[2:] == box[2:]:
                break
        else:
            whole.append(list(box))
    return whole


def label_of(page: Rendering) -> dict[str, Any]:
    pictures, ignore = [], list(page.frames)
    for element in page.elements:
        if element.layer == "backdrop" or not areas(np.array(element.box)):
            continue
        if box := _visible_box(element.box, *page.layers[element.layer]):
            (ignore if _is_doubtful(element, box, page) else pictures).append(box)
    if "backdrop" in page.layers:
        ignore += _backdrop_tiles(*page.layers["backdrop"])
    screenshot, textless = page.layers["text"]
    kept: list[Box] = []
    for box in sorted(_joined_slices(pictures, textless), key=lambda box: -areas(np.array(box))):
        under = as_boxes(kept)[intersections(as_boxes(box), as_boxes(kept))[0] > 0.6 * areas(np.array(box))]
        if not len(under) or (areas(under).min() > 2 * areas(np.array(box)) and _has_outline(textless, box)):
            kept.append(box)
        elif areas(under).min() > 2 * areas(np.array(box)):
            ignore.append(box)
    written = difference(screenshot, textless) > _INK
    text = [line for line in page.lines if written[window(line)].sum() > 0.02 * areas(np.array(line))]
    return make_label(screenshot, page.scale, kept, ignore, text)


def make_label(screenshot: np.ndarray, scale: float, pictures: list[Box], ignore: list[Box], text: list[Box]) -> dict:
    height, width = screenshot.shape[:2]
    boxes = [{"box": box} for box in pictures]
    return {"width": width, "height": height, "scale": scale, "pictures": boxes, "ignore": ignore, "text": text}


def save_labelled(stem: Path, screenshot: np.ndarray, label: dict[str, Any], site: str) -> None:
    """The label is written last, so that it marks a finished page."""
    image = stem.with_name(f"{stem.name}.png")
    image.write_bytes(encode_png(screenshot))
    image.with_suffix(".json").write_text(json.dumps({"image": image.name, "site": site, **label}))
