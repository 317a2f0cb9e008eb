"""What a page says about itself: title, author, date and language."""

import datetime
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

import numpy as np

from imgfilter.text.language import language_of
from imgfilter.text.linked_data import Thing, listed, plain, properties, property_text, things_in
from imgfilter.text.products import Product, product_of
from imgfilter.text.titles import Title, find_title
from imgfilter.text.tree import Tree, one_line
from imgfilter.text.vocabulary import Name

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_AUTHOR_NAME = re.compile(
    r"(?:author|byline)(?![-_]*(?:bio|butt|cred|date|desc|job|loc|role|stat|title))", re.IGNORECASE
)
_AUTHOR_TAGS = "author", "article:author", "dc.creator", "citation_author"
_AUTHOR_LEAD = re.compile(r"^(?:(?:\w+ )?(?:[Bb]y(?![a-z])|BY\b):?|(?i:author):|作者\s*[:：]?)\s*")
_AUTHOR_END = re.compile(
    r"\s*(?:[|·•/—»]|(?<![A-Za-z_\d])\d|\d+[-:./]\d|,? (?:on|in|at|[Pp]ublished|[Uu]pdated)\b"
    r"|[来來]源|发[布表]|时间|日期|分享).*"
)
# A label, an address, a role in a thread, or what is left of a date.
_NO_NAME = re.compile(
    rf"http.*|.*[:：]|home|(?:\w+ )?author|(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?(?:{'|'.join(_MONTHS)})", re.I
)
_BYLINE = re.compile(
    r"(?:^|[|·•] )[Bb]y ((?:[A-Z][\w.'’-]*(?: and | |$|(?=,))){2,5})|(?:作者|记者|記者)\s*[:：/ ]\s*([^\s|)）]+)"
)
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR, _DAY = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = (
    rf"(?<!\d){_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?{_DAY}(?!\d)",
    rf"\b{_MONTH} {_DAY},? {_YEAR}",
    rf"\b{_DAY} {_MONTH},? {_YEAR}",
)
_DATE_NAMES = ("article:published_time", "datepublished", "pubdate", "publishdate", "date", "dc.date", "dcterms.date")
_MEMBER_DATE = re.compile(r"\b(?:joined|join date|registered|founded|member since)\b|[注註][册冊]|加入", re.IGNORECASE)
_LATER_DATE = re.compile(r"\W*(?:last |updated|edited|最[后後]|更新|编辑于)", re.IGNORECASE)
_BYLINE_LENGTH, _BYLINE_REACH = 120, 8  # characters in a byline, and blocks between it and the body's start
_LABEL_LENGTH = 14  # characters: too few to hold a date too
_MOST_AUTHORS = 50


class Metadata:
    """Each field is read on first use. `body` is the blocks that were kept."""

    def __init__(self, tree: Tree, body: Sequence[int]) -> None:
        self._tree, self._body = tree, body

    def declared(self, *names: str) -> str:
        """The content of the first of these `<meta>` tags that the page has."""
        return next(filter(None, map(self._tags.get, names)), "")

    @cached_property
    def title(self) -> Title:
        stated = self.declared("og:title", "twitter:title"), one_line(self._tree.title)
        return find_title(self._tree, self._body, stated, self.declared("og:site_name"))

    @cached_property
    def author(self) -> str | None:
        """All the authors, with commas between them."""
        for stated in self._authors():
            names = (_AUTHOR_END.sub("", _AUTHOR_LEAD.sub("", name)).strip(" ,-") for name in stated[:_MOST_AUTHORS])
            if found := [name for name in names if 1 < len(name) < _BYLINE_LENGTH and not _NO_NAME.fullmatch(name)]:
                return ", ".join(dict.fromkeys(found))
        return None

    @cached_property
    def date(self) -> str | None:
        return next(filter(None, map(_iso_date, self._dates())), None)

    @cached_property
    def product(self) -> Product | None:
        return product_of(self._tree)

    def language(self, text: str) -> str | None:
        stated = "".join(self._tree.get(root, "lang") for root in self._tree.find("html"))
        return language_of(text, stated or self.declared("content-language", "og:locale"))

    @cached_property
    def _tags(self) -> dict[str, str]:
        return {
            name.lower(): content
            for meta in reversed(self._tree.metas)
            for key in ("name", "property", "itemprop", "http-equiv")
            if (name := meta.get(key)) and (content := one_line(meta.get("content") or ""))
        }

    @cached_property
    def _things(self) -> list[Thing]:
        return things_in(self._tree)

    @cached_property
    def _opening(self) -> list[int]:
        """The blocks where a byline stands: after the headline, and around the start of the body."""
        headline = self.title.headline
        starts = [*self._tree.blocks_in(headline)[-1:]] if headline is not None else []
        near = [start + step for start in [*starts, *self._body[:1]] for step in range(_BYLINE_REACH)]
        near += [start - step for start in self._body[:1] for step in (1, 2)]
        return [block for block in dict.fromkeys(near) if 0 <= block < len(self._tree)]

    def _inside_opening(self) -> Iterator[int]:
        """The elements that hold a part of one opening block, and nothing else."""
        tree = self._tree
        for block in sorted(self._opening):
            runs = tree.runs_of(block)
            for element in range(*(bisect_left(tree.first_runs, run) for run in (runs.start, runs.stop))):
                if len(tree.blocks_in(element)) == 1:
                    yield element

    def _bylines(self) -> Iterator[str]:
        """The short blocks of the opening, but for those that say when a forum's member joined."""
        for block in self._opening:
            if len(text := self._tree.text_of(block)) < _BYLINE_LENGTH:
                label = self._tree.text_of(block - 1) if block else ""
                if not (_MEMBER_DATE.search(text) or (len(label) < _LABEL_LENGTH and _MEMBER_DATE.match(label))):
                    yield text

    def _authors(self) -> Iterator[list[str]]:
        """The names that each source gives, the most trusted source first."""
        tree = self._tree
        named = {str(thing["@id"]): thing.get("name") for thing in self._things if "@id" in thing}
        for thing in self._things:
            people = listed(thing.get("author"))
            yield [
                plain(one.get("name") or named.get(str(one.get("@id"))) if isinstance(one, dict) else one)
                for one in people
            ]
        yield self._microdata_authors()
        for name in _AUTHOR_TAGS:
            own = (meta for meta in tree.metas if (meta.get("name") or meta.get("property", "")).lower() == name)
            yield [one_line(meta.get("content", "")) for meta in own] if name in self._tags else []
        marked = [at for at in self._inside_opening() if tree.names[at] & Name.AUTHOR and self._is_authors_name(at)]
        del marked[_MOST_AUTHORS:]
        for element in marked:
            # One byline may name each of its authors in an element of the same kind.
            same = [at for at in marked if tree.markup.signatures[at] == tree.markup.signatures[element]]
            yield [tree.text_in(at) for at in same if tree.blocks_in(at) == tree.blocks_in(element)]
        yield from ([found[1] or found[2]] for line in self._bylines() if (found := _BYLINE.search(line)))

    def _is_authors_name(self, element: int) -> bool:
        return bool(_AUTHOR_NAME.search(" ".join(self._tree.get(element, key) for key in ("class", "rel", "itemprop"))))

    def _microdata_authors(self) -> list[str]:
        """Those of the page's first item that has any, unless that is a comment or a review."""
        tree = self._tree
        if not (authors := list(islice(properties(tree, "author"), _MOST_AUTHORS))):
            return []
        is_item = np.zeros(len(tree.parents), np.bool_)
        is_item[[element for element, _ in tree.values_of("itemtype")]] = True
        items = tree.nearest(is_item)
        item = items[tree.parents[authors[0]]]
        if tree.get(item, "itemtype").endswith(("Comment", "Review")):
            return []
        own = (author for author in authors if items[tree.parents[author]] == item)
        return [property_text(tree, next(properties(tree, "name", author), author)) for author in own]

    def _dates(self) -> Iterator[str]:
        tree = self._tree
        yield from map(self.declared, _DATE_NAMES)
        yield from (str(thing.get("datePublished")) for thing in self._things)
        times = tree.find("time")
        yield from (tree.get(at, "datetime") for at in times if tree.block_at(tree.first_runs[at]) in self._opening)
        yield from sorted(self._bylines(), key=lambda line: bool(_LATER_DATE.match(line)))


def _iso_date(text: str) -> str | None:
    for pattern in _DATES:
        if found := re.search(pattern, text.lower()):
            month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"]) + 1
            with suppress(ValueError):
                return datetime.date(int(found["year"]), month, int(found["day"])).isoformat()
    return None
