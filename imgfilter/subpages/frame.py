"""The site's frame around a page: its header and menus, and its footer."""

from enum import IntEnum

import numpy as np

from imgfilter.subpages.atoms import Atoms
from imgfilter.subpages.styles import Flag, Ints
from imgfilter.text.completion import NOTICE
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
_BAR_HEIGHT = 100  # of a menu across the page
_BAND_HEIGHT = 650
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
            own = atoms.atoms_in(element)
            parts[own.start : own.stop] = Part.MENU
    for element in atoms.tree.find("ul", "nav"):
        if _is_column_of_links(atoms, element, x1 - x0):
            own = atoms.atoms_in(element)
            parts[own.start : own.stop] = Part.MENU
    # All that lies above a bar of links at the top is the header, whatever it is called.
    header_end = max(_bars(atoms, x1 - x0), default=0)
    is_above = atoms.is_placed & (atoms.boxes[:, 3] <= header_end)
    if not (is_above & (atoms.is_story | atoms.has_large_picture)).any():
        parts[is_above] = Part.MENU
    parts[_footer(atoms, x1 - x0, bottom)] = Part.FOOTER
    return parts


def _link_share(atoms: Atoms, own: range) -> float:
    return float(atoms.linked[own.start : own.stop].sum() / max(atoms.characters[own.start : own.stop].sum(), 1))


def _is_menu(atoms: Atoms, element: int, width: int) -> bool:
    tree, own = atoms.tree, atoms.atoms_in(element)
    x0, y0, x1, y1 = atoms.styles.boxes[element].tolist()
    inside = slice(own.start, own.stop)
    if not own or atoms.is_story[inside].any() or atoms.has_large_picture[inside].any():
        return False
    if tree.names[element] & Name.BREADCRUMB:
        return y1 - y0 < _BAR_HEIGHT and not atoms.is_heading[inside].any()
    if x1 - x0 > _WIDE * width and y0 < _HEADER_TOP and y1 - y0 < _HEADER_HEIGHT:
        return y0 < _HEADER_TOP / 2 or _link_share(atoms, own) > _LINKS
    is_bar = (
        x1 - x0 > _WIDE * width and y1 - y0 < _BAR_HEIGHT and y0 < _FIRST_SCREEN and tree.names[element] & Name.MENU
    )
    if is_bar and _link_share(atoms, own) > _LINKS and len(own) > 4:
        return True
    # A menu lower down is the site's only if it has no heading of its own, and does not lead within the page.
    is_headed = atoms.is_heading[max(own.start - 1, 0) : own.stop].any()
    return tree.tags[element] == "nav" and not is_headed and _link_share(atoms, own) > _LINKS and y0 < _HEADER_TOP


def _is_column_of_links(atoms: Atoms, element: int, width: int) -> bool:
    """Whether it is a long, narrow list at the top: a shop's departments with no heading, or a manual's chapters."""
    own, (x0, y0, x1, _) = atoms.atoms_in(element), atoms.styles.boxes[element].tolist()
    inside = slice(own.start, own.stop)
    if len(own) < _LEAST_ITEMS or not 0 < x1 - x0 < _NARROW * width or y0 > _HEADER_HEIGHT:
        return False
    is_headed = atoms.is_heading[max(own.start - 1, 0) : own.stop].any() and atoms.tree.tags[element] != "nav"
    is_brief = bool(np.median(atoms.characters[inside]) < _ITEM_CHARACTERS)
    return is_brief and not (is_headed or atoms.is_story[inside].any() or atoms.has_large_picture[inside].any())


def _bars(atoms: Atoms, width: int) -> list[int]:
    """The bottom of each low, wide element near the top that is mostly short links, or has a search box."""
    x0, y0, x1, y1 = atoms.styles.boxes.T
    shaped = (y1 < _HEADER_TOP) & (y1 - y0 < _BAR_HEIGHT) & (x1 - x0 > _WIDE * width) & atoms.tree.flow.is_shown
    links, found = atoms.tree.has_tag("a", "li").cumsum(), []
    for element in shaped.nonzero()[0].tolist():
        count = links[atoms.tree.ends[element] - 1] - links[element]
        has_input = "input" in atoms.tree.tags[element : atoms.tree.ends[element]]
        if has_input or (count >= 4 and _link_share(atoms, atoms.atoms_in(element)) > _LINKS):
            found.append(int(y1[element]))
    return found


def _footer(atoms: Atoms, width: int, bottom: int) -> Ints:
    """The atoms of the outermost wide box at the page's end that is named as a footer or holds a copyright notice."""
    tree, (x0, y0, x1, y1) = atoms.tree, atoms.styles.boxes.T
    is_low = (x1 - x0 > _WIDE * width) & (y1 > bottom - _FOOTER_REACH) & (y0 > bottom * (1 - _MOST_FOOTER))
    is_footer = is_low & (tree.elements.names & Name.FOOTER > 0)
    for atom in (atoms.is_placed & (atoms.boxes[:, 3] > bottom - _FOOTER_REACH)).nonzero()[0].tolist():
        if NOTICE.search(atoms.text_of([atom])):
            lineage = list(tree.lineage(int(atoms.owners[atom])))
            is_footer[[at for at in lineage if y1[at] - y0[at] < _FOOTER_REACH and y0[at] > bottom / 2]] = True
    if is_footer.any():  # a painted band of links right above it is the footer's upper part
        is_band = (
            (x1 - x0 >= width) & (abs(y1 - y0[is_footer].min()) < 8) & (y1 - y0 < _BAND_HEIGHT) & (y0 > bottom / 2)
        )
        for element in (is_band & atoms.styles.has(Flag.PAINTED)).nonzero()[0].tolist():
            own = atoms.atoms_in(element)
            is_footer[element] = (
                _link_share(atoms, own) > _LINKS / 2 and not atoms.has_large_picture[own.start : own.stop].any()
            )
    inside = np.zeros(len(atoms), np.bool_)
    for element in is_footer.nonzero()[0].tolist():
        own = atoms.atoms_in(element)
        inside[own.start : own.stop] |= not atoms.is_story[own.start : own.stop].any()
    if (inside & atoms.is_placed).any():
        inside |= (
            atoms.is_placed
            & (atoms.boxes[:, 1] >= atoms.boxes[inside & atoms.is_placed, 1].min())
            & ~atoms.is_story
            & (np.arange(len(atoms)) > inside.argmax())
        )
    return inside.nonzero()[0]
