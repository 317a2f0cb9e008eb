"""The pictures that a page's markup shows, each with its file, its text and its place."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import Literal, TypeAlias

from imgfilter.model import Layout, Role
from imgfilter.text.captions import caption_of
from imgfilter.text.context import naming_text
from imgfilter.text.links import absolute
from imgfilter.text.metadata import Metadata
from imgfilter.text.picture_files import Files, files_of
from imgfilter.text.placement import Placement, laid_out, size_of
from imgfilter.text.roles import role_of
from imgfilter.text.stand_ins import is_blurred, may_have_stand_ins, same_picture
from imgfilter.text.tree import HEADINGS, Tree, one_line
from imgfilter.text.vocabulary import Name

ContextSource: TypeAlias = Literal["caption", "title", "product", "link"]

_SIZE_SUFFIX = re.compile(r"-\d{2,4}x\d{2,4}(?=\.\w+$)")  # WordPress names a file's smaller copies so
_LEAST_INLINE_BYTES = 1500  # a shorter data: URL is a placeholder or an icon


@dataclass(frozen=True)
class ArticlePicture:
    """A picture as the markup has it. `element` is its number in the article's tree.

    `url` is its best and largest file, and `fallback_url` the one that a browser would load, if that is another. A
    picture with no `url` has the data: URL `inline`. The other fields are worked out when they are first read.
    """

    element: int
    url: str | None
    fallback_url: str | None
    inline: str | None = field(repr=False)
    alt: str | None
    _page: "_Page" = field(repr=False, compare=False)

    @property
    def link(self) -> str | None:
        """Where a click on it leads."""
        placement = self._page.placement
        address = placement.tree.hrefs[placement.links[self.element]]
        return None if address.startswith("#") else absolute(self._page.base, address) or None

    @property
    def declared_size(self) -> tuple[int, int] | None:
        """(width, height) in CSS pixels, as its attributes say or as it was laid out."""
        size = size_of(self._page.placement.tree, self.element)
        return size if size and all(size) else None

    @cached_property
    def caption_element(self) -> int:
        """The element that holds the caption, or 0."""
        return caption_of(self._page.placement, self.element)

    @cached_property
    def caption(self) -> str | None:
        return self._page.placement.tree.text_in(self.caption_element) or None if self.caption_element else None

    @property
    def context(self) -> str | None:
        """The visible text that names it. The text beside a logo or an advertisement does not."""
        return self._context[0] if self.context_source else None

    @property
    def context_source(self) -> ContextSource | None:
        is_unnamed = self.role in ("logo", "advertisement")
        if is_unnamed and not self.caption:  # which spares the search
            return None
        source = self._context[1]
        return None if is_unnamed and source != "caption" else source

    @cached_property
    def role(self) -> Role:
        """A teaser's picture may be `content` too. Those of the article itself are the ones with a `position`."""
        url, placement = self.fallback_url or self.url or "", self._page.placement
        return role_of(placement, self.element, url, self._is_placed, lambda: bool(self._context[0]))

    @cached_property
    def position(self) -> int | None:
        """The offset in the article's text, between two blocks, at which it stands. None outside the article."""
        return self._page.offset_of(self.element) if self.is_in_article else None

    @property
    def is_in_article(self) -> bool:
        return self._is_placed and self.role == "content"

    @property
    def _is_placed(self) -> bool:
        return self._page.is_placed(self.element)

    @cached_property
    def _context(self) -> tuple[str | None, ContextSource | None]:
        return self._page.name_of(self, is_placed=self._is_placed)


class _Page:
    """What a picture asks of its page. It holds no pictures, since a cycle would keep the page in memory."""

    def __init__(self, placement: Placement, metadata: Metadata, base: str) -> None:
        self.placement, self.base, self._metadata, self._tree = placement, base, metadata, placement.tree
        self._placed: dict[int, bool] = {}

    def is_placed(self, element: int) -> bool:
        """Whether it stands where a picture of the article would."""
        if element not in self._placed:
            self._placed[element] = self.placement.is_in_article(element)
        return self._placed[element]

    def offset_of(self, element: int) -> int:
        """A picture that follows text in its block stands after that block."""
        tree, run = self._tree, self._tree.first_runs[element]
        block = tree.block_at(run)
        is_after = tree.flow.text[tree.edges[tree.starts[block]] : tree.edges[run]].strip()
        return self._offsets[(bisect_right if is_after else bisect_left)(self.placement.body, block)]

    def name_of(self, picture: ArticlePicture, *, is_placed: bool) -> tuple[str | None, ContextSource | None]:
        """The text that names a picture, and where that came from."""
        placement, element = self.placement, picture.element
        if picture.caption and not _is_card_text(self._tree, picture.caption_element):
            return picture.caption, "caption"
        is_own = is_placed and not placement.destination(element)
        if is_own and (product := self._metadata.product):
            return product.name, "product"
        if is_own and placement.is_lead(element):
            return self._metadata.title.text, "title"
        if found := naming_text(placement, element):
            return found[0], "link" if found[1] else "title"
        return (picture.caption, "caption") if picture.caption else (None, None)

    @cached_property
    def _offsets(self) -> list[int]:
        """Of each block of the body in the text, and then the text's length."""
        texts = self._tree.texts_of(self.placement.body)
        offsets = [0, *accumulate(len(text) + 2 if text else 0 for text in texts)]
        return [min(offset, max(offsets[-1] - 2, 0)) for offset in offsets]


class Pictures:
    """Finds the pictures of one page. `base` is what its addresses are relative to."""

    def __init__(self, placement: Placement, metadata: Metadata, base: str) -> None:
        self.placement, self._page, self._tree = placement, _Page(placement, metadata, base), placement.tree
        self._elements = [self._tree.owners[run] for run in placement.picture_runs]
        self._may_have_stand_ins = may_have_stand_ins(self._tree)
        self._found: dict[int, ArticlePicture] = {}

    def at(self, element: int) -> ArticlePicture:
        """The picture that this element shows or stands in for."""
        if element not in self._found:
            elements = same_picture(self.placement, element) if self._may_have_stand_ins else [element]
            self._found.update(dict.fromkeys(elements, self._picture(elements)))
        return self._found[element]

    @cached_property
    def in_article(self) -> list[ArticlePicture]:
        """Each file once. One whose file the markup does not name is listed too, as it may have a caption."""
        runs, span = self.placement.picture_runs, self.placement.span
        near = self._elements[bisect_left(runs, span.start) : bisect_left(runs, span.stop)]
        found = (self.at(element) for element in near if self._page.is_placed(element))
        return _distinct(picture for picture in found if picture.is_in_article)

    def all(self) -> list[ArticlePicture]:
        """Each file once. Where the page shows one twice, the picture in the article is the one that is listed."""
        found = _distinct([*self.in_article, *map(self.at, self._elements)])
        return sorted((picture for picture in found if picture.url or picture.inline), key=attrgetter("element"))

    def painted_by(self, element: int) -> ArticlePicture:
        """As `at`. A carousel may have its copy of a slide on screen, which the tree hides for the slide itself."""
        picture = self.at(element)
        return picture if self._tree.flow.is_shown[element] else self._by_url.get(picture.url, picture)

    def out_of_sight(self, seen: Sequence[ArticlePicture], layout: Layout) -> list[ArticlePicture]:
        tree = self._tree
        nodes, urls = set(tree.nodes.values()), {picture.url for picture in seen} - {None}
        in_carousel, found = tree.nearest(tree.elements.names & Name.SLIDE > 0), []
        for picture in self.all():
            element, box = picture.element, laid_out(tree, picture.element, "box")
            if picture.url in urls or picture in seen or (box and box[1] * layout.scale >= layout.height):
                continue
            is_slide = in_carousel[element] and not self.placement.is_wrapper[in_carousel[element]]
            # One that the layout lists lies under another, or shows only its edge. One that it does not list is
            # scrolled out of its box, or lies in a hidden part.
            if is_slide or (element not in nodes and (box or picture.is_in_article)):
                found.append(picture)
        return found

    @cached_property
    def _by_url(self) -> dict[str | None, ArticlePicture]:
        return {picture.url: picture for picture in self.all() if picture.url}

    def _picture(self, elements: list[int]) -> ArticlePicture:
        tree, link = self._tree, self.placement.links[elements[0]]
        is_alone = link and len(self.placement.pictures_in(link)) <= len(elements)
        address = tree.hrefs[link] if is_alone else ""
        images = [image for element in elements if (image := _image_in(tree, element))]
        files = [files_of(tree, image, address, self._page.base) for image in images] or [Files("", "", "")]
        if len(files) > 1:  # the real picture follows its placeholder, unless the placeholder names it
            real = [own for image, own in zip(images, files, strict=True) if own.best and not is_blurred(tree, image)]
            files = [own for own in files if own.best and own.best != own.loaded] or real[::-1] or files
        best, loaded, inline = files[0]
        alts = [one_line(alt) for image in images if (alt := tree.attributes[image].get("alt")) is not None]
        return ArticlePicture(
            element=next((at for at in elements if tree.tags[at] != "noscript"), elements[0]),
            url=best or None,
            fallback_url=loaded if loaded and loaded != best else None,
            inline=inline if len(inline) >= _LEAST_INLINE_BYTES else None,
            alt=max(alts, key=len, default=None),
            _page=self._page,
        )


def _image_in(tree: Tree, element: int) -> int:
    """The element itself, or the image in a `<noscript>`. An image of one pixel counts visitors, and gives 0."""
    if tree.tags[element] != "noscript":
        return element
    image = next((at for at in range(element, tree.ends[element]) if tree.tags[at] == "img"), 0)
    return 0 if 1 in (size_of(tree, image) or ()) else image


def _is_card_text(tree: Tree, caption: int) -> bool:
    """Themes call all the text of a card or a slide its caption. Its heading is then what names the picture."""
    return len(tree.blocks_in(caption)) > 1 and not HEADINGS.isdisjoint(tree.tags[caption : tree.ends[caption]])


def _distinct(pictures: Iterable[ArticlePicture]) -> list[ArticlePicture]:
    found: dict[str | int, ArticlePicture] = {}
    for picture in pictures:
        found.setdefault(picture.url or picture.inline or picture.element, picture)

    def is_smaller_copy(picture: ArticlePicture) -> bool:
        whole = found.get(_SIZE_SUFFIX.sub("", picture.url or ""), picture)
        return whole is not picture and whole.is_in_article >= picture.is_in_article

    return [picture for picture in found.values() if not is_smaller_copy(picture)]
