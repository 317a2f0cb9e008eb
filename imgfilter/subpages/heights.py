"""How tall each atom will be on the phone. These are estimates that go with style.css, and err on the tall side."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.cards import Card
from imgfilter.subpages.pictures import Shown

# In CSS pixels.
_MARGINS, _LINE, _LETTER, _GAP = 24, 26, 10, 10
_CODE_LINE, _HEADING_GAP, _CARD_GAP, _ROW_GAP = 21, 16, 24, 10
_CELL_WIDTH, _THUMBNAIL_WIDTH = 190, 110
_LARGE_LETTERS = 1.3  # a heading's, to the text's


def phone_heights(
    atoms: Atoms, pictures: Mapping[int, Shown], cards: Sequence[Card | None], is_side: NDArray[np.bool_], width: int
) -> NDArray[np.float64]:
    """`is_side` marks the atoms that share their line with their neighbours. `width` is the screen's."""
    width, heights, tallest = max(width - _MARGINS, 100), np.zeros(len(atoms)), dict[int, float]()
    rows, cells = atoms.tree.enclosing("tr"), dict[int, float]()
    for atom, card in enumerate(cards):
        owner = int(atoms.owners[atom])
        if card:
            heights[atom] = _in_card(atoms, pictures, atom, card, width)
        elif atoms.is_tabular[owner]:  # a row is as tall as its tallest cell
            cell, before = atoms.tree.enclosing("td", "th")[owner], tallest.get(rows[owner], 0)
            cells[cell] = cells.get(cell, _ROW_GAP) + _height(atoms, pictures, atom, _CELL_WIDTH) - _GAP / 2
            tallest[rows[owner]] = max(before, cells[cell])
            heights[atom] = tallest[rows[owner]] - before
        else:
            heights[atom] = _height(atoms, pictures, atom, width)
            if is_side[atom]:
                heights[atom] *= min((_width(atoms, pictures, atom) + 4 * _LETTER) / width, 1)
    return heights


def _in_card(atoms: Atoms, pictures: Mapping[int, Shown], atom: int, card: Card, width: int) -> float:
    layout = card.series.layout
    text_width = {"pairs": width / 2 - _GAP, "rows": width - _THUMBNAIL_WIDTH - _GAP, "column": width}[layout]
    height = _height(atoms, pictures, atom, text_width, without=card.picture) * 0.9
    if any(run.owner == card.picture and not run.text for run in atoms.runs[atom]):
        height += _CARD_GAP + (_THUMBNAIL_WIDTH / 2 if layout == "rows" else text_width) / card.series.ratio
    return height * 0.55 if layout == "pairs" else height


def _text_width(text: str) -> float:
    return _LETTER * (len(text) + 0.4 * (len(text.encode()) - len(text)))  # a Chinese character has three bytes


def _width(atoms: Atoms, pictures: Mapping[int, Shown], atom: int) -> float:
    return sum(_text_width(run.text) if run.text else pictures[run.owner].size[0] for run in atoms.runs[atom])


def _height(atoms: Atoms, pictures: Mapping[int, Shown], atom: int, width: float, without: int = 0) -> float:
    runs = atoms.runs[atom]
    lines = "".join(run.text for run in runs).removesuffix("\n").split("\n") if atoms.characters[atom] else []
    if atoms.is_listing[atom]:
        return _CODE_LINE * len(lines)
    scale = _LARGE_LETTERS if atoms.is_heading[atom] else 1
    height = sum(_LINE * (1 + scale * _text_width(line) // width) for line in lines) + _HEADING_GAP * (scale > 1)
    for picture in (pictures[run.owner] for run in runs if not run.text and run.owner != without):
        own_width, own_height = picture.size[0], picture.size[0] / picture.ratio
        is_alone = len(runs) == 1 or own_width > width / 2
        height += (own_height * min(width / max(own_width, 1), 1) + 4) * (
            1 if is_alone else 1 / (width // (own_width + 5) or 1)
        )
    return height + _GAP if height else 0
