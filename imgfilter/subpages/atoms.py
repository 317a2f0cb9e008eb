"""The atomic blocks of a page: the tree's blocks that show something, each with its box and its style."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from imgfilter.subpages.pictures import Shown
from imgfilter.subpages.styles import NOWHERE, ComputedStyles, Flag, Ints, areas, running_unions, unions
from imgfilter.text import ParsedArticle
from imgfilter.text.document import Mask
from imgfilter.text.tables import Grid, grids_of
from imgfilter.text.tree import HEADINGS, LINE_BREAK, Tree, tidy, verbatim
from imgfilter.text.vocabulary import BOLD_WEIGHT

# A line looks like a heading if it has at most this many characters, and is this much larger or is bold.
_TITLE_CHARACTERS, _TITLE_SIZE = 80, 1.2
_MOST_CHARACTERS, _MOST_LINES = 1500, 40  # in one atom, however little room the desktop page gives it
PARAGRAPH_CHARACTERS, _STORY_SHARE = 70, 0.4  # a story has this share of its text in paragraphs at least this long
_HEADLINE_REACH = 30  # atoms; a headline that lies further above the body is the site's
_LARGE_PICTURE = 170  # CSS pixels high; no logo is
_SENTENCE = re.compile(r".{1,400}?(?:[.!?]\s+|[。！？]+[”」』]?|\Z)|.{1,400}\s|.{1,400}", re.DOTALL)
_SENTENCE_END = re.compile(r"(?:[.!?]\s+|[。！？”」』])\Z")


class Run(NamedTuple):
    """A text, a line break or, empty, a picture, with the element that holds it and its number in the tree."""

    owner: int
    text: str
    number: int


class Atoms:
    """Arrays over the atoms, in document order. `pictures` are the elements whose pictures are worth showing.

    A block that alone is larger than `most_area`, such as a long listing, becomes several atoms.
    """

    def __init__(
        self, article: ParsedArticle, styles: ComputedStyles, pictures: Mapping[int, Shown], most_area: int
    ) -> None:
        self.article, self.tree = article, (tree := article.tree)
        self.styles = styles
        lengths = [len("".join(text.split())) for text in tree.runs]
        boxes = self.styles.run_boxes(lengths)
        unseen_runs = {run for slide in _copied_slides(tree, styles, pictures) for run in tree.runs_in(slide)}
        unseen_runs.update(run for at in _replaced_texts(tree, styles) for run in tree.runs_in(at) if tree.runs[run])
        is_left_out = [
            run in unseen_runs or not (text or owner in pictures)
            for run, (owner, text) in enumerate(zip(tree.owners, tree.runs, strict=True))
        ]
        boxes[is_left_out] = NOWHERE
        whole = unions(boxes, tree.flow.starts)
        self.runs: list[list[Run]] = []
        blocks, placed = [], []
        for block, (box, area) in enumerate(zip(whole.tolist(), areas(whole).tolist(), strict=True)):
            runs = [Run(tree.owners[run], tree.runs[run], run) for run in tree.runs_of(block) if not is_left_out[run]]
            text, shown = tree.text_of(block), [run for run in runs if not run.text]
            if not any(lengths[run.number] for run in runs):  # each picture in a row of them may be a card
                parts: Iterable[tuple[list[Run], list[int]]] = [([run], boxes[run.number].tolist()) for run in shown]
            elif area > most_area or len(text) > _MOST_CHARACTERS or text.count("\n") > _MOST_LINES:
                parts = _cut(
                    runs, boxes[[run.number for run in runs]], most_area, tree.tags[tree.boxes[block]] == "pre"
                )
            else:
                parts = [(runs, box)]
            for part, around in parts:
                self.runs.append(part)
                placed.append(around)
                blocks.append(block)
        self.blocks = np.array(blocks, np.int64)
        """For each atom, the block of the tree that it is, or is a part of."""
        self.boxes = np.array(placed, np.int64).reshape(-1, 4)
        shown_runs = [[run.number for run in runs if not run.text.isspace()] or [runs[0].number] for runs in self.runs]
        self.firsts = np.searchsorted([runs[-1] for runs in shown_runs], tree.flow.first_runs)
        self.lasts = np.maximum(np.searchsorted([runs[0] for runs in shown_runs], tree.flow.last_runs), self.firsts)
        """For each element, the range of atoms that it holds or is a part of."""
        self._count()

    def __len__(self) -> int:
        return len(self.runs)

    def text_of(self, atoms: Iterable[int]) -> str:
        """With a blank line between the tree's blocks."""
        texts = []
        for _, group in groupby(atoms, self.blocks.__getitem__):
            parts = list(group)
            source = "".join(run.text for atom in parts for run in self.runs[atom])
            texts.append(verbatim(source) if self.is_listing[parts[0]] else tidy(source))
        return "\n\n".join(filter(None, texts))

    def ends_line(self, atom: int, following: int) -> bool:
        """Whether the two are not parts of one paragraph."""
        return bool(self.blocks[atom] != self.blocks[following]) or self.runs[atom][-1].text.endswith(LINE_BREAK)

    def atoms_in(self, element: int) -> range:
        return range(self.firsts.item(element), self.lasts.item(element))

    def atom_at(self, element: int) -> int:
        """The one in which the element starts, or else the next one."""
        return int(min(self.firsts[element], len(self) - 1))

    def holds_whole_atoms(self, element: int) -> bool:
        """Whether the element has atoms, and shares none with its surroundings."""
        own, inside = self.atoms_in(element), range(element, self.tree.ends[element])
        ends = (run for atom in (own[0], own[-1]) for run in self.runs[atom]) if own else ()
        return bool(own) and all(run.owner in inside or run.text.isspace() for run in ends)

    def is_in_headed_table(self, element: int) -> bool:
        grid = self.grids.get(self.tree.enclosing("table")[element])
        return grid is not None and grid.header_rows > 0

    @cached_property
    def grids(self) -> dict[int, Grid]:
        return grids_of(self.tree)

    @cached_property
    def is_tabular(self) -> Mask:
        """For each element, whether it lies in a table of data."""
        return np.isin(self.tree.enclosing("table"), list(self.grids))

    @cached_property
    def is_listing(self) -> Mask:
        return self.tree.has_tag("pre")[self.tree.flow.boxes[self.blocks]]

    @cached_property
    def is_placed(self) -> Mask:
        """Whether it has a box on the desktop page, which a hidden slide or a closed panel has not."""
        return np.asarray(self.boxes[:, 0] <= self.boxes[:, 2])

    @cached_property
    def extent(self) -> list[int]:
        """The box around all atoms."""
        return list(unions(self.boxes, np.array([0]))[0].tolist())

    @cached_property
    def is_story(self) -> Mask:
        """Whether it is a part of an article in prose, or its headline. A shop or a portal has none."""
        article, characters = self.article, self.characters
        is_text = (characters > PARAGRAPH_CHARACTERS) & (2 * self.linked < characters)
        is_text = self.in_body & (is_text | self.is_tabular[self.owners] | self.is_listing)
        headline = self.atoms_in(article.headline) if article.headline is not None else range(0)
        is_led = bool(headline) and 0 <= is_text.argmax() - headline.start < _HEADLINE_REACH
        is_story = characters[is_text].sum() > _STORY_SHARE * characters[self.in_body if is_led else slice(None)].sum()
        if article.page_type != "topic" or not is_story:
            return np.zeros(len(self), np.bool_)
        story = np.isin(self.blocks, article.illustrated)
        story[headline.start : headline.stop] |= story.argmax() - headline.start < _HEADLINE_REACH
        return story

    @cached_property
    def has_large_picture(self) -> Mask:
        return np.asarray((self.pictures > 0) & (self.boxes[:, 3] - self.boxes[:, 1] > _LARGE_PICTURE))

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
    def in_body(self) -> Mask:
        return np.isin(self.blocks, self.article.body)

    @cached_property
    def usual_size(self) -> int:
        """The font size of most of the text."""
        return int(np.bincount(self.styles.sizes[self.owners], self.characters).argmax()) or 16

    @cached_property
    def is_heading(self) -> Mask:
        """A heading by its tag, or a short line that stands out from the text after it."""
        tagged = np.array(self.tree.enclosing(*HEADINGS, "legend", "caption", "summary"))[self.owners] > 0
        sizes, is_bold = self.styles.sizes[self.owners], self.styles.weights[self.owners] >= BOLD_WEIGHT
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


def _copied_slides(tree: Tree, styles: ComputedStyles, pictures: Mapping[int, Shown]) -> Iterator[int]:
    """Slides that are out of sight and repeat a sibling, as a carousel that goes round has at its ends."""
    is_placed, seen = (styles.boxes[:, 2] > 0).tolist(), set()
    slides = set()
    for picture in pictures:
        if not is_placed[picture]:
            slides.add(next((at for at in tree.lineage(picture) if is_placed[tree.parents[at]]), picture))
    elements = list(pictures)
    for holder in {tree.parents[slide] for slide in slides}:
        for slide in sorted(tree.children(holder), key=lambda child: not is_placed[child]):
            own = elements[bisect_left(elements, slide) : bisect_left(elements, tree.ends[slide])]
            content = holder, tree.text_in(slide), *(pictures[picture].name for picture in own)
            if own and content in seen and slide in slides:
                yield slide
            seen.add(content)


def _replaced_texts(tree: Tree, styles: ComputedStyles) -> list[int]:
    """Words that a style sheet moves out of sight for a picture's sake, unless they name a link or a section."""
    named = tree.enclosing("a", *HEADINGS)
    return [at for at in styles.has(Flag.MOVED_AWAY).nonzero()[0].tolist() if not named[at] and tree.ends[at] == at + 1]


def _cut(runs: list[Run], boxes: Ints, most_area: int, is_listing: bool) -> Iterator[tuple[list[Run], list[int]]]:
    """Cut at line breaks and pictures, and between sentences only where a paragraph alone is too large."""
    slices = [part for run, box in zip(runs, boxes, strict=True) for part in _slices(run, box, most_area, is_listing)]
    runs, boxes = [run for run, _ in slices], np.array([box for _, box in slices], np.int64)
    lengths = np.array([len(run.text) or _MOST_CHARACTERS // 8 for run in runs])
    breaks, is_ended, has_content = [], False, False
    for at, run in enumerate(runs):
        if not run.text.isspace() or (is_listing and "\n" not in run.text):
            breaks += [at] if is_ended and has_content else []
            is_ended, has_content = False, True
        is_ended = is_ended or run.text.endswith(LINE_BREAK)
    for start, stop in pairwise([0, *breaks, len(runs)]):
        while start < stop:
            window = slice(start, min(stop, start + _MOST_CHARACTERS))
            around = running_unions(boxes[window])
            fits = (areas(around) <= most_area) & (lengths[window].cumsum() <= _MOST_CHARACTERS)
            fitting = stop - start if is_listing else max(int(fits.sum()), 1)
            if start + fitting < stop:
                endings = (at for at in range(fitting, 0, -1) if _SENTENCE_END.search(runs[start + at - 1].text))
                fitting = next(endings, fitting)
            yield runs[start : start + fitting], around[min(fitting, len(around)) - 1].tolist()
            start += fitting


def _slices(run: Run, box: Ints, most_area: int, is_listing: bool) -> list[tuple[Run, list[int]]]:
    """A listing's text as lines, or a long text as sentences. Each gets a share of the box's height."""
    is_large = areas(box) > most_area or len(run.text) > _MOST_CHARACTERS
    if not run.text or not (is_listing or is_large):
        return [(run, box.tolist())]
    texts = re.findall(r".*\n|.+", run.text) if is_listing else _SENTENCE.findall(run.text)
    shares = np.cumsum([0, *(1 if is_listing else len(text) for text in texts)])
    x0, y0, x1, y1 = box.tolist()
    edges = (y0 + (y1 - y0) * shares // shares[-1]).tolist()
    boxes = ([x0, top, x1, bottom] if x0 <= x1 else list(NOWHERE) for top, bottom in pairwise(edges))
    return [(run._replace(text=text), own) for text, own in zip(texts, boxes, strict=True)]
