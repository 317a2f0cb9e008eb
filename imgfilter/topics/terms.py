"""What the classifier reads of a page: its terms, in separate fields, and its links."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from urllib.parse import unquote, urlsplit

from imgfilter.text import ParsedArticle
from imgfilter.text.links import absolute, base_of, links_in
from imgfilter.text.tree import HEADINGS
from imgfilter.text.words import UNSPACED, words

TITLE_WEIGHT = 10
TAG_WEIGHTS = {"h1": 5, "h2": 4, "h3": 4, "h4": 3, "h5": 3, "h6": 3, "b": 3, "strong": 3}
MAX_CHARACTERS = 200_000  # of a page's body; more says nothing new about its topic
_OPENING_WORDS = 40
_INDEX_PAGE = re.compile(r"/(?:(?:index|default)\.\w+)?$", re.IGNORECASE)
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")


@dataclass(frozen=True)
class Document:
    """A page's words. `emphasized` has those under a tag of more weight, with that weight, and `url` is on the web.

    `links` gives the anchor text for the `address` of each linked page. The body links to those in `related`.
    """

    url: str
    address: str
    site: str
    title: list[str]
    headings: list[str]
    body: list[str]
    emphasized: list[tuple[int, list[str]]]
    links: dict[str, str]
    related: frozenset[str]

    def terms(self, field: str) -> Iterable[str]:
        """Each term of a field, as often as it counts."""
        match field:
            case "words":
                return self.title + self.body
            case "tagged":
                return chain(self.title * TITLE_WEIGHT, self.body, *(part * (n - 1) for n, part in self.emphasized))
            case "title":
                return self.title
            case "headings":
                return self.headings
            case "opening":
                return self.body[:_OPENING_WORDS]
            case "pairs":
                return map(" ".join, pairwise(self.body))
            case "characters":
                return "".join(_UNSPACED_RUN.findall("".join(self.title + self.body)))
            case "url":
                # A local path is no address: it may well name the page's class.
                return _url_terms(self.url) if self.site else ()
        raise KeyError(field)


def read_document(article: ParsedArticle, url: str | None = None, *, is_alone: bool = False) -> Document:
    """`url` is the page's address on the web, where the article has another or none. A page alone needs no links."""
    tree, url = article.tree, url or article.url or ""
    headings, body, emphasized = list[str](), list[str](), list[tuple[int, list[str]]]()
    for weight, is_heading, text in _stretches(article):
        body += (part := list(map(sys.intern, words(text))))
        if is_heading:
            headings += part
        if weight > 1:
            emphasized.append((weight, part))
    links, related = ({}, frozenset[str]()) if is_alone else _linked_addresses(article, url)
    title = words(tree.title or article.title)
    return Document(url, address_of(url), _site_of(url), title, headings, body, emphasized, links, related)


def _linked_addresses(article: ParsedArticle, url: str) -> tuple[dict[str, str], frozenset[str]]:
    tree = article.tree
    every_link = links_in(tree, range(len(tree)), url, base_of(tree, url))
    related = frozenset(address_of(absolute(url, link.url)) for link in article.links)
    return {address_of(link.url): link.text for link in every_link}, related


@lru_cache(4096)
def address_of(url: str) -> str:
    """One spelling for a page's URLs.

    >>> address_of("https://www.Example.com/a%20b/index.html#top")
    'example.com/a b'
    """
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    path = _INDEX_PAGE.sub("", unquote(parts.path))
    return parts.netloc.lower().removeprefix("www.") + path + (parts.query and f"?{parts.query}")


def _site_of(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").removeprefix("www.")
    except ValueError:
        return ""


def _stretches(article: ParsedArticle) -> list[tuple[int, bool, str]]:
    """The body as stretches of text under one tag weight, each with whether it is a heading. Alt text counts."""
    tree = article.tree
    weights = [1] * len(tree.tags)
    for element, tag in enumerate(tree.tags):
        weights[element] = max(weights[tree.parents[element]], TAG_WEIGHTS.get(tag, 1))
    headings = tree.enclosing(*HEADINGS)
    stretches: list[tuple[int, bool, list[str]]] = []
    characters_left = MAX_CHARACTERS
    for block in article.illustrated:
        for run in tree.runs_of(block):
            owner = tree.owners[run]
            text = (tree.runs[run] or f" {tree.get(owner, 'alt')} ")[:characters_left]
            characters_left -= len(text)
            kind = weights[owner], headings[owner] > 0
            if not stretches or stretches[-1][:2] != kind:
                stretches.append((*kind, []))
            stretches[-1][2].append(text)
        stretches[-1][2].append("\n")
    return [(weight, is_heading, "".join(parts)) for weight, is_heading, parts in stretches]


def _url_terms(url: str) -> list[str]:
    """The words of the path, and the shapes of its last two parts, such as "~a/" for a person's folder."""
    path = _INDEX_PAGE.sub("/", unquote(urlsplit(url).path) or "/").lower()
    shape = re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", path)).split("/")
    *_, folder, file = path.split("/")
    terms = [*words(re.sub(r"\d+", " ", path)), f"depth {len(shape)}", "/".join(shape), "…/" + "/".join(shape[-2:])]
    return [*terms, f"…/{file}", *(["named as its folder"] if file.partition(".")[0] == folder.lstrip("~") else [])]
