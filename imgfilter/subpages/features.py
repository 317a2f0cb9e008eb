"""What tells whether a semantic block ends at the gap between two atoms."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.styles import Flag, Ints, areas, channels
from imgfilter.text.tree import HEADINGS
from imgfilter.text.vocabulary import Name

Column = NDArray[Any]

_TAG_KINDS = [
    {"p", "blockquote", "pre"},
    HEADINGS,
    {"li", "dd", "dt"},
    {"ul", "ol", "dl"},
    {"td", "th"},
    {"tr", "tbody", "table"},
    {"div", "section", "article", "aside", "nav", "header", "footer", "main", "form", "body"},
]
_KIND_OF_TAG = {tag: kind for kind, tags in enumerate(_TAG_KINDS) for tag in tags}
_DIGITS = re.compile(r"\d+")


def gap_features(atoms: Atoms, parts: Ints) -> NDArray[np.float32]:
    """A row for each gap. Two subtrees meet there, and most columns describe them and the parent that holds both.

    `parts` says which atoms are of the site's menus and its footer.
    """
    return np.stack(
        [*_Gaps(atoms).columns(), parts[1:] != parts[:-1], np.maximum(parts[1:], parts[:-1])], axis=1, dtype=np.float32
    )


class _Gaps:
    def __init__(self, atoms: Atoms) -> None:
        self._atoms, self._styles, self._tree = atoms, atoms.styles, (tree := atoms.tree)
        self._parent, self._left, self._right = atoms.forks.T
        self._kinds = np.array([_KIND_OF_TAG.get(tag, len(_TAG_KINDS)) for tag in tree.tags])
        self._starts, self._stops = atoms.firsts, atoms.lasts
        self._total = max(atoms.characters.sum(), 1)

    def columns(self) -> Iterator[Column]:
        atoms, gaps = self._atoms, np.arange(1, len(self._atoms))
        parent = self._starts[self._parent], self._stops[self._parent]
        # Text that lies in the parent itself has no subtree of its own.
        left = np.where(self._left == self._parent, gaps - 1, np.minimum(self._starts[self._left], gaps - 1)), gaps
        right = gaps, np.where(self._right == self._parent, gaps + 1, np.maximum(self._stops[self._right], gaps + 1))
        contents = [np.array(list(self._contents(*stretch))) for stretch in (parent, left, right)]
        shapes = [np.array(list(self._shape(elements))) for elements in (self._parent, self._left, self._right)]
        for whole, before, after in (contents, shapes):
            yield from (*whole, *before, *after, *np.minimum(before, after), *np.maximum(before, after))
        yield from np.abs(contents[1] - contents[2])
        yield np.minimum(contents[1][0], contents[2][0]) / np.maximum(contents[0][0], 1)
        yield from self._relation(self._styles.boxes[self._left], self._styles.boxes[self._right])
        yield from self._relation(atoms.boxes[:-1], atoms.boxes[1:])
        yield from self._kinship()
        yield from self._neighbours()

    def _contents(self, starts: Ints, stops: Ints) -> Iterator[Column]:
        atoms = self._atoms

        def total(values: Column) -> Column:
            sums = np.append(0, values.cumsum())
            return np.asarray(sums[stops] - sums[starts])

        characters, count = total(atoms.characters), stops - starts
        yield from (characters, characters / self._total, count, characters / np.maximum(count, 1))
        yield total(atoms.linked) / np.maximum(characters, 1)
        yield total(atoms.characters * atoms.in_body) / np.maximum(characters, 1)
        yield from (total(atoms.pictures), total(atoms.is_heading), total(areas(atoms.boxes)))
        yield atoms.is_heading[np.minimum(starts, len(atoms) - 1)]

    def _shape(self, elements: Ints) -> Iterator[Column]:
        styles, tree = self._styles, self._tree
        boxes = styles.boxes[elements]
        yield from (boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1], areas(boxes), self._kinds[elements])
        yield from (styles.has(flag)[elements] for flag in (Flag.PAINTED, Flag.LOOSE))
        yield (styles.has(Flag.RULE_ABOVE) | styles.has(Flag.RULE_BELOW))[elements]
        yield np.array([bool(tree.get(element, "id")) for element in elements.tolist()])
        yield tree.elements.names[elements] & (Name.FRAME | Name.ADVERTISEMENT | Name.ASIDE)

    def _relation(self, before: Ints, after: Ints) -> Iterator[Column]:
        yield from (after[:, 1] - before[:, 3], after[:, 0] - before[:, 2], after[:, 1] - before[:, 1])
        yield from (np.abs(after[:, 0] - before[:, 0]), np.abs(after[:, 2] - before[:, 2]))

    def _kinship(self) -> Iterator[Column]:
        """Whether the two subtrees are items of one series, and what the parent's other gaps are like."""
        tree, atoms, parent = self._tree, self._atoms, self._parent
        sides = list(zip(self._left.tolist(), self._right.tolist(), strict=True))
        names = {
            at: set(_DIGITS.sub("", f"{tree.get(at, 'class')} {tree.get(at, 'id')}").split())
            for pair in sides
            for at in pair
        }
        same_tag = np.array([tree.tags[left] == tree.tags[right] for left, right in sides])
        likeness = np.array([(len(names[a] & names[b]) + 0.1) / (len(names[a] | names[b]) + 0.1) for a, b in sides])
        siblings = np.bincount(parent)[parent]
        yield from (same_tag, likeness, siblings, atoms.depths[parent])
        headed = atoms.is_heading[1:]
        is_prose = (self._kinds[self._left] == 0) | (self._kinds[self._right] == 0)
        yield from (
            np.bincount(parent, values)[parent] / siblings for values in (same_tag * likeness, headed, is_prose)
        )
        yield from (
            atoms.depths[atoms.owners[:-1]] - atoms.depths[parent],
            atoms.depths[atoms.owners[1:]] - atoms.depths[parent],
        )
        # Whether the parent is itself an item of a series, or lies in a list.
        yield np.array(tree.enclosing("li", "dd", "td"))[parent] > 0
        yield np.array(tree.enclosing("ul", "ol", "dl"))[parent] > 0

    def _neighbours(self) -> Iterator[Column]:
        atoms, styles, owners = self._atoms, self._styles, self._atoms.owners
        sizes = styles.sizes[owners] / atoms.usual_size
        links = atoms.linked / np.maximum(atoms.characters, 1)
        for values in (sizes, styles.weights[owners], atoms.characters, links, atoms.is_heading, atoms.in_body):
            yield from (values[:-1], values[1:], np.diff(values.astype(float)))
        for colours in (styles.colours, styles.backgrounds):
            yield np.abs(np.diff(channels(colours[owners]), axis=0)).sum(axis=1)
        yield np.diff(styles.families[owners]) != 0
        yield atoms.characters.cumsum()[:-1] / self._total
        yield from (atoms.boxes[1:, 0], atoms.boxes[1:, 1], np.full(len(atoms) - 1, self._total))
