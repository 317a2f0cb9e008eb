"""Blocks -> CommonMark, with GitHub's tables, footnotes, formulas and struck-out text."""

import re
from collections.abc import Sequence
from itertools import groupby

from imgfilter.text.code_language import code_language
from imgfilter.text.inline_markdown import InlineWriter, backticks
from imgfilter.text.pictures import ArticlePicture
from imgfilter.text.tables import Grid, grids_of
from imgfilter.text.tree import HEADINGS, Tree

MAX_NESTING = 8  # levels of lists and quotes; deeper ones are flattened

_LINE_START = re.compile(r"(?m)^(?:\d+(?=[.)](?:\s|$))|(?=[#>+=-]))")
_NOTE_BLOCKS, _NOTE_LENGTH = 6, 3000  # a link to anything larger leads to a section, and to no footnote


def to_markdown(
    tree: Tree, blocks: Sequence[int], body: Sequence[int], pictures: Sequence[ArticlePicture], base: str
) -> str:
    """Write these blocks. Of those that are not in `body`, only the pictures and their captions are written."""
    return _Writer(tree, body, pictures, base).write(blocks)


class _Writer:
    def __init__(self, tree: Tree, body: Sequence[int], pictures: Sequence[ArticlePicture], base: str) -> None:
        self.tree, self.body, self.grids = tree, set(body), grids_of(tree)
        self.inline = InlineWriter(tree, {picture.element: picture for picture in pictures}, base)
        self.captions = {
            run for at in {picture.caption_element for picture in pictures} - {0} for run in tree.runs_in(at)
        }
        self.headings, self.items = tree.enclosing(*HEADINGS), tree.enclosing("li", "blockquote")
        self.indents: dict[int, str] = {}
        self.counts: dict[int, int] = {}

    def write(self, blocks: Sequence[int]) -> str:
        tree, notes = self.tree, self._notes(blocks)
        in_notes = {block for own in notes.values() for block in own}
        parts: list[str] = []
        last_list = 0
        for table, members in groupby((block for block in blocks if block not in in_notes), self._table_of):
            group = list(members)
            pieces = [(table, self._table(self.grids[table], group))] if table else map(self._block, group)
            for holder, text in pieces:
                if not text:
                    continue
                nest = self._nest(holder)
                this_list = tree.parents[nest[0]] if nest and tree.tags[nest[0]] == "li" else 0
                parts += self._nested(text, nest, is_same_list=this_list == last_list != 0) if nest else ("\n\n", text)
                last_list = this_list
        for target, label in list(self.inline.notes.items()):
            if text := " ".join(self.inline.write(tree.runs_of(block)) for block in notes.get(target, ())):
                own_number = rf"^(?:\\?[\[(]|\*\*)?{re.escape(label.partition('-')[0])}(?:\\?[\]).:]|\*\*)+ ?"
                parts += "\n\n", f"[^{label}]: {_escape_starts(' '.join(re.sub(own_number, '', text).split()))}"
        return "".join(parts[1:])

    def _notes(self, blocks: Sequence[int]) -> dict[int, range]:
        """The blocks of each footnote that these blocks refer to, by its target."""
        tree, notes = self.tree, {}
        written = set(blocks) if tree.meanings.footnotes else set()
        for reference, (_, target) in tree.meanings.footnotes.items():
            if target > reference and tree.runs_in(reference) and tree.blocks_in(reference)[0] in written:
                # The target may be an empty anchor at the note's start.
                own = tree.blocks_in(target) or tree.blocks_in(tree.parents[target])
                length = tree.edges[tree.starts[own.stop]] - tree.edges[tree.starts[own.start]]
                is_short = len(own) <= _NOTE_BLOCKS and length <= _NOTE_LENGTH
                if is_short and own.start > tree.blocks_in(reference)[0] and not self.headings[tree.boxes[own.start]]:
                    notes[target] = own
        return notes

    def _table_of(self, block: int) -> int:
        """The table of data in whose cell the block lies, or 0."""
        if not self.grids:
            return 0
        tree, box = self.tree, self.tree.boxes[block]
        table = tree.enclosing("table")[box]
        return table if table in self.grids and tree.enclosing("td", "th")[box] > table else 0

    def _table(self, grid: Grid, blocks: list[int]) -> str:
        """Markdown has no spans, so a cell's text is repeated in each row that it covers."""
        cells, rows = self.tree.enclosing("td", "th"), dict[int, dict[int, str]]()
        spanning = []
        for element, group in groupby(blocks, lambda block: cells[self.tree.boxes[block]]):
            cell, texts = grid.cells[element], [(block, self._text(block)) for block in group]
            # Markdown has no lists in a cell either.
            parted = (text + ";" * self._is_item_before(block, texts[-1][0], element) for block, text in texts if text)
            text = re.sub(r"(?<!\\)\|", r"\\|", " ".join(" ".join(parted).split()))
            rows.setdefault(cell.row, {})[cell.column] = text
            spanning += [(cell, text)] if cell.rows > 1 and cell.row >= grid.header_rows else []
        for cell, text in spanning:
            for row in range(cell.row + 1, min(cell.row + cell.rows, len(grid.rows), cell.row + 100)):
                rows.get(row, {}).setdefault(cell.column, text)
        head, *body = rows.values()
        width = 1 + max(map(max, rows.values()))
        lines = [[head.get(at, "") for at in range(width)], ["---"] * width]
        lines += [[row.get(at, "") for at in range(max(row) + 1)] for row in body]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _is_item_before(self, block: int, last: int, cell: int) -> bool:
        return block != last and self.items[self.tree.boxes[block]] > cell

    def _block(self, block: int) -> tuple[int, str]:
        """Its box and its Markdown."""
        tree, box = self.tree, self.tree.boxes[block]
        if tree.tags[box] == "pre":
            code = tree.text_of(block)
            fence = backticks(code, 3)
            return box, f"{fence}{code_language(tree, box)}\n{code}\n{fence}" if code else ""
        text = self._text(block)
        if text and (heading := self.headings[box]):
            line = re.sub(r"(?<= )#+$", r"\\\g<0>", " ".join(text.split()))  # closing marks would be dropped
            return box, f"{'#' * int(tree.tags[heading][1])} {line}"
        text = _escape_starts(text)
        return box, re.sub(r"(?<!\n)\n(?!\n)", "  \n", text) if "\n" in text else text

    def _text(self, block: int) -> str:
        tree, runs = self.tree, self.tree.runs_of(block)
        if block in self.body:
            return self.inline.write_block(block)
        return self.inline.write(run for run in runs if run in self.captions or tree.edges[run] == tree.edges[run + 1])

    def _nest(self, element: int) -> list[int]:
        """The list items and quotes around an element, outermost first."""
        nest: list[int] = []
        for _ in range(MAX_NESTING):
            if not (level := self.items[element]):
                break
            nest += [] if self._only_indents(level) else [level]
            element = self.tree.parents[level]
        return nest[::-1]

    def _only_indents(self, level: int) -> bool:
        """Whether it is a `<blockquote>` around one listing, which is how older manuals indent their code."""
        tree, blocks = self.tree, self.tree.blocks_in(level)
        return tree.tags[level] == "blockquote" and len(blocks) == 1 and tree.boxes[blocks[0]] in tree.listings

    def _nested(self, text: str, nest: list[int], *, is_same_list: bool) -> tuple[str, str]:
        """What parts the text from that before it, and the text with the marks of its items and quotes."""
        holder = self.tree.parents[nest[-1]]
        is_next_item = is_same_list and nest[-1] not in self.indents
        if holder not in self.counts and is_next_item:  # only a list that starts at 1 can interrupt a paragraph
            is_next_item = not self.tree.get(holder, "start")
        quoted = "".join(self.indents.get(level, "") for level in nest).rstrip()
        first = "".join(self.indents.get(level) or self._open(level) for level in nest)
        text = first + text.replace("\n", "\n" + "".join(self.indents[level] for level in nest))
        return "\n" if is_next_item else f"\n{quoted}\n", text

    def _open(self, level: int) -> str:
        """The mark that starts an item or a quote."""
        tree, parent = self.tree, self.tree.parents[level]
        if tree.tags[level] == "blockquote":
            return self.indents.setdefault(level, "> ")
        mark = "- "
        if tree.tags[parent] == "ol":
            start = int(stated) if re.fullmatch(r"\d{1,6}", stated := tree.get(parent, "start")) else 1
            self.counts[parent] = self.counts.get(parent, start - 1) + 1
            mark = f"{self.counts[parent]}. "
        self.indents[level] = " " * len(mark)
        return mark


def _escape_starts(text: str) -> str:
    """Keep each line from starting a heading, a quote or a list."""
    return _LINE_START.sub(r"\g<0>\\", text) if "\n" in text or _LINE_START.match(text) else text
