"""From a page's layout to its sub-pages."""

from itertools import groupby, pairwise
from typing import Literal, TypeAlias

import numpy as np

from imgfilter.learned.forest import Forest
from imgfilter.model import Layout
from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.joining import join_alike
from imgfilter.subpages.markup import Writer
from imgfilter.subpages.paging import page_edges, piece_edges
from imgfilter.subpages.parts import SemanticBlock, SubPage
from imgfilter.subpages.pictures import Capture, Shown, gather_pictures
from imgfilter.subpages.segments import Reading, read_in_order, shipped_forest
from imgfilter.subpages.similarity import Appearance
from imgfilter.subpages.site import file_name, frame
from imgfilter.subpages.styles import ComputedStyles, areas, unions
from imgfilter.text import clean

Method: TypeAlias = Literal["default", "classic"]

SCREENS_PER_PAGE = 1.5
_LABEL_LENGTH = 70


def least_area(screen: tuple[int, int]) -> int:
    """`St`, the area at which a sub-page is full."""
    return round(SCREENS_PER_PAGE * screen[0] * screen[1])


def read_atoms(layout: Layout, url: str | None, capture: Capture, least: int) -> tuple[Atoms, dict[int, Shown]]:
    article = clean(layout.html, url)
    styles = ComputedStyles(article.tree)
    pictures = gather_pictures(article.tree, styles, layout, capture)
    return Atoms(article, styles, pictures, least // 2), pictures


def split_page(
    layout: Layout,
    url: str | None,
    capture: Capture,
    screen: tuple[int, int],
    method: Method = "default",
    forest: Forest | None = None,
) -> list[SubPage]:
    """`layout` must hold the elements' styles. A page that shows nothing has no sub-pages."""
    least = least_area(screen)
    atoms, pictures = read_atoms(layout, url, capture, least)
    if not len(atoms):
        return []
    reading = read_in_order(atoms, forest or shipped_forest())
    pages = (_joined_alike if method == "classic" else _joined_in_order)(atoms, reading, least)
    writer, article = Writer(atoms, pictures), atoms.article
    subpages = []
    for number, pieces in enumerate(pages, 1):
        contents = [reading.atoms[piece].tolist() for piece in pieces]
        blocks = tuple(_block(atoms, reading, piece) for piece in pieces)
        own = [atom for content in contents for atom in content]
        shown = (pictures[run.owner] for atom in own for run in atoms.runs[atom] if not run.text)
        subpages.append(
            SubPage(
                file=file_name(number),
                label=_label(atoms, own) or f"{number}",
                title=article.title,
                blocks=blocks,
                markup=frame(list(map(writer.write, contents)), number, len(pages), article.title, article.language),
                pictures={picture.name: picture.file for picture in shown if picture.file},
            )
        )
    return subpages


def _joined_in_order(atoms: Atoms, reading: Reading, least: int) -> list[list[range]]:
    """Each sub-page's pieces of semantic blocks, as stretches of the reading order."""
    return [
        [range(places[0], places[-1] + 1) for places in _by_block(reading, range(start, stop))]
        for start, stop in pairwise(page_edges(atoms, reading, least))
    ]


def _by_block(reading: Reading, stretch: range) -> list[list[int]]:
    return [list(places) for _, places in groupby(stretch, reading.numbers.__getitem__)]


def _joined_alike(atoms: Atoms, reading: Reading, least: int) -> list[list[range]]:
    edges = piece_edges(atoms, reading, least)
    pieces = [range(start, stop) for start, stop in pairwise(edges)]
    boxes = unions(atoms.boxes[reading.atoms], np.array(edges[:-1]))
    lengths = atoms.characters[reading.atoms]
    samples = reading.atoms[[piece[lengths[piece].argmax()] for piece in pieces]]
    groups = join_alike(areas(boxes).tolist(), Appearance(atoms, samples, boxes).differences, least)
    groups.sort(key=lambda group: group[0] > 0)  # the main content comes first, even in the remainder
    return [[pieces[piece] for piece in group] for group in groups]


def _block(atoms: Atoms, reading: Reading, piece: range) -> SemanticBlock:
    own = reading.atoms[piece.start : piece.stop]
    x0, y0, x1, y1 = unions(atoms.boxes[own], np.array([0]))[0].tolist()
    box = (x0, y0, x1, y1) if x0 <= x1 else (0, 0, 0, 0)
    return SemanticBlock(
        atoms.text_of(own.tolist()), box, int(reading.numbers[piece[0]]), bool(reading.is_main[piece[0]])
    )


def _label(atoms: Atoms, own: list[int]) -> str:
    """The sub-page's first heading, or else its first words."""
    worded = [atom for atom in own if atoms.characters[atom] > 1]
    heading = next(([atom] for atom in worded if atoms.is_heading[atom]), None)
    label = " ".join(atoms.text_of(heading or worded[:10]).split())
    return label if len(label) <= _LABEL_LENGTH else f"{label[:_LABEL_LENGTH].rstrip()}…"
