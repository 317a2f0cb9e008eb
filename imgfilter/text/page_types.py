"""Whether a page is a topic, a hub or an image page. The last two keep more than the scorer would."""

import numpy as np

from imgfilter.record.article import PageType
from imgfilter.text.features import Features
from imgfilter.text.measures import GROUP
from imgfilter.text.mending import FRAME_GROUPS, Mask, is_notice
from imgfilter.text.regions import Regions
from imgfilter.text.tree import Tree

_LITTLE_PROSE = 60  # words: no more than an introduction
_HUB_LINKS, _HUB_SHARE = 8, 0.5  # a hub has this many links, which make this share of its words
_INTRODUCTION_SHARE = 0.1
_TITLE_WORDS, _TEASER_WORDS = 3, 60
_GALLERY_PICTURES, _CAPTION_WORDS = 3, 15
_LEAST_CARDS, _CARD_WORDS, _CARD_SHARE = 3, 100, 0.6
_TINY_WORDS = 40


def typed(tree: Tree, features: Features, kept: Mask, is_possible: Mask) -> tuple[Mask, PageType]:
    """The page's type, and the blocks that it then keeps. Of those not `is_possible`, only a hub's headlines."""
    page_type: PageType = "topic"
    if features.prose[kept & ~_teasers(features)].sum() < _LITTLE_PROSE or _is_hub(features, kept):
        widened, page_type = _widen(tree, features, kept)
        kept = widened & (kept | is_possible | _titles(features) & (page_type == "hub"))
    return kept, "hub" if page_type == "topic" and _is_cards(features, kept) else page_type


def _titles(features: Features) -> Mask:
    return np.asarray((features.links > 0.8) & (features.page.sizes >= _TITLE_WORDS))


def _teasers(features: Features) -> Mask:
    """The short blocks that follow a linked headline."""
    sizes = features.page.sizes
    return np.asarray(np.append(False, _titles(features)[:-1]) & (sizes <= _TEASER_WORDS))


def _is_cards(features: Features, kept: Mask) -> bool:
    """Whether the body is mostly short records or sections, each with a linked headline, as a blog's front page is."""
    page, titles = features.page, _titles(features)
    if np.count_nonzero(titles & kept) < _LEAST_CARDS:
        return False
    is_card = _teasers(features)
    headings = titles & (page.shares[:, GROUP["heading"]] > 0)
    for groups, heads in (features.record, titles), (features.sections, headings):
        are_cards = (np.bincount(groups, heads) > 0) & (np.bincount(groups, page.sizes) <= _CARD_WORDS)
        is_card |= are_cards[groups] & (groups > 0)
    return bool(page.sizes[kept] @ np.maximum(features.links, is_card)[kept] > _CARD_SHARE * page.sizes[kept].sum())


def _is_hub(features: Features, blocks: Mask) -> bool:
    """Whether most of these words are links and their teasers."""
    sizes, links = features.page.sizes[blocks], features.links[blocks]
    linked = sizes @ np.maximum(links, _teasers(features)[blocks])
    least = _HUB_LINKS if features.prose[blocks].any() else _HUB_LINKS // 2
    return bool((links > 0.5).sum() >= least and linked >= _HUB_SHARE * sizes.sum())


def _widen(tree: Tree, features: Features, kept: Mask) -> tuple[Mask, PageType]:
    """Judge a page that says little by all that lies inside the site's frame: its links, or its pictures."""
    page = features.page
    is_wrapper = features.held[:, 1] > 0.9 * features.held[0, 1]
    is_wrapper &= ~page.groups[:, FRAME_GROUPS].any(axis=1)
    regions = Regions(tree, set(np.flatnonzero(is_wrapper).tolist()))
    inside = np.array([not regions[owner] for owner in page.owners.tolist()]) & (page.shares[:, GROUP["control"]] < 0.5)
    inside[-1] &= not is_notice(tree, page, -1)
    body = inside | kept
    pictures = sum(not regions[element] for element in tree.find("img"))
    prose, words = features.prose[kept].sum(), page.sizes[body].sum()
    linked = page.sizes[body] @ features.links[body]
    is_gallery = pictures >= _GALLERY_PICTURES and words <= _CAPTION_WORDS * pictures and prose < words / 2
    if (is_gallery and linked < 4 * pictures) or (pictures and not prose and words <= _CAPTION_WORDS):
        return inside | kept & (features.prose > 0), "image"
    # A brief story can stand among many links, so one paragraph makes a hub only if the links dwarf it.
    links = np.count_nonzero(features.links[body] > 0.5)
    own = features.prose[kept & ~_teasers(features)]
    is_introduction = np.count_nonzero(own) < 2 and own.sum() < max(_INTRODUCTION_SHARE * words, links)
    if _is_hub(features, kept) or (_is_hub(features, body) and is_introduction):
        return body, "hub"
    if page.sizes.sum() <= _TINY_WORDS:  # too little for the scorer to go by
        return (kept | (features.links < 0.5)) & inside, "topic"
    return kept, "topic"
