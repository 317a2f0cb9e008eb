"""Join atoms into semantic blocks, and put the main content first and the menus and the footer last."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from imgfilter.learned.forest import Forest
from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.cards import Card
from imgfilter.subpages.features import gap_features
from imgfilter.subpages.frame import Part, find_frame
from imgfilter.subpages.styles import Ints, unions
from imgfilter.text.document import Mask
from imgfilter.text.vocabulary import Name

WEIGHTS = Path(__file__).with_name("gaps.npz")
_LEAST_CHANCE = 0.5
_BYLINE_HEIGHT, _BYLINE_CHARACTERS = 130, 150  # the first in CSS pixels
_PICTURE_CHARACTERS = 20  # what a picture weighs
_SIDEBAR_SHARE = 0.4  # of the width
_ALIGNED, _COLUMN_ATOMS = 8, 200  # CSS pixels between edges that line up, and the most atoms in a column
_HEADING_RUN = 3  # atoms; more headings in a row head nothing, and are a list


class Reading(NamedTuple):
    """The atoms in the order in which they are read. Each array has a value for each place in that order."""

    atoms: Ints
    numbers: Ints
    """The semantic block, counted from 0."""
    parts: Ints
    """The `Part` of the page."""
    is_headed: Mask
    """Whether the atom must stay with the heading before it."""
    in_card: Mask
    """Whether it is in one card with the atom before it."""


@cache
def shipped_forest() -> Forest:
    return Forest.load(WEIGHTS)


def read_in_order(atoms: Atoms, cards: Sequence[Card | None], forest: Forest) -> Reading:
    """`forest` gives the chance that a semantic block ends at a gap."""
    in_card = np.array([False, *(card is not None and card == before for before, card in pairwise(cards))])
    is_headed = _headed(atoms) & np.array([True, *(card is None for card in cards[:-1])])
    parts, is_start = find_frame(atoms), np.ones(len(atoms), np.bool_)
    if len(atoms) > 1:
        is_start[1:] = forest.probability(gap_features(atoms, parts)) > _LEAST_CHANCE
    is_start[1:] &= ~atoms.is_tabular[atoms.forks[:, 0]] & (np.diff(atoms.blocks) > 0) & ~in_card[1:]
    # A block that would start between a heading and its text starts above the heading.
    for atom in np.flatnonzero(is_headed)[::-1]:
        is_start[atom - 1], is_start[atom] = is_start[atom - 1] | is_start[atom], False
    parts = _by_block(atoms, parts, is_start)
    is_main = _story(atoms, is_start, is_headed) if atoms.is_story.any() else _outside_sidebars(atoms, is_start)
    parts[is_main & (parts == Part.SIDE)] = Part.MAIN
    is_start[1:] |= parts[1:] != parts[:-1]
    is_headed[1:] &= parts[1:] == parts[:-1]
    ranks = np.arange(len(atoms), dtype=np.float64)
    # What follows an article, such as its comments, is read before what stands above it.
    ranks[(parts == Part.SIDE) & (ranks < atoms.is_story.argmax())] += len(atoms)
    for heading, after, first in _stray_headings(atoms, np.array([card is not None for card in cards])):
        ranks[heading], parts[heading] = ranks[first] - 0.5, parts[first]
        is_start[after], is_headed[after] = is_start[after] | is_start[heading], True
        is_start[[heading, first]], is_headed[[heading, first]] = (True, False), (False, True)
    order = np.lexsort((ranks, parts))
    return Reading(order, is_start[order].cumsum() - 1, parts[order], is_headed[order], in_card[order])


def _stray_headings(atoms: Atoms, is_card: Mask) -> Iterator[tuple[int, int, int]]:
    """The headings of further columns, where the markup puts a row of headings before all the columns.

    Each comes with the first atom after that row, and the first atom of its own column.
    """
    x0, y0, x1, y1 = atoms.boxes.T
    is_passed = atoms.is_placed[:-1] & atoms.is_placed[1:] & (x1[1:] < x0[:-1]) & (y0[1:] >= y1[:-1])
    is_passed[1:] &= abs(x0[1:-1] - x0[:-2]) >= _ALIGNED  # or it stands under its own kicker or picture
    fonts = np.column_stack([atoms.styles.sizes, atoms.styles.weights])[atoms.owners]
    for last in (is_passed & (atoms.is_heading & ~atoms.is_story & ~is_card)[:-1]).nonzero()[0].tolist():
        before, later = np.arange(max(last - _HEADING_RUN, 0), last + 1), slice(last + 1, last + _COLUMN_ATOMS)
        is_like = atoms.is_heading[before] | (fonts[before] == fonts[last]).all(axis=1)
        row = before[is_like & (abs(y0[before] - y0[last]) < _ALIGNED) & ~atoms.is_tabular[atoms.owners[before]]]
        for heading in row[1:].tolist():
            is_under = (abs(x0[later] - x0[heading]) < _ALIGNED) & (abs(y0[later] - y0[last + 1]) < _ALIGNED)
            if is_under[1:].any() and not is_under[0]:
                yield heading, last + 1, last + 1 + int(is_under.argmax())


def _by_block(atoms: Atoms, parts: Ints, is_start: Mask) -> Ints:
    """Each semantic block goes to the part that has most of it."""
    numbers, votes = is_start.cumsum() - 1, np.zeros((is_start.sum(), len(Part)))
    np.add.at(votes, (numbers, parts), atoms.characters + _PICTURE_CHARACTERS * atoms.pictures)
    return np.asarray(votes.argmax(axis=1)[numbers])


def _headed(atoms: Atoms) -> Mask:
    """A heading that ends a card, such as a price, does not head the next card."""
    tree, boxes = atoms.tree, atoms.boxes
    is_headed = np.append(False, atoms.is_heading[:-1])
    for gap in np.flatnonzero(is_headed[1:]).tolist():
        parent, left, right = atoms.forks[gap].tolist()
        first = atoms.firsts[left]
        is_series = tree.get(left, "class") == tree.get(right, "class") != "" or tree.tags[left] == "li"
        is_higher = boxes[gap + 1, 1] < boxes[gap, 1] < boxes[gap, 3]
        if (is_series or is_higher) and left != parent and not atoms.is_heading[first:gap].all():
            is_headed[gap + 1] = False
    for start, stop in np.flatnonzero(np.diff(is_headed, append=False)).reshape(-1, 2) + 1:
        is_headed[start : max(start, stop - _HEADING_RUN)] = False
    return is_headed


def _story(atoms: Atoms, is_start: Mask, is_headed: Mask) -> Mask:
    """The semantic blocks from the headline to the end of the body, less those that stand beside it."""
    is_main, core = np.zeros(len(atoms), np.bool_), atoms.is_story
    first, last = np.flatnonzero(core)[[0, -1]]
    left, top, right, bottom = unions(atoms.boxes[core], np.array([0]))[0]
    starts = np.flatnonzero(is_start)
    for (start, stop), box in zip(pairwise([*starts, len(atoms)]), unions(atoms.boxes, starts), strict=True):
        is_in_column = (box[0] < right and box[2] > left) or box[0] > box[2]
        # A byline, a date or a row of tags may stand just above the headline or below the body.
        is_touching = stop == first or start == last + 1
        is_near = top - _BYLINE_HEIGHT < box[1] and box[3] < bottom + _BYLINE_HEIGHT and is_touching
        is_near &= atoms.characters[start:stop].sum() < _BYLINE_CHARACTERS and box[2] < right + _BYLINE_HEIGHT
        is_main[start:stop] = (is_in_column and (first < start < last or is_near)) or core[start:stop].any()
    while is_headed[first]:
        first -= 1
    # A menu that was joined to the top of the content must not come before it.
    lead = np.flatnonzero(is_main[:first] & (atoms.boxes[:first, 1] < top - _BYLINE_HEIGHT))
    if 2 * atoms.linked[lead].sum() > atoms.characters[lead].sum():
        is_main[lead] = False
    return is_main


def _outside_sidebars(atoms: Atoms, is_start: Mask) -> Mask:
    """On a page with no story, the main content is all but the semantic blocks of its narrow, named sidebars."""
    tree, in_sidebar = atoms.tree, np.zeros(len(atoms), np.bool_)
    x0, _, x1, _ = atoms.styles.boxes.T
    is_narrow = x1 - x0 < _SIDEBAR_SHARE * (atoms.extent[2] - atoms.extent[0])
    for element in np.flatnonzero(is_narrow & (tree.elements.names & Name.SIDEBAR > 0)).tolist():
        own = atoms.atoms_in(element)
        in_sidebar[own.start : own.stop] = True
    numbers = is_start.cumsum() - 1
    return np.asarray((np.bincount(numbers, ~in_sidebar) > np.bincount(numbers, in_sidebar))[numbers])
