"""From a page's layout to its sub-pages."""

from itertools import groupby, pairwise
from urllib.parse import unquote

import numpy as np

from imgfilter.learned.forest import Forest
from imgfilter.model import Layout
from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.cards import find_cards
from imgfilter.subpages.contents import Contents
from imgfilter.subpages.frame import Part
from imgfilter.subpages.heights import phone_heights
from imgfilter.subpages.joining import join_alike
from imgfilter.subpages.markup import Writer
from imgfilter.subpages.paging import MOST_SCREENS, Costs, page_edges, piece_edges
from imgfilter.subpages.parts import Method, Section, SemanticBlock, SubPage, least_area
from imgfilter.subpages.pictures import Capture, Shown, gather_pictures
from imgfilter.subpages.segments import Reading, read_in_order, shipped_forest
from imgfilter.subpages.shapes import Shapes
from imgfilter.subpages.similarity import Appearance
from imgfilter.subpages.site import anchor_of, file_name, frame
from imgfilter.subpages.styles import ComputedStyles, areas, unions
from imgfilter.text import ParsedArticle
from imgfilter.text.body import find_body
from imgfilter.text.links import absolute
from imgfilter.text.parsing import parse
from imgfilter.text.scorer import shipped_scorer


def read_atoms(layout: Layout, url: str | None, capture: Capture, least: int) -> tuple[Atoms, dict[int, Shown]]:
    tree = parse(layout.html, url or "", keeps_breaks=True)  # a narrow screen needs them
    # Not `read_page`, which may add a product's unshown price: a sub-page holds only what has a place on the page.
    body = find_body(tree, shipped_scorer())
    article = ParsedArticle(tree, body.blocks, body.page_type, url)
    styles = ComputedStyles(article.tree)
    pictures = gather_pictures(article, styles, layout, capture)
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
    cards, article = find_cards(atoms, pictures), atoms.article
    reading = read_in_order(atoms, cards, forest or shipped_forest())
    shapes = Shapes(atoms, (reading.parts >= Part.MENU)[reading.atoms.argsort()])
    screens = phone_heights(atoms, pictures, cards, shapes.side_atoms(), screen[0]) / screen[1]
    listing = Contents(atoms, cards, reading)
    reading = reading._replace(is_headed=reading.is_headed | listing.headings.bound()[reading.atoms])
    pages = (_joined_alike if method == "classic" else _joined_in_order)(atoms, reading, least, screens)
    contents = [
        [atom for piece in pieces for atom in reading.atoms[piece.start : piece.stop].tolist()] for pieces in pages
    ]

    entries = [listing.entries(own) for own in contents]
    files = {atom: file_name(number) for number, own in enumerate(contents, 1) for atom in own}
    targets = _targets(atoms)
    anchors = [*targets.values(), *(atom for own in entries for atom in own)]
    addresses = {link: f"{files[atom]}#{anchor_of(atom)}" for link, atom in targets.items()}
    writer = Writer(atoms, pictures, cards, shapes, listing.headings.labels, anchors, addresses)

    subpages = []
    for number, (pieces, own, labels) in enumerate(zip(pages, contents, entries, strict=True), 1):
        shown = (pictures[run.owner] for atom in own for run in atoms.runs[atom] if not run.text)
        parts = [writer.write(part) for part in _parts(reading, pieces, writer)]
        subpages.append(
            SubPage(
                file=file_name(number),
                label=next(iter(labels.values())),
                title=article.title,
                blocks=tuple(_block(atoms, reading, piece) for piece in pieces),
                markup=frame(parts, number, len(pages), article.title, article.language),
                pictures={picture.name: picture.file for picture in shown if picture.file},
                sections=tuple(Section(label, anchor_of(atom)) for atom, label in labels.items()),
            )
        )
    return subpages


def _targets(atoms: Atoms) -> dict[int, int]:
    """The atom that each link within the page leads to, by the link's element or the footnote's."""
    tree, page = atoms.tree, (atoms.article.url or "").partition("#")[0]
    elements = {reference: note.target for reference, note in tree.meanings.footnotes.items()}
    for link in tree.find("a"):
        address, _, fragment = tree.get(link, "href").partition("#")
        if fragment and (not address or absolute(atoms.article.base, address) == page):
            elements[link] = tree.ids.get(unquote(fragment), 0)
    return {link: atoms.atom_at(target) for link, target in elements.items() if target and tree.flow.is_shown[target]}


def _parts(reading: Reading, pieces: list[range], writer: Writer) -> list[list[int]]:
    """The atoms between the rules on a sub-page. No rule parts a series of cards."""
    parts: list[list[int]] = []
    for own in (reading.atoms[piece.start : piece.stop].tolist() for piece in pieces):
        if parts and (holder := writer.holder_of(own[0])) and holder == writer.holder_of(parts[-1][-1]):
            parts[-1] += own
        else:
            parts.append(own)
    return parts


def _joined_in_order(atoms: Atoms, reading: Reading, least: int, screens: Costs) -> list[list[range]]:
    """Each sub-page's pieces of semantic blocks, as stretches of the reading order."""
    return [
        [range(places[0], places[-1] + 1) for places in _by_block(reading, range(start, stop))]
        for start, stop in pairwise(page_edges(atoms, reading, least, screens))
    ]


def _by_block(reading: Reading, stretch: range) -> list[list[int]]:
    return [list(places) for _, places in groupby(stretch, reading.numbers.__getitem__)]


def _joined_alike(atoms: Atoms, reading: Reading, least: int, screens: Costs) -> list[list[range]]:
    edges = piece_edges(atoms, reading, least, screens)
    pieces = [range(start, stop) for start, stop in pairwise(edges)]
    boxes = unions(atoms.boxes[reading.atoms], np.array(edges[:-1]))
    lengths = atoms.characters[reading.atoms]
    samples = reading.atoms[[piece[lengths[piece].argmax()] for piece in pieces]]
    groups = join_alike(areas(boxes).tolist(), Appearance(atoms, samples, boxes).differences, least)
    if atoms.is_story.any():
        groups.sort(key=lambda group: group[0] > 0)  # an article comes first, even if it is the remainder
    pages: list[list[range]] = []
    for group in groups:  # one that would be too long on the phone is parted
        length = MOST_SCREENS
        for piece in map(pieces.__getitem__, group):
            own = screens[reading.atoms[piece.start : piece.stop]].sum()
            if length + own > MOST_SCREENS or piece == pieces[group[0]]:
                pages.append([])
                length = 0
            pages[-1].append(piece)
            length += own
    return pages


def _block(atoms: Atoms, reading: Reading, piece: range) -> SemanticBlock:
    own = reading.atoms[piece.start : piece.stop]
    x0, y0, x1, y1 = unions(atoms.boxes[own], np.array([0]))[0].tolist()
    box = (x0, y0, x1, y1) if x0 <= x1 else (0, 0, 0, 0)
    return SemanticBlock(
        atoms.text_of(own.tolist()), box, int(reading.numbers[piece[0]]), bool(reading.parts[piece[0]] == Part.MAIN)
    )
