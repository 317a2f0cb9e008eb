"""The site's frame around a page: its header and menus, and its footer."""

from enum import IntEnum

import numpy as np

from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.styles import Flag, Ints
from imgfilter.text.completion import NOTICE
from imgfilter.text.document import Mask
from imgfilter.text.vocabulary import Name


class Part(IntEnum):
    """In the order in which they are read."""

    MAIN = 0
    SIDE = 1
    MENU = 2
    FOOTER = 3


# In CSS pixels: how far down the header may start and how tall it may be, and how near the end the footer must reach.
_HEADER_TOP, _HEADER_HEIGHT, _FOOTER_REACH = 260, 330, 250
_FIRST_SCREEN = 800
_BAR_HEIGHT, _BAR_LINKS = 100, 4  # of a menu across the page
_BAND_HEIGHT, _BAND_GAP = 650, 8  # of the upper part of a footer, and between it and the lower
_SITE_MAP_GAP = 80  # between the footer and columns of links that belong to it
_WIDE = 0.45  # of the width that the page's content takes
_NARROW = 0.3
_LEAST_ITEMS, _ITEM_CHARACTERS = 8, 25
_LINKS = 0.7  # of a menu's text
_MOST_FOOTER = 0.6  # of the page's height


def find_frame(atoms: Atoms) -> Ints:
    """For each atom, `Part.MENU`, `Part.FOOTER`, or else `Part.SIDE`."""
    parts = np.full(len(atoms), Part.SIDE)
    if not atoms.is_placed.any():
        return parts
    x0, _, x1, bottom = atoms.extent
    for element in atoms.tree.named(Name.HEADER | Name.MENU | Name.BREADCRUMB):
        if _is_menu(atoms, element, x1 - x0):
            parts[_inside(atoms, element)] = Part.MENU
    for element in atoms.tree.find("ul", "nav"):
        if _is_column_of_links(atoms, element, x1 - x0):
            parts[_inside(atoms, element)] = Part.MENU
    # All that lies above a bar of links at the top is the header, whatever it is called.
    header_end = max(_bars(atoms, x1 - x0), default=0)
    is_above = atoms.is_placed & (atoms.boxes[:, 3] <= header_end)
    if not (is_above & (atoms.is_story | atoms.has_large_picture)).any():
        parts[is_above] = Part.MENU
    parts[_footer(atoms, x1 - x0, bottom)] = Part.FOOTER
    return parts


def _inside(atoms: Atoms, element: int) -> slice:
    own = atoms.atoms_in(element)
    return slice(own.start, own.stop)


def _is_links(atoms: Atoms, own: slice, least_share: float = _LINKS) -> bool:
    return bool(atoms.linked[own].sum() > least_share * max(atoms.characters[own].sum(), 1))


def _has_content(atoms: Atoms, own: slice) -> bool:
    return bool(atoms.is_story[own].any() or atoms.has_large_picture[own].any())


def _is_headed(atoms: Atoms, own: slice) -> bool:
    """Whether a heading is among these atoms, or right before them."""
    return bool(atoms.is_heading[max(own.start - 1, 0) : own.stop].any())


def _is_menu(atoms: Atoms, element: int, width: int) -> bool:
    tree, own = atoms.tree, _inside(atoms, element)
    x0, y0, x1, y1 = atoms.styles.boxes[element].tolist()
    count, is_wide = own.stop - own.start, x1 - x0 > _WIDE * width
    if count <= 0 or _has_content(atoms, own):
        return False
    if tree.names[element] & Name.BREADCRUMB:
        return y1 - y0 < _BAR_HEIGHT and not atoms.is_heading[own].any()
    if is_wide and y0 < _HEADER_TOP and y1 - y0 < _HEADER_HEIGHT:
        return y0 < _HEADER_TOP / 2 or _is_links(atoms, own)
    is_bar = is_wide and y1 - y0 < _BAR_HEIGHT and y0 < _FIRST_SCREEN and count > _BAR_LINKS
    if is_bar and tree.names[element] & Name.MENU and _is_links(atoms, own):
        return True
    return tree.tags[element] == "nav" and y0 < _HEADER_TOP and not _is_headed(atoms, own) and _is_links(atoms, own)


def _is_column_of_links(atoms: Atoms, element: int, width: int) -> bool:
    """Whether it is a long, narrow list at the top: a shop's departments with no heading, or a manual's chapters."""
    own, (x0, y0, x1, _) = _inside(atoms, element), atoms.styles.boxes[element].tolist()
    if own.stop - own.start < _LEAST_ITEMS or not 0 < x1 - x0 < _NARROW * width or y0 > _HEADER_HEIGHT:
        return False
    is_section = _is_headed(atoms, own) and atoms.tree.tags[element] != "nav"
    is_brief = bool(np.median(atoms.characters[own]) < _ITEM_CHARACTERS)
    return is_brief and not (is_section or _has_content(atoms, own))


def _bars(atoms: Atoms, width: int) -> list[int]:
    """The bottom of each low, wide element near the top that is mostly short links, or has a search box."""
    x0, y0, x1, y1 = atoms.styles.boxes.T
    shaped = (y1 < _HEADER_TOP) & (y1 - y0 < _BAR_HEIGHT) & (x1 - x0 > _WIDE * width) & atoms.tree.flow.is_shown
    links, found = atoms.tree.has_tag("a", "li").cumsum(), []
    for element in shaped.nonzero()[0].tolist():
        count = links[atoms.tree.ends[element] - 1] - links[element]
        has_input = "input" in atoms.tree.tags[element : atoms.tree.ends[element]]
        if has_input or (count >= _BAR_LINKS and _is_links(atoms, _inside(atoms, element))):
            found.append(int(y1[element]))
    return found


def _footer(atoms: Atoms, width: int, bottom: int) -> Mask:
    """For each atom, whether it is in one of the footer's boxes, or comes later and lies no higher."""
    inside = np.zeros(len(atoms), np.bool_)
    for element in _footer_boxes(atoms, width, bottom).nonzero()[0].tolist():
        own = _inside(atoms, element)
        inside[own] |= not atoms.is_story[own].any()
    if (placed := inside & atoms.is_placed).any():
        is_lower = atoms.is_placed & (atoms.boxes[:, 1] >= atoms.boxes[placed, 1].min())
        inside |= is_lower & ~atoms.is_story & (np.arange(len(atoms)) > inside.argmax())
    return inside


def _footer_boxes(atoms: Atoms, width: int, bottom: int) -> Mask:
    """The wide elements at the page's end that are named as a footer, and the low ones around a copyright notice."""
    tree, (x0, y0, x1, y1) = atoms.tree, atoms.styles.boxes.T
    is_low = (x1 - x0 > _WIDE * width) & (y1 > bottom - _FOOTER_REACH) & (y0 > bottom * (1 - _MOST_FOOTER))
    is_footer: Mask = is_low & (tree.elements.names & Name.FOOTER > 0)
    for atom in (atoms.is_placed & (atoms.boxes[:, 3] > bottom - _FOOTER_REACH)).nonzero()[0].tolist():
        if NOTICE.search(atoms.text_of([atom])):
            lineage = tree.lineage(int(atoms.owners[atom]))
            is_footer[[at for at in lineage if y1[at] - y0[at] < _FOOTER_REACH and y0[at] > bottom / 2]] = True
    if is_footer.any():  # a band of links right above it is the footer's upper part
        gaps, is_band = abs(y1 - y0[is_footer].min()), (y1 - y0 < _BAND_HEIGHT) & (y0 > bottom / 2)
        is_painted = (x1 - x0 >= width) & (gaps < _BAND_GAP) & atoms.styles.has(Flag.PAINTED)
        for element in (is_band & (x1 - x0 > _WIDE * width) & (gaps < _SITE_MAP_GAP)).nonzero()[0].tolist():
            own = _inside(atoms, element)
            is_links = (is_painted[element] and _is_links(atoms, own, _LINKS / 2)) or _is_site_map(atoms, own)
            is_footer[element] |= is_links and not atoms.has_large_picture[own].any()
    return is_footer


def _is_site_map(atoms: Atoms, own: slice) -> bool:
    """Whether it is columns of short lines, with hardly a picture."""
    count, characters = own.stop - own.start, atoms.characters[own]
    if count < 2 * _LEAST_ITEMS or _LEAST_ITEMS * np.count_nonzero(atoms.pictures[own]) > count:
        return False
    is_brief = np.median(characters) < _ITEM_CHARACTERS and characters.max() < 2 * _ITEM_CHARACTERS
    return bool(is_brief and not atoms.is_tabular[atoms.owners[own]].any())
