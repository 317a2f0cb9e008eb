"""The atomic blocks of a page: the tree's blocks that show something, each with its box and its style."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgfilter.subpages.styles import NOWHERE, ComputedStyles, Flag, Ints, areas, running_unions, unions
from imgfilter.text import ParsedArticle
from imgfilter.text.tree import HEADINGS, LINE_BREAK, tidy, verbatim

_TITLE_CHARACTERS, _TITLE_SIZE, _BOLD = 80, 1.2, 600  # what looks like a heading; its size is beside the usual text's
_CELL_CHARACTERS, _CELL_BLOCKS = 600, 4  # a table with a fuller cell lays out the page
_SLICE = re.compile(r".{1,400}?(?:[.!?]\s+|[。！？]+[”」』]?|\Z)|.{1,400}\s|.{1,400}", re.DOTALL)
_ENDING = re.compile(r"(?:[.!?]\s+|[。！？”」』])\Z")


class Run(NamedTuple):
    """A text, a line break or, empty, a picture, and the element of the tree that holds it."""

    owner: int
    text: str


class Atoms:
    """Arrays over the atoms, in document order. `pictures` are the `<img>` elements that are worth showing.

    A block that alone is larger than `most_area`, such as a long listing, becomes several atoms.
    """

    def __init__(
        self, article: ParsedArticle, styles: ComputedStyles, pictures: Container[int], most_area: int
    ) -> None:
        self.article, self.tree = article, (tree := article.tree)
        self.styles = styles
        lengths = [len("".join(text.split())) for text in tree.runs]
        boxes = self.styles.run_boxes(lengths)
        is_junk = [not text and owner not in pictures for owner, text in zip(tree.owners, tree.runs, strict=True)]
        boxes[is_junk] = NOWHERE
        whole = unions(boxes, tree.flow.starts)
        self.runs: list[list[Run]] = []
        blocks, placed = [], []
        for block, (box, area) in enumerate(zip(whole.tolist(), areas(whole).tolist(), strict=True)):
            kept = [run for run in tree.runs_of(block) if not is_junk[run]]
            if any(lengths[run] or not tree.runs[run] for run in kept):
                runs = [Run(tree.owners[run], tree.runs[run]) for run in kept]
                for part, around in self._cut(runs, boxes[kept], most_area) if area > most_area else [(runs, box)]:
                    self.runs.append(part)
                    placed.append(around)
                    blocks.append(block)
        self.blocks = np.array(blocks, np.int64)
        """For each atom, the block of the tree that it is, or is a part of."""
        self.boxes = np.array(placed, np.int64).reshape(-1, 4)
        self._count()

    def __len__(self) -> int:
        return len(self.runs)

    def text_of(self, atoms: Iterable[int]) -> str:
        """With a blank line between the tree's blocks."""
        texts = []
        for _, group in groupby(atoms, self.blocks.__getitem__):
            parts = list(group)
            source = "".join(run.text for atom in parts for run in self.runs[atom])
            texts.append(
                verbatim(source) if self.tree.tags[self.tree.boxes[self.blocks[parts[0]]]] == "pre" else tidy(source)
            )
        return "\n\n".join(filter(None, texts))

    def ends_line(self, atom: int, following: int) -> bool:
        """Whether the two are not parts of one paragraph."""
        return bool(self.blocks[atom] != self.blocks[following]) or any(map(self._ends_line, self.runs[atom][-2:]))

    @cached_property
    def is_preformatted(self) -> list[bool]:
        """For each element."""
        return list(self.styles.has(Flag.PREFORMATTED).tolist())

    @cached_property
    def lengths(self) -> list[int]:
        """For each element, its characters."""
        sums = np.cumsum([0, *(len(text.strip()) for text in self.tree.runs)])
        return list((sums[self.tree.last_runs] - sums[self.tree.first_runs]).tolist())

    @cached_property
    def is_tabular(self) -> NDArray[np.bool_]:
        """For each element, whether its table's grid means something: rows of short texts, and no table inside."""
        tree, tables = self.tree, self.tree.enclosing("table")
        layouts = {0, *(tables[tree.parents[table]] for table in tree.find("table"))}
        filled = Counter[int]()
        for cell in tree.find("td", "th"):
            if self.lengths[cell] > _CELL_CHARACTERS or len(tree.blocks_in(cell)) > _CELL_BLOCKS:
                layouts.add(tables[cell])
            filled[tree.parents[cell]] += self.lengths[cell] > 0
        full_rows = Counter(tables[row] for row, cells in filled.items() if cells > 1)
        return np.isin(tables, [table for table, rows in full_rows.items() if rows > 1 and table not in layouts])

    @cached_property
    def depths(self) -> Ints:
        """For each element."""
        depths = [0] * len(self.tree.tags)
        for element, parent in enumerate(self.tree.parents[1:], 1):
            depths[element] = depths[parent] + 1
        return np.array(depths)

    @cached_property
    def forks(self) -> Ints:
        """For each gap between atoms: the element that holds both, and its children on the way to either atom."""
        parents, depths = self.tree.parents, self.depths.tolist()
        forks = []
        for before, after in pairwise(self.runs):
            left = to_left = before[-1].owner
            right = to_right = after[0].owner
            while left != right:
                if depths[left] >= depths[right]:
                    to_left, left = left, parents[left]
                else:
                    to_right, right = right, parents[right]
            forks.append((left, to_left, to_right))
        return np.array(forks, np.int64).reshape(-1, 3)

    @cached_property
    def in_body(self) -> NDArray[np.bool_]:
        return np.isin(self.blocks, self.article.body)

    @cached_property
    def usual_size(self) -> int:
        """The font size of most of the text."""
        return int(np.bincount(self.styles.sizes[self.owners], self.characters).argmax()) or 16

    @cached_property
    def is_heading(self) -> NDArray[np.bool_]:
        """A heading by its tag, or a short line that stands out from the text after it."""
        tagged = np.array(self.tree.enclosing(*HEADINGS, "legend", "caption", "summary"))[self.owners] > 0
        sizes, is_bold = self.styles.sizes[self.owners], self.styles.weights[self.owners] >= _BOLD
        stands_out = (sizes >= _TITLE_SIZE * np.maximum(np.roll(sizes, -1), self.usual_size)) | (
            is_bold & ~np.roll(is_bold, -1)
        )
        is_line = (self.characters > 0) & (self.characters <= _TITLE_CHARACTERS) & (self.linked == 0)
        is_line &= ~self.is_tabular[self.owners]
        is_above = np.roll(self.boxes[:, 1], -1) >= self.boxes[:, 3] - sizes // 2
        return np.asarray(tagged | (stands_out & is_line & is_above & (sizes >= self.usual_size)))

    def _count(self) -> None:
        """Each atom's characters, linked characters and pictures, and the element of its longest run."""
        anchors = self.tree.enclosing("a")
        rows = []
        for runs in self.runs:
            lengths = [len(run.text.strip()) for run in runs]
            linked = sum(length for run, length in zip(runs, lengths, strict=True) if anchors[run.owner])
            owner = runs[lengths.index(max(lengths))].owner
            rows.append((sum(lengths), linked, sum(not run.text for run in runs), owner))
        self.characters, self.linked, self.pictures, self.owners = np.array(rows, np.int64).reshape(-1, 4).T

    def _cut(self, runs: list[Run], boxes: Ints, most_area: int) -> Iterator[tuple[list[Run], list[int]]]:
        """Cut at line breaks and pictures, and between sentences only where a paragraph alone is too large."""
        slices = [part for run, box in zip(runs, boxes, strict=True) for part in self._slices(run, box, most_area)]
        runs, boxes = [run for run, _ in slices], np.array([box for _, box in slices], np.int64)
        breaks, is_ended, has_ink = [], False, False
        for at, run in enumerate(runs):
            if not run.text.isspace():
                breaks += [at] if is_ended and has_ink else []
                is_ended, has_ink = False, True
            is_ended = is_ended or self._ends_line(run)
        for start, stop in pairwise([0, *breaks, len(runs)]):
            while start < stop:
                around = running_unions(boxes[start : min(stop, start + 2000)])
                fitting = max(int(np.searchsorted(areas(around), most_area, "right")), 1)
                if start + fitting < stop:
                    endings = (at for at in range(fitting, 0, -1) if _ENDING.search(runs[start + at - 1].text))
                    fitting = next(endings, fitting)
                yield runs[start : start + fitting], around[fitting - 1].tolist()
                start += fitting

    def _ends_line(self, run: Run) -> bool:
        return run.text == LINE_BREAK or (self.is_preformatted[run.owner] and run.text.endswith("\n"))

    def _slices(self, run: Run, box: Ints, most_area: int) -> list[tuple[Run, list[int]]]:
        """A long text as lines or sentences. Each gets a share of the box's height."""
        if not run.text or areas(box) <= most_area:
            return [(run, box.tolist())]
        lines = run.text.splitlines(keepends=True) if self.is_preformatted[run.owner] else []
        texts = lines if len(lines) > 1 else _SLICE.findall(run.text)
        shares = np.cumsum([0, *(1 if len(lines) > 1 else len(text) for text in texts)])
        x0, y0, x1, y1 = box.tolist()
        edges = (y0 + (y1 - y0) * shares // shares[-1]).tolist()
        return [(Run(run.owner, text), [x0, edges[at], x1, edges[at + 1]]) for at, text in enumerate(texts)]
