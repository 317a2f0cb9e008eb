"""Parts of a page that its own markup names: navigation, advertisements and the like."""

import re
from enum import IntFlag, auto
from functools import lru_cache

from imgfilter.text.tree import Tree


class Region(IntFlag):
    FRAME = auto()
    """The site around the page: its header, menus, sidebars and footer."""
    ADVERTISEMENT = auto()
    ASIDE = auto()
    """Within the page, but beside its point: teasers, sharing, the author's box."""


def _any_word(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(names.split())})(?![a-z])")


_FRAME = Region.FRAME.value  # a plain number is much quicker
_HEADER_NAMES = frozenset({"header", "head", "top", "banner"})
_NAMES_LENGTH = 300
_FRAME_TAGS = frozenset({"nav", "aside", "footer"})
_NAMES = {
    Region.FRAME: _any_word(
        "nav navbar navigation menu sidebar footer foot masthead topbar breadcrumbs? crumbs? contentinfo complementary "
        "copyright cookies? pagination site-header"
    ),
    Region.ADVERTISEMENT: _any_word(
        r"ads? adv advert\w* adsbygoogle adslot adunit adbox sponsor(?:ed|s)? dfp taboola outbrain guanggao 广告 廣告"
    ),
    Region.ASIDE: _any_word(r"related recommend\w* share sharing social newsletter avatar author promo"),
}
_NAMING = "class", "id", "role", "aria-label"
_STATE = re.compile(r"\b(?:has|with|no|is|tag|category)[-_]\S*")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def names_of(tree: Tree, element: int) -> str:
    """The element's class, id, role and label in lower case, less classes that describe its surroundings."""
    return _plain(_stated(tree, element))


def region_of(tree: Tree, element: int) -> int:
    """The `Region` flags that the element's own tag and names give it."""
    return _named(_stated(tree, element)) | (_FRAME if tree.tags[element] in _FRAME_TAGS else 0)


def find_regions(tree: Tree, wrappers: set[int]) -> list[int]:
    """The `Region` flags of each element. The names of `wrappers`, which hold the page itself, count for nothing."""
    regions = [0] * len(tree.tags)
    sections = tree.enclosing("article", "main", "section")
    for element, tag in enumerate(tree.tags):
        if element not in wrappers:
            regions[element] = regions[tree.parents[element]] | region_of(tree, element)
            if not sections[element] and (tag == "header" or _stated(tree, element) in _HEADER_NAMES):
                regions[element] |= _FRAME
    return regions


def _stated(tree: Tree, element: int) -> str:
    return " ".join(filter(None, map(tree.attributes[element].get, _NAMING)))[:_NAMES_LENGTH]


def _plain(stated: str) -> str:
    return _STATE.sub("", _CAMEL.sub("-", stated).lower())


@lru_cache(4096)
def _named(stated: str) -> int:
    names = _plain(stated)
    return sum(region for region, pattern in _NAMES.items() if pattern.search(names))
