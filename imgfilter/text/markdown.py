"""Blocks -> CommonMark, with GitHub's tables. The page's own text is escaped, so it never becomes markup."""

import re
from collections.abc import Sequence
from itertools import groupby
from urllib.parse import quote

from imgfilter.text.links import absolute, picture_address
from imgfilter.text.tree import HEADINGS, LINE_BREAK, Tree, one_line, tidy, verbatim

MAX_NESTING = 8  # levels of lists and quotes; deeper ones are flattened
MAX_COLUMNS = 200  # a wider table becomes paragraphs

# An underscore inside a word and a plain ampersand are harmless.
_SPECIAL = re.compile(r"[\\`*\[\]<|~_&](?:(?<![_&])|(?<=_)(?:(?<![^\W_]_)|(?![^\W_]))|(?<=&)(?=#?\w+;))")
_LINE_START = re.compile(r"\d+(?=[.)](?:\s|$))|(?=[#>+=-])")
_UNSAFE_IN_TARGET = re.compile(r"[\s()<>\\|\"`]")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight)-([\w+#]+)")
_LETTERS = re.compile(r"[^\W_](?:.*[^\W_])?", re.DOTALL)  # from the first to the last
_CELL_BLOCKS = 3  # a cell with more blocks than this lays out a page


def to_markdown(tree: Tree, blocks: Sequence[int], worded: set[int], base: str, noise: set[int]) -> str:
    """Write these blocks, with the text of those in `worded`, and without the pictures in `noise`."""
    return _Writer(tree, worded, base, noise).write(blocks)


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda special: f"\\{special[0]}", text)


def _escape_start(line: str) -> str:
    return f"{mark[0]}\\{line[mark.end() :]}" if (mark := _LINE_START.match(line)) else line


def _target(url: str) -> str:
    return _UNSAFE_IN_TARGET.sub(lambda found: quote(found[0]), url)


def _ticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _wrap(text: str, before: str, after: str) -> str:
    """Put marks around the text, inside its outer white space."""
    core = text.strip()
    return text.replace(core, before + core.replace(LINE_BREAK, " ") + after, 1) if core else text


def _starred(text: str, stars: str, before: str, after: str) -> str:
    """Between a letter and a mark, stars would be plain text. So next to a letter, the marks go outside them."""
    first, last = letters.span() if (letters := _LETTERS.search(text)) else (len(text), 0)
    start = first if before.isalnum() and not text[:1].isspace() else 0
    end = last if after.isalnum() and not text[-1:].isspace() else len(text)
    return text[:start] + _wrap(text[start:end], stars, stars) + text[end:] if start < end else text


class _Writer:
    def __init__(self, tree: Tree, worded: set[int], base: str, noise: set[int]) -> None:
        self.tree, self.worded, self.base, self.noise = tree, worded, base, noise
        self.anchors, self.code = tree.enclosing("a"), tree.enclosing("code", "kbd", "samp", "tt")
        self.strong, self.emphasis = tree.enclosing("b", "strong"), tree.enclosing("em", "i")
        self.headings, self.items = tree.enclosing(*HEADINGS), tree.enclosing("li", "blockquote")
        self.cells, self.rows, self.tables = tree.enclosing("td", "th"), tree.enclosing("tr"), tree.enclosing("table")
        self.grids = self._grids()
        self.indents: dict[int, str] = {}
        self.counts: dict[int, int] = {}

    def write(self, blocks: Sequence[int]) -> str:
        parts: list[str] = []
        last_list = 0
        for (holder, _), group in groupby(blocks, self._unit):
            members = list(group)
            if holder in self.grids:
                text = self._table(holder, members)
            else:
                text = self._listing(holder, members) if holder else self._paragraph(members[0])
            if text:
                nest = self._nest(holder or self.tree.boxes[members[0]])
                this_list = self.tree.parents[nest[0]] if nest and self.tree.tags[nest[0]] == "li" else 0
                is_next_item = this_list and this_list == last_list and nest[-1] not in self.indents
                if is_next_item and self.tree.parents[nest[-1]] not in self.counts:
                    # Only a list that starts at 1 can interrupt a paragraph.
                    is_next_item = not self.tree.get(self.tree.parents[nest[-1]], "start")
                quoted = "".join(self.indents.get(level, "") for level in nest).rstrip()
                parts += ["\n" if is_next_item else f"\n{quoted}\n", self._indent(text, nest)]
                last_list = this_list
        return "".join(parts[1:])

    def _unit(self, block: int) -> tuple[int, int]:
        """Equal for the blocks of one table or listing."""
        box = self.tree.boxes[block]
        table = self.tables[box] if self.cells[box] > self.tables[box] and self.tables[box] in self.grids else 0
        holder = table or self.tree.listings.get(box, 0)
        return (holder, 0) if holder else (0, block)

    def _grids(self) -> dict[int, dict[int, int]]:
        """The column of each cell, for the tables that hold data and do not lay out a page."""
        tree = self.tree
        layouts = {self.tables[tree.parents[inner]] for inner in tree.find("table", "pre", "h1", "h2")}
        grids: dict[int, dict[int, int]] = {}
        for (table, _), row in groupby(tree.find("td", "th"), lambda cell: (self.tables[cell], self.rows[cell])):
            if (columns := grids.setdefault(table, {})) == {}:
                busy: dict[int, int] = {}  # for each column, the rows that a cell above still covers
            column = 0
            for cell in row:
                while busy.get(column, 0) > 0:
                    column += 1
                if column > MAX_COLUMNS:
                    layouts.add(table)
                    break
                columns[cell] = column
                for _ in range(self._span(cell, "colspan")):
                    busy[column] = self._span(cell, "rowspan")
                    column += 1
                if len(tree.blocks_in(cell)) > _CELL_BLOCKS:
                    layouts.add(table)
            busy = {column: rows - 1 for column, rows in busy.items() if rows > 1}
        return {
            table: columns
            for table, columns in grids.items()
            if table and table not in layouts and any(columns.values()) and len({self.rows[at] for at in columns}) > 1
        }

    def _span(self, cell: int, name: str) -> int:
        return int(span) if re.fullmatch(r"[1-9]\d?", span := self.tree.get(cell, name)) else 1

    def _table(self, table: int, blocks: list[int]) -> str:
        rows: dict[int, dict[int, str]] = {}
        for cell, group in groupby(blocks, lambda block: self.cells[self.tree.boxes[block]]):
            text = one_line(" ".join(map(self._inline, group)))
            rows.setdefault(self.rows[cell], {})[self.grids[table][cell]] = re.sub(r"(?<!\\)\|", r"\\|", text)
        head, *body = rows.values()
        width = 1 + max(map(max, rows.values()))
        lines = [[head.get(at, "") for at in range(width)], ["---"] * width]
        lines += [[row.get(at, "") for at in range(max(row) + 1)] for row in body]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _listing(self, pre: int, blocks: list[int]) -> str:
        code = "\n".join(self.tree[block].text for block in blocks)
        near = (pre, min(pre + 1, len(self.tree.tags) - 1), self.tree.parents[pre])
        language = _LANGUAGE.search(" ".join(self.tree.get(element, "class") for element in near))
        fence = _ticks(code, 3)
        return f"{fence}{language[1] if language else ''}\n{code}\n{fence}" if code else ""

    def _paragraph(self, block: int) -> str:
        text = self._inline(block)
        if text and (heading := self.headings[self.tree.boxes[block]]):
            return f"{'#' * int(self.tree.tags[heading][1])} " + re.sub(r"(?<= )#+$", r"\\\g<0>", one_line(text))
        return "\n\n".join("  \n".join(map(_escape_start, part.split("\n"))) for part in text.split("\n\n"))

    def _inline(self, block: int) -> str:
        parts: list[str] = []
        shown = (run for run in self.tree.runs_of(block) if block in self.worded or not self.tree.runs[run])
        for anchor, runs in groupby(shown, lambda run: self.anchors[self.tree.owners[run]]):
            if not (text := "".join(self._styled([*group], style) for style, group in groupby(runs, self._style))):
                continue
            address = self.tree.get(anchor, "href")
            url = "" if address.startswith("#") else absolute(self.base, address)
            if url and parts and parts[-1].endswith("!"):  # it would make the link a picture
                parts[-1] = parts[-1][:-1] + "\\!"
            parts.append(_wrap(text, "[", f"]({_target(url)})") if url else text)
        return tidy("".join(parts))

    def _style(self, run: int) -> str:
        """The run's stars, a backtick for code, or "!" for a picture."""
        if not self.tree.runs[run]:
            return "!"
        owner = self.tree.owners[run]
        return "`" if self.code[owner] else "**" * bool(self.strong[owner]) + "*" * bool(self.emphasis[owner])

    def _styled(self, runs: list[int], style: str) -> str:
        tree = self.tree
        if style == "!":
            return "".join(self._picture(tree.owners[run]) for run in runs)
        text = "".join(tree.runs[run] for run in runs)
        if style == "`":
            code = verbatim(text + ".")[:-1].replace("\n", " ")
            ticks, pad = _ticks(code, 1), " " * ("`" in code)
            return _wrap(code, ticks + pad, pad + ticks)
        if not style:
            return _escape(text)
        block = tree.runs_of(tree.block_at(runs[0]))
        before, after = (tree.runs[run] if run in block else "" for run in (runs[0] - 1, runs[-1] + 1))
        return _starred(_escape(text), style, before[-1:], after[:1])

    def _picture(self, element: int) -> str:
        url = "" if element in self.noise else picture_address(self.tree, element, self.base)
        return f"![{_escape(one_line(self.tree.get(element, 'alt')))}]({_target(url)})" if url else ""

    def _nest(self, element: int) -> list[int]:
        """The list items and quotes around an element, outermost first."""
        nest: list[int] = []
        while (level := self.items[element]) and len(nest) < MAX_NESTING:
            nest.append(level)
            element = self.tree.parents[level]
        return nest[::-1]

    def _indent(self, text: str, nest: list[int]) -> str:
        first = "".join(self.indents.get(level) or self._open(level) for level in nest)
        return first + text.replace("\n", "\n" + "".join(self.indents[level] for level in nest))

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
