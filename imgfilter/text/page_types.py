"""Whether a page is a topic, a hub or an image page. The last two keep more than the scorer would."""

import numpy as np

from imgfilter.record.article import PageType
from imgfilter.text.arrays import nearest_marked, or_paths
from imgfilter.text.completion import is_notice
from imgfilter.text.document import Mask
from imgfilter.text.measures import Measures
from imgfilter.text.scopes import Scopes
from imgfilter.text.vocabulary import Name

_LITTLE_PROSE = 60  # words: no more than an introduction
_HUB_LINKS, _HUB_SHARE = 8, 0.5  # a hub has this many links, which make this share of its words
_INTRODUCTION_SHARE = 0.1
_TEASER_WORDS = 60
_GALLERY_PICTURES, _CAPTION_WORDS = 3, 15
_LEAST_CARDS, _CARD_WORDS, _CARD_SHARE = 3, 100, 0.6
_TINY_WORDS = 40
_WRAPPER_SHARE = 0.9  # of the page's words
_FRAME_TAGS = "nav", "menu", "aside", "dialog", "footer", "button", "label"


def typed(scopes: Scopes, kept: Mask, is_possible: Mask) -> tuple[Mask, PageType]:
    """The page's type, and the blocks that it then keeps. Of those not `is_possible`, only a hub's headlines."""
    page = scopes.page
    page_type: PageType = "topic"
    titles = page["linked_titles"] > 0
    teasers = np.zeros_like(titles)
    teasers[1:] = titles[:-1] & (page.sizes[1:] <= _TEASER_WORDS)  # the short blocks after a linked headline
    if page["prose"] @ (kept & ~teasers) < _LITTLE_PROSE or _is_hub(page, kept, teasers):
        widened, page_type = _widen(page, kept, teasers)
        kept = widened & (kept | is_possible | titles & (page_type == "hub"))
    if page_type == "topic" and _is_cards(scopes, kept, titles, teasers):
        page_type = "hub"
    if page_type == "hub":  # a teaser is of little use without its headline
        records = scopes.records
        is_kept_card = (np.bincount(records, kept) > 0) & (np.bincount(records, page.sizes) <= _CARD_WORDS)
        kept = kept | titles & is_possible & (page["headings"] > 0) & is_kept_card[records] & (records > 0)
    return kept, page_type


def _is_cards(scopes: Scopes, kept: Mask, titles: Mask, teasers: Mask) -> bool:
    """Whether the body is mostly short records or sections, each with a linked headline, as a blog's front page is."""
    page, is_card = scopes.page, teasers.copy()
    if np.count_nonzero(titles & kept) < _LEAST_CARDS:
        return False
    sections = page["headings"].cumsum(dtype=np.int64)
    for groups, heads in (scopes.records, titles), (sections, titles * page["headings"]):
        are_cards = (np.bincount(groups, heads) > 0) & (np.bincount(groups, page.sizes) <= _CARD_WORDS)
        is_card |= are_cards[groups] & (groups > 0)
    return bool(page.sizes[kept] @ np.maximum(page.links, is_card)[kept] > _CARD_SHARE * page.sizes[kept].sum())


def _is_hub(page: Measures, blocks: Mask, teasers: Mask) -> bool:
    """Whether most of these words are links and their teasers."""
    links = np.count_nonzero(blocks & (page.links > 0.5))
    if links < _HUB_LINKS // 2 or (links < _HUB_LINKS and page["prose"] @ blocks):
        return False
    sizes = page.sizes * blocks
    return bool(sizes @ np.maximum(page.links, teasers) >= _HUB_SHARE * sizes.sum())


def _in_frame(page: Measures) -> Mask:
    """For each element, whether it lies in the site's header, menus, sidebars or footer, or in an advertisement."""
    tree, words = page.tree, page.gather(page.sizes)
    is_wrapper = (words > _WRAPPER_SHARE * words[0]) & ~tree.has_tag(*_FRAME_TAGS)
    is_frame = tree.elements.names & (Name.FRAME | Name.ADVERTISEMENT | Name.ASIDE) > 0
    sections = nearest_marked(page.parents, tree.has_tag("article", "main", "section"))
    for element in tree.named(Name.HEADER):  # an article has a header too, and so has a box in it
        stated = tree.get(element, "class") or tree.get(element, "id") or tree.get(element, "role")
        is_header = tree.tags[element] == "header" or stated in ("header", "head", "top", "banner")
        is_frame[element] |= is_header and not sections[element]
    return or_paths(page.parents, (is_frame & ~is_wrapper).astype(np.int64)) > 0


def _widen(page: Measures, kept: Mask, teasers: Mask) -> tuple[Mask, PageType]:
    """Judge a page that says little by all that lies inside the site's frame: its links, or its pictures."""
    in_frame = _in_frame(page)
    inside = ~in_frame[page.owners] & (page.share("control") < 0.5)
    inside[-1] &= not is_notice(page, -1)
    body = inside | kept
    pictures = np.count_nonzero(~in_frame[page.tree.find("img")])
    prose, words, linked = page["prose"] @ kept, page.sizes @ body, page["link"] @ body
    is_gallery = pictures >= _GALLERY_PICTURES and words <= _CAPTION_WORDS * pictures and prose < words / 2
    if (is_gallery and linked < 4 * pictures) or (pictures and not prose and words <= _CAPTION_WORDS):
        return inside | kept & (page["prose"] > 0), "image"
    # A brief story can stand among many links, so one paragraph makes a hub only if the links dwarf it.
    links = np.count_nonzero(page.links[body] > 0.5)
    own = page["prose"][kept & ~teasers]
    is_introduction = np.count_nonzero(own) < 2 and own.sum() < max(_INTRODUCTION_SHARE * words, links)
    if _is_hub(page, kept, teasers) or (_is_hub(page, body, teasers) and is_introduction):
        return body, "hub"
    if page.sizes.sum() <= _TINY_WORDS:  # too little for the scorer to go by
        return (kept | (page.links < 0.5)) & inside, "topic"
    return kept, "topic"
