"""What a picture is for, from its names, its size, its link and its place."""

import re
from collections.abc import Callable
from itertools import islice

from imgfilter.model import Role
from imgfilter.text.links import is_home
from imgfilter.text.placement import Placement, laid_out, size_of
from imgfilter.text.vocabulary import Name

# Sides in CSS pixels. A drawn symbol or a user's portrait may be larger than other icons.
ICON_SIDE, _SYMBOL_SIDE, _AVATAR_SIDE, _FIGURE_SIDE = 48, 72, 100, 300
_BANNER_RATIO, _BAR_RATIO = 2.6, 5  # of width to height
_PAGE_WIDTH, _HEADER_HEIGHT = 1000, 160
_REACH = 4  # levels whose names still describe a picture
_STORY_LENGTH = 1000  # characters; beside a story this long, a sidebar holds nothing of the page's own
_LABEL_LENGTH, _BACKDROP_LENGTH = 60, 300  # characters; a background with more text on it is only a backdrop

_LOGO_FILE = re.compile(r"logo(?!ut|n)")
_ICON_FILE = re.compile(r"(?<![a-z])(?:(?:fav)?icons?|ico|emoji|emoticons?|smilies|smiley|g?r?avatars?|badge)(?![a-z])")
_ORNAMENT_FILE = re.compile(r"(?<![a-z])(?:spacer|divider|separator|ornament)(?![a-z])")
_AD_LABEL = re.compile(
    r"(?:ads?|advert|sponsored|sponsors?|promoted|[广廣]告|推[广廣])\W*$|advertisement\b"
    r"|(?:sponsored|presented|promoted|brought to you|paid for|ads?) by\b"
    r"|(?:sponsored|paid|partner) (?:content|post|link)",
    re.IGNORECASE,
)
_AD_ADDRESS = re.compile(r"doubleclick\.|googlesyndication\.|adserv|//ads?\.|/ad(?:s?[/_-]|click|s?\d*\.\w+$)")
# The sizes that the advertising trade has fixed, less those that photographs often have.
_AD_SIZES = {(728, 90), (468, 60), (160, 600), (120, 600), (970, 90), (970, 250), (320, 50), (300, 600), (234, 60)}
_AD_RECTANGLE = 300, 250  # the commonest of them, which teasers have too
_SIZE_IN_NAME = re.compile(r"(?<!\d)(\d{3})x(\d{2,3})(?!\d)")


def role_of(placement: Placement, element: int, url: str, is_in_article: bool, is_named: Callable[[], bool]) -> Role:
    """`is_named` says whether any text names the picture. That takes long to find, so it is asked last."""
    picture = _Evidence(placement, element, url, is_in_article, is_named)
    if picture.is_marked_as_advertisement():
        return "advertisement"
    if picture.is_logo():
        return "logo"
    if picture.is_icon():
        return "icon"
    if picture.is_banner():
        return "advertisement"
    return "decoration" if picture.is_decoration() else "content"


class _Evidence:
    def __init__(
        self, placement: Placement, element: int, url: str, is_in_article: bool, is_named: Callable[[], bool]
    ) -> None:
        self.placement, self.element, self.url, self.is_named = placement, element, url, is_named
        self.tree = tree = placement.tree
        self.is_in_article, self.region = is_in_article, placement.regions.item(element)
        self.link, self.alt = placement.links[element], tree.get(element, "alt").strip()
        self.width, self.height = size_of(tree, element) or (0, 0)
        self.file = url.partition("?")[0].rpartition("/")[2].lower()
        self.is_in_story = is_in_article and placement.page_type == "topic" and placement.kept[0] > _STORY_LENGTH
        # An article's figure may well show a logo or an icon, so there its names say nothing.
        self.is_figure = is_in_article and bool(tree.enclosing("figure")[element] or self.width > _FIGURE_SIDE)
        self.hints = "" if self.is_figure else self.file if is_in_article else f"{self.file} {self.alt.lower()}"
        self.names = 0 if self.is_figure else self._near_names()

    def _near_names(self) -> int:
        placement, names = self.placement, self.tree.names[self.element]
        for holder in islice(self.tree.lineage(self.element), 1, _REACH):
            if placement.lengths.item(holder) > _LABEL_LENGTH or placement.is_wrapper[holder]:
                break
            names |= self.tree.names[holder]
        return names

    def is_marked_as_advertisement(self) -> bool:
        if not self.is_in_article and (self.region & Name.ADVERTISEMENT or self._has_sponsored_link()):
            return True
        named_size = (int(size[1]), int(size[2])) if (size := _SIZE_IN_NAME.search(self.file)) else None
        if named_size in _AD_SIZES or (self.width, self.height) in _AD_SIZES or _AD_LABEL.match(self.alt):
            return True
        addresses = self.url, self.tree.hrefs[self.link]
        return any(map(_AD_ADDRESS.search, addresses)) or self._has_ad_label()

    def _has_sponsored_link(self) -> bool:
        tree = self.tree  # a link's `rel` is among its names, which spares reading the attributes of most
        return bool(tree.names[self.link] & Name.ADVERTISEMENT) and "sponsored" in tree.get(self.link, "rel")

    def _has_ad_label(self) -> bool:
        """Whether the little text that stands with the picture calls it an advertisement."""
        tree = self.tree
        for holder in islice(tree.lineage(self.element), 2 * _REACH):
            if length := tree.length_of(holder):
                texts = tree.texts_of(tree.blocks_in(holder)[: 2 * _REACH]) if length < 4 * _LABEL_LENGTH else ()
                return any(0 < len(text) < _LABEL_LENGTH and _AD_LABEL.match(text) for text in texts)
        return False

    def is_logo(self) -> bool:
        if self.names & Name.LOGO or _LOGO_FILE.search(self.hints):
            return True
        leads_home = is_home(self.tree.hrefs[self.link])
        if box := laid_out(self.tree, self.element, "box"):
            is_small = ICON_SIDE < self.width < _PAGE_WIDTH and not self.is_in_story
            return box[3] < _HEADER_HEIGHT and (leads_home or (is_small and not self.is_named()))
        return leads_home and bool(self.region & (Name.HEADER | Name.FRAME))

    def is_icon(self) -> bool:
        side = max(self.width, self.height)
        if self.names & Name.ICON or _ICON_FILE.search(self.hints) or 1 < side < ICON_SIDE:
            return True
        if self.width == self.height and 1 < side <= _AVATAR_SIDE and self.region & (Name.AUTHOR | Name.COMMENT):
            return True
        if self.file.endswith((".jpg", ".jpeg")):  # a photograph, which may be a teaser's
            return side == ICON_SIDE and not self.is_named()
        return 1 < side <= (ICON_SIDE if self.is_figure else _SYMBOL_SIDE)

    def is_banner(self) -> bool:
        """A linked picture in an advertisement's shape, which has all its words inside it."""
        is_wide = 0 < _BANNER_RATIO * self.height < self.width < _PAGE_WIDTH
        is_shaped = is_wide or (self.width, self.height) == _AD_RECTANGLE
        if not (self.link and is_shaped) or (self.is_in_story and not self.placement.destination(self.element)):
            return False
        return "banner" in self.file or not self.is_named()

    def is_decoration(self) -> bool:
        placement, element = self.placement, self.element
        is_ornament = self.names & Name.ORNAMENT or _ORNAMENT_FILE.search(self.hints) or 1 in (self.width, self.height)
        is_backdrop = self.tree.length_of(element) > _BACKDROP_LENGTH or len(placement.pictures_in(element)) > _REACH
        is_story_image = self.is_in_story and self.tree.tags[element] == "img"
        is_bar = 0 < _BAR_RATIO * self.height < self.width and not is_story_image
        if is_ornament or is_backdrop or is_bar or placement.is_wrapper[element]:
            return True
        if self.is_in_article or not self.region & (Name.FRAME | Name.ASIDE):
            return False
        if placement.page_type == "topic" and (placement.kept[0] > _STORY_LENGTH or placement.destination(element)):
            return True
        return bool(self.region & (Name.MENU | Name.FOOTER) and placement.destination(element)) and not self.is_named()
