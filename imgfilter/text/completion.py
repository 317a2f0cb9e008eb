"""Rules for blocks that are too short for the scorer to learn: a cell, a subhead, a sentence of links, a notice."""

import re

import numpy as np

from imgfilter.text.arrays import nearest_marked, number_classes, or_paths
from imgfilter.text.document import Mask
from imgfilter.text.measures import ROW, Measures
from imgfilter.text.scopes import Scopes
from imgfilter.text.vocabulary import Name

_FRAME_ROWS = [ROW[name] for name in ("nav", "aside", "footer", "control")]
_SMALL_PART_SHARE = 0.3  # of the body; a box that holds more is the page's layout, whatever its name
NOTICE = re.compile(r"©|^copyright\W+\d|all rights reserved|版[权權]所有|ICP[备備证]", re.IGNORECASE)
_BRIEF_WORDS = 150  # a story this brief cannot spare a paragraph in its own style
_NOTICE_WORDS, _CARD_WORDS = 40, 100
_TEXT_TAGS = "h1", "h2", "h3", "h4", "h5", "h6", "p", "li", "dd", "dt", "td", "th"
_PART_TAGS = "li", "dd", "dt", "td", "th", "pre", "blockquote", "details"
_COPY_WORDS, _SHORT_COPY_WORDS = 6, 3
_MOST_TRAILING_HEADINGS = 2
_SENTENCE_LINKS = 0.2, 0.95  # shares of its words; with more, it is a pointer to another page


def completed(scopes: Scopes, kept: Mask, is_possible: Mask) -> Mask:
    """The kept blocks, and those that belong with them."""
    page = scopes.page
    if (candidates := is_possible & ~kept).any():
        kept |= _missing_parts(scopes, kept, candidates)
    if page.tree.has_any("td", "th"):
        kept |= _missing_cells(page, kept)
    if page.tree.has_any("pre"):
        kept |= _missing_listings(page, kept)
    if page.tree.has_name(Name.PRICE):
        kept |= _missing_prices(scopes, kept)
    return kept


def _missing_prices(scopes: Scopes, kept: Mask) -> Mask:
    """In a shop's list, the first price of each card whose title was kept without one."""
    page, records = scopes.page, scopes.records
    is_price = (page["currency"] > 0) & (page["named_price"] > 0) & (records > 0)
    is_titled = np.bincount(records, kept * page["linked_titles"]) > 0
    is_card = np.bincount(records, page.sizes) < _CARD_WORDS
    wanted = (is_price & (is_titled & is_card & (np.bincount(records, kept & is_price) == 0))[records]).nonzero()[0]
    missing = np.zeros_like(kept)
    missing[wanted[np.unique(records[wanted], return_index=True)[1]]] = True
    return missing


def _missing_parts(scopes: Scopes, kept: Mask, candidates: Mask) -> Mask:
    """Of the `candidates`: the rest of kept lists and rows, and the headings and linked sentences among kept text."""
    page = scopes.page
    is_plain = (2 * page.table[_FRAME_ROWS].max(axis=0) < page.sizes) & (page.links < 0.5)
    least, most = _SENTENCE_LINKS
    is_sentence = (page["full_stops"] > 0) & (page.links > least) & (page.links < most)
    if not (candidates & (is_plain | is_sentence)).any():
        return np.zeros_like(kept)
    whole = kept | is_plain & _rest_of_lists(page, kept)
    box_styles = number_classes(scopes.paths[page.boxes])
    is_amid_prose = np.bincount(box_styles, page.sizes * np.where(kept, 1, is_sentence - 1))[box_styles] > 0
    whole |= is_amid_prose & (is_sentence | (page["prose"] > 0) & is_plain & (page.sizes @ kept < _BRIEF_WORDS))
    is_heading = (page.share("heading") > 0.5) | is_amid_prose & (page.share("bold") > 0.9)
    is_heading |= page.tree.has_tag("summary")[page.boxes]
    whole[:-1] |= (is_plain & is_heading)[:-1] & whole[1:]
    return np.asarray(whole & candidates)


def _missing_cells(page: Measures, kept: Mask) -> Mask:
    """The other cells of kept rows and the headers of kept tables, where each cell is one block. Links count too."""
    cells = nearest_marked(page.parents, page.tree.has_tag("td", "th"))[page.boxes]
    rows = page.parents[cells]
    is_grid = (cells > 0) & (np.bincount(rows, np.bincount(cells)[cells] > 1)[rows] == 0)
    tables = nearest_marked(page.parents, page.tree.has_tag("table"))[cells]
    is_header = page.tree.has_tag("th")[cells] & (page.gather(page.sizes * (kept - 0.5))[tables] > 0)
    return np.asarray(is_grid & (is_header | (np.bincount(rows, kept)[rows] > 0)) & (page.share("control") < 0.5))


def _missing_listings(page: Measures, kept: Mask) -> Mask:
    """The code listings that stand between kept blocks."""
    is_inside = np.maximum.accumulate(kept) & np.maximum.accumulate(kept[::-1])[::-1]
    is_aside = page["named_comment"] + page["aside"] > 0
    return np.asarray(is_inside & page.tree.has_tag("pre")[page.boxes] & ~is_aside)


def copies(scopes: Scopes, kept: Mask, *, in_any_style: bool) -> list[int]:
    """Kept texts that the page has already shown in another style, as it does for small screens or in a pull quote."""
    page, found = scopes.page, []
    least_words = _SHORT_COPY_WORDS if in_any_style else _COPY_WORDS
    repeated = (kept & (page["repeats"] > 1) & (page.sizes >= least_words)).nonzero()[0]
    if len(repeated) > 1:
        repeated = repeated[page["code"][repeated] + page["cell"][repeated] == 0]  # these repeat with reason
        texts, styles = page.tree.texts_of(page.blocks[repeated].tolist()), dict[str, int]()
        paths = scopes.paths[page.boxes[repeated]].tolist()
        for block, text, path in zip(repeated.tolist(), texts, paths, strict=True):
            style = block if in_any_style else path
            found += [block] if styles.setdefault(text, style) != style else []
    return found


def trailing_headings(page: Measures, kept: Mask) -> list[int]:
    """A heading or two after the last kept text, over what was left out. More would be the content themselves."""
    found: list[int] = []
    for block in kept.nonzero()[0][: -_MOST_TRAILING_HEADINGS - 2 : -1].tolist():
        if 2 * page["heading"][block] <= page.sizes[block] or page.links[block]:
            return [heading for heading in found if heading + 1 < page.count and not kept[heading + 1]]
        found.append(block)
    return []


def without_frame(page: Measures, kept: Mask) -> Mask:
    """Drop small parts that the page itself names as its frame or as advertisements, and a closing notice."""
    tree, kept_words = page.tree, page.gather(kept * page.sizes)
    is_container = ~tree.has_tag(*_TEXT_TAGS) & (page.lasts > page.firsts)
    is_small = is_container & (kept_words < _SMALL_PART_SHARE * kept_words[0])
    is_noise = or_paths(page.parents, tree.elements.names * is_small) & (Name.FRAME | Name.ADVERTISEMENT)
    trimmed: Mask = kept & (is_noise[page.boxes] == 0)
    trimmed[-1] &= not is_notice(page, -1)
    return trimmed


def is_notice(page: Measures, block: int) -> bool:
    """Whether it is a copyright notice."""
    return bool(page.sizes[block] < _NOTICE_WORDS and NOTICE.search(page.tree.text_of(page.blocks[block])))


def _rest_of_lists(page: Measures, kept: Mask) -> Mask:
    """The items, cells, listings and quotes of which most siblings were kept, or that stand between kept paragraphs."""
    tree, held = page.tree, page.lasts - page.firsts
    part = nearest_marked(page.parents, tree.has_tag(*_PART_TAGS))[page.boxes]
    whole = page.parents[part]
    is_row = tree.has_tag("td", "th")[part] & (held[whole] > 1)
    is_mostly_kept = page.gather(page.sizes * (kept - 0.5)) > 0
    is_whole_kept = is_mostly_kept[whole] | (is_row & is_mostly_kept[page.parents[whole]])
    rest = ((held[part] == 1) | (part == page.boxes) & ~is_row) & is_whole_kept
    return np.asarray((part > 0) & (rest | _amid_paragraphs(page, kept)))


def _amid_paragraphs(page: Measures, kept: Mask) -> Mask:
    """The blocks that stand between two kept paragraphs of one container."""
    paragraphs = (kept & page.tree.has_tag("p")[page.boxes]).nonzero()[0]
    containers = np.concatenate([[-1], page.parents[page.boxes[paragraphs]], [-2]])
    after = paragraphs.searchsorted(np.arange(len(kept))) + 1
    return np.asarray(containers[after - 1] == containers[after])
