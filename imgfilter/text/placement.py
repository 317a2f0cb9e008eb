"""Where a page's pictures stand in relation to its body, and which of them are a part of it."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from imgfilter.record.article import PageType
from imgfilter.text.document import Indices, Mask
from imgfilter.text.picture_files import is_image_file
from imgfilter.text.tree import HEADINGS, Tree
from imgfilter.text.vocabulary import Name

NOISE = Name.FRAME | Name.ADVERTISEMENT | Name.ASIDE
CAPTION_LENGTH = 600  # characters
_MOSTLY = 0.5
_REACH = 12  # levels between a picture or a headline and the box that it shares with its text
_TEASER_ELEMENTS = 60  # only so many are looked at
_HEADLINE_LENGTH = 8  # characters
_BYLINE_LENGTH, _LEAD_WIDTH = 100, 400  # characters, and CSS pixels
_LEAD_BLOCKS = 4  # a lead photo may stand this many blocks of text before the headline
_HEADLINE_BLOCKS = 40  # a headline that is further above the body is not the body's


class Placement:
    """`body` is the kept blocks, in order. The arrays here have a value for each element."""

    def __init__(self, tree: Tree, body: Sequence[int], headline: int | None, page_type: PageType, url: str) -> None:
        from imgfilter.text.arrays import nearest_marked, or_paths

        self.tree, self.body, self.headline, self.page_type = tree, body, headline, page_type
        self._url = url.partition("#")[0]
        flow, parents = tree.flow, tree.elements.parents
        is_kept = np.zeros(len(tree), np.bool_)
        is_kept[body] = True
        self._run_lengths = flow.edges[1:] - flow.edges[:-1]
        self.kept = self._characters(is_kept.repeat(np.diff(flow.starts, append=len(flow.owners))))
        """The characters of the body that it holds."""
        self.lengths = flow.edges[flow.last_runs] - flow.edges[flow.first_runs]
        total = self.kept.item(0)
        self.is_wrapper = self.kept >= _MOSTLY * total if total else tree.has_tag("html", "body")
        """Whether it holds most of the body, so that its names describe the page and not a part."""
        is_body = self.is_wrapper | (self.kept > _MOSTLY * self.lengths)
        names = tree.elements.names
        self.regions = or_paths(parents, np.where(is_body, names & Name.ADVERTISEMENT * ~self.is_wrapper, names))
        """The bits of `Name` that it and its ancestors have, but for those that are mostly body."""
        self._branches = nearest_marked(parents, self.kept[parents] > 0)
        self.links = tree.enclosing("a")

    def _characters(self, counted: Mask) -> Indices:
        """How many characters it holds in these runs."""
        sums = np.zeros(len(counted) + 1, np.int64)
        np.cumsum(self._run_lengths * counted, out=sums[1:])
        return sums[self.tree.flow.last_runs] - sums[self.tree.flow.first_runs]

    @cached_property
    def picture_runs(self) -> list[int]:
        return (self._run_lengths == 0).nonzero()[0].tolist()  # type: ignore[no-any-return]

    @cached_property
    def _pictures_before(self) -> list[int]:
        return [0, *(self._run_lengths == 0).cumsum().tolist()]

    def pictures_in(self, element: int) -> range:
        """As indices into `picture_runs`."""
        before, tree = self._pictures_before, self.tree
        return range(before[tree.first_runs[element]], before[tree.last_runs[element]])

    @cached_property
    def span(self) -> range:
        """The runs among which a picture of the article can stand."""
        tree = self.tree
        if self.page_type == "image" or not self.body:
            return range(len(tree.owners))
        headline = tree.blocks_in(self.headline)[:1] if self.headline is not None else ()
        first = min([self.body[0], *(block for block in headline if block > self.body[0] - _HEADLINE_BLOCKS)])
        texts_passed = 0
        while first > 0 and texts_passed <= _LEAD_BLOCKS:
            first -= 1
            texts_passed += tree.edges[tree.starts[first]] < tree.edges[tree.starts[first + 1]]
        # Pictures may follow the last text, as far as the box that holds the body goes.
        holders = int(self.is_wrapper.nonzero()[0][-1]), tree.parents[tree.boxes[self.body[-1]]]
        if self.lengths.item(holders[0]) < CAPTION_LENGTH:
            holders = tree.parents[holders[0]], holders[1]
        stops = (
            tree.last_runs[at]
            for at in holders
            if at == holders[0] or self.kept.item(at) > _MOSTLY * self.lengths.item(at)
        )
        return range(tree.starts[first], max(tree.starts[self.body[-1] + 1], *stops))

    def is_in_article(self, element: int) -> bool:
        """Judged by the picture's place alone. It may still be an icon or an advertisement."""
        tree, run = self.tree, self.tree.first_runs[element]
        if run not in self.span:
            return False
        region, block = self.regions.item(element), tree.block_at(run)
        if self.page_type == "image" or not self.body:
            return not region & NOISE
        # The branch is all that stands with the picture outside the body, such as its caption and credit.
        branch = self._branches.item(element)
        holder = tree.parents[branch]
        is_amid = self.body[0] <= block <= self.body[-1]
        is_in_text: bool = self.kept.item(holder) > _MOSTLY * (self.lengths.item(holder) - self.lengths.item(branch))
        if self.page_type == "hub":
            return is_in_text and not region & NOISE and self._is_bare(branch)
        if self._is_teaser(element, branch):
            return False
        if region & NOISE:
            is_figure = tree.enclosing("figure")[element] > 0 and not region & Name.AUTHOR
            return (is_amid and is_figure and is_in_text and self._is_close(block)) or self._is_by_headline(element)
        if block > self.body[-1]:
            return is_in_text and self._is_close(block) and self._is_bare(branch)
        if is_amid and is_in_text:
            return self._is_close(block) or self._is_bare(branch)
        return self._is_close(block) or self._is_by_headline(element) or (not is_amid and not self.destination(element))

    def _is_bare(self, branch: int) -> bool:
        """Whether it has no more text than captions would be."""
        return bool(self.lengths.item(branch) <= CAPTION_LENGTH * len(self.pictures_in(branch)))

    def _is_close(self, block: int) -> bool:
        """Whether no more text than a caption lies between the block and the body."""
        tree, following = self.tree, bisect_left(self.body, block)
        place = tree.edges[tree.starts[block]]
        gaps = [tree.edges[tree.starts[after]] - place for after in self.body[following : following + 1]]
        gaps += [place - tree.edges[tree.starts[before + 1]] for before in self.body[max(following - 1, 0) : following]]
        return min(gaps) < CAPTION_LENGTH

    def _is_by_headline(self, element: int) -> bool:
        """Whether it shares a box with the headline and little else, as in a header across the page."""
        if self.headline is None or self.regions.item(element) & ~self.regions.item(self.headline) & NOISE:
            return False
        tree = self.tree
        holder = next((at for at in islice(tree.lineage(self.headline), _REACH) if at <= element < tree.ends[at]), 0)
        other_text: int = self.lengths.item(holder) - self.kept.item(holder)
        return other_text < 2 * CAPTION_LENGTH and not self.destination(element)

    def destination(self, element: int) -> str:
        """The address of the link around an element, if that leads to another page, and not to a picture's file."""
        address = self.tree.hrefs[self.links[element]]
        is_here = address.partition("#")[0] in ("", self._url) or address.startswith("javascript:")
        return "" if is_here or is_image_file(address) else address

    def is_lead(self, element: int) -> bool:
        """Whether it is a large picture with no more than a byline between it and the headline."""
        tree, headline = self.tree, self.headline
        if headline is None or self.page_type != "topic" or 0 < (size_of(tree, element) or (0, 0))[0] < _LEAD_WIDTH:
            return False
        first, second = sorted((element, headline))
        start = tree.last_runs[first] if first == headline else tree.first_runs[first] + 1
        between = bisect_left(self.picture_runs, tree.first_runs[second]) - bisect_left(self.picture_runs, start)
        return tree.edges[tree.first_runs[second]] - tree.edges[start] < _BYLINE_LENGTH and between <= 1

    def _is_teaser(self, element: int, branch: int) -> bool:
        """Whether it stands with a link to another page, whose headline was not kept."""
        tree = self.tree
        holders = islice(tree.lineage(element), _REACH)
        holder = next((at for at in holders if at == branch or self.lengths.item(at)), element)
        if not self.lengths.item(holder):
            return False
        inside = range(holder, min(tree.ends[holder], holder + _TEASER_ELEMENTS))
        address = self.destination(element)
        headings = tree.enclosing(*HEADINGS)
        if any(headings[at] and self.links[at] and self.lengths.item(at) for at in inside):
            return True
        has_caption = any(tree.tags[at] == "figcaption" or tree.names[at] & Name.CREDIT for at in inside)
        if not address or has_caption:
            return False
        links = [self.links[element], *(at for at in inside if tree.tags[at] == "a")]
        return any(self.lengths.item(at) > _HEADLINE_LENGTH and tree.hrefs[at] == address for at in links)


def laid_out(tree: Tree, element: int, what: str) -> list[int]:
    """What render/survey.js wrote of an element, if it is on a rendered page.

    A picture's "box" is x0, y0, x1 and y1 in CSS pixels. The "text" of an element is the box around its own text,
    then its font's size and weight, and 1 if it is italic.
    """
    return tree.layout[what].get(element, [])


def size_of(tree: Tree, element: int) -> tuple[int, int] | None:
    """As it is laid out, or else as it is declared. A side that is not known is 0."""
    if box := laid_out(tree, element, "box"):
        return box[2] - box[0], box[3] - box[1]
    attributes = tree.attributes[element]
    sides = _side(attributes.get("width", "")), _side(attributes.get("height", ""))
    return sides if any(sides) else None


def _side(stated: str) -> int:
    stated = stated.removesuffix("px")
    return int(stated) if stated.isdecimal() and len(stated) < 6 else 0
