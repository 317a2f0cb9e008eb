"""Which blocks are a page's body, and what type of page that makes it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgfilter.text.features import Features
from imgfilter.text.measures import GROUP, Floats, Measures
from imgfilter.text.regions import find_regions
from imgfilter.text.scorer import Scorer
from imgfilter.text.tree import PageType, Tree
from imgfilter_kernels.markup import nearest_marked

Mask = NDArray[np.bool_]

_LITTLE_PROSE = 100  # words: no more than an introduction
_HUB_LINKS, _HUB_SHARE = 8, 0.5  # a hub has this many links, which make this share of its words
_GALLERY_PICTURES, _CAPTION_WORDS = 3, 15
_FRAME_GROUPS = [GROUP[name] for name in ("nav", "aside", "footer", "control")]


class Body(NamedTuple):
    blocks: list[int]
    page_type: PageType


def find_body(tree: Tree, scorer: Scorer) -> Body:
    page = Measures(tree)
    if not len(page.blocks):
        return Body([], "image" if "img" in tree.tags else "topic")
    features = Features(page)
    kept = _complete(page, _choose(scorer.chances(features), page.sizes))
    page_type: PageType = "topic"
    if features.prose[kept].sum() < _LITTLE_PROSE:
        kept, page_type = _without_prose(tree, features, kept)
    elif _is_hub(features, kept):
        page_type = "hub"
    return Body(page.blocks[kept].tolist(), page_type)


def _choose(chances: Floats, sizes: Floats) -> Mask:
    """The likeliest blocks, as many as make the expected F1 greatest."""
    order = np.argsort(-chances)
    right = np.cumsum((chances * sizes)[order])
    best = np.argmax(right / (np.cumsum(sizes[order]) + right[-1]))
    return np.asarray(chances >= min(chances[order[best]], 0.5))


def _complete(page: Measures, kept: Mask) -> Mask:
    """Keep a list, a table row or a listing whole, and a heading with its text: they weigh too little to be learnt."""
    kept = kept.copy()
    plain = (page.shares[:, _FRAME_GROUPS].max(axis=1) < 0.5) & (page.shares[:, GROUP["link"]] < 0.5)
    parts = page.groups[:, [GROUP["item"], GROUP["cell"], GROUP["code"]]].any(axis=1)
    held = page.gather(np.stack([kept * page.sizes, page.sizes, np.ones_like(page.sizes)], axis=1))
    part = nearest_marked(page.parents, parts)[page.boxes]
    whole = page.parents[part]
    kept |= plain & (part > 0) & (held[part, 2] == 1) & (held[whole, 0] > 0.5 * held[whole, 1])
    kept[:-1] |= (plain & (page.shares[:, GROUP["heading"]] > 0.5))[:-1] & kept[1:]
    return kept


def _is_hub(features: Features, blocks: Mask) -> bool:
    """Whether most of these words are links, or the short teasers of links."""
    sizes, links = features.page.sizes[blocks], features.links[blocks]
    is_title = (links > 0.8) & (features.page.shares[blocks, GROUP["heading"]] > 0.5)
    is_teaser = np.append(False, is_title[:-1])
    return bool((links > 0.5).sum() >= _HUB_LINKS and sizes @ np.maximum(links, is_teaser) >= _HUB_SHARE * sizes.sum())


def _without_prose(tree: Tree, features: Features, kept: Mask) -> tuple[Mask, PageType]:
    """Judge a page that says little by all that lies inside the site's frame: its links, or its pictures."""
    page = features.page
    is_wrapper = features.held[:, 1] > 0.9 * features.held[0, 1]
    is_wrapper &= ~page.groups[:, _FRAME_GROUPS].any(axis=1)
    is_inside = np.array(find_regions(tree, set(np.flatnonzero(is_wrapper).tolist()))) == 0
    inside = is_inside[page.owners] & (page.shares[:, GROUP["control"]] < 0.5)
    body = inside | kept
    pictures = sum(is_inside[element] for element in tree.find("img"))
    prose, words = features.prose[kept].sum(), page.sizes[body].sum()
    linked = page.sizes[body] @ features.links[body]
    is_gallery = pictures >= _GALLERY_PICTURES and words <= _CAPTION_WORDS * pictures and prose < words / 2
    if (is_gallery and linked < 4 * pictures) or (pictures and not prose and words <= _CAPTION_WORDS):
        return body, "image"
    if _is_hub(features, body) and (
        not prose or features.prose[kept].astype(bool).sum() < 2 or _is_hub(features, kept)
    ):
        return body, "hub"
    if _is_hub(features, kept):
        return kept, "hub"
    # A page with no link has no way to lead anywhere else, so all of it is its own.
    return (body if "a" not in tree.tags and len(body) < _HUB_LINKS else kept), "topic"
