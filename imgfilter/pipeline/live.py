"""A page that was captured in somebody else's browser."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from imgfilter.model import Page
from imgfilter.sources import Source
from imgfilter.sources.marks import mark_data

if TYPE_CHECKING:
    from imgfilter.render.live import Snapshot


@dataclass(frozen=True)
class LiveSource(Source):
    snapshot: Snapshot = field(repr=False)

    @property
    def key(self) -> str:
        """A page that was filled by `set_content` has no address to be known by."""
        return f"{self.name} {self.mark()}" if self.name.startswith("about:") else self.name

    def mark(self, known: str = "") -> str:
        html = self.snapshot.layout.html.encode(errors="replace")
        return mark_data(b"".join([html, *(data for _, data in self.snapshot.tiles)]))

    def open(self) -> Page:
        return Page(name=self.name, url=self.name, fetched=self.name.startswith(("http:", "https:")))
