"""What every format makes of a chosen picture: its image, and its row."""

import io
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeAlias

from imgfilter.errors import ArgumentError, InputError
from imgfilter.record import BytesFile, File, Picture, PixelsFile, Record

Format: TypeAlias = Literal["parquet", "interleaved", "markdown", "imagefolder", "webdataset", "coco", "csv"]
Encoding: TypeAlias = Literal["png", "jpg", "webp"]

COLUMNS: dict[str, type] = {
    "id": int,
    **dict.fromkeys(("source", "page_url", "title", "category", "license", "captured_at"), str),
    **dict.fromkeys(("url", "alt", "caption", "link", "role"), str),
    "score": float,
    **dict.fromkeys(("x0", "y0", "x1", "y1", "width", "height"), int),
    **dict.fromkeys(("sha256", "duplicate_of", "text", "text_source", "context", "context_source", "language"), str),
    **dict.fromkeys(("natural_width", "natural_height"), int),
    "sharpness": float,
}

_LOADABLE = ".png", ".jpg", ".webp", ".gif", ".bmp"  # by every library that people train with
_QUALITY = 95
_LARGEST_SIDE = {".webp": 16_383, ".jpg": 65_500}
_AHEAD = 32  # pictures that are read and encoded side by side
_MOST_NAMED = 20


@dataclass(frozen=True, kw_only=True)
class ImageSettings:
    """`resize` is the most that the longer side may have; no picture is enlarged."""

    image: Literal["crop", "original"] = "crop"
    resize: int | None = None
    encode: Encoding | None = None

    def __post_init__(self) -> None:
        if self.resize is not None and self.resize < 1:
            raise ArgumentError(f"resize must be 1 or more, not {self.resize}")
        if self.encode not in (None, "png", "jpg", "webp"):
            raise ArgumentError(f"encode must be 'png', 'jpg' or 'webp', not {self.encode!r}")

    def file_of(self, picture: Picture) -> File | None:
        return picture.best_file if self.image == "original" else picture.crop

    def converted(self, file: File) -> BytesFile:
        """The file's own bytes, unless they must change. Raises InputError."""
        suffix = f".{self.encode}" if self.encode else file.suffix if file.suffix in _LOADABLE else ".png"
        longest = min(self.resize or 1 << 30, _LARGEST_SIDE.get(suffix, 1 << 30))
        if suffix == file.suffix and file.size and max(file.size) <= longest:
            return file.encoded()
        import numpy as np
        from PIL import Image

        image = Image.fromarray(file.pixels)
        image.thumbnail((longest, longest), Image.Resampling.LANCZOS)
        if suffix not in _LARGEST_SIDE:
            return PixelsFile(np.asarray(image)).encoded()
        image.save(body := io.BytesIO(), "JPEG" if suffix == ".jpg" else "WEBP", quality=_QUALITY)
        return BytesFile(body.getvalue(), suffix, image.size)


@dataclass
class Tally:
    """What was written. `counts` has "pictures", "pages", "damaged", "without a file" and COCO's "crops"."""

    counts: Counter[str] = field(default_factory=Counter)
    licenses: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    """The first few."""

    def add(self, other: "Tally") -> None:
        self.counts += other.counts
        self.licenses += other.licenses
        self.errors = (self.errors + other.errors)[:_MOST_NAMED]

    def note_damage(self, error: InputError) -> None:
        self.add(Tally(Counter(damaged=1), errors=[str(error)]))


class Sample(NamedTuple):
    """`image` is None for a picture that is known by its URL alone."""

    id: int
    picture: Picture
    page: Record
    image: BytesFile | None

    @property
    def name(self) -> str:
        return f"{self.id:08}{self.image.suffix if self.image else ''}"

    def row(self) -> dict[str, Any]:
        """A value for each of `COLUMNS`, or None."""
        picture, page, article = self.picture, self.page, self.page.article
        source = next((name for name in ("caption", "context", "alt") if getattr(picture, name)), None)
        values: dict[str, Any] = {
            "id": self.id,
            "page_url": page.url,
            "title": article and article.title,
            "language": article and article.language,
            "sha256": self.image and self.image.sha256,
            "text_source": source,
            **{name: getattr(page, name) for name in ("source", "category", "license", "captured_at")},
        }
        values |= zip(("x0", "y0", "x1", "y1"), picture.box or [None] * 4, strict=True)
        values |= zip(("width", "height"), (self.image and self.image.size) or picture.size or [None] * 2, strict=True)
        values |= zip(("natural_width", "natural_height"), picture.natural_size or [None] * 2, strict=True)
        return {name: values[name] if name in values else getattr(picture, name) for name in COLUMNS}

    def filled_row(self) -> dict[str, Any]:
        """With "" or -1 for None, since loaders of JSON guess a column's type from its first rows."""
        return {
            name: ("" if COLUMNS[name] is str else COLUMNS[name](-1)) if value is None else value
            for name, value in self.row().items()
        }


class Sampler:
    """Reads and converts pictures on all cores, and counts them. A damaged one is reported and left out."""

    def __init__(
        self, settings: ImageSettings, first_id: int = 1, on_sample: Callable[[], None] = lambda: None
    ) -> None:
        self.settings, self.tally, self._next_id, self._on_sample = settings, Tally(), first_id, on_sample
        self._pool = ThreadPoolExecutor(max(os.cpu_count() or 1, 4))

    def samples(self, pictures: Iterable[Picture], *, needs_file: bool = True) -> Iterator[Sample]:
        pictures = iter(pictures)
        while batch := list(islice(pictures, _AHEAD)):
            for picture, image in zip(batch, self._pool.map(self._image, batch), strict=True):
                self._on_sample()
                self._next_id += 1
                if isinstance(image, InputError):
                    self.tally.note_damage(image)
                elif image is None and (needs_file or not picture.url):
                    self.tally.counts["without a file"] += 1
                elif picture.page:
                    self.count(picture.page)
                    yield Sample(self._next_id - 1, picture, picture.page, image)

    def count(self, page: Record) -> None:
        self.tally.counts["pictures"] += 1
        self.tally.licenses[page.license or ""] += 1

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def _image(self, picture: Picture) -> BytesFile | InputError | None:
        try:
            return self.settings.converted(file) if (file := self.settings.file_of(picture)) else None
        except InputError as error:
            return error


class Document(NamedTuple):
    """A page, and those of its pictures that passed. It keeps them although another page may have a better copy."""

    page: Record
    pictures: list[Picture]

    def placed(self) -> list[Picture]:
        """Those that belong to its text. Content whose place is not known, as on a screenshot, comes last."""
        belonging = (each for each in self.pictures if each.position is not None or each.role in ("content", None))
        return sorted(belonging, key=lambda picture: (picture.position is None, picture.position or 0))
