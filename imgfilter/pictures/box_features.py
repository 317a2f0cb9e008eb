"""The row of features by which the boosted trees judge a candidate box."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter.pictures.candidates import Candidates, short_sides
from imgfilter.pictures.features import PixelFeatures
from imgfilter.pictures.sampling import OUTWARD, cells_of, mean_chances, mean_measures, side_lines, votes_at
from imgfilter_kernels.boxes import OVERLAP_FEATURES, overlap_features
from imgfilter_kernels.maps import CORE, PICTURE, REACH, SIDES, TEXT, Boxes, Floats, Maps

_VOTERS = (np.arange(5) + 0.5) / 5  # where in a box cells are asked, each way
_LINES_OUTWARD = np.array([-1, 0, 1, 2, 5])  # in cells from a box's outermost ones
_EACH_SIDE = np.arange(4)


def describe(features: PixelFeatures, maps: Maps, placed: Candidates, side_features: Floats, scale: float) -> Floats:
    """`side_features` are from `place`. No side is special, so the four give their least, greatest and mean."""
    boxes, cells = placed.boxes, cells_of(placed.boxes)
    chances = mean_chances(maps, cells)[:, :REACH]
    agreement, overreach = _votes(maps, boxes, cells)
    sides = np.concatenate([overreach[..., None], _surroundings(maps, cells), side_features], axis=2)
    merit = chances[:, PICTURE] * agreement * (1 + side_features[..., 0].mean(axis=1)) / 2
    others = np.zeros((len(boxes), OVERLAP_FEATURES), np.float32)
    overlap_features(boxes, merit, others)
    inside = [chances, mean_measures(features.cells, cells), _seams(maps, cells), agreement]
    around = [sides.min(axis=1), sides.max(axis=1), sides.mean(axis=1), others, merit, merit[:, None] - others[:, :3]]
    columns = [*inside, *around, placed.support, *_shape(features, boxes, scale), placed.support.sum(axis=1)]
    return np.column_stack(columns).astype(np.float32)


def _votes(maps: Maps, boxes: Boxes, cells: Boxes) -> tuple[Floats, Floats]:
    """How well the boxes that its cells vote for overlap a box, and how far past each side they reach."""
    columns, rows = (cells[:, axis, None] + (cells[:, axis + 2] - cells[:, axis])[:, None] * _VOTERS for axis in (0, 1))
    votes = votes_at(
        maps, rows.astype(np.int64).repeat(len(_VOTERS), axis=1), np.tile(columns.astype(np.int64), len(_VOTERS))
    )[0]
    sizes = (boxes[:, 2:] - boxes[:, :2])[:, [0, 1, 0, 1]]
    beyond = ((votes - boxes[:, None]) * (OUTWARD / sizes)[:, None]).astype(np.float32).transpose(2, 0, 1).copy()
    short = np.minimum(beyond, 0)
    shared = np.maximum(1 + short[0] + short[2], 0) * np.maximum(1 + short[1] + short[3], 0)
    voted = (1 + beyond[0] + beyond[2]) * (1 + beyond[1] + beyond[3])
    return (shared / (1 + voted - shared)).mean(axis=1), np.minimum(beyond, 1).mean(axis=2).T


def _surroundings(maps: Maps, cells: Boxes) -> Floats:
    """For each side, what the map says on it, just inside it, and further out."""
    places = (cells - (OUTWARD > 0))[..., None] + OUTWARD[:, None] * _LINES_OUTWARD
    inner, last, first, second, far = np.moveaxis(mean_chances(maps, side_lines(cells, places)), 2, 0)
    is_side = np.maximum(last, first)[:, _EACH_SIDE, SIDES + _EACH_SIDE]
    pictures = last[..., PICTURE], is_side, first[..., PICTURE]
    return np.stack([*pictures, second[..., CORE], second[..., TEXT], far[..., PICTURE], inner[..., TEXT]], axis=2)


def _seams(maps: Maps, cells: Boxes) -> Floats:
    """For each axis, the line through a box that is least a core, least a picture, and most the side of something."""
    seams = np.zeros((len(cells), 2, 3), np.float32)
    for axis in 0, 1:
        counts = np.maximum(cells[:, axis + 2] - cells[:, axis] - 4, 0)
        starts, lines = counts.cumsum() - counts, cells.repeat(counts, axis=0)
        lines[:, axis] += 2 + np.arange(len(lines)) - starts.repeat(counts)
        lines[:, axis + 2] = lines[:, axis] + 1
        chances = mean_chances(maps, lines).T
        signs = 1 - chances[CORE], 1 - chances[PICTURE], np.maximum(chances[SIDES + axis], chances[SIDES + axis + 2])
        seams[counts > 0, axis] = np.maximum.reduceat(signs, starts[counts > 0], axis=1).T
    return seams.reshape(-1, 6)


def _shape(features: PixelFeatures, boxes: Boxes, scale: float) -> list[NDArray[Any]]:
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    borders = (boxes == [0, 0, features.width, features.height]).sum(axis=1)
    return [width / scale, height / scale, short_sides(boxes) / scale, width / height, width / features.width, borders]
