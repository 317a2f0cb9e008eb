"""Which blocks are a page's body."""

import re
from typing import NamedTuple

import numpy as np

from imgfilter.record.article import PageType
from imgfilter.text.features import Features
from imgfilter.text.measures import Floats, Measures
from imgfilter.text.mending import Mask, bare_headings, missing_cells, missing_parts, without_scraps
from imgfilter.text.page_types import typed
from imgfilter.text.scorer import Scorer
from imgfilter.text.tree import Tree

_SKIP_LINK, _SKIP_LINKS = re.compile(r"(?:skip|jump) to (?:main )?(?:content|navigation)", re.IGNORECASE), 3
_FAINT_CHANCE = 0.15
_SMALL_WORDS = 400


class Body(NamedTuple):
    blocks: list[int]
    page_type: PageType


def find_body(tree: Tree, scorer: Scorer) -> Body:
    page = Measures(tree)
    if not len(page.blocks):
        return Body([], "image" if "img" in tree.tags else "topic")
    features = Features(page)
    chances = scorer.chances(features)
    is_small = page.sizes.sum() <= _SMALL_WORDS
    # Rules may add only what the scorer has not ruled out, except on a small page, where it has little to go by.
    is_possible = (chances > _FAINT_CHANCE) | is_small
    kept = _choose(chances, page.sizes)
    kept |= missing_parts(features, kept) & is_possible
    kept |= missing_cells(page, kept)
    if is_small:
        kept = without_scraps(tree, page, kept)
    kept, page_type = typed(tree, features, kept, is_possible)
    if page_type == "topic":
        kept &= ~bare_headings(features, kept)
    blocks = page.blocks[kept].tolist()
    opening = [block for block in blocks[:_SKIP_LINKS] if not _SKIP_LINK.fullmatch(tree.text_of(block))]
    return Body(opening + blocks[_SKIP_LINKS:], page_type)


def _choose(chances: Floats, sizes: Floats) -> Mask:
    """The likeliest blocks, as many as make the expected F1 greatest."""
    order = np.argsort(-chances)
    right = np.cumsum((chances * sizes)[order])
    best = np.argmax(right / (np.cumsum(sizes[order]) + right[-1]))
    return np.asarray(chances >= min(chances[order[best]], 0.5))
