"""Cards: a picture with its own few lines of text, in a series of the same, as a shop's products are."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from statistics import median
from typing import NamedTuple

import numpy as np

from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.pictures import Shown
from imgfilter.text.cards import card_boxes

_LEAST_SIDE = 44  # CSS pixels; a smaller picture is an icon
_LIKE_WIDTH = 1.6  # cards whose pictures differ more in width are of two series
_SMALL_WIDTH, _SMALL_TEXT = 310, 220  # pixels and bytes: such cards stand two to a row on a phone
_THUMBNAIL_WIDTH = 170  # a picture this narrow, with text beside it on the desktop page, keeps the text beside it
_MOST_HEADED_ATOMS = 4
_LEAST_RATIO, _MOST_RATIO = 0.6, 4


class Series(NamedTuple):
    """The `layout` of a series is "pairs", "rows" or "column". `ratio` is its pictures' width to their height."""

    number: int
    layout: str
    ratio: float
    picture_width: int


class Card(NamedTuple):
    element: int
    picture: int
    series: Series


def find_cards(atoms: Atoms, pictures: Mapping[int, Shown]) -> list[Card | None]:
    """For each atom, the card that it is a part of."""
    cards: list[Card | None] = [None] * len(atoms)
    for number, members in enumerate(_runs_of_cards(atoms, pictures)):
        has_text = any(atoms.tree.length_of(element) for element, _ in members)
        if len(members) > 1 and (has_text or pictures[members[0][1]].size[0] <= _SMALL_WIDTH):
            series = _series(atoms, pictures, number, members)
            for element, picture in members:
                own = atoms.atoms_in(element)
                cards[own.start : own.stop] = [Card(element, picture, series)] * len(own)
    return cards


def _runs_of_cards(atoms: Atoms, pictures: Mapping[int, Shown]) -> Iterator[list[tuple[int, int]]]:
    """Cards that follow each other and have like pictures, each as its element and its picture's."""
    run: list[tuple[int, int]] = []
    for element, picture in _single_cards(atoms, pictures):
        if run and not _is_next(atoms, pictures, run[-1], (element, picture)):
            yield run
            run = []
        run.append((element, picture))
    yield from [run] if run else []


def _is_next(atoms: Atoms, pictures: Mapping[int, Shown], *cards: tuple[int, int]) -> bool:
    """Whether the second card follows the first at once, and is of its kind."""
    first, second = (atoms.atoms_in(element) for element, _ in cards)
    narrow, wide = sorted(pictures[picture].size[0] for _, picture in cards)
    fewer, more = sorted(np.count_nonzero(atoms.characters[own.start : own.stop]) for own in (first, second))
    # The first of a list may have a larger picture.
    is_sibling = len({atoms.tree.parents[element] for element, _ in cards}) == 1 and fewer > 0
    has_like_text = more <= 2 * fewer + 1 if fewer else not more
    return bool(first.stop == second.start and has_like_text and wide <= _LIKE_WIDTH * narrow * (1 + is_sibling))


def _is_section(atoms: Atoms, element: int, picture: int) -> bool:
    """Whether it is a heading over a picture and a list of links, as a newspaper's box for one subject is."""
    own = atoms.atoms_in(element)
    is_headed = atoms.is_heading[own.start] and own.start < atoms.atom_at(picture)
    return bool(is_headed) and len(own) > _MOST_HEADED_ATOMS


def _single_cards(atoms: Atoms, pictures: Mapping[int, Shown]) -> Iterator[tuple[int, int]]:
    tree, placement, boxes = atoms.tree, atoms.article.placement, {}
    for picture, shown in pictures.items():
        if min(shown.size) >= _LEAST_SIDE and not atoms.is_in_headed_table(picture):
            whole = [at for at in card_boxes(placement, picture) if atoms.holds_whole_atoms(at)]
            whole = [at for at in whole if not _is_section(atoms, at, picture)]
            bare = (at for at in tree.lineage(picture) if len(atoms.atoms_in(at)) == 1 and not tree.length_of(at))
            if holder := whole[-1] if whole else next((at for at in bare if atoms.holds_whole_atoms(at)), 0):
                boxes[picture] = holder
    end = 0
    # Of the pictures in one card, the largest is its own.
    for element, own in groupby(sorted(boxes, key=boxes.__getitem__), boxes.__getitem__):
        if element >= end:
            end = tree.ends[element]
            yield element, max(own, key=lambda picture: pictures[picture].size[0] * pictures[picture].size[1])


def _series(atoms: Atoms, pictures: Mapping[int, Shown], number: int, members: list[tuple[int, int]]) -> Series:
    tree, boxes = atoms.tree, atoms.styles.boxes
    sizes = [pictures[picture].size for _, picture in members]
    width, ratio = round(median(size[0] for size in sizes)), median(pictures[picture].ratio for _, picture in members)
    text = median(len(tree.text_in(element).encode()) for element, _ in members)
    beside = 0
    for element, picture in members:
        own = atoms.atoms_in(element)
        lines = atoms.boxes[own.start : own.stop][atoms.pictures[own.start : own.stop] == 0]
        x0, _, x1, y1 = boxes[picture]
        beside += bool(np.any((lines[:, 1] < y1 - 8) & ((lines[:, 0] >= x1 - 8) | (lines[:, 2] <= x0 + 8))))
    if width <= _THUMBNAIL_WIDTH and (beside or text > _SMALL_TEXT):
        layout = "rows"
    else:
        layout = "pairs" if width <= _SMALL_WIDTH and text <= _SMALL_TEXT else "column"
    return Series(number, layout, min(max(ratio, _LEAST_RATIO), _MOST_RATIO), width)
