"""Pictures that are taken from their own files, with no browser: those in a page's markup, and a picture's own URL."""

from __future__ import annotations

import math
import threading
from contextlib import nullcontext
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

from imgfilter.capture import Capture
from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.formats import image_type
from imgfilter.images import decode_pixels
from imgfilter.model import Resource
from imgfilter.pipeline.opting_out import without_opted_out
from imgfilter.record import BytesFile, Picture, Record
from imgfilter.record.files import short_digest

if TYPE_CHECKING:
    from imgfilter.pipeline.choosing import Chooser
    from imgfilter.text import ParsedArticle
    from imgfilter.text.pictures import ArticlePicture

MAX_PICTURES = 2000
"""Of one page. A gallery has a few hundred."""

# A file of a few kilobytes can declare any size. The largest cameras take 100 megapixels.
_MAX_PIXELS = 120_000_000
_FILES_AT_ONCE = 64
_VECTOR_TYPES = "image/svg+xml", "image/x-icon"

# A hundred downloads may end at once, so large files take turns, or their pixels would fill the memory.
_LARGE_PIXELS, _decoding_large = 2_000_000, threading.Lock()


def with_own_picture(record: Record, capture: Capture, file: Resource) -> Record:
    """The record of a URL that is a picture. Raises InputError."""
    blank = Picture(box=None, score=1, url=capture.url, caption=capture.caption or None, role="content")
    picture = with_file(blank, file, capture.name, keeps_original=record.options.originals)
    return replace(record, pictures=[picture] if min(picture.size or [1 << 30]) >= record.options.min_size else [])


def with_pictures(record: Record, capture: Capture, article: ParsedArticle, chooser: Chooser | None) -> Record:
    options = record.options
    marked = [each for each in article.pictures if _is_wanted(each, record)][:MAX_PICTURES]
    pictures = list(map(_listed, marked))
    worth = chooser.worth_fetching(pictures) if chooser else [True] * len(pictures)
    files = _Files(capture, list(compress(marked, worth)))
    found, failed = [], []
    for each, picture, is_worth in zip(marked, pictures, worth, strict=True):
        try:
            file = files.of(each) if is_worth else None
            picture = with_file(picture, file, picture.url or "", keeps_original=options.originals) if file else picture
        except InputError as error:
            failed.append(Picture(box=None, score=0, url=picture.url, alt=picture.alt, cause=error.cause))
            continue
        if (picture.url or picture.crop) and min(picture.size or [options.min_size]) >= options.min_size:
            found.append((picture, file.headers if file else {}))
    return without_opted_out(replace(record, failed_pictures=failed, missing=len(failed)), capture, found)


class _Files:
    """Fetches the pictures' files a few at a time, so that a long gallery does not wait for each in turn."""

    def __init__(self, capture: Capture, pictures: list[ArticlePicture]) -> None:
        self._capture, self._waiting = capture, pictures
        self._found: dict[int, Resource | InputError | None] = {}

    def of(self, picture: ArticlePicture) -> Resource | None:
        """None if its file is not to be had without the network. Raises InputError."""
        if picture.element not in self._found:
            batch, self._waiting = self._waiting[:_FILES_AT_ONCE], self._waiting[_FILES_AT_ONCE:]
            self._found = dict(zip((each.element for each in batch), self._fetch(batch), strict=True))
        if isinstance(found := self._found[picture.element], InputError):
            raise found
        return found

    def _fetch(self, pictures: list[ArticlePicture]) -> list[Resource | InputError | None]:
        """The best file or, if that cannot be had, the one that a browser would load."""
        best = self._capture.fetch(each.url or each.inline or "" for each in pictures)
        found = [best.get(each.url or each.inline or "") for each in pictures]
        lacking = [
            each.fallback_url if not _is_image(file) else None for each, file in zip(pictures, found, strict=True)
        ]
        others = self._capture.fetch(filter(None, lacking))
        return [
            others[url] if url in others and (_is_image(others[url]) or not file) else file
            for url, file in zip(lacking, found, strict=True)
        ]


def _is_image(file: Resource | InputError | None) -> bool:
    return isinstance(file, Resource) and image_type(file.body) is not None


def with_file(picture: Picture, file: Resource, name: str, *, keeps_original: bool) -> Picture:
    """The picture with this file as its image. Raises InputError if that is no image, is damaged, or is too large."""
    from imgfilter.duplicates.pictures import picture_fingerprint, sharpness

    own = BytesFile.of(file)
    picture = replace(picture, file_digest=short_digest(file.body), original=own if keeps_original else None)
    if image_type(file.body) in _VECTOR_TYPES:  # only a browser could draw it
        return picture
    if own.size and own.size[0] * own.size[1] > _MAX_PIXELS:
        raise InputError(
            name, Cause.TOO_LARGE, f"{own.size[0]} x {own.size[1]}; the limit is {_MAX_PIXELS // 10**6} megapixels"
        )
    with _decoding_large if math.prod(own.size or [_MAX_PIXELS]) > _LARGE_PIXELS else nullcontext():
        pixels = decode_pixels(file.body, name)
        size = own.size = pixels.shape[1], pixels.shape[0]
        return replace(
            picture, crop=own, natural_size=size, sharpness=sharpness(pixels), fingerprint=picture_fingerprint(pixels)
        )


def _is_wanted(picture: ArticlePicture, record: Record) -> bool:
    """By what the markup says, before any file is fetched."""
    if picture.declared_size and min(picture.declared_size) < record.options.min_size:
        return False
    return bool(picture.url or picture.inline) and (picture.role == "content" or not record.options.content_only)


def _listed(picture: ArticlePicture) -> Picture:
    names = "url", "alt", "caption", "context", "context_source", "position", "link", "role"
    return Picture(
        box=None, score=1, natural_size=picture.declared_size, **{name: getattr(picture, name) for name in names}
    )
