"""A WARC or WACZ file as a whole, before it is opened into its pages."""

from dataclasses import dataclass, field

from imgfilter.capture import Opened
from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.places import as_path, stamp_of
from imgfilter.sources.base import Source
from imgfilter.sources.remote import reading


@dataclass(frozen=True)
class ArchiveSource(Source):
    """`place` is its absolute path or its address. One that `stands_alone` looks for no file in other archives."""

    place: str = field(repr=False)
    stands_alone: bool = False

    def open(self) -> Opened:
        raise InputError(self.name, Cause.MANY_PAGES, "give an archive to `imgfilter extract`, or to find_sources")

    @property
    def key(self) -> str:
        return self.name if "://" in self.place else self.place

    def stamp(self, known: str = "") -> str:
        """Raises InputError."""
        with reading(self.name):
            return stamp_of(as_path(self.place))
