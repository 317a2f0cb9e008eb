"""A page's cleaned text, and what a query found in it."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple, Self, TypeAlias

PageType: TypeAlias = Literal["topic", "hub", "image"]


class Link(NamedTuple):
    url: str
    text: str


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Article:
    """A page without its noise, as a record stores it. docs/text.md explains each field.

    `imgfilter.clean` gives a subclass that still has the page's tree, and works out each field when it is first read.
    """

    url: str | None
    title: str
    author: str | None
    date: str | None
    language: str | None
    page_type: PageType
    keywords: list[str]
    abstract: str
    text: str
    markdown: str
    links: list[Link]
    captions: list[str]

    @property
    def searched_text(self) -> str:
        """What a query reads beside the title: the body, and then the `captions` of its pictures."""
        return "\n\n".join([self.text, *self.captions])

    def to_json(self) -> dict[str, Any]:
        plain = {each.name: getattr(self, each.name) for each in fields(Article)}
        return plain | {"links": [link._asdict() for link in self.links]}

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Article":
        values = {each.name: stored[each.name] for each in fields(Article)}
        values["links"] = [Link(**link) for link in stored["links"]]
        return Article(**values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Article) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"<Article {self.title!r}: {self.page_type}, {len(self.text)} characters>"

    def _repr_markdown_(self) -> str:
        return self.markdown


@dataclass(frozen=True)
class Match:
    """The terms that were found, as typed, and the text around one. A query of `NOT` alone has neither."""

    terms: tuple[str, ...]
    snippet: str

    def to_json(self) -> dict[str, Any]:
        return {"terms": list(self.terms), "snippet": self.snippet}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(tuple(stored["terms"]), stored["snippet"])
