"""The headings that start a page's sections. Those of cards, teasers and tabs do not."""

import re
from collections import Counter, defaultdict
from statistics import fmean

import numpy as np

from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.frame import Part
from imgfilter.subpages.segments import Reading
from imgfilter.text.context import is_wording
from imgfilter.text.document import Mask
from imgfilter.text.tree import HEADINGS, one_line
from imgfilter.text.vocabulary import BOLD_WEIGHT, Name

_Style = tuple[object, ...]

LOOKAHEAD = 30  # atoms after a heading, by which it is judged

# In bytes. A linked heading that is longer is the headline of another page.
_HEADING_BYTES, _LINKED_HEADING_BYTES, _STYLED_HEADING_BYTES = 100, 30, 48
_LARGE_TEXT = 1.2  # times the size of the text that it heads
_SMALL_TITLE = 0.7  # times the size of its section's heading
_LEAST_ATOMS, _LEAST_CHARACTERS = 3, 150  # under a heading, which needs one of the two, or a card
_CARD_REACH = 14  # atoms between a heading and its first card: tabs, and a link to more
_LINE_OVERHANG = 20  # CSS pixels by which a tab may reach below the heading beside it
_DEEPEST_LEVEL = "h3"
_PLAIN_NAME = re.compile(r"(?:\d+ )?(?:comments?|responses?|replies|reviews?)|videos?|photos?|gallery|live", re.I)
_COUNT_OF_RESULTS = re.compile(r"\W*(?:showing )?\d[\d–-]* [a-z\d ]*(?:found|results?|items?)", re.IGNORECASE)


class Headings:
    """`labels` has the text of each atom that starts a section. `is_card` marks the atoms of cards."""

    def __init__(self, atoms: Atoms, is_card: Mask, reading: Reading) -> None:
        self._atoms, self._is_card, self._sizes = atoms, is_card, atoms.styles.sizes[atoms.owners]
        places = reading.atoms.argsort()
        self._parts, self._numbers = reading.parts[places], reading.numbers[places]
        is_free = (self._parts < Part.MENU) & ~is_card & ~atoms.is_tabular[atoms.owners] & ~atoms.is_listing
        lines = (is_free & (atoms.characters > 1) & (atoms.characters <= 2 * _HEADING_BYTES)).nonzero()[0].tolist()
        self._teaser_styles = self._styles_of_teasers(lines)
        # Once the page's style for sections is known, a heading in that style needs less under it.
        written = self._written(lines, set())
        usual = {style for style, count in Counter(map(self._style, written)).items() if count > 1}
        self.labels = self._pictured(is_free) | (self._written(lines, usual) if usual else written)

    def bound(self) -> Mask:
        """For each atom, whether it must stay with a section's heading: its tabs, and the first thing under them."""
        is_bound = np.zeros(len(self._atoms), np.bool_)
        for atom in self.labels:
            is_bound[atom + 1 : min(self._under(atom), default=atom) + 1] = True
        return is_bound

    def scope(self, atom: int) -> range:
        """The atoms of the smallest box that holds a heading and something below it."""
        holders = map(self._atoms.atoms_in, self._atoms.tree.lineage(int(self._atoms.owners[atom])))
        return next((own for own in holders if own.stop > atom + 1 and not self._is_bar(atom, own.stop)), range(0))

    def _style(self, atom: int) -> _Style:
        tree, styles, owner = self._atoms.tree, self._atoms.styles, self._atoms.owners[atom]
        tag = tree.tags[tree.enclosing(*HEADINGS)[owner]]
        return tag, styles.sizes[owner], styles.weights[owner], styles.colours[owner], styles.families[owner]

    def _styles_of_teasers(self, lines: list[int]) -> set[_Style]:
        """The styles in which many lines are long links. A short line in such a style is a teaser's headline too."""
        atoms, is_headline = self._atoms, defaultdict(list)
        for atom in lines:
            is_long = len(atoms.text_of([atom]).encode()) > _LINKED_HEADING_BYTES
            is_headline[self._style(atom)].append(is_long and atoms.linked[atom] > 0.8 * atoms.characters[atom])
        return {style for style, marks in is_headline.items() if fmean(marks) > 1 / 3}

    def _written(self, lines: list[int], section_styles: set[_Style]) -> dict[int, str]:
        atoms, labels, last = self._atoms, {}, -1
        for atom in lines:
            label = self._in_story(atom) if atoms.is_story[atom] else None
            is_in_prose = atoms.is_story[atom] and not self._is_card[atom + 1 : atom + _LEAST_ATOMS].any()
            if not (label or is_in_prose):
                label = self._on_page(atom, last, is_usual=self._style(atom) in section_styles)
            if label:
                labels[atom], last = label, atom
        return labels

    def _pictured(self, is_free: Mask) -> dict[int, str]:
        """The alternative texts of the headings that are pictures of words."""
        atoms, tree = self._atoms, self._atoms.tree
        is_picture = is_free & atoms.is_heading & (atoms.characters == 0) & ~atoms.has_large_picture
        texts = {atom: one_line(tree.get(atoms.owners[atom], "alt")) for atom in is_picture.nonzero()[0].tolist()}
        return {atom: text for atom, text in texts.items() if is_wording(text) and len(self._under(atom)) > 1}

    def _in_story(self, atom: int) -> str | None:
        atoms, tree = self._atoms, self._atoms.tree
        tagged, text = tree.enclosing(*HEADINGS)[atoms.owners[atom]], one_line(atoms.text_of([atom]))
        is_styled = atoms.is_heading[atom] and not tree.has_any("h2", "h3") and not text.endswith(":")
        is_section = tree.tags[tagged] <= _DEEPEST_LEVEL if tagged else is_styled
        is_teaser = atoms.linked[atom] > 0 and self._style(atom) in self._teaser_styles and self._links_out(atom)
        return text if is_section and not is_teaser and re.search(r"[^\W\d]", text) else None

    def _links_out(self, atom: int) -> bool:
        """Whether its link leads to another page. A manual's headings link to themselves."""
        return bool(self._atoms.article.placement.destination(int(self._atoms.owners[atom])))

    def _on_page(self, atom: int, last: int, *, is_usual: bool) -> str | None:
        """`last` is the heading before it. `is_usual` says that other sections' headings have its style."""
        atoms, (lead, owner) = self._atoms, self._lead(atom)
        is_marked = atoms.is_heading[atom]
        is_name = is_wording(lead) or (is_marked and _PLAIN_NAME.fullmatch(lead))
        is_short = len(lead.encode()) <= (_HEADING_BYTES if is_marked or is_usual else _STYLED_HEADING_BYTES)
        if not (is_name and is_short) or _COUNT_OF_RESULTS.match(lead):
            return None
        if self._leads_away(atom, lead) or self._is_item(atom) or self._is_subordinate(atom, last):
            return None
        under = self._under(atom)
        has_cards = self._is_card[under[:_CARD_REACH]].any() or atoms.has_large_picture[under[:2]].any()
        is_long = len(under) >= _LEAST_ATOMS or atoms.characters[under].sum() >= _LEAST_CHARACTERS
        is_section = has_cards or is_long or (is_usual and is_marked and under)
        return lead if is_section and (is_marked or self._stands_out(atom, owner, under)) else None

    def _leads_away(self, atom: int, lead: str) -> bool:
        """Whether it is a teaser's headline, a link to more, or the unseen words of an icon's link."""
        is_unseen = not self._atoms.is_placed[atom]
        is_pointer = self._style(atom) in self._teaser_styles or lead.startswith("More ") or is_unseen
        return bool(self._atoms.linked[atom]) and is_pointer

    def _is_item(self, atom: int) -> bool:
        """Whether it is one of a list of like lines, or a button at the end of a line."""
        atoms, style, tagged = self._atoms, self._style(atom), self._style(atom)[0] in HEADINGS

        def is_like(other: int) -> bool:
            is_near = 0 <= other < len(atoms) and self._numbers[other] == self._numbers[atom]
            return bool(
                is_near and atoms.characters[other] and not self._is_card[other] and self._style(other) == style
            )

        if tagged:
            return is_like(atom - 1) and is_like(atom - 2)
        is_in_row = is_like(atom + 1) and atoms.linked[atom] > 0 and self._is_beside(atom, atom + 1)
        ends_line = atom > 0 and atoms.characters[atom - 1] > 1 and self._is_beside(atom, atom - 1)
        return bool(is_like(atom - 1) or is_in_row or (ends_line and self._numbers[atom - 1] == self._numbers[atom]))

    def _lead(self, atom: int) -> tuple[str, int]:
        """The atom's opening words in its largest font, without a "More" or a subtitle, and their element."""
        sizes, links = self._atoms.styles.sizes, self._atoms.tree.enclosing("a")
        runs = [run for run in self._atoms.runs[atom] if run.text]
        first = max((run for run in runs if run.text.strip()), key=lambda run: sizes[run.owner])
        lead = []
        for run in runs[runs.index(first) :]:
            is_other = sizes[run.owner] < sizes[first.owner] or links[run.owner] not in (0, links[first.owner])
            if is_other and run.text.strip():
                break
            lead.append(run.text)
        return one_line("".join(lead)), first.owner

    def _is_subordinate(self, atom: int, last: int) -> bool:
        """Whether it is a subtitle, a tab in the bar of the `last` heading, or a small title in that one's section."""
        atoms, sizes, before = self._atoms, self._sizes, atom - 1
        is_in_block = atom and self._numbers[before] == self._numbers[atom] and not self._is_card[before]
        is_after_title = is_in_block and atoms.is_heading[before] and atoms.characters[before] > 1
        if is_after_title and (before == last or not atoms.is_heading[atom] or sizes[atom] < sizes[before]):
            return True
        if last < 0 or self._parts[last] != self._parts[atom]:
            return False
        is_small = sizes[atom] < _SMALL_TITLE * sizes[last] and sizes[atom] <= atoms.usual_size
        is_tab = self._is_bar(last, atom + 1) and (self._style(atom) != self._style(last) or is_in_block)
        return bool(is_tab) or bool(is_small and self.scope(atom).start in self.scope(last)[1:])

    def _under(self, atom: int) -> list[int]:
        """The atoms below it, up to the next heading in its style or the end of its scope."""
        atoms, style, under = self._atoms, self._style(atom), []
        for other in range(atom + 1, min(self.scope(atom).stop, atom + LOOKAHEAD)):
            is_beside = self._is_beside(atom, other) and not atoms.pictures[other]
            is_next = atoms.is_heading[other] and not self._is_card[other] and self._style(other) == style
            if (is_next and not is_beside) or self._parts[other] != self._parts[atom]:
                break
            under += [] if is_beside else [other]
        return under

    def _is_bar(self, atom: int, stop: int) -> bool:
        """Whether all the atoms from a heading to `stop` stand on its line."""
        return stop - atom < LOOKAHEAD and all(self._is_beside(atom, other) for other in range(atom + 1, stop))

    def _is_beside(self, atom: int, other: int) -> bool:
        (_, top, _, bottom), (_, other_top, _, other_bottom) = self._atoms.boxes[[atom, other]].tolist()
        return bool(other_top < bottom and top < other_bottom < bottom + _LINE_OVERHANG)

    def _stands_out(self, atom: int, owner: int, under: list[int]) -> bool:
        """Whether a line that is not marked as a heading is larger than what it heads, or opens a block as a title."""
        atoms, tree = self._atoms, self._atoms.tree
        sizes = self._sizes[under][atoms.characters[under] > 0]
        size, usual = atoms.styles.sizes[owner], np.median(sizes) if len(sizes) else atoms.usual_size
        is_first = not atom or self._numbers[atom] != self._numbers[atom - 1] or not atoms.characters[atom - 1]
        is_named = (tree.names[owner] | tree.names[tree.parents[owner]]) & (Name.TITLE | Name.HEADER)
        is_title = is_named or atoms.styles.weights[owner] >= BOLD_WEIGHT or self._is_card[under[0]]
        return bool(size >= _LARGE_TEXT * usual or (is_first and size >= usual and is_title))
