"""Join atoms into semantic blocks, and put the main content first."""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgfilter.learned.forest import Forest
from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.features import gap_features
from imgfilter.subpages.styles import Ints, unions

WEIGHTS = Path(__file__).with_name("gaps.npz")
_LEAST_CHANCE = 0.5
_HEADLINE_REACH = 30  # atoms; a headline that lies further above the body is the site's
_HEADING_RUN = 3  # atoms; more headings in a row head nothing, and are a list


class Reading(NamedTuple):
    """The atoms in the order in which they are read. Each array has a value for each place in that order."""

    atoms: Ints
    numbers: Ints
    """The semantic block, counted from 0."""
    is_main: NDArray[np.bool_]
    is_headed: NDArray[np.bool_]
    """Whether the atom must stay with the heading before it."""


@cache
def shipped_forest() -> Forest:
    return Forest.load(WEIGHTS)


def read_in_order(atoms: Atoms, forest: Forest) -> Reading:
    """`forest` gives the chance that a semantic block ends at a gap."""
    is_headed = _headed(atoms)
    is_start = np.ones(len(atoms), np.bool_)
    if len(atoms) > 1:
        is_start[1:] = forest.probability(gap_features(atoms)) > _LEAST_CHANCE
    is_start[1:] &= ~atoms.is_tabular[atoms.forks[:, 0]] & (np.diff(atoms.blocks) > 0)
    # A block that would start between a heading and its text starts above the heading.
    for atom in np.flatnonzero(is_headed)[::-1]:
        is_start[atom - 1], is_start[atom] = is_start[atom - 1] | is_start[atom], False
    is_main = _main_content(atoms, is_start, is_headed)
    is_start[1:] |= is_main[1:] != is_main[:-1]
    order = np.argsort(~is_main, kind="stable")
    return Reading(order, is_start[order].cumsum() - 1, is_main[order], is_headed[order])


def _headed(atoms: Atoms) -> NDArray[np.bool_]:
    """A heading that ends a card, such as a price, does not head the next card."""
    tree, boxes = atoms.tree, atoms.boxes
    is_headed = np.append(False, atoms.is_heading[:-1])
    for gap in np.flatnonzero(is_headed[1:]).tolist():
        parent, left, right = atoms.forks[gap].tolist()
        first = np.searchsorted(atoms.blocks, tree.block_at(tree.first_runs[left]))
        is_series = tree.get(left, "class") == tree.get(right, "class") != "" or tree.tags[left] == "li"
        is_higher = boxes[gap + 1, 1] < boxes[gap, 1] < boxes[gap, 3]
        if (is_series or is_higher) and left != parent and not atoms.is_heading[first:gap].all():
            is_headed[gap + 1] = False
    for start, stop in np.flatnonzero(np.diff(is_headed, append=False)).reshape(-1, 2) + 1:
        is_headed[start : max(start, stop - _HEADING_RUN)] = False
    return is_headed


def _main_content(atoms: Atoms, is_start: NDArray[np.bool_], is_headed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The semantic blocks from the headline to the end of the body, less those that stand beside it."""
    is_main = np.zeros(len(atoms), np.bool_)
    core = np.isin(atoms.blocks, atoms.article.illustrated)
    if not core.any():
        return is_main
    first, last = np.flatnonzero(core)[[0, -1]]
    if (headline := atoms.article.headline) is not None:
        lines = np.flatnonzero(np.isin(atoms.blocks, atoms.tree.blocks_in(headline)))
        if len(lines) and 0 < first - lines[0] <= _HEADLINE_REACH:
            first, core[lines] = lines[0], True
    left, _, right, _ = unions(atoms.boxes[core], np.array([0]))[0]
    starts = np.flatnonzero(is_start)
    for (start, stop), box in zip(pairwise([*starts, len(atoms)]), unions(atoms.boxes, starts), strict=True):
        is_between = first < start < last and box[0] < right and box[2] > left
        is_main[start:stop] = is_between or core[start:stop].any()
    while is_headed[first]:
        first -= 1
    # A menu that was joined to the top of the content must not come before it.
    lead = np.flatnonzero(is_main[:first])
    if 2 * atoms.linked[lead].sum() > atoms.characters[lead].sum():
        is_main[lead] = False
    return is_main
