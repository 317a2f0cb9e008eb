"""What every kind of input can be asked. A source is frozen and picklable, and reads nothing until it is opened."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from imgfilter.causes import Cause
from imgfilter.errors import InputError

if TYPE_CHECKING:
    from imgfilter.capture import Opened
    from imgfilter.model import WarcOrigin
    from imgfilter.options import Options


@dataclass(frozen=True)
class Source(ABC):
    """One input. `name` is its path or URL, with no secret in it. A subclass needs only `open`."""

    name: str

    @abstractmethod
    def open(self) -> Opened:
        """Give the page, or a screenshot's pixels. Raises InputError."""

    @property
    def warc(self) -> WarcOrigin | None:
        """The WARC record that it comes from."""
        return None

    # For scheduling.

    @property
    def host(self) -> str | None:
        """The host that opening it asks, if it is a URL."""
        return None

    def needs_browser(self, options: Options) -> bool:
        return not (options.text_only or options.no_browser)

    def may_download(self, options: Options) -> bool:
        """Whether, with no browser, it may spend most of its time waiting for a server."""
        return not (options.text_only or options.offline)

    def portable(self, asked: Iterable[str], options: Options) -> Source:
        """The source for a machine that has none of our files, with those that its page `asked` for before."""
        return self

    @property
    def carried(self) -> Mapping[str, object] | None:
        """If it is a portable page, the file at each URL that it has the answer for, or None where there is none."""
        return None

    # For resuming.

    @property
    def key(self) -> str:
        """What tells it from other inputs, however it was spelled. It is stored, so it holds no secret."""
        return self.name

    @property
    def secret_key(self) -> str:
        """As `key`, but it also tells apart two URLs that differ only in a secret. It is never stored."""
        return self.key

    @property
    def is_gone(self) -> bool:
        """Whether it is a file that can no longer be read."""
        return False

    def stamp(self, known: str = "") -> str:
        """What changes with its content; see `stamps`. `known` is an earlier stamp, which may save reading it."""
        return ""

    def has_moved_from(self, key: str, stamp: str) -> bool:
        """Whether it is the file that had this key and stamp, in a new place."""
        return False

    def has_changed_since(self, stamp: str) -> bool:
        """Whether it is a file whose content is now another, so that its earlier record no longer describes it."""
        return False

    def dependencies(self, asked: Iterable[str]) -> dict[str, str]:
        """What to note about the URLs that its page looked up, so that `are_current` can check them later."""
        return {}

    def are_current(self, dependencies: Mapping[str, str]) -> bool:
        return True


@dataclass(frozen=True)
class FailedSource(Source):
    """An input that is already known to be unusable, so that it gets its error record like any other."""

    cause: Cause
    detail: str = ""

    @classmethod
    def of(cls, name: str, error: InputError) -> Self:
        return cls(name, error.cause, error.detail)

    def open(self) -> Opened:
        raise InputError(self.name, self.cause, self.detail)
