"""An output folder, for reading."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from imgfilter.causes import Cause
from imgfilter.places import as_path
from imgfilter.record import Picture, Record, Status
from imgfilter.results import page_choice
from imgfilter.results.index import Index, Progress, page_and_number
from imgfilter.results.selection import Counts, Selection
from imgfilter.text import Query

if TYPE_CHECKING:
    from imgfilter.results.picture_choice import PictureChoice, PictureIndex


class Pages(Sequence[Record]):
    """The chosen pages. Each record is read when it is asked for. `numbers` are their places in the index."""

    def __init__(self, index: Index, numbers: Sequence[int], duplicates: int = 0) -> None:
        self._index, self.numbers, self.duplicates = index, numbers, duplicates

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, at: int) -> Record: ...
    @overload
    def __getitem__(self, at: slice) -> Pages: ...
    def __getitem__(self, at: int | slice) -> Record | Pages:
        return Pages(self._index, self.numbers[at]) if isinstance(at, slice) else self._index[self.numbers[at]]

    def __iter__(self) -> Iterator[Record]:
        return (record for _, record in self.numbered())

    def numbered(self) -> Iterator[tuple[int, Record]]:
        """A record that a run has removed in the meantime is left out."""
        return ((number, record) for number in self.numbers if (record := self._index.get(number)))

    def __repr__(self) -> str:
        return f"<{len(self):,} pages>"


class Pictures(Sequence[Picture]):
    """The chosen pictures, each with its `page`. `counts` says what removed the others."""

    def __init__(self, index: Index, choice: PictureChoice) -> None:
        self._index, self.choice = index, choice

    @property
    def counts(self) -> Counts:
        return self.choice.counts

    @property
    def likeness(self) -> list[float] | None:
        """For each picture, how like it is to the phrases of `shows:`, from 0 to 1."""
        return None if self.choice.likeness is None else self.choice.likeness.round(3).tolist()

    def __len__(self) -> int:
        return len(self.choice.ids)

    @overload
    def __getitem__(self, at: int) -> Picture: ...
    @overload
    def __getitem__(self, at: slice) -> Pictures: ...
    def __getitem__(self, at: int | slice) -> Picture | Pictures:
        if isinstance(at, slice):
            return Pictures(self._index, self.choice.part(at))
        page, number = page_and_number(int(self.choice.ids[at]))
        return replace((record := self._index[page]).pictures[number], page=record)

    def __iter__(self) -> Iterator[Picture]:
        return (picture for _, _, picture in self.numbered())

    def numbered(self) -> Iterator[tuple[int, int, Picture]]:
        """Each with its page's place in the index, and its own place among that page's pictures."""
        for page, places in groupby(map(page_and_number, map(int, self.choice.ids)), lambda place: place[0]):
            if record := self._index.get(page):
                numbers = (number for _, number in places if number < len(record.pictures))
                yield from ((page, number, replace(record.pictures[number], page=record)) for number in numbers)

    def __repr__(self) -> str:
        return f"<{len(self):,} of {self.counts.total:,} pictures>"


class Results:
    """The pages and pictures of an output folder, or of an fsspec address. It takes in new records before each answer.

    `progress` is told what is being done, how far that is, and its total if that is known, during a long step.
    Raises ArgumentError if `folder` is no output folder.
    """

    def __init__(self, folder: str | os.PathLike[str], progress: Progress = lambda *_: None) -> None:
        self.folder = as_path(folder)
        self.index = Index(self.folder, progress)
        self._pictures: PictureIndex | None = None

    def pages(
        self,
        query: str | Query | None = None,
        *,
        duplicates: bool = False,
        status: Status | Literal["any"] = "ok",
        cause: Cause | str | None = None,
    ) -> Pages:
        """The pages that satisfy the query, best first, or else in the order of the records.

        Of a page and its mirrors only the best that passes is given, unless `duplicates` are asked for. Another
        `status` than "ok" gives the pages that have it.
        """
        parsed = Query(query) if isinstance(query, str) else query
        with self.index.up_to_date():
            numbers = page_choice.matching(self.index, parsed, status, cause, ranked=True)
            kept = numbers if duplicates or status != "ok" else page_choice.without_duplicates(self.index, numbers)
        return Pages(self.index, kept, len(numbers) - len(kept))

    def pictures(self, query: str | Query | None = None, where: str | None = None, **settings: Any) -> Pictures:
        """The pictures that satisfy `where`, on the pages that satisfy `query`. `settings` are fields of `Selection`.

        Of a picture's copies only the best that passes is given, unless `duplicates` are asked for.
        """
        return self.select(
            Selection(query=query.expression if isinstance(query, Query) else query, where=where, **settings)
        )

    def select(self, selection: Selection) -> Pictures:
        from imgfilter.results.picture_choice import PictureIndex

        self._pictures = self._pictures or PictureIndex(self.index)
        return Pictures(self.index, self._pictures.choose(selection))

    def categories(self) -> list[str]:
        with self.index.up_to_date():
            return [
                name for (name,) in self.index.ask("SELECT DISTINCT category FROM pages WHERE category > '' ORDER BY 1")
            ]

    def causes(self) -> list[tuple[Cause, int]]:
        """The causes of errors with their counts, the commonest first."""
        with self.index.up_to_date():
            rows = self.index.ask(
                "SELECT cause, count(*) FROM pages WHERE status = 'error' GROUP BY 1 ORDER BY 2 DESC, 1"
            )
        return [(Cause(cause), number) for cause, number in rows]

    def close(self) -> None:
        self.index.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Results({str(self.folder)!r})"
