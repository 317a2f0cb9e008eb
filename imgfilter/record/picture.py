"""A picture, with all that its page says about it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from imgfilter.causes import Cause
    from imgfilter.model import Box, Pixels, Role, Size
    from imgfilter.record.files import File
    from imgfilter.record.record import Record


@dataclass(frozen=True, kw_only=True)
class Picture:
    """A picture on a page. docs/records.md explains each field. On a screenshot, those from the markup are None."""

    box: Box | None
    score: float
    crop: File | None = field(default=None, repr=False, compare=False)
    """Its image: the crop of the screenshot or, if it has no box, its own file."""
    url: str | None = None
    alt: str | None = None
    caption: str | None = None
    context: str | None = None
    context_source: str | None = None
    position: int | None = None
    link: str | None = None
    natural_size: Size | None = None
    role: Role | None = None
    sharpness: float | None = None
    is_sprite: bool = field(default=False, repr=False)
    """Whether it is only a part of its file, which holds other pictures too."""
    original: File | None = field(default=None, repr=False, compare=False)
    cause: Cause | None = field(default=None, repr=False)
    """Why it did not load, if it is one of a record's `failed_pictures`."""

    duplicate_of: str | None = None
    fingerprint: str | None = field(default=None, repr=False)
    file_digest: str | None = field(default=None, repr=False)
    """A hash of the file that paints it, by which other crops of that file are known. None for a sprite."""
    leader: str | None = field(default=None, repr=False)
    """The SHA-256 of the better crop that the pixels were found to match."""

    page: Record | None = field(default=None, repr=False, compare=False)
    """Its record, if it comes from `Results.pictures`."""

    @property
    def pixels(self) -> Pixels | None:
        """An RGB array. A stored picture's file is read each time, and raises InputError if it is damaged."""
        return self.crop.pixels if self.crop else None

    @property
    def file(self) -> str | None:
        """Where its image is stored, relative to the output folder."""
        return self.crop.path if self.crop else None

    @property
    def best_file(self) -> File | None:
        """Its original, where that was saved and is an ordinary image and no sprite sheet, and else its crop."""
        original = self.original
        is_usable = original and original.size and original.suffix != ".ico" and not self.is_sprite
        return original if is_usable else self.crop

    @property
    def size(self) -> Size | None:
        """The (width, height) of its image or, where it has none, what the page says of it."""
        if self.crop and self.crop.size:
            return self.crop.size
        return (self.box[2] - self.box[0], self.box[3] - self.box[1]) if self.box else self.natural_size

    @property
    def text(self) -> str | None:
        """The best words for it: its caption, else its context, else its alternative text."""
        return self.caption or self.context or self.alt or None

    def _repr_png_(self) -> bytes | None:
        """Show the picture in a notebook."""
        from imgfilter.images import encode_png

        return encode_png(self.crop.pixels) if self.crop else None
