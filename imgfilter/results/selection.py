"""What is asked of an output folder, and what that came to."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from imgfilter.errors import ArgumentError
from imgfilter.text import Query

if TYPE_CHECKING:
    from imgfilter.selection.where import Where


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Search, export, the viewer and `Results` all choose by one of these. docs/choosing.md explains each field."""

    query: str | None = None
    where: str | None = None
    duplicates: bool = False
    image: Literal["crop", "original"] = "crop"
    likeness: float | None = None
    sort: Literal["input", "likeness"] = "input"
    vision_model: str | None = None

    def __post_init__(self) -> None:
        _ = self.page_query, self.picture_query  # a mistake in either is reported before any work
        if self.image not in ("crop", "original") or self.sort not in ("input", "likeness"):
            raise ArgumentError("image must be 'crop' or 'original', and sort must be 'input' or 'likeness'")
        if self.likeness is not None and not 0 <= self.likeness <= 1:
            raise ArgumentError(f"likeness must be from 0 to 1, not {self.likeness!r}")
        if (self.sort == "likeness" or self.likeness is not None) and not self.phrases:
            raise ArgumentError("likeness is to a phrase, so it needs a condition such as --where 'shows:food'")

    @cached_property
    def page_query(self) -> Query | None:
        return None if self.query is None else Query(self.query)

    @cached_property
    def picture_query(self) -> Where | None:
        if self.where is None:
            return None
        from imgfilter.selection.where import Where

        return Where(self.where)

    @property
    def phrases(self) -> list[str]:
        return self.picture_query.phrases if self.picture_query else []

    def flags(self) -> str:
        """
        >>> Selection(query="sea wall", duplicates=True).flags()
        "--query 'sea wall' --duplicates"
        """
        words: list[str] = []
        for name in self.__dataclass_fields__:
            if (value := getattr(self, name)) != getattr(Selection, name):
                words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return shlex.join(words)

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}  # without what was parsed


@dataclass(frozen=True, kw_only=True)
class Counts:
    """Of `total` pictures, each condition `removed` some of those that were left, and then `duplicates` were folded."""

    total: int
    removed: Mapping[str, int] = field(default_factory=dict)
    duplicates: int = 0
    without_role: int = 0
    """How many of them a condition on the role could not judge, since a screenshot's pictures have none."""

    @property
    def passed(self) -> int:
        return self.total - sum(self.removed.values()) - self.duplicates

    def lines(self) -> list[str]:
        lines = [f"{self.passed:,} of {self.total:,} pictures passed"]
        lines += [f"  {condition} removed {number:,}" for condition, number in self.removed.items()]
        lines += [f"  duplicates removed {self.duplicates:,}"]
        return lines + [f"  {self.without_role:,} come from screenshots, and so have no role"] * bool(self.without_role)
