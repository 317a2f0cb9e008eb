"""Write atoms as HTML for a narrow screen, from their text and a few known tags."""

from collections.abc import Container, Iterable, Mapping, Sequence
from html import escape
from itertools import groupby
from urllib.parse import urlsplit

from imgfilter.subpages.atoms import Atoms, Run
from imgfilter.subpages.cards import Card, Series
from imgfilter.subpages.formulas import formula_markup
from imgfilter.subpages.pictures import Shown
from imgfilter.subpages.shapes import Shapes
from imgfilter.subpages.site import anchor_of
from imgfilter.subpages.styles import channels
from imgfilter.subpages.tables import TableWriter
from imgfilter.text.links import absolute
from imgfilter.text.tree import HEADINGS, one_line

_MAX_DEPTH = 100  # of written tags; browsers rearrange what is nested much deeper
_LEAVES = frozenset({"img", "br", "svg", "canvas", "video", "input", "noscript", "object", "embed"})
_ORNAMENTS = "<>‹›«»|/·•+-–—▽▼▾▲△× "
_DARK = 0.6


class Writer:
    """`headings` are the atoms that start a section, and `anchors` those that a link may lead to.

    `targets` has the address on the sub-pages for each link within the page.
    """

    def __init__(
        self,
        atoms: Atoms,
        pictures: Mapping[int, Shown],
        cards: Sequence[Card | None],
        shapes: Shapes,
        headings: Container[int],
        anchors: Iterable[int],
        targets: Mapping[int, str],
    ) -> None:
        self._atoms, self._pictures, self._cards, self._shapes = atoms, pictures, cards, shapes
        self._headings, self._anchors, self._targets = headings, set(anchors), targets
        self._tree = atoms.tree
        self._base = atoms.article.base
        self._tables = {table: TableWriter(atoms, grid, self._flow) for table, grid in atoms.grids.items()}

    def holder_of(self, atom: int) -> Series | int:
        """The atom's series of cards, or its table of data, or 0."""
        if card := self._cards[atom]:
            return card.series
        owner, tree = int(self._atoms.owners[atom]), self._tree
        table = tree.enclosing("table")[owner]
        return table if table in self._tables and tree.enclosing("td", "th")[owner] > table else 0

    def write(self, atoms: Iterable[int]) -> str:
        parts = []
        for holder, group in groupby(atoms, self.holder_of):
            own = list(group)
            if isinstance(holder, Series):
                cards = "".join(
                    self._card(card, list(its)) for card, its in groupby(own, self._cards.__getitem__) if card
                )
                style = f"--ratio:{holder.ratio:.2f};--width:{holder.picture_width}px"
                parts.append(f'<div class="cards {holder.layout}" style="{style}">{cards}</div>')
            else:
                parts.append(self._tables[holder].write(own) if holder else self._flow(own, 0))
        return "\n".join(parts)

    def _card(self, card: Card, atoms: list[int]) -> str:
        """Its picture comes first, whatever the page's order."""
        tree, picture = self._tree, ""
        if any(run[:2] == (card.picture, "") for atom in atoms for run in self._atoms.runs[atom]):
            picture = self._picture(card.picture, is_sized=False)
            if address := self._address(tree.enclosing("a")[card.picture]):
                picture = f'<a href="{escape(address)}" rel="noreferrer">{picture}</a>'
        anchors = "".join(map(self._anchor, atoms))
        link = tree.enclosing("a")[card.element]
        text = self._flow(atoms, tree.parents[link] if link else card.element, without=card.picture)
        return f'<div class="card"><div class="picture">{anchors}{picture}</div><div class="text">{text}</div></div>'

    def _flow(self, atoms: Sequence[int], root: int, without: int = 0) -> str:
        """The atoms, inside what is left of the elements between them and `root`."""
        tree, stack = self._tree, _OpenTags(root)
        parts: list[str] = []
        for block, group in groupby(atoms, self._atoms.blocks.__getitem__):
            own, box = list(group), max(tree.boxes[block], root)
            runs = [(atom, run) for atom in own for run in self._atoms.runs[atom] if run.text or run.owner != without]
            if self._is_ornament(own[0], "".join(run.text or "picture" for _, run in runs).strip()):
                parts += map(self._anchor, own)
                continue
            is_heading = self._needs_heading_tag(own[0])
            parts += [
                *self._move(stack, box, plain=box if is_heading else 0),
                "\n" * (tree.tags[box] != "pre"),
                "<h3>" * is_heading,
            ]
            for atom, run in runs:
                if tree.tags[box] != "pre":
                    parts += self._move(
                        stack, tree.parents[run.owner] if tree.tags[run.owner] in _LEAVES else run.owner
                    )
                parts += self._anchor(atom), escape(run.text) if tree.tags[box] == "pre" else self._content(run)
            parts += [*self._move(stack, box), "</h3>" * is_heading]
        return "".join([*parts, *self._move(stack, root)])

    def _is_ornament(self, atom: int, text: str) -> bool:
        """Whether it is blank, or an arrow or a bar that would have a line to itself."""
        atoms = self._atoms
        has_meaning = atoms.is_tabular[atoms.owners[atom]] or atoms.is_listing[atom] or atoms.is_story[atom]
        return not text or (not has_meaning and not text.strip(_ORNAMENTS))

    def _move(self, stack: "_OpenTags", element: int, plain: int = 0) -> list[str]:
        """The end tags and start tags that lead from the open elements into this one. `plain` may not be a `<p>`."""
        tree, parts = self._tree, []
        while len(stack) > 1 and not stack[-1][0] <= element < tree.ends[stack[-1][0]]:
            parts.append(stack.close())
        path = []
        while element > stack[-1][0]:
            path.append(element)
            element = tree.parents[element]
        for element in reversed(path):
            start, end = self._shapes.tags(element, self._address) if stack.depth < _MAX_DEPTH else (" ", "")
            if element == plain and end == "</p>":
                start, end = "", ""
            parts.append(start)
            stack.open(element, end)
        return parts

    def _needs_heading_tag(self, atom: int) -> bool:
        """Whether it is a heading on the desktop page by its style alone."""
        atoms = self._atoms
        is_tagged = self._tree.enclosing(*HEADINGS, "summary")[atoms.owners[atom]]
        return not is_tagged and (atom in self._headings or bool(atoms.is_heading[atom] and not self._cards[atom]))

    def _anchor(self, atom: int) -> str:
        """Written once, though a table's header is written on each sub-page."""
        if atom not in self._anchors:
            return ""
        self._anchors.remove(atom)
        return f'<span id="{anchor_of(atom)}"></span>'

    def _content(self, run: Run) -> str:
        tree, meanings = self._tree, self._tree.meanings
        if not run.text:
            return self._picture(run.owner)
        space = " " * run.text.startswith(" ")
        if formula := meanings.formulas.get(run.owner):
            return space + formula_markup(tree, formula)
        if run.owner in meanings.footnotes:
            address = self._address(run.owner) if tree.tags[run.owner] != "a" else ""
            return (
                f'<sup><a href="{address}">{escape(run.text)}</a></sup>'
                if address
                else f"<sup>{escape(run.text)}</sup>"
            )
        if tag := meanings.scripts.get(run.owner):
            return (
                f"{space}<{tag}>{escape(one_line(tree.source_text(run.owner)))}</{tag}>{' ' * run.text.endswith(' ')}"
            )
        return escape(run.text).replace("\n", "<br>")

    def _picture(self, element: int, *, is_sized: bool = True) -> str:
        name, file, alt, (width, _), _ = self._pictures[element]
        if not file:
            return f'<img alt="{escape(alt)}">'
        # A clear picture that was made for a dark page would vanish on a white one.
        colour = self._atoms.styles.backgrounds[element]
        backing = f' style="background:#{colour:06x}"' if channels(colour).mean() < _DARK else ""
        return f'<img src="{name}" alt="{escape(alt)}"{f" width={width}" if width and is_sized else ""}{backing}>'

    def _address(self, link: int) -> str:
        """Within the page, to the web or to mail. A local path would lead nowhere, and tell of the machine."""
        if link in self._targets:
            return self._targets[link]
        stated = self._tree.get(link, "href")
        address = absolute(self._base, stated) if not stated.startswith("#") else ""
        return address if urlsplit(address).scheme in ("http", "https", "mailto") else ""


class _OpenTags(list[tuple[int, str]]):
    """The open elements with their end tags, from the root down. `depth` counts those that have one."""

    def __init__(self, root: int) -> None:
        super().__init__([(root, "")])
        self.depth = 0

    def open(self, element: int, end: str) -> None:
        self.append((element, end))
        self.depth += bool(end)

    def close(self) -> str:
        _, end = self.pop()
        self.depth -= bool(end)
        return end
