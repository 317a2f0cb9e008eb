"""The entries that each sub-page gets in the contents."""

from collections.abc import Sequence

import numpy as np

from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.cards import Card
from imgfilter.subpages.frame import Part
from imgfilter.subpages.headings import LOOKAHEAD, Headings
from imgfilter.subpages.segments import Reading
from imgfilter.subpages.styles import areas
from imgfilter.subpages.wording import wording_in
from imgfilter.text.context import is_wording
from imgfilter.text.products import PRICE
from imgfilter.text.tree import one_line

_LABEL_LENGTH = 70
_BRIEF_CHARACTERS = 150  # so little at the top of a sub-page needs no entry
_UNHEADED_AREA = 150_000  # square CSS pixels; a series of cards this large gets an entry though it has no heading
_ITEM_CHARACTERS = 20
_FIRST_TEXTS = 4  # of a section with no heading; the most prominent of them names it


class Contents:
    """Reads the sub-pages in order, and remembers which section is going on."""

    def __init__(self, atoms: Atoms, cards: Sequence[Card | None], reading: Reading) -> None:
        self._atoms, self._cards, self._wording = atoms, cards, wording_in(atoms.article.language)
        self._is_card = np.array([card is not None for card in cards])
        places = reading.atoms.argsort()
        self._parts, self._numbers = reading.parts[places], reading.numbers[places]
        self.headings = Headings(atoms, self._is_card, reading)
        self._section, self._section_end, self._has_begun = "", 0, False

    def entries(self, page: list[int]) -> dict[int, str]:
        """The labels for the next sub-page, which has these atoms, by the atom at which each starts."""
        found: dict[int, str] = {}
        for at, atom in enumerate(page):
            label = self._starting(page[at : at + LOOKAHEAD], page[at - 1] if at else None)
            if label is None and not at:
                label = self._opening(page)
            if label and (label := _shortened(label)) != next(reversed(found.values()), None):
                found[atom] = label
        self._has_begun = True
        return found or {page[0]: self._wording.pictures}

    def _starting(self, atoms: list[int], before: int | None) -> str | None:
        """The label of the section that starts with the first of these atoms, if one does."""
        atom, part = atoms[0], self._parts[atoms[0]]
        if part >= Part.MENU:
            name = self._wording.menu if part == Part.MENU else self._wording.footer
            if self._section == name:
                return self._wording.continued.format(name) if before is None else None
            self._section = name
        elif atom in self.headings.labels:
            self._section, self._section_end = self.headings.labels[atom], self.headings.scope(atom).stop
        elif atom >= self._section_end and self._starts_series(atom):
            return self._unheaded(atoms)
        else:
            if atom == self._section_end and self._is_card[atom] and not self._is_card[atom - 1]:
                self._section = ""  # these cards are too few for an entry, but are no part of the last section
            return None
        return self._section

    def _opening(self, page: list[int]) -> str | None:
        """The label of a sub-page's top, where no section starts."""
        goes_on, labels = self._section and self._goes_on(page[0]), self.headings.labels
        starts = (at for at, atom in enumerate(page) if atom in labels or (not goes_on and self._starts_series(atom)))
        before = page[: next(starts, len(page))]
        is_brief = self._atoms.characters[before].sum() < _BRIEF_CHARACTERS and not self._is_card[before].any()
        if is_brief and before != page:
            return None
        return self._wording.continued.format(_shortened(self._section)) if goes_on else self._unheaded(page)

    def _goes_on(self, atom: int) -> bool:
        """Whether it is of the same section as the atom before it."""
        if self._parts[atom] == Part.MAIN and self._atoms.is_story.any():
            return True
        if not atom or self._parts[atom] != self._parts[atom - 1]:
            return False
        before, card = self._cards[atom - 1], self._cards[atom]
        is_in_series = before is not None and card is not None and before.series == card.series
        return atom < self._section_end or is_in_series or self._numbers[atom] == self._numbers[atom - 1]

    def _starts_series(self, atom: int) -> bool:
        """Whether a large stretch of cards starts here."""
        if not self._is_card[atom] or (atom and self._is_card[atom - 1]):
            return False
        stop = atom
        while stop < len(self._cards) and self._is_card[stop]:
            stop += 1
        return bool(areas(self._atoms.boxes[atom:stop]).sum() >= _UNHEADED_AREA)

    def _unheaded(self, page: list[int]) -> str:
        """The label of a section with no heading: what kind of thing it holds, or its most prominent opening text."""
        atoms, wording, first = self._atoms, self._wording, page[0]
        near = range(first, min(first + LOOKAHEAD, len(atoms)))
        texts = {atom: one_line(atoms.text_of([atom])) for atom in near if self._parts[atom] == self._parts[first]}
        worded = [atom for atom in page[:LOOKAHEAD] if is_wording(texts.get(atom, ""))][:_FIRST_TEXTS]
        sizes = atoms.styles.sizes[atoms.owners]
        if sum(bool(self._is_card[atom] and PRICE.search(text)) for atom, text in texts.items()) > 1:
            label = wording.products
        elif not self._has_begun and not any(self._is_prominent(atom) for atom in worded):
            label = wording.top
        else:
            label = texts[max(worded, key=sizes.__getitem__)] if worded else wording.pictures
        # A teaser's headline does not name what follows it, so that is never called its continuation.
        is_name = label in (wording.products, wording.pictures) or atoms.is_story[page].any()
        self._section, self._section_end = label if is_name else "", 0
        return label

    def _is_prominent(self, atom: int) -> bool:
        """Whether it says more than a tab or a menu's item does."""
        atoms = self._atoms
        return bool(atoms.is_heading[atom] or self._is_card[atom] or atoms.characters[atom] > _ITEM_CHARACTERS)


def _shortened(label: str) -> str:
    label = label.strip("¶»›>|·:： ")
    return label if len(label) <= _LABEL_LENGTH + len(" (continued)") else f"{label[:_LABEL_LENGTH].rstrip()}…"
