"""What the classifier reads of a page: its terms, counted in separate fields, and its links."""

import re
from collections import Counter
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
    """`links` gives the anchor text for the `address` of each linked page. The body links to those in `related`."""

    address: str
    site: str
    fields: dict[str, Counter[str]]
    links: dict[str, str]
    related: frozenset[str]


def read_document(article: ParsedArticle, url: str | None = None, *, is_alone: bool = False) -> Document:
    """`url` is the page's address on the web, where the article has another or none. A page alone needs no links."""
    title = words(article.tree.title or article.title)
    stretches = [(weight, is_heading, words(text)) for weight, is_heading, text in _stretches(article)]
    body = [word for *_, part in stretches for word in part]
    plain = Counter(title + body)
    tagged = plain.copy()
    for weight, _, part in [(TITLE_WEIGHT, False, title), *stretches]:
        if weight > 1:
            tagged.update(part * (weight - 1))
    url = url or article.url or ""
    site = _site_of(url)
    fields = {
        "words": plain,
        "tagged": tagged,
        "title": Counter(title),
        "headings": Counter(chain.from_iterable(part for _, is_heading, part in stretches if is_heading)),
        "opening": Counter(body[:_OPENING_WORDS]),
        "pairs": Counter(map(" ".join, pairwise(body))),
        "characters": Counter("".join(_UNSPACED_RUN.findall("".join(title + body)))),
        # A local path is no address: it may well name the page's class.
        "url": Counter(_url_terms(url) if site else ()),
    }
    if is_alone:
        return Document(address_of(url), site, fields, {}, frozenset())
    tree = article.tree
    every_link = links_in(tree, range(len(tree)), url, base_of(tree, url))
    links = {address_of(link.url): link.text for link in every_link}
    related = frozenset(address_of(absolute(url, link.url)) for link in article.links)
    return Document(address_of(url), site, fields, links, related)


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
    room = MAX_CHARACTERS
    for block in article.illustrated:
        for run in tree.runs_of(block):
            owner = tree.owners[run]
            text = (tree.runs[run] or f" {tree.get(owner, 'alt')} ")[:room]
            room -= len(text)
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
