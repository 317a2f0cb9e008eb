"""The result for one source."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from imgfilter.options import Options
from imgfilter.version import __version__

if TYPE_CHECKING:
    from imgfilter.causes import Cause
    from imgfilter.errors import InputError
    from imgfilter.model import Pixels, Size, WarcOrigin
    from imgfilter.record.article import Article, Match
    from imgfilter.record.files import File
    from imgfilter.record.picture import Picture

Status: TypeAlias = Literal["ok", "filtered", "duplicate", "error"]


@dataclass(frozen=True, kw_only=True)
class InputState:
    """What a record was made from, so that a later run can tell whether it is still up to date."""

    key: str
    """What tells the input from others, however it was spelled."""
    given: str
    """The folder, list or archive in which it was found."""
    settings: str
    """A hash of the options that shape a record."""
    stamp: str
    """Changes with the input's content."""
    dependencies: Mapping[str, str]
    """A stamp for each other file that the page loaded or lacked."""


class Packed(NamedTuple):
    """A record's line of records.jsonl, and the bytes of its files by their paths."""

    line: dict[str, Any]
    files: dict[str, bytes]


@dataclass(frozen=True, kw_only=True, repr=False)
class Record:
    """The result for one source, whether just extracted or read back. docs/records.md explains each field."""

    source: str
    status: Status = "ok"
    pictures: list[Picture] = field(default_factory=list)
    article: Article | None = None
    match: Match | None = None
    error: str | None = None
    cause: Cause | None = None
    retry_after: float | None = field(default=None, compare=False)
    duplicate_of: str | None = None
    category: str | None = None
    confidence: float | None = None

    warc: WarcOrigin | None = None
    url: str | None = None
    captured_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    imgfilter: str = __version__
    options: Options = field(default_factory=Options)
    license: str | None = None
    robots: list[str] = field(default_factory=list)
    skipped: str | None = None
    removed: Mapping[str, int] = field(default_factory=dict)

    size: Size | None = None
    truncated: bool = False
    missing: int = 0
    failed_pictures: list[Picture] = field(default_factory=list)
    incomplete: bool = False

    screenshot_file: File | None = field(default=None, compare=False)
    mhtml_file: File | None = field(default=None, compare=False)
    stage_files: Mapping[str, File] = field(default_factory=dict, compare=False)

    input: InputState | None = None
    fingerprint: str | None = None

    @property
    def screenshot(self) -> Pixels | None:
        return self.screenshot_file.pixels if self.screenshot_file else None

    @property
    def mhtml(self) -> bytes | None:
        return self.mhtml_file.body if self.mhtml_file else None

    @property
    def stages(self) -> dict[str, Pixels]:
        return {name: file.pixels for name, file in self.stage_files.items()}

    def failed(self, error: InputError) -> Record:
        return replace(self, status="error", error=str(error), cause=error.cause, retry_after=error.retry_after)

    def files(self) -> Iterator[File]:
        for picture in self.pictures:
            yield from filter(None, (picture.crop, picture.original))
        yield from filter(None, (self.screenshot_file, self.mhtml_file, *self.stage_files.values()))

    def with_files(self, convert: Callable[[str, File], File]) -> Record:
        """A copy with each file converted. `convert` also gets the stem of its name, such as "001-original"."""

        def converted(stem: str, file: File | None) -> File | None:
            return convert(stem, file) if file else None

        pictures = [
            replace(each, crop=converted(f"{n:03}", each.crop), original=converted(f"{n:03}-original", each.original))
            if each.crop or each.original
            else each
            for n, each in enumerate(self.pictures, 1)
        ]
        return replace(
            self,
            pictures=pictures,
            screenshot_file=converted("screenshot", self.screenshot_file),
            mhtml_file=converted("page", self.mhtml_file),
            stage_files={name: convert(f"debug-{name}", file) for name, file in self.stage_files.items()},
        )

    def to_json(self) -> dict[str, Any]:
        """Its line of records.jsonl. The `file` of a picture that was not stored is None."""
        from imgfilter.record.lines import to_line

        return to_line(self)

    def pack(self, folder: str) -> Packed:
        """Encode the record, with its files under `folder`, for a caller that stores it in a way of its own."""
        from imgfilter.record.lines import pack

        return pack(self, folder)

    def __repr__(self) -> str:
        outcome = f"error={self.error!r}" if self.error else f"pictures={len(self.pictures)}"
        return f"Record(source={self.source!r}, status={self.status!r}, {outcome})"

    def _repr_html_(self) -> str:
        from imgfilter.record.notebook import to_html

        return to_html(self)
