"""Find an output folder's pages by their cleaned text."""

from dataclasses import dataclass, field
from typing import Self

from imgfilter.record import Record
from imgfilter.results import Results
from imgfilter.text import Query

_OPENING = 160  # characters shown of a page that has no hit to show


@dataclass(frozen=True)
class Hit:
    """A page that was found, with the text around its first hit."""

    source: str
    title: str
    snippet: str
    record: Record = field(repr=False)

    @classmethod
    def of(cls, record: Record, query: Query | None) -> Self:
        title, text = (record.article.title, record.article.searched_text) if record.article else ("", "")
        text = text.removeprefix(f"{title}\n\n")
        return cls(record.source, title, (query and query.snippet(text)) or " ".join(text[:_OPENING].split()), record)


class Index(Results):
    """`Results` that can also give snippets."""

    def search(self, query: str | Query, *, limit: int | None = None, duplicates: bool = False) -> list[Hit]:
        """The pages whose title and cleaned text satisfy the query, best first by BM25."""
        parsed = Query(query) if isinstance(query, str) else query
        return [Hit.of(record, parsed) for record in self.pages(parsed, duplicates=duplicates)[:limit]]
