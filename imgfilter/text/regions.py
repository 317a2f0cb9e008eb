"""Parts of a page that its own markup names: navigation, advertisements and the like."""

import re
from enum import IntFlag, auto
from functools import cached_property, lru_cache

from imgfilter.text.tree import Tree


class Region(IntFlag):
    FRAME = auto()
    """The site around the page: its header, menus, sidebars and footer."""
    ADVERTISEMENT = auto()
    ASIDE = auto()
    """Within the page, but beside its point: teasers, sharing, the author's box."""


_FRAME = Region.FRAME.value  # a plain number is much quicker
_HEADER_NAMES = frozenset({"header", "head", "top", "banner"})
_NAMES_LENGTH = 300
_FRAME_TAGS = frozenset({"nav", "aside", "footer"})
_NAMES = {
    Region.FRAME: """nav navbar navigation menu sidebar footer foot masthead topbar breadcrumb breadcrumbs crumb crumbs
        contentinfo complementary copyright cookie cookies pagination site-header""",
    Region.ADVERTISEMENT: """ad ads adv advert adverts advertisement advertisements advertising advertorial adsbygoogle
        adslot adunit adbox sponsor sponsored sponsors dfp taboola outbrain guanggao 广告 廣告""",
    Region.ASIDE: """related recommend recommended recommendation recommendations share sharing social newsletter avatar
        author promo""",
}
_FLAGS = {name: region.value for region, names in _NAMES.items() for name in names.split()}
_NAME = re.compile("site-header|[a-z]+|[广廣]告")
_NAMING = "class", "id", "role", "aria-label"
_STATE = re.compile(r"\b(?:has|with|no|is|tag|category)[-_]\S*")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def names_of(tree: Tree, element: int) -> str:
    """The element's class, id, role and label in lower case, less classes that describe its surroundings."""
    return _plain(_stated(tree, element))


def region_of(tree: Tree, element: int) -> int:
    """The `Region` flags that the element's own tag and names give it."""
    return _named(_stated(tree, element)) | (_FRAME if tree.tags[element] in _FRAME_TAGS else 0)


class Regions(dict[int, int]):
    """The `Region` flags of each element, found when asked for. `wrappers` hold the page itself, so they have none."""

    def __init__(self, tree: Tree, wrappers: set[int]) -> None:
        super().__init__(dict.fromkeys({0, *wrappers}, 0))
        self._tree = tree

    def __missing__(self, element: int) -> int:
        tree, unknown = self._tree, []
        while element not in self:
            unknown.append(element)
            element = tree.parents[element]
        flags = self[element]
        for element in reversed(unknown):
            flags |= region_of(tree, element)
            if not flags and _is_header(tree, element) and not self._sections[element]:
                flags = _FRAME
            self[element] = flags
        return flags

    @cached_property
    def _sections(self) -> list[int]:
        return self._tree.enclosing("article", "main", "section")


def _is_header(tree: Tree, element: int) -> bool:
    return tree.tags[element] == "header" or _stated(tree, element) in _HEADER_NAMES


def _stated(tree: Tree, element: int) -> str:
    return " ".join(filter(None, map(tree.attributes[element].get, _NAMING)))[:_NAMES_LENGTH]


@lru_cache(4096)
def _plain(stated: str) -> str:
    return _STATE.sub("", stated if stated.islower() else _CAMEL.sub("-", stated).lower())


@lru_cache(4096)
def _named(stated: str) -> int:
    return sum({_FLAGS.get(name, 0) for name in _NAME.findall(_plain(stated))})
