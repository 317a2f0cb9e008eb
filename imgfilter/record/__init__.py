"""What the pipeline makes of one source, and how that is stored."""

from __future__ import annotations

import base64
import hashlib
import html
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image

from imgfilter.images import encode_png
from imgfilter.model import Picture, Pixels, Resource
from imgfilter.options import Options
from imgfilter.record.article import Article, Match
from imgfilter.version import RECORD_VERSION, __version__

_NOTEBOOK_PICTURES = 60
_THUMBNAIL = (360, 240)
_SUFFIXES = {kind: f".{kind.lower()}" for kind in ("PNG", "GIF", "WEBP", "AVIF", "BMP", "ICO")} | {"JPEG": ".jpg"}


class Packed(NamedTuple):
    """A record as it is stored: its line of records.jsonl, and its files by their path in the output folder."""

    line: dict[str, Any]
    files: dict[str, bytes]


@dataclass(frozen=True, kw_only=True, repr=False)
class Record:
    """The result for one source. docs/records.md explains each field."""

    source: str
    status: Literal["ok", "filtered", "duplicate", "error"] = "ok"
    pictures: list[Picture] = field(default_factory=list)
    article: Article | None = None
    match: Match | None = None
    error: str | None = None
    cause: str | None = None
    retry_after: float | None = None
    category: str | None = None
    confidence: float | None = None

    warc: Mapping[str, Any] | None = None
    url: str | None = None
    captured_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    options: Options = field(default_factory=Options)
    license: str | None = None
    robots: Sequence[str] = ()
    skipped: str | None = None

    size: tuple[int, int] | None = None
    truncated: bool = False
    missing: int = 0
    failed_pictures: Sequence[Picture] = ()

    screenshot: Pixels | None = field(default=None, compare=False)
    mhtml: bytes | None = None
    stages: Mapping[str, Pixels] = field(default_factory=dict, compare=False)

    def pack(self, folder: str) -> Packed:
        """Encode the record, with its files under `folder`, a path relative to the output folder."""
        files: dict[str, bytes] = {}

        def add(name: str, data: bytes) -> dict[str, Any]:
            files[f"{folder}/{name}"] = data
            return {"file": f"{folder}/{name}", "sha256": hashlib.sha256(data).hexdigest(), "bytes": len(data)}

        pictures = []
        for number, picture in enumerate(self.pictures, 1):
            entry = _describe(picture)
            if picture.pixels is not None:
                entry |= add(f"{number:03}.png", encode_png(picture.pixels))
            if original := picture.original:
                entry["original"] = add(f"{number:03}-original{_suffix(original)}", original.body)
            pictures.append(entry)
        line = {
            "version": RECORD_VERSION,
            "source": self.source,
            "status": self.status,
            "error": self.error,
            "cause": self.cause,
            "duplicate_of": None,
            "category": self.category,
            "confidence": self.confidence,
            "url": self.url,
            "warc": self.warc and dict(self.warc),
            "captured_at": self.captured_at,
            "license": self.license,
            "robots": list(self.robots),
            "skipped": self.skipped,
            "size": self.size and list(self.size),
            "truncated": self.truncated,
            "missing": self.missing,
            "failed_pictures": [{"box": list(p.box), "url": p.url, "alt": p.alt} for p in self.failed_pictures],
            "pictures": pictures,
            "article": None if self.article is None else self.article.to_json(),
            "match": None if self.match is None else self.match.to_json(),
            "screenshot": None if self.screenshot is None else add("screenshot.png", encode_png(self.screenshot)),
            "mhtml": None if self.mhtml is None else add("page.mhtml", self.mhtml),
            "stages": {name: add(f"debug-{name}.png", encode_png(stage)) for name, stage in self.stages.items()},
            "imgfilter": __version__,
            "options": self.options.to_json(),
        }
        return Packed(line, files)

    def __repr__(self) -> str:
        outcome = f"error={self.error!r}" if self.error else f"pictures={len(self.pictures)}"
        return f"Record(source={self.source!r}, status={self.status!r}, {outcome})"

    def _repr_html_(self) -> str:
        """Show the pictures in a notebook."""
        title = self.article.title if self.article else None
        outcome = self.error or self.skipped or f"{self.status}, {len(self.pictures)} pictures"
        figures = "".join(map(_figure, self.pictures[:_NOTEBOOK_PICTURES]))
        return f"<p><b>{html.escape(title or self.source)}</b>: {html.escape(outcome)}</p><div>{figures}</div>"


def _describe(picture: Picture) -> dict[str, Any]:
    return {
        "box": [int(edge) for edge in picture.box],
        "score": round(float(picture.score), 4),
        "url": picture.url,
        "alt": picture.alt,
        "caption": picture.caption,
        "link": picture.link,
        "natural_size": picture.natural_size and list(picture.natural_size),
        "role": picture.role,
        "duplicate_of": None,
        "file": None,
    }


def _suffix(original: Resource) -> str:
    """By the file's content, since a page's names and types are often wrong."""
    try:
        with Image.open(io.BytesIO(original.body), formats=list(_SUFFIXES)) as image:
            return _SUFFIXES.get(image.format or "", ".jpg")  # a camera's JPEG may be called MPO
    except (OSError, ValueError, Image.DecompressionBombError):
        return ".svg" if "svg" in original.content_type else ".bin"


def _figure(picture: Picture) -> str:
    if picture.pixels is None:
        return ""
    thumbnail = Image.fromarray(picture.pixels)
    thumbnail.thumbnail(_THUMBNAIL)
    data = base64.b64encode(encode_png(np.array(thumbnail))).decode()
    caption = html.escape(picture.caption or picture.alt or "")
    return (
        f'<figure style="display:inline-block;vertical-align:top;margin:4px;max-width:{_THUMBNAIL[0]}px">'
        f'<img src="data:image/png;base64,{data}"><figcaption>{caption}</figcaption></figure>'
    )
