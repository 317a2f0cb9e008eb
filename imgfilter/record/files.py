"""A record's files. They are in memory until the record is stored, and are then read when they are asked for."""

from __future__ import annotations

import hashlib
import io
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from imgfilter.causes import Cause
from imgfilter.errors import InputError

if TYPE_CHECKING:
    from imgfilter.model import Pixels, Resource, Size

_SUFFIXES = {kind: f".{kind.lower()}" for kind in ("PNG", "GIF", "WEBP", "AVIF", "BMP", "ICO", "TIFF")} | {
    "JPEG": ".jpg"
}
_EXIF_ORIENTATION, _TURNED = 0x0112, (5, 6, 7, 8)


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


class File(ABC):
    """A crop, a picture's own file, a screenshot or an archive. `size` is an image's (width, height), if known."""

    suffix: str
    size: Size | None

    @property
    @abstractmethod
    def body(self) -> bytes: ...

    @property
    def pixels(self) -> Pixels:
        from imgfilter.images import decode_pixels

        return decode_pixels(self.body, self.path or "a picture")

    @property
    def path(self) -> str | None:
        """Where it is stored, relative to the output folder."""
        return None

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.body).hexdigest()

    def encoded(self) -> BytesFile:
        return BytesFile(self.body, self.suffix, self.size)

    def to_json(self) -> dict[str, Any]:
        return {"file": None, "size": self.size and list(self.size)}


class PixelsFile(File):
    """An image that becomes a PNG file only if it is stored."""

    suffix = ".png"

    def __init__(self, pixels: Pixels) -> None:
        self._pixels, self.size = pixels, (pixels.shape[1], pixels.shape[0])

    @property
    def pixels(self) -> Pixels:
        return self._pixels

    @property
    def body(self) -> bytes:
        from imgfilter.images import encode_png

        return encode_png(self._pixels)


class BytesFile(File):
    def __init__(self, body: bytes, suffix: str, size: Size | None = None) -> None:
        self._body, self.suffix, self.size = body, suffix, size
        self._sha256 = hashlib.sha256(body).hexdigest()  # here, so that workers compute it and the one writer need not

    @staticmethod
    def of(resource: Resource) -> BytesFile:
        """A picture's own file. Its suffix goes by its content, since a page's names and types are often wrong."""
        from PIL import Image

        try:
            with Image.open(io.BytesIO(resource.body), formats=list(_SUFFIXES)) as image:
                # Asking a PNG for EXIF data that it lacks would decode all of it.
                is_turned = "exif" in image.info and image.getexif().get(_EXIF_ORIENTATION) in _TURNED
                size = (image.height, image.width) if is_turned else image.size
                return BytesFile(resource.body, _SUFFIXES.get(image.format or "", ".jpg"), size)  # or MPO, a JPEG too
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return BytesFile(resource.body, ".svg" if "svg" in resource.content_type else ".bin")

    @property
    def body(self) -> bytes:
        return self._body

    @property
    def sha256(self) -> str:
        return self._sha256

    def encoded(self) -> BytesFile:
        return self


class Storage(Protocol):
    """Where stored files are read from."""

    def read(self, file: StoredFile) -> bytes:
        """Raises OSError."""

    def note_damage(self, file: StoredFile) -> None:
        """Tell the next run to make the file again."""


@dataclass
class StoredFile(File):
    """A file of `length` bytes in an output folder. With an `offset`, it lies there inside a part's archive."""

    name: str
    digest: str
    length: int
    size: Size | None
    storage: Storage = field(repr=False, compare=False)
    offset: int | None = None

    def __post_init__(self) -> None:
        self.suffix = "." + self.name.rpartition(".")[2]

    @property
    def path(self) -> str:
        return self.name

    @property
    def sha256(self) -> str:
        return self.digest

    @property
    def body(self) -> bytes:
        """Raises InputError if the file is gone or is not as it was written."""
        try:
            data = self.storage.read(self)
        except FileNotFoundError:
            cause = Cause.NO_SUCH_FILE
        except OSError as error:
            raise InputError(self.name, Cause.UNREADABLE, error.strerror or str(error)) from error
        else:
            if hashlib.sha256(data).hexdigest() == self.digest:
                return data
            cause = Cause.DAMAGED_FILE
        self.storage.note_damage(self)
        raise InputError(self.name, cause, "run the extract command again to make it anew")

    def to_json(self) -> dict[str, Any]:
        entry = super().to_json() | {"file": self.name, "sha256": self.digest, "bytes": self.length}
        return entry if self.offset is None else entry | {"offset": self.offset}
