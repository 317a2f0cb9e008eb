"""Boxes that may be pictures: proposed roughly, placed to the pixel, and described for judging."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imgfilter.pictures.network import Networks
from imgfilter.pictures.survey import Survey
from imgfilter_kernels import maps as told
from imgfilter_kernels.cells import CELL
from imgfilter_kernels.maps import Boxes, Floats
from imgfilter_kernels.regions import region_boxes
from imgfilter_kernels.rivals import RIVAL_FACTS, compare_boxes, first_alike

SOURCES = "ground", "texture", "weak core", "core", "strong core", "votes"

_GROUND_TOLERANCE = 3  # grey levels
_CORE_ODDS = -1.2, 0.2, 1.8
_VOTE_ODDS, _VOTE_AGREEMENT = -1.2, 0.7
_LEAST_PICTURE_SHARE = 0.25
_ROUGH_SLACK = 5  # pixels by which proposals may differ and still be one


@dataclass(frozen=True)
class Candidates:
    """Boxes sorted by their tops. `support` counts, for each of `SOURCES`, the proposals that a box stands for."""

    boxes: Boxes
    support: Floats


def binarized(survey: Survey) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The order filter's outputs in black and white, at quarter size: what is not the backdrop, and texture."""
    red, green, blue = survey.backdrop.tolist()
    backdrop = (red + 2 * green + blue) // 4
    value, ranges = np.ascontiguousarray(survey.value[::2, ::2]), np.ascontiguousarray(survey.ranges[::2, ::2])
    return (value < backdrop - _GROUND_TOLERANCE) | (value > backdrop + _GROUND_TOLERANCE), ranges > 0


def propose(survey: Survey, maps: Floats, least_side: int) -> Candidates:
    """Regions of the binarized filter, regions of the map's cores, and the boxes that its cells vote for."""
    found = [region_boxes(mask)[:, :4] * 4 for mask in binarized(survey)]
    cores, rim = np.ascontiguousarray(maps[..., told.CORE]), round(told.CORE_INSET * CELL)
    found += [region_boxes(cores > odds)[:, :4] * CELL + np.array([-rim, -rim, rim, rim]) for odds in _CORE_ODDS]
    found.append(told.voted_boxes(maps, _VOTE_ODDS, _VOTE_AGREEMENT))
    boxes = np.concatenate(found).clip(0, [survey.width, survey.height] * 2)
    sources = np.repeat(np.arange(len(found)), [len(some) for some in found])
    large = _short_sides(boxes) >= least_side
    boxes, sources = boxes[large], sources[large]
    shares = np.empty(len(boxes), np.float32)
    told.picture_shares(maps, boxes, shares)
    likely = shares > _LEAST_PICTURE_SHARE
    return _merged(boxes[likely], np.eye(len(found), dtype=np.float32)[sources[likely]], _ROUGH_SLACK)[0]


def profiles_of(survey: Survey, maps: Floats, boxes: Boxes) -> Floats:
    """What lies across each side, in the shape (boxes, sides, places, channels)."""
    profiles = np.empty((len(boxes), 4, told.PROFILE, told.CHANNELS), np.float32)
    told.side_profiles(maps, survey.upright, survey.level, (survey.width, survey.height), boxes, profiles)
    return profiles


def place(survey: Survey, maps: Floats, rough: Candidates, networks: Networks) -> tuple[Candidates, Floats]:
    """Move each side to its likeliest pixel. Also gives each side's certainty and what lies on it."""
    profiles = profiles_of(survey, maps, rough.boxes).reshape(-1, told.PROFILE, told.CHANNELS)
    odds = np.ascontiguousarray(networks.rate_places(profiles))
    best, sides = odds.argmax(axis=1), np.arange(len(odds))
    peak = odds[sides, best]
    certainty = 1 / np.exp(odds - peak[:, None]).sum(axis=1)
    inward = best - odds.shape[1] // 2
    marks = profiles[sides, inward + told.PROFILE // 2, :5]
    facts = np.column_stack([certainty, peak, marks]).reshape(len(rough.boxes), 4, 7)
    boxes = (rough.boxes + inward.reshape(-1, 4) * [1, 1, -1, -1]).clip(0, [survey.width, survey.height] * 2)
    whole = _short_sides(boxes) >= CELL
    placed, kept = _merged(boxes[whole], rough.support[whole], 0)
    return placed, facts[whole][kept]


def describe(survey: Survey, maps: Floats, placed: Candidates, side_facts: Floats, scale: float) -> Floats:
    """A row of facts for each box. Facts about sides are sorted, since no side is special."""
    boxes, count = placed.boxes, len(placed.boxes)
    inside = np.zeros((count, told.INSIDE_FACTS), np.float32)
    around = np.zeros((count, 4, told.SIDE_FACTS), np.float32)
    told.describe_boxes(maps, survey.cells, boxes, inside, around)
    sides = np.sort(np.concatenate([around, side_facts], axis=2), axis=1)
    merit = inside[:, told.PICTURE] * inside[:, -1] * (1 + side_facts[..., 0].mean(axis=1)) / 2
    rivals = np.zeros((count, RIVAL_FACTS), np.float32)
    compare_boxes(boxes, merit, rivals)
    width, height = (boxes[:, 2:] - boxes[:, :2]).T
    borders = (boxes == [0, 0, survey.width, survey.height]).sum(axis=1)
    shape = [width / scale, height / scale, _short_sides(boxes) / scale, width / height, width / survey.width, borders]
    leads = merit[:, None] - rivals[:, :3]
    columns = [inside, sides[:, 0], sides[:, 3], sides.mean(axis=1), rivals, merit, leads, placed.support, *shape]
    return np.column_stack([*columns, placed.support.sum(axis=1)]).astype(np.float32)


def _short_sides(boxes: Boxes) -> NDArray[np.int64]:
    sides: NDArray[np.int64] = np.minimum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1])
    return sides


def _merged(boxes: Boxes, support: Floats, slack: int) -> tuple[Candidates, NDArray[np.intp]]:
    """One of each group of like boxes, with their support together, and its place in `boxes`."""
    order = np.argsort(boxes[:, 1], kind="stable")
    firsts = order[first_alike(boxes[order], slack)]
    together = np.zeros_like(support)
    np.add.at(together, firsts, support[order])
    kept = order[firsts == order]
    return Candidates(boxes[kept], together[kept]), kept
