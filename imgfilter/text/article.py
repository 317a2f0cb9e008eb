"""The cleaned page."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from html import escape
from typing import NamedTuple, Self

from imgfilter.charset import decode_html
from imgfilter.errors import ArgumentError
from imgfilter.model import Box, Layout
from imgfilter.record.article import Article, Link, PageType
from imgfilter.text.links import base_of, links_in
from imgfilter.text.markdown import to_markdown
from imgfilter.text.metadata import Metadata
from imgfilter.text.pictures import ArticlePicture, Pictures
from imgfilter.text.placement import Placement
from imgfilter.text.summary import abstract_of, keywords_of
from imgfilter.text.tree import Tree
from imgfilter.text.words import GAP, tokens


class Transcript(NamedTuple):
    """What OCR read: paragraphs with a blank line between them, and each line with its box."""

    text: str
    lines: list[tuple[Box, str]]


class ParsedArticle(Article):
    """A page without its noise. Each field is worked out when it is first read.

    `tree` holds all visible blocks, and `body` the numbers of those whose text was kept.
    """

    def __init__(self, tree: Tree, body: list[int], page_type: PageType, url: str | None = None) -> None:
        vars(self).update(page_type=page_type, url=url)  # the base class is frozen
        self.tree, self.body = tree, body
        self.lines: list[tuple[Box, str]] = []
        """On a screenshot, each line that was read, with its box."""
        self._metadata = Metadata(tree, body)

    @classmethod
    def from_text(cls, text: str | Transcript) -> Self:
        """An article of plain text, such as OCR gives. Blank lines part its blocks, and all are kept."""
        from imgfilter.text.parsing import parse

        text, lines = (text, []) if isinstance(text, str) else text
        paragraphs = (escape(part).replace("\n", "<br>") for part in text.split("\n\n"))
        tree = parse("".join(f"<p>{paragraph}</p>" for paragraph in paragraphs), "")
        article = cls(tree, list(range(len(tree))), "topic")
        article.lines = lines
        return article

    @cached_property
    def title(self) -> str:
        """The headline, without the site's name."""
        return self._metadata.title.text

    @property
    def headline(self) -> int | None:
        """The element of `tree` that shows the title."""
        return self._metadata.title.headline

    @cached_property
    def author(self) -> str | None:
        return self._metadata.author

    @cached_property
    def date(self) -> str | None:
        """The day of publication, as YYYY-MM-DD."""
        return self._metadata.date

    @cached_property
    def language(self) -> str | None:
        """An ISO 639 code, such as "en" or "zh"."""
        return self._metadata.language(self.text)

    @cached_property
    def text(self) -> str:
        """The body, with a blank line between blocks."""
        return self._join(self.body)

    @cached_property
    def page_text(self) -> str:
        """All visible text, noise included."""
        return self._join(range(len(self.tree)))

    @cached_property
    def markdown(self) -> str:
        """The body with its headings, lists, tables, code, links and pictures."""
        return to_markdown(self.tree, self.illustrated, self.body, self._pictures.in_article, self.base)

    @cached_property
    def keywords(self) -> list[str]:
        return keywords_of(self.title, self.text)

    @cached_property
    def abstract(self) -> str:
        """The page's own description, if that says more than its title, or else its opening sentences."""
        description = self._metadata.declared("description", "og:description")
        says_more = set(tokens(description)) - {GAP, *tokens(f"{self.title} {self.tree.title}")}
        return description if says_more else abstract_of(self.title, self.text)

    @cached_property
    def links(self) -> list[Link]:
        """The links in the body. They are absolute if the page's address is known."""
        return links_in(self.tree, self.illustrated, self.url or "", self.base)

    @cached_property
    def pictures(self) -> list[ArticlePicture]:
        """Each picture that the markup shows, once, in the page's order. The article's own have a `position`."""
        return self._pictures.all()

    @cached_property
    def captions(self) -> list[str]:
        """The captions and alternative texts of the content pictures, each once, less those of a story's teasers."""
        own = self._pictures.in_article if self.page_type == "topic" else self.pictures
        texts = (text for each in own if each.role == "content" for text in (each.caption, each.alt))
        return list(dict.fromkeys(filter(None, texts)))

    def picture_at(self, node: int) -> ArticlePicture | None:
        """The picture that an element of a rendered page paints, by the element's number in the layout."""
        element = self.tree.nodes.get(node)
        return None if element is None else self._pictures.painted_by(element)

    def pictures_out_of_sight(self, seen: Sequence[ArticlePicture], layout: Layout) -> list[ArticlePicture]:
        """A rendered page's slides, and the article's pictures in closed panels, that are none of those `seen`."""
        return self._pictures.out_of_sight(seen, layout)

    def _join(self, blocks: Iterable[int]) -> str:
        return "\n\n".join(filter(None, self.tree.texts_of(blocks)))

    @cached_property
    def base(self) -> str:
        """What the page's addresses are relative to."""
        return base_of(self.tree, self.url or "")

    @cached_property
    def placement(self) -> Placement:
        return Placement(self.tree, self.body, self.headline, self.page_type, self.url or "")

    @cached_property
    def _pictures(self) -> Pictures:
        return Pictures(self.placement, self._metadata, self.base)

    @cached_property
    def illustrated(self) -> list[int]:
        """The body, and the blocks of its pictures and their captions."""
        tree, pictures = self.tree, self._pictures.in_article
        blocks = {tree.block_at(tree.first_runs[picture.element]) for picture in pictures}
        blocks.update(*(tree.blocks_in(at) for picture in pictures if (at := picture.caption_element)))
        return sorted(blocks.union(self.body))


def clean(html: str | bytes, url: str | None = None) -> ParsedArticle:
    """Remove a page's noise, with no browser. `url` is the page's address, against which links are resolved.

    A page past the limits of size or nesting raises `InputError`.

    >>> clean("<nav><a href='/'>Home</a></nav><p>The tide turned at noon, and the boats came in.</p>").text
    'The tide turned at noon, and the boats came in.'
    """
    from imgfilter.text.body import read_page  # these two load numba
    from imgfilter.text.scorer import shipped_scorer

    if not isinstance(html, str | bytes):
        raise ArgumentError(f"html must be the page's markup, as str or bytes, not {type(html).__name__}")
    markup = decode_html(html) if isinstance(html, bytes) else html.removeprefix("\ufeff")
    tree, body = read_page(markup, url or "", shipped_scorer())
    return ParsedArticle(tree, body.blocks, body.page_type, url)
