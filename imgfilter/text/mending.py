"""Rules for what weighs too little for the scorer to learn: a cell, a subhead, a line of links, a notice."""

import re
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from imgfilter.text.features import Features
from imgfilter.text.measures import GROUP, Measures
from imgfilter.text.regions import Region, region_of
from imgfilter.text.tree import Tree
from imgfilter_kernels.markup import STOP, nearest_marked, number_classes, sum_paths

Mask: TypeAlias = NDArray[np.bool_]

FRAME_GROUPS = [GROUP[name] for name in ("nav", "aside", "footer", "control")]
_SCRAP_SHARE = 0.3  # of the body; a box that holds more is the page's layout, whatever its name
_NOISE = int(Region.FRAME | Region.ADVERTISEMENT)
_NOTICE = re.compile(r"©|^copyright\W+\d|all rights reserved|版[权權]所有|ICP[备備证]", re.IGNORECASE)
_NOTICE_WORDS = 40
_TEXT_GROUPS = [GROUP[name] for name in ("heading", "paragraph", "item", "cell")]
_MOST_BARE_HEADINGS = 2
_SENTENCE_LINKS = 0.2, 0.95  # shares of its words; with more, it is a pointer to another page


def missing_parts(features: Features, kept: Mask) -> Mask:
    """The rest of kept lists, rows and listings, and the headings and linked sentences among kept text."""
    page = features.page
    plain = (page.shares[:, FRAME_GROUPS].max(axis=1) < 0.5) & (features.links < 0.5)
    whole = kept | plain & _rest_of_lists(page, kept)
    least, most = _SENTENCE_LINKS
    is_sentence = (page.last_kinds == STOP) & (features.links > least) & (features.links < most)
    flows = number_classes(features.paths[page.boxes])
    is_amid_prose = np.bincount(flows, page.sizes * np.where(kept, 1, is_sentence - 1))[flows] > 0
    whole |= is_amid_prose & is_sentence
    is_heading = (page.shares[:, GROUP["heading"]] > 0.5) | is_amid_prose & (page.shares[:, GROUP["bold"]] > 0.9)
    whole[:-1] |= (plain & is_heading)[:-1] & whole[1:]
    return np.asarray(whole & ~kept)


def missing_cells(page: Measures, kept: Mask) -> Mask:
    """The other cells of kept rows, where each cell is one block. A link there is data like any other."""
    cells = nearest_marked(page.parents, page.groups[:, GROUP["cell"]] > 0)[page.boxes]
    rows = page.parents[cells]
    is_grid = (cells > 0) & (np.bincount(rows, np.bincount(cells)[cells] > 1)[rows] == 0)
    return np.asarray(is_grid & (np.bincount(rows, kept)[rows] > 0) & (page.shares[:, GROUP["control"]] < 0.5))


def bare_headings(features: Features, kept: Mask) -> Mask:
    """A heading or two after the last kept text, over what was left out. More would be the content themselves."""
    is_heading = (features.page.shares[:, GROUP["heading"]] > 0.5) & (features.links == 0)
    text_to_come = np.cumsum((kept & ~is_heading)[::-1])[::-1]
    bare = kept & (text_to_come == 0) & (text_to_come[0] > 0) & np.append(~kept[1:], False)
    return np.asarray(bare & (bare.sum() <= _MOST_BARE_HEADINGS))


def without_scraps(tree: Tree, page: Measures, kept: Mask) -> Mask:
    """Drop scraps from parts that the page itself names as its frame or as advertisements, and a closing notice."""
    kept_words = page.gather((kept * page.sizes)[:, None])[:, 0]
    is_noise = np.zeros((page.elements, 1), np.float32)
    is_scrap = (kept_words > 0) & (kept_words < _SCRAP_SHARE * kept_words[0])
    for element in np.flatnonzero(is_scrap & (page.groups[:, _TEXT_GROUPS].sum(axis=1) == 0)).tolist():
        is_noise[element] = region_of(tree, element) & _NOISE
    trimmed: Mask = kept & (sum_paths(page.parents, is_noise)[page.boxes, 0] == 0)
    trimmed[-1] &= not is_notice(tree, page, -1)
    return trimmed


def is_notice(tree: Tree, page: Measures, block: int) -> bool:
    return bool(page.sizes[block] < _NOTICE_WORDS and _NOTICE.search(tree.text_of(page.blocks[block])))


def _rest_of_lists(page: Measures, kept: Mask) -> Mask:
    parts = page.groups[:, [GROUP["item"], GROUP["cell"], GROUP["code"]]].sum(axis=1) > 0
    held = page.gather(np.stack([kept * page.sizes, page.sizes, np.ones_like(page.sizes)], axis=1))
    part = nearest_marked(page.parents, parts)[page.boxes]
    whole = page.parents[part]
    is_row = (page.groups[part, GROUP["cell"]] > 0) & (held[whole, 2] > 1)
    shares = held[:, 0] / np.maximum(held[:, 1], 0.5)
    is_whole_kept = (shares[whole] > 0.5) | (is_row & (shares[page.parents[whole]] > 0.5))
    rest = ((held[part, 2] == 1) | (part == page.boxes) & ~is_row) & is_whole_kept
    return np.asarray((part > 0) & (rest | _amid_paragraphs(page, kept)))


def _amid_paragraphs(page: Measures, kept: Mask) -> Mask:
    """The blocks that stand between two kept paragraphs of one container."""
    paragraphs = np.flatnonzero(kept & (page.groups[page.boxes, GROUP["paragraph"]] > 0))
    containers = np.concatenate([[-1], page.parents[page.boxes[paragraphs]], [-2]])
    after = np.searchsorted(paragraphs, np.arange(len(kept))) + 1
    return np.asarray(containers[after - 1] == containers[after])
