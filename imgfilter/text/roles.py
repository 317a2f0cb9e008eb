"""What a picture is for, and what captions it, from where it stands in the tree."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, islice

from imgfilter.model import Role
from imgfilter.record.article import PageType
from imgfilter.text.links import is_home
from imgfilter.text.regions import Region, Regions, names_of
from imgfilter.text.tree import Tree

ICON_SIDE = 48  # CSS pixels
CAPTION_LENGTH = 400
_REACH = 4  # ancestors whose names and text still describe a picture
_LEAD_REACH = 6  # blocks between a lead photo and the headline or body
_MOSTLY = 0.5

_LOGO = re.compile(r"logo(?!ut|n)|(?<![a-z])(?:brand|wordmark)(?![a-z])")
_ICON = re.compile(r"(?<![a-z])(?:(?:fav)?icons?|ico|emoji|emoticon|smilies?|smiley|g?r?avatars?|badge)(?![a-z])")
_ORNAMENT = re.compile(
    r"(?<![a-z])(?:spacer|divider|separator|ornament|decorat\w+|(?:blank|clear|pixel)\.gif)(?![a-z])"
)
_AD_LABEL = re.compile(r"(?:ad|advert|advertisement|sponsored|[广廣]告|推[广廣])\W*$|advertisement\b", re.IGNORECASE)
_AD_ADDRESS = re.compile(
    r"doubleclick\.|googlesyndication\.|adservice|adserver|//ads?\.|/ads?/|/adclick"
    r"|(?<![^\W_])(?:728x90|468x60|160x600|120x600|970x90|320x50)(?![^\W_])"  # sizes that only banners have
)
_CAPTION = re.compile(r"caption|(?<![a-z])(?:img|pic|image|photo)[-_]?(?:desc|text|title|note)")


class Roles:
    """Judges the pictures of one page. `body` is its kept blocks, in order. A hub's pictures need no kept text."""

    def __init__(self, tree: Tree, body: Sequence[int], headline: int | None, page_type: PageType) -> None:
        self._tree, self._body, self._is_topic = tree, body, page_type == "topic"
        lengths = [len(" ".join(tree.source_of(block).split())) for block in range(len(tree))]
        kept = set(body)
        self._all = [0, *accumulate(lengths)]
        self._kept = [0, *accumulate(length * (block in kept) for block, length in enumerate(lengths))]
        self._headline = [*tree.blocks_in(headline)[:1]] if headline is not None else []
        middle = min(bisect_left(self._kept, self._kept[-1] / 2), len(tree)) - 1
        spine = tree.lineage(tree.boxes[middle]) if self._kept[-1] else tree.find("html", "body")
        self._wrappers = {0, *(at for at in spine if self._within(self._kept, at) >= _MOSTLY * self._kept[-1])}
        self._regions = Regions(tree, self._wrappers)
        self._anchors, self._figures = tree.enclosing("a"), tree.enclosing("figure")
        self._captions = {self._figures[caption]: caption for caption in tree.find("figcaption")}
        self._holders = {0: 0}

    def role(self, element: int) -> Role:
        tree, region = self._tree, self._regions[element]
        link = self._anchors[element]
        source, target, alt = tree.get(element, "src")[:2000], tree.get(link, "href"), tree.get(element, "alt").strip()
        holder = self._with_text(element)
        label = tree.text_in(holder) if self._within(self._all, holder) <= len("Advertisement:") else ""
        if (
            region & Region.ADVERTISEMENT
            or "sponsored" in tree.get(link, "rel")
            or _AD_ADDRESS.search(f"{source} {target}")
            or any(map(_AD_LABEL.match, (alt, label)))
        ):
            return "advertisement"
        in_body = not region and self._is_in_body(element)
        names = " ".join(names_of(tree, at) for at in self._near(element))
        # A picture in the body may well show a logo or an icon, so there only the page's own names count.
        file = "" if source.startswith("data:") else source.rpartition("/")[2].lower()
        hints = names if in_body and self.caption(element) else f"{names} {file} {'' if in_body else alt.lower()}"
        sides = [int(side) for name in ("width", "height") if re.fullmatch(r"\d{1,5}", side := tree.get(element, name))]
        if _LOGO.search(hints) or (not in_body and is_home(target) and (region & Region.FRAME or not self._is_topic)):
            return "logo"
        if _ICON.search(hints) or (sides and 1 < max(sides) <= ICON_SIDE):
            return "icon"
        is_ornament = _ORNAMENT.search(hints) or 1 in sides or element in self._wrappers
        belongs = in_body or not (region or self._is_topic) or self._is_lead(element)
        return "content" if belongs and not is_ornament else "decoration"

    def caption(self, element: int) -> str | None:
        tree = self._tree
        if (figure := self._figures[element]) and figure in self._captions:
            return tree.text_in(self._captions[figure]) or None
        for holder in self._near(element):
            inside = range(holder, tree.ends[holder])
            if self._within(self._all, holder) > CAPTION_LENGTH or len(inside) > CAPTION_LENGTH:
                break
            if any(tree.tags[other] == "img" and other != element for other in inside):
                break
            # The caption is inside the picture's box, or is the box that follows it.
            following = [
                at for at in range(inside.stop, len(tree.tags))[:1] if tree.parents[at] == tree.parents[holder]
            ]
            for other in [*reversed(inside), *following]:
                is_bare = not any(tree.tags[at] == "img" for at in range(other, tree.ends[other])) or other in inside
                if is_bare and _CAPTION.search(names_of(tree, other)) and (text := tree.text_in(other)):
                    return text
        return None

    def _near(self, element: int) -> list[int]:
        return [at for at in islice(self._tree.lineage(element), _REACH) if at not in self._wrappers]

    def _with_text(self, element: int) -> int:
        """The nearest element around this one that has text."""
        bare = []
        while element not in self._holders and not self._within(self._all, element):
            bare.append(element)
            element = self._tree.parents[element]
        holder = self._holders.get(element, element)
        self._holders.update(dict.fromkeys(bare, holder))
        return holder

    def _within(self, totals: list[int], element: int) -> int:
        blocks = self._tree.blocks_in(element)
        return totals[blocks.stop] - totals[blocks.start]

    def _place(self, element: int) -> int:
        return self._tree.block_at(self._tree.first_runs[element])

    def _is_in_body(self, element: int) -> bool:
        """Whether the text around the picture, its caption aside, was mostly kept."""
        tree = self._tree
        holder = self._with_text(element)
        if not self._kept[-1] or self._within(self._kept, holder) >= _MOSTLY * self._within(self._all, holder):
            return True
        if len(tree.blocks_in(holder)) <= _REACH and (self._figures[element] or not self._anchors[element]):
            holder = self._with_text(tree.parents[holder])
        return self._within(self._kept, holder) >= _MOSTLY * self._within(self._all, holder)

    def _is_lead(self, element: int) -> bool:
        """Whether the picture stands by the headline, or between it and the body."""
        place, marks = self._place(element), [*self._headline, *self._body[:1]]
        if self._regions[element] & ~Region.FRAME or not marks:
            return False
        if self._regions[element]:  # a page-wide header may hold the headline and its photo
            header = next((at for at in self._near(element) if self._tree.tags[at] == "header"), 0)
            return bool(header) and any(mark in self._tree.blocks_in(header) for mark in self._headline)
        return min(marks) - _LEAD_REACH // 2 <= place <= max(marks) + _LEAD_REACH
