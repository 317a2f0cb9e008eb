"""The pictures in a capture's pixels, with all that its layout and its markup say about them."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from imgfilter.capture import Capture
from imgfilter.errors import InputError
from imgfilter.formats import image_type
from imgfilter.model import Element, Layout, Pixels, Resource
from imgfilter.options import Options
from imgfilter.pictures import Detection, detect
from imgfilter.pictures.drawing import draw_boxes
from imgfilter.pipeline.file_pictures import MAX_PICTURES, with_file
from imgfilter.pipeline.joining import Found, join, possible_places
from imgfilter.pipeline.opting_out import without_opted_out
from imgfilter.record import BytesFile, Picture, PixelsFile, Record
from imgfilter.record.files import short_digest

if TYPE_CHECKING:
    from imgfilter.text import ParsedArticle
    from imgfilter.text.pictures import ArticlePicture


class _Seen(NamedTuple):
    """A picture on the screenshot, with the element that paints it and what the markup says of that, if any."""

    picture: Picture
    element: Element | None
    marked: ArticlePicture | None


def with_pictures(record: Record, capture: Capture, article: ParsedArticle | None) -> Record:
    options, layout = record.options, capture.layout
    if layout and options.method == "default" and not options.debug:
        pixels, detection = _detect_in_parts(capture, layout, options)
    else:
        pixels = capture.screenshot()
        detection = detect(pixels, options, layout.scale if layout else capture.scale)
    record, stages = replace(record, pictures=detection.pictures), detection.stages
    if layout and article:
        found = join(pixels, layout, detection.pictures, options)
        record = _with_layout(record, capture, layout, found, article)
        record = replace(record, failed_pictures=_failed(layout, capture))
        if options.debug:
            stages = stages | {"boxes": draw_boxes(pixels, [each.box for each in record.pictures if each.box])}
    else:
        record = _without_layout(record, article)
    return replace(record, stage_files={name: PixelsFile(stage) for name, stage in stages.items()})


def _detect_in_parts(capture: Capture, layout: Layout, options: Options) -> tuple[Pixels, Detection]:
    """The browser paints only where a picture can be. A page that is kept gets the same pictures."""
    places = possible_places(layout, options.min_size)
    pixels, areas = capture.screenshot_around(places)
    found = []
    for left, top, right, bottom in areas:
        for picture in detect(pixels[top:bottom, left:right], options, layout.scale).pictures:
            assert picture.box
            x0, y0, x1, y1 = picture.box
            found.append(replace(picture, box=(x0 + left, y0 + top, x1 + left, y1 + top)))
    return pixels, Detection(found, {})


def _without_layout(record: Record, article: ParsedArticle | None) -> Record:
    """A screenshot's pictures are named by the lines that OCR read, if it ran."""
    if record.options.content_only:
        _warn_of_no_roles()
    if not (article and article.lines):
        return record
    from imgfilter.text.ocr_context import naming_lines

    boxes = [picture.box for picture in record.pictures if picture.box]
    texts = (naming_lines(box, article.lines, boxes) for box in boxes)
    named = zip(record.pictures, texts, strict=True)
    return replace(
        record, pictures=[replace(each, context=text, context_source=text and "ocr") for each, text in named]
    )


@cache
def _warn_of_no_roles() -> None:
    logging.getLogger("imgfilter").warning(
        "--content-only cannot tell what a screenshot's pictures are for, as that takes a page's markup. All are kept."
    )


def _with_layout(
    record: Record, capture: Capture, layout: Layout, found: list[Found], article: ParsedArticle
) -> Record:
    options = record.options
    seen = [_described(picture, element, article) for picture, element in found]
    unseen = article.pictures_out_of_sight([each.marked for each in seen if each.marked], layout)[:MAX_PICTURES]
    if options.content_only:
        seen = [each for each in seen if each.picture.role == "content"]
        unseen = [each for each in unseen if each.role == "content"]
    seen = _uncovered(seen, capture)
    urls = [each.element.url or "" if each.element else "" for each in seen]
    loaded = capture.files(set(urls) - {""})
    larger = _larger_files(record, capture, seen) if options.originals else {}
    pictures = [
        (_with_files(each, loaded.get(url), larger, options.originals), capture.headers_of(url))
        for each, url in zip(seen, urls, strict=True)
    ]
    return without_opted_out(record, capture, pictures + _from_own_files(record, capture, unseen))


def _described(picture: Picture, element: Element | None, article: ParsedArticle) -> _Seen:
    if element is None:
        return _Seen(replace(picture, role="content"), None, None)
    marked = article.picture_at(element.node)
    picture = replace(picture, url=_stored_url(element.url), alt=element.alt, natural_size=element.natural_size)
    if marked is None:  # the page's backdrop
        return _Seen(replace(picture, role="decoration"), element, None)
    # An element may paint a further picture behind its own, which has no larger file.
    is_own = element.kind == "image" or element.url in (marked.url, marked.fallback_url)
    picture = _with_markup(picture, marked, url=(is_own and marked.url) or picture.url)
    return _Seen(picture, element, marked)


def _with_markup(picture: Picture, marked: ArticlePicture, url: str | None) -> Picture:
    return replace(
        picture,
        url=url,
        link=marked.link,
        caption=marked.caption,
        context=marked.context,
        context_source=marked.context_source,
        position=marked.position,
        role=marked.role,
    )


def _stored_url(url: str | None) -> str | None:
    return None if not url or url.startswith(("data:", "blob:")) else url


def _uncovered(seen: list[_Seen], capture: Capture) -> list[_Seen]:
    """With a new crop for each picture that the page lays something over."""
    alone = capture.uncovered(list({each.element for each in seen if each.element and each.element.overlaid}))

    def cropped(picture: Picture, element: Element | None) -> Picture:
        if element is None or element not in alone or picture.box is None:
            return picture
        (x0, y0, x1, y1), (left, top, _, _) = picture.box, element.box
        pixels = alone[element][max(y0 - top, 0) : y1 - top, max(x0 - left, 0) : x1 - left]
        return replace(picture, crop=PixelsFile(pixels.copy())) if pixels.shape[:2] == (y1 - y0, x1 - x0) else picture

    return [each._replace(picture=cropped(each.picture, each.element)) for each in seen]


def _images(capture: Capture, urls: set[str]) -> dict[str, Resource]:
    """Those of the files that can be had and are images."""
    files = capture.fetch(sorted(urls)).items()
    return {url: file for url, file in files if isinstance(file, Resource) and image_type(file.body)}


def _larger_files(record: Record, capture: Capture, seen: list[_Seen]) -> dict[str, Resource]:
    """The best files that the browser did not load, less those that opt out."""
    wanted = {
        picture.url: picture for picture, element, _ in seen if picture.url and element and picture.url != element.url
    }
    return {
        url: file
        for url, file in _images(capture, set(wanted)).items()
        if without_opted_out(record, capture, [(wanted[url], file.headers)]).pictures
    }


def _with_files(seen: _Seen, loaded: Resource | None, larger: dict[str, Resource], keeps_original: bool) -> Picture:
    picture, element, _ = seen
    if element is None or not (file := loaded or larger.get(picture.url or "")):
        return picture
    # A page's backdrop holds whatever the detector found on it, so two boxes on it need not show the same thing.
    is_whole = element.kind in ("image", "background") and not element.is_sprite and picture.score == 1
    picture = replace(picture, is_sprite=not is_whole, file_digest=short_digest(file.body) if is_whole else None)
    if not keeps_original:
        return picture
    best = BytesFile.of(larger.get(picture.url or "", file))
    if best.size and picture.natural_size and best.size[0] < picture.natural_size[0]:
        best = BytesFile.of(file)
    return replace(picture, original=best, natural_size=best.size or picture.natural_size)


def _from_own_files(
    record: Record, capture: Capture, unseen: list[ArticlePicture]
) -> list[tuple[Picture, Mapping[str, str]]]:
    """The pictures that the screenshot does not show, each with its file's headers. Those with no file are left out."""
    options, found = record.options, []
    unseen = [each for each in unseen if min(each.declared_size or [options.min_size]) >= options.min_size]
    loaded = capture.files({each.fallback_url for each in unseen if each.fallback_url})
    wanted = (each for each in unseen if options.originals or each.fallback_url not in loaded)
    files = loaded | _images(capture, {each.url or each.inline or "" for each in wanted})
    files |= _images(
        capture, {each.fallback_url for each in unseen if each.fallback_url and each.url not in files} - set(files)
    )
    for marked in unseen:
        if url := next((url for url in (marked.url, marked.inline, marked.fallback_url) if url in files), None):
            picture = _with_markup(Picture(box=None, score=1, alt=marked.alt), marked, marked.url)
            with suppress(InputError):  # a damaged file
                picture = with_file(picture, files[url], capture.name, keeps_original=options.originals)
                if picture.crop and min(picture.size or [0]) >= options.min_size:
                    found.append((picture, files[url].headers or capture.headers_of(url)))
    return found


def _failed(layout: Layout, capture: Capture) -> list[Picture]:
    """The visible images that did not load."""
    return [
        Picture(
            box=each.box,
            score=0,
            url=_stored_url(each.url),
            alt=each.alt,
            cause=error.cause if (error := capture.failures.get(each.url or "")) else None,
        )
        for each in layout.elements
        if each.kind == "broken"
    ]
