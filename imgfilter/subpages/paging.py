"""Where sub-pages begin. The stretches of the reading order are given by their edges, from 0 to its length."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from imgfilter.subpages.atoms import PARAGRAPH_CHARACTERS, Atoms
from imgfilter.subpages.segments import Reading
from imgfilter.subpages.similarity import Appearance
from imgfilter.subpages.styles import Ints, areas, running_unions, unions

Costs = NDArray[np.float64]

MOST_SCREENS = 7.0
"""A sub-page's estimated length. That leaves room, within eight screens, for its links and for errors."""

# What a cut costs. Between two semantic blocks, it costs little, and the less the more unlike they look.
_BETWEEN_BLOCKS = 0.1
_IN_OVERSIZED_BLOCK, _IN_BLOCK = 1, 3
_FOR_EACH_LEVEL = 0.03  # of the tree, so that a block is cut between its sections and not within them
_IN_ROW = 4  # of a table, or of anything that stands side by side; also within a figure or a paragraph
_AFTER_HEADING = 100  # also within a card, a table's row or its header
_OPENING_ATOMS = 12
_WRONG_AREA = 5  # for a sub-page outside [St, 2 St), and as much again for each St by which it is
_TOO_LONG = 30  # for a sub-page over MOST_SCREENS, and as much again for each screen by which it is
_SCREENS_PER_AREA = 5  # on the phone; text that takes more for each St is looked at more closely
_PLACES_PER_PAGE = 24  # the cheapest cut in each such share of St is considered, which keeps the search linear
_WINDOW = 8 * _PLACES_PER_PAGE


def page_edges(atoms: Atoms, reading: Reading, least_area: int, screens: Costs) -> list[int]:
    """The cheapest way to cut the reading order into sub-pages, which joins only neighbours.

    `screens` has each atom's height on the phone, in screens.
    """
    boxes = atoms.boxes[reading.atoms]
    measure = _Areas(boxes, reading.numbers)
    costs = _cut_costs(atoms, reading, measure.whole, least_area)
    lengths = np.append(0, screens[reading.atoms].cumsum())
    growth = np.maximum.reduce(
        [np.diff(measure.up_to), areas(boxes), np.diff(lengths) * least_area / _SCREENS_PER_AREA]
    )
    shares = (growth.cumsum() - growth) * _PLACES_PER_PAGE // least_area
    cheapest = np.lexsort((costs, shares))
    places = np.union1d(cheapest[np.unique(shares[cheapest], return_index=True)[1]], [0, len(boxes)])
    between = unions(boxes, places[:-1])
    totals, previous = np.full(len(places), np.inf), np.zeros(len(places), np.int64)
    totals[0] = 0
    for at, start in enumerate(places[:-1].tolist()):
        later = slice(at + 1, at + 1 + _WINDOW)
        stops = places[later]
        sizes = measure.stretches(start, stops, between[at : at + _WINDOW]) / least_area
        is_small = (sizes < 1) & (stops < len(boxes))
        offers = totals[at] + costs[start] + _WRONG_AREA * (is_small * (2 - sizes) + (sizes >= 2) * (sizes - 1))
        offers += _TOO_LONG * np.where(
            (length := lengths[stops] - lengths[start]) > MOST_SCREENS, length - MOST_SCREENS + 1, 0
        )
        is_better = offers < totals[later]
        totals[later][is_better], previous[later][is_better] = offers[is_better], at
    path = [len(places) - 1]
    while path[-1]:
        path.append(previous[path[-1]])
    return list(places[path[::-1]].tolist())


def piece_edges(atoms: Atoms, reading: Reading, least_area: int, screens: Costs) -> list[int]:
    """The semantic blocks, with each that is too large to be a sub-page or a part of one cut into pieces."""
    boxes = atoms.boxes[reading.atoms]
    whole = _Areas(boxes, reading.numbers).whole
    costs = _cut_costs(atoms, reading, whole, least_area)
    edges = [0]
    for stop in np.searchsorted(reading.numbers, np.arange(len(whole)), "right").tolist():
        while edges[-1] < stop:
            start = edges[-1]
            sizes = areas(running_unions(boxes[start:stop]))
            lengths = screens[reading.atoms[start:stop]].cumsum()
            if (sizes[-1] < 2 * least_area and lengths[-1] <= MOST_SCREENS) or len(sizes) == 1:
                edges.append(stop)
            else:
                misfit = (
                    np.maximum(1 - sizes[:-1] / least_area, 0)
                    + (sizes[:-1] >= 2 * least_area) * sizes[:-1] / least_area
                )
                excess = _TOO_LONG * (lengths[:-1] > MOST_SCREENS) * lengths[:-1]
                edges.append(start + 1 + int(np.argmin(costs[start + 1 : stop] + _WRONG_AREA * misfit + excess)))
    return edges


class _Areas:
    """The area of a stretch of atoms is the sum of the boxes around its parts of each semantic block."""

    def __init__(self, boxes: Ints, numbers: Ints) -> None:
        self._numbers = numbers
        edges = np.searchsorted(numbers, np.arange(numbers[-1] + 2))
        blocks = [boxes[start:stop] for start, stop in pairwise(edges)]
        heads = np.concatenate([areas(running_unions(block)) for block in blocks])
        self._tails = np.concatenate([areas(running_unions(block[::-1]))[::-1] for block in blocks])
        self.whole = heads[edges[1:] - 1]
        """For each semantic block."""
        self._before = np.append(0, self.whole.cumsum())
        self.up_to = np.append(0, self._before[numbers] + heads)
        """For each place, the area of all that precedes it."""

    def stretches(self, start: int, stops: Ints, between: Ints) -> Ints:
        """From `start` to each stop. `between` are the boxes around what each stop adds."""
        number = self._numbers[start]
        across = self._tails[start] + self.up_to[stops] - self._before[number + 1]
        return np.where(self._numbers[stops - 1] == number, areas(running_unions(between)), across)


def _in_row(atoms: Atoms) -> NDArray[np.bool_]:
    """Whether a cut before the atom would part a row of data, or leave a table's header with no row."""
    is_bound = np.zeros(len(atoms), np.bool_)
    for grid in atoms.grids.values():
        for number, own in enumerate(map(atoms.atoms_in, grid.rows)):
            is_bound[own.start + (not 0 < number <= grid.header_rows < len(grid.rows)) : own.stop] = True
    return is_bound


def _in_opening(atoms: Atoms) -> NDArray[np.bool_]:
    """Whether a cut before the atom would part a story's lead photo, headline or byline from its first paragraph."""
    is_bound, story = np.zeros(len(atoms), np.bool_), atoms.is_story.nonzero()[0]
    paragraphs = story[(atoms.characters[story] > PARAGRAPH_CHARACTERS) & ~atoms.is_heading[story]]
    if len(paragraphs) and paragraphs[0] - story[0] < _OPENING_ATOMS:
        is_bound[story[0] + 1 : paragraphs[0] + 1] = True
    return is_bound


def _cut_costs(atoms: Atoms, reading: Reading, whole: Ints, least_area: int) -> Costs:
    """For each place, the cost of a cut before it."""
    tree, order, numbers = atoms.tree, reading.atoms, reading.numbers
    boxes, parents = atoms.boxes[order], np.append(0, atoms.forks[:, 0])[order]
    is_inside = np.append(False, numbers[1:] == numbers[:-1])
    depths = atoms.depths[parents]
    least_depths = np.full(len(whole), depths.max())
    np.minimum.at(least_depths, numbers[is_inside], depths[is_inside])
    inside = np.where(whole[numbers] >= 2 * least_area, _IN_OVERSIZED_BLOCK, _IN_BLOCK)
    is_beside = np.append(False, (boxes[1:, 0] >= boxes[:-1, 2]) & (boxes[1:, 1] < boxes[:-1, 3]))
    is_bound = np.array([tag in ("tr", "figure") for tag in tree.tags])[parents]
    is_bound |= np.array([tag == "dt" for tag in tree.tags])[np.append(0, atoms.forks[:, 1])[order]]
    is_mid_line = [False, *(not atoms.ends_line(before, after) for before, after in pairwise(order.tolist()))]
    inside = (
        inside + _FOR_EACH_LEVEL * (depths - least_depths[numbers]) + _IN_ROW * (is_beside | is_bound | is_mid_line)
    )
    unlikeness = np.append(1, Appearance(atoms, order, boxes).neighbour_differences()).clip(max=1)
    unlikeness[1:][reading.parts[1:] != reading.parts[:-1]] = 3  # worth a sub-page more
    costs = np.where(is_inside, inside, 0) + _BETWEEN_BLOCKS * (1 - unlikeness - atoms.is_heading[order] / 2)
    return np.asarray(
        costs + _AFTER_HEADING * (reading.is_headed | reading.in_card | (_in_row(atoms) | _in_opening(atoms))[order])
    )
