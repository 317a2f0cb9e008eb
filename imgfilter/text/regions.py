"""Parts of a page that its own markup names: navigation, advertisements and the like."""

import re
from enum import IntFlag, auto

from imgfilter.text.tree import Tree


class Region(IntFlag):
    FRAME = auto()
    """The site around the page: its header, menus, sidebars and footer."""
    ADVERTISEMENT = auto()
    ASIDE = auto()
    """Within the page, but beside its point: teasers, sharing, the author's box."""


def _any_word(names: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(names.split())})(?![a-z])")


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
_STATE = re.compile(r"\b(?:has|with|no|is|tag|category)[-_]\S*")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def names_of(tree: Tree, element: int) -> str:
    """The element's class, id, role and label in lower case, less classes that describe its surroundings."""
    names = " ".join(filter(None, map(tree.attributes[element].get, ("class", "id", "role", "aria-label"))))
    return _STATE.sub("", _CAMEL.sub("-", names).lower()) if names else ""


def find_regions(tree: Tree, wrappers: set[int]) -> list[int]:
    """The `Region` flags of each element. The names of `wrappers`, which hold the page itself, count for nothing."""
    regions = [0] * len(tree.tags)
    sections = tree.enclosing("article", "main", "section")
    known: dict[str, int] = {}
    for element, tag in enumerate(tree.tags):
        if element in wrappers:
            continue
        names = names_of(tree, element)
        if names not in known:
            known[names] = sum(region for region, pattern in _NAMES.items() if pattern.search(names))
        is_frame = tag in _FRAME_TAGS or (not sections[element] and "header" in (tag, names))
        regions[element] = regions[tree.parents[element]] | known[names] | (Region.FRAME.value * is_frame)
    return regions
