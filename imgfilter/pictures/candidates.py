"""Boxes that may be pictures: proposed roughly, and then placed to the pixel."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imgfilter.pictures.features import PixelFeatures
from imgfilter.pictures.network import Networks
from imgfilter.pictures.sampling import OUTWARD, cells_of, mean_chances, side_lines, votes_at
from imgfilter.pictures.seams import pieces_of
from imgfilter_kernels.boxes import group_alike
from imgfilter_kernels.cells import CELL, EDGE_MEASURES
from imgfilter_kernels.convolution import MAP_UNIT
from imgfilter_kernels.maps import (
    CHANNELS,
    CORE,
    CORE_INSET,
    PICTURE,
    PROFILE,
    PROFILE_CELLS,
    PROFILE_UNIT,
    Boxes,
    Floats,
    Maps,
    cluster_votes,
    side_profiles,
    sum_edges,
)
from imgfilter_kernels.regions import region_boxes

SOURCES = "ground", "texture", "weak core", "core", "strong core", "votes", "seams"

_GROUND_TOLERANCE = 3  # grey levels
_CORE_ODDS = -1.2, 0.2, 1.8
_VOTE_ODDS, _VOTE_AGREEMENT = -1.2, 0.7
_LEAST_VOTES, _LEAST_VOTE_SHARE = 2, 0.1  # for a box, and of the cells in it that could vote
_LEAST_PICTURE_SHARE = 0.25
_PHOTO_SHARE = 0.5  # of a box that is texture, from which it may be several photographs
_ROUGH_SLACK = 5  # pixels by which proposals may differ and still be one
_BOXES_AT_ONCE = 256  # so that their profiles stay in the CPU's cache


@dataclass(frozen=True)
class Candidates:
    """Boxes sorted by their tops. `support` counts, for each of `SOURCES`, the proposals that a box stands for."""

    boxes: Boxes
    support: Floats


def binarized(features: PixelFeatures) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The order filter's outputs in black and white, at quarter size: what is not the backdrop, and texture."""
    red, green, blue = features.backdrop.tolist()
    backdrop = (red + 2 * green + blue) // 4
    # Casting pairs of bytes down keeps one of each, much faster than a strided copy does.
    value, ranges = (plane.view("<u2").astype(np.uint8) for plane in (features.value, features.ranges))
    return (value < backdrop - _GROUND_TOLERANCE) | (value > backdrop + _GROUND_TOLERANCE), ranges > 0


def voted_boxes(maps: Maps) -> Boxes:
    """The boxes that the cells of a core agree on. Each side is set mostly by the cells near it."""
    rows, columns = (2 * places for places in np.nonzero(maps[::2, ::2, CORE] >= _VOTE_ODDS * MAP_UNIT))
    votes, distances = votes_at(maps, rows, columns)
    clusters, weights = np.zeros((len(votes), 9), np.float32), np.reciprocal(np.square(distances + 2 * CELL))
    clusters = clusters[: cluster_votes(votes, weights, (rows * CELL).astype(np.float32), _VOTE_AGREEMENT, clusters)]
    voters = (clusters[:, 2] - clusters[:, 0]) * (clusters[:, 3] - clusters[:, 1]) / (2 * CELL) ** 2
    is_agreed = clusters[:, 8] >= np.maximum(_LEAST_VOTES, _LEAST_VOTE_SHARE * voters)
    return np.asarray(np.rint(clusters[is_agreed, :4]), np.int64)


def _touching_photos(features: PixelFeatures, regions: Boxes, texture: NDArray[np.bool_]) -> Boxes:
    """The map may take a grid of photographs for one picture, as it rightly does the panels of a figure."""
    found = []
    for x0, y0, x1, y1 in _within(features, regions).tolist():
        inside = texture[y0 // 4 : y1 // 4, x0 // 4 : x1 // 4]
        if np.count_nonzero(inside) > _PHOTO_SHARE * inside.size:
            pieces = list(pieces_of(features.edges, (x0, y0, x1, y1)))
            found += pieces if len(pieces) > 1 else []
    return np.array(found, np.int64).reshape(-1, 4)


def propose(features: PixelFeatures, maps: Maps, least_side: int) -> Candidates:
    """Regions of the binarized filter and of the map's cores, the boxes that cells vote for, and pieces of cores."""
    ground, texture = binarized(features)
    found = [region_boxes(mask)[:, :4] * 4 for mask in (ground, texture)]
    cores, rim = np.ascontiguousarray(maps[..., CORE]), round(CORE_INSET * CELL) * OUTWARD
    found += [region_boxes(cores > round(odds * MAP_UNIT))[:, :4] * CELL + rim for odds in _CORE_ODDS]
    found += [voted_boxes(maps), _touching_photos(features, found[SOURCES.index("weak core")], texture)]
    boxes = _within(features, np.concatenate(found))
    sources = np.repeat(np.arange(len(found)), [len(some) for some in found])
    large = short_sides(boxes) >= least_side
    boxes, sources = boxes[large], sources[large]
    likely = mean_chances(maps, cells_of(boxes))[:, PICTURE] > _LEAST_PICTURE_SHARE
    return _merged(boxes[likely], np.eye(len(found), dtype=np.float32)[sources[likely]], _ROUGH_SLACK)[0]


def profiles_of(features: PixelFeatures, maps: Maps, boxes: Boxes) -> Maps:
    """What lies across each side of each box, in the shape (4 * boxes, places, channels)."""
    cells, first_lines = cells_of(boxes), (boxes - PROFILE // 2 + (OUTWARD > 0)) // CELL - 1
    lines = side_lines(cells, first_lines[..., None] + np.arange(PROFILE_CELLS)).reshape(-1, 4)
    sums, peaks = np.empty((2, EDGE_MEASURES, len(lines) * CELL), np.float32)
    sum_edges(features.edges, lines, sums, peaks)
    profiles = np.zeros((4 * len(boxes), PROFILE, CHANNELS), np.int8)
    side_profiles(boxes, (features.width, features.height), lines, mean_chances(maps, lines), sums, peaks, profiles)
    lengths = (cells[:, 2:] - cells[:, :2])[:, [1, 0, 1, 0]]
    profiles[..., -1] = (np.log(lengths.reshape(-1, 1)) * (PROFILE_UNIT / 8)).astype(np.int8)
    return profiles


def place(features: PixelFeatures, maps: Maps, rough: Candidates, networks: Networks) -> tuple[Candidates, Floats]:
    """Move each side to its likeliest pixel. Also gives each side's certainty, its log-odds and its edge measures."""
    inward, side_features = np.empty_like(rough.boxes), np.empty((len(rough.boxes), 4, 7), np.float32)
    for start in range(0, len(inward), _BOXES_AT_ONCE):
        some = slice(start, start + _BOXES_AT_ONCE)
        odds = networks.rate_places(profiles := profiles_of(features, maps, rough.boxes[some]))
        peaks, moves = odds.max(axis=1), odds.argmax(axis=1) - odds.shape[1] // 2
        certainty = 1 / np.exp(odds - peaks[:, None]).sum(axis=1)
        edges = profiles[np.arange(len(odds)), moves + PROFILE // 2, :5] / PROFILE_UNIT
        inward[some], side_features[some] = (
            moves.reshape(-1, 4),
            np.column_stack([certainty, peaks, edges]).reshape(-1, 4, 7),
        )
    boxes = _within(features, rough.boxes - inward * OUTWARD)
    whole = short_sides(boxes) >= CELL
    placed, kept = _merged(boxes[whole], rough.support[whole], 0)
    return placed, side_features[whole][kept]


def short_sides(boxes: Boxes) -> NDArray[np.int64]:
    sides: NDArray[np.int64] = np.minimum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1])
    return sides


def _within(features: PixelFeatures, boxes: Boxes) -> Boxes:
    return np.minimum(np.maximum(boxes, 0), [features.width, features.height] * 2)


def _merged(boxes: Boxes, support: Floats, slack: int) -> tuple[Candidates, NDArray[np.intp]]:
    """One of each group of like boxes, with their support together, and its place in `boxes`."""
    order, firsts = np.argsort(boxes[:, 1], kind="stable"), np.arange(len(boxes), dtype=np.int64)
    group_alike(boxes[order], slack, firsts)
    together = np.zeros_like(support)
    np.add.at(together, order[firsts], support[order])
    kept = order[order[firsts] == order]
    return Candidates(boxes[kept], together[kept]), kept
