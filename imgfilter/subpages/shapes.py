"""The tag and classes that each element of the page gets on a sub-page. No markup of the page is passed on."""

import re
from collections.abc import Callable
from functools import cache
from html import escape
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.styles import Flag, Ints
from imgfilter.text.tree import HEADINGS
from imgfilter.text.vocabulary import BOLD_WEIGHT

_INLINE_TAGS = frozenset({"code", "ins", "kbd", "mark", "u"})
_BLOCK_TAGS = frozenset({"blockquote", "dd", "dl", "dt", "figcaption", "figure", "p"})
_LABEL_CHARACTERS, _LABEL_WIDTH = 40, 240  # of a thing that may stay side by side with its like, as a menu's items
_LINK_BYTES = 20  # a list of links this short is set in lines, wherever it stands
_INITIAL_CHARACTERS = 2
_LARGE = 1.25
_LIST_TYPES = {"alpha": "a", "latin": "a", "roman": "i"}


class Shapes:
    """`is_compact` marks the atoms of menus and footers, whose short items always share their lines."""

    def __init__(self, atoms: Atoms, is_compact: NDArray[np.bool_]) -> None:
        self._atoms, self._tree, self._is_compact = atoms, (tree := atoms.tree), is_compact
        styles = atoms.styles
        self._boxes, self._flags = styles.boxes.tolist(), styles.flags.tolist()
        self._is_bold = (styles.weights >= BOLD_WEIGHT).tolist()
        self._is_large = (styles.sizes >= _LARGE * max(atoms.usual_size, 14)).tolist()
        self._struck, self._headings = set(tree.meanings.struck), tree.enclosing(*HEADINGS)
        self._children: list[list[int]] = [[] for _ in tree.tags]
        self._ranks = [0] * len(tree.tags)
        for element in tree.flow.is_shown.nonzero()[0][1:].tolist():
            self._ranks[element] = len(self._children[tree.parents[element]])
            self._children[tree.parents[element]].append(element)
        self.is_side = cache(self._is_side)

    def side_atoms(self) -> NDArray[np.bool_]:
        """For each atom, whether it shares its line with its neighbours."""
        tree, atoms = self._tree, self._atoms
        boxes: Ints = tree.flow.boxes[atoms.blocks]
        near = ([at for at in islice(tree.lineage(box), 3) if len(tree.blocks_in(at)) == 1] for box in boxes.tolist())
        return np.array([any(map(self.is_side, own)) for own in near], np.bool_)

    def tags(self, element: int, address_of: Callable[[int], str]) -> tuple[str, str]:
        """The start tag and the end tag, which are empty if the element adds nothing."""
        tree, flags = self._tree, self._flags[element]
        name, attributes, classes = self._name(element), "", self._emphasis(element)
        if tree.tags[element] == "a" and (address := address_of(element)):
            name, attributes = "a", f' href="{escape(address)}"' + ' rel="noreferrer"' * (":" in address)
        elif name == "li" and tree.tags[tree.parents[element]] == "ol":
            attributes = self._item_number(element)
        if self.is_side(element) and name != "pre":
            classes.append("side")
        elif flags & Flag.BLOCK and name in ("a", *_INLINE_TAGS):
            classes.append("line")
        elif not flags & Flag.BLOCK and (flags & Flag.INLINE_BLOCK or tree.tags[element] == "li"):
            classes += ["line"] * (tree.length_of(element) > _LABEL_CHARACTERS)
        if not (name := name or ("div" if flags & Flag.BLOCK else "span" if classes else "")):
            return ("<s>", "</s>") if element in self._struck else ("", "")
        attributes += f' class="{" ".join(classes)}"' if classes else ""
        start, end = f"<{name}{attributes}>" + "\n" * (name == "pre"), f"</{name}>"  # a parser drops that newline
        return (f"{start}<s>", f"</s>{end}") if element in self._struck else (start, end)

    def _name(self, element: int) -> str:
        tree, tag = self._tree, self._tree.tags[element]
        if tag in ("ol", "ul"):
            return tag if any(self._is_item(item) for item in self._children[element][:3]) else ""
        if tag == "li":
            return tag if self._is_item(element) and self._name(tree.parents[element]) in ("ol", "ul") else ""
        if tag == "p" and (len(tree.blocks_in(element)) > 1 or self._holds_boxes(element)):
            return ""
        if tag == "summary":
            return "h4"
        return (
            tag
            if tag in _INLINE_TAGS
            or tag in ("pre", *HEADINGS)
            or (tag in _BLOCK_TAGS and self._flags[element] & Flag.BLOCK)
            else ""
        )

    def _is_item(self, element: int) -> bool:
        return bool(self._flags[element] & Flag.BULLET) and not self.is_side(element)

    def _emphasis(self, element: int) -> list[str]:
        """The classes for the styles in which the element differs from its parent."""
        parent, classes = self._tree.parents[element], []
        gained = self._flags[element] & ~self._flags[parent]
        has_own_size = not self._headings[element] and self._tree.length_of(element) > _INITIAL_CHARACTERS
        if has_own_size and self._is_large[element] != self._is_large[parent]:
            classes.append("large" if self._is_large[element] else "usual")
        if not self._headings[element] and self._is_bold[element] != self._is_bold[parent]:
            classes.append("bold" if self._is_bold[element] else "light")
        return classes + ["italic"] * bool(gained & Flag.ITALIC)

    def _holds_boxes(self, element: int) -> bool:
        return any(self._flags[inner] & Flag.BLOCK for inner in range(element + 1, self._tree.ends[element]))

    def _is_side(self, element: int) -> bool:
        """Whether it is a small box that stands beside a sibling, or one of a list of short links."""
        tree, flags, length = self._tree, self._flags[element], self._tree.length_of(element)
        x0, y0, x1, y1 = self._boxes[element]
        if length > _LABEL_CHARACTERS or (self._headings[element] and self._headings[element] == element):
            return False
        if not flags & Flag.BLOCK:
            return bool(flags & Flag.INLINE_BLOCK or tree.tags[element] == "li") and length != 1
        own, siblings = self._atoms.atoms_in(element), self._children[tree.parents[element]]
        if (
            len(own) == 1
            and len(siblings) > 2
            and not self._atoms.is_heading[own.start]
            and not self._atoms.is_story[own.start]
        ):
            is_link = self._atoms.linked[own.start] == self._atoms.characters[own.start] > 0
            is_short = len(tree.text_in(element).encode()) <= _LINK_BYTES and not flags & Flag.BULLET
            if is_link and (self._is_compact[own.start] or (is_short and tree.tags[element] in ("li", "dd", "a"))):
                return True
        rank = self._ranks[element]
        others = (self._boxes[other] for other in siblings[max(rank - 1, 0) : rank + 2] if other != element)
        return x1 - x0 <= _LABEL_WIDTH and any(
            box[1] < y1 and y0 < box[3] and (box[0] >= x1 - 2 or box[2] <= x0 + 2) for box in others
        )

    def _item_number(self, item: int) -> str:
        """A list may go on from an earlier sub-page, and may count in letters."""
        tree, holder = self._tree, self._tree.parents[item]
        start, own = (_number(tree.get(element, name)) for element, name in ((holder, "start"), (item, "value")))
        if "reversed" in tree.attributes[holder]:
            value = own or (start or len(self._children[holder])) - self._ranks[item]
        else:
            value = own or (start or 1) + self._ranks[item]
        case, _, system = self._atoms.styles.list_style(item).partition("-")
        letter = _LIST_TYPES.get(system, "")
        return f" value={value}" + (f" type={letter.upper() if case == 'upper' else letter}" if letter else "")


def _number(text: str) -> int:
    return int(text) if re.fullmatch(r"\d{1,6}", text, re.ASCII) else 0
