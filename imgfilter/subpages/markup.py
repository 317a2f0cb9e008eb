"""Write atoms as HTML for a narrow screen. It is made from text and a few known tags; no markup is passed on."""

import re
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from urllib.parse import urlsplit

from imgfilter.subpages.atoms import Atoms, Run
from imgfilter.subpages.pictures import Shown
from imgfilter.subpages.styles import Flag, channels
from imgfilter.text.links import absolute, base_of
from imgfilter.text.tree import HEADINGS, LINE_BREAK

_INLINE_TAGS = frozenset({"code", "del", "ins", "kbd", "mark", "s", "sub", "sup", "u"})
_BLOCK_TAGS = HEADINGS | {"blockquote", "dd", "dl", "dt", "figcaption", "figure", "ol", "p", "pre", "ul"}
_TABLE_TAGS = frozenset({"caption", "table", "tbody", "td", "tfoot", "th", "thead", "tr"})
_CONTROLS = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")
_MAX_DEPTH = 100  # of written tags; browsers rearrange what is nested much deeper
_LABEL_CHARACTERS, _LABEL_WIDTH = 40, 240  # of a thing that may stay side by side with its like, as a menu's items
_BOLD, _LARGE = 600, 1.25
_DARK = 0.6


class Writer:
    def __init__(self, atoms: Atoms, pictures: Mapping[int, Shown]) -> None:
        self._atoms, self._pictures = atoms, pictures
        self._tree = tree = atoms.tree
        self._base = base_of(tree, atoms.article.url or "")
        styles = atoms.styles
        self._boxes, self._flags = styles.boxes.tolist(), styles.flags.tolist()
        self._is_bold = (styles.weights >= _BOLD).tolist()
        self._is_large = (styles.sizes >= _LARGE * max(atoms.usual_size, 14)).tolist()
        self._is_on_dark = (channels(styles.backgrounds).mean(axis=1) < _DARK).tolist()
        self._lengths = atoms.lengths
        self._children: list[list[int]] = [[] for _ in tree.tags]
        self._ranks = [0] * len(tree.tags)
        for element, parent in enumerate(tree.parents[1:], 1):
            self._ranks[element] = len(self._children[parent])
            self._children[parent].append(element)
        self._headings = tree.enclosing(*HEADINGS)

    def write(self, atoms: Iterable[int]) -> str:
        """The atoms, inside what is left of the elements around them."""
        parents, ends = self._tree.parents, self._tree.ends
        parts: list[str] = []
        opened, depth, block = [(0, "")], 0, -1
        for atom in atoms:
            is_new, block = self._atoms.blocks[atom] != block, self._atoms.blocks[atom]
            for run in self._atoms.runs[atom]:
                holder = parents[run.owner] if self._tree.tags[run.owner] in ("img", "br") else run.owner
                left = 0
                while not opened[-1][0] <= holder < ends[opened[-1][0]]:
                    left, closing = opened.pop()
                    parts.append(closing)
                    depth -= bool(closing)
                if is_new and not self._atoms.is_preformatted[holder]:
                    parts.append("\n")
                is_new, path = False, []
                while holder != opened[-1][0]:
                    path.append(holder)
                    holder = parents[holder]
                for element in reversed(path):
                    opening, closing = self._tags(element) if depth < _MAX_DEPTH else (" ", "")
                    parts += [*self._skipped_cells(element, left), opening]
                    opened.append((element, closing))
                    depth += bool(closing)
                parts.append(self._content(run))
        return "".join([*parts, *(closing for _, closing in reversed(opened))])

    def _content(self, run: Run) -> str:
        if run.text:
            return escape(_CONTROLS.sub("", run.text)).replace(LINE_BREAK, "<br>")
        name, file, alt = self._pictures[run.owner]
        if not file:
            return f'<img alt="{escape(alt)}">'
        x0, _, x1, _ = self._boxes[run.owner]
        # A clear picture that was made for a dark page would vanish on a white one.
        colour = self._atoms.styles.backgrounds[run.owner]
        backing = f' style="background:#{colour:06x}"' if self._is_on_dark[run.owner] else ""
        return f'<img src="{name}" alt="{escape(alt)}"{f" width={x1 - x0}" if x1 > x0 else ""}{backing}>'

    def _tags(self, element: int) -> tuple[str, str]:
        tree = self._tree
        tag, flags, parent = tree.tags[element], self._flags[element], tree.parents[element]
        if tag in _TABLE_TAGS and self._atoms.is_tabular[element]:
            return self._table_tags(element)
        name, attributes, classes = "", "", self._emphasis(element, parent)
        if tag == "a" and (address := self._address(element)):
            name, attributes = "a", f' href="{escape(address)}" rel="noreferrer"'
        elif tag in _INLINE_TAGS or (tag in _BLOCK_TAGS and flags & Flag.BLOCK):
            name = "div" if tag == "p" and self._holds_boxes(element) else tag
        elif tag == "li" and flags & Flag.BULLET and tree.tags[parent] in ("ol", "ul"):
            name, attributes = "li", self._item_number(element) if tree.tags[parent] == "ol" else ""
        if name in ("ol", "ul") and not any(self._flags[item] & Flag.BULLET for item in self._children[element][:3]):
            name = "div"
        if flags & Flag.BLOCK and self._is_label(element):
            classes.append("side")
        elif flags & Flag.BLOCK and name in ("a", *_INLINE_TAGS):
            classes.append("line")
        elif not flags & Flag.BLOCK and (flags & Flag.INLINE_BLOCK or tag == "li"):
            classes.append("side" if self._lengths[element] <= _LABEL_CHARACTERS else "line")
        if not (name := name or ("div" if flags & Flag.BLOCK else "span" if classes else "")):
            return "", ""
        attributes += f' class="{" ".join(classes)}"' if classes else ""
        # A parser drops a newline that comes first in a <pre>.
        return f"<{name}{attributes}>" + "\n" * (name == "pre"), f"</{name}>"

    def _emphasis(self, element: int, parent: int) -> list[str]:
        """The classes for the styles in which the element differs from its parent."""
        classes, changed = [], self._flags[element] ^ self._flags[parent]
        if not self._headings[element]:
            if self._is_bold[element] != self._is_bold[parent]:
                classes.append("bold" if self._is_bold[element] else "light")
            if self._is_large[element] != self._is_large[parent]:
                classes.append("large" if self._is_large[element] else "usual")
        if changed & self._flags[element] & Flag.ITALIC:
            classes.append("italic")
        if changed & self._flags[element] & Flag.PREFORMATTED and self._tree.tags[element] != "pre":
            classes.append("spaced")
        return classes

    def _address(self, element: int) -> str:
        """Only links to the web and to mail are kept: a local path would lead nowhere, and tell of the machine."""
        address = absolute(self._base, self._tree.get(element, "href"))
        return address if urlsplit(address).scheme in ("http", "https", "mailto") else ""

    def _holds_boxes(self, element: int) -> bool:
        return any(self._flags[inner] & Flag.BLOCK for inner in range(element + 1, self._tree.ends[element]))

    def _is_label(self, element: int) -> bool:
        """Whether it is small, and stands beside a sibling."""
        x0, y0, x1, y1 = self._boxes[element]
        if self._lengths[element] > _LABEL_CHARACTERS or x1 - x0 > _LABEL_WIDTH or self._headings[element]:
            return False
        rank, siblings = self._ranks[element], self._children[self._tree.parents[element]]
        others = (self._boxes[other] for other in siblings[max(rank - 1, 0) : rank + 2] if other != element)
        return any(box[1] < y1 and y0 < box[3] and (box[0] >= x1 - 2 or box[2] <= x0 + 2) for box in others)

    def _item_number(self, item: int) -> str:
        """A list may go on from an earlier sub-page."""
        tree, holder = self._tree, self._tree.parents[item]
        start, own = (_number(tree.get(element, name)) for element, name in ((holder, "start"), (item, "value")))
        if "reversed" in tree.attributes[holder]:
            return f" value={own or (start or len(self._children[holder])) - self._ranks[item]}"
        return f" value={own or (start or 1) + self._ranks[item]}"

    def _table_tags(self, element: int) -> tuple[str, str]:
        tag = self._tree.tags[element]
        if tag == "table":
            return '<div class="scroll"><table>', "</table></div>"
        spans = ((name, _number(self._tree.get(element, name))) for name in ("colspan", "rowspan"))
        return f"<{tag}{''.join(f' {name}={span}' for name, span in spans if span > 1)}>", f"</{tag}>"

    def _skipped_cells(self, element: int, last_closed: int) -> Iterator[str]:
        """Empty cells have no atoms, but must hold their columns."""
        tree = self._tree
        if tree.tags[element] in ("td", "th") and self._atoms.is_tabular[element]:
            row = tree.parents[element]
            start = self._ranks[last_closed] + 1 if tree.parents[last_closed] == row else 0
            for cell in self._children[row][start : self._ranks[element]]:
                yield "".join(self._table_tags(cell)) if tree.tags[cell] in ("td", "th") else ""


def _number(text: str) -> int:
    return int(text) if re.fullmatch(r"\d{1,6}", text, re.ASCII) else 0
