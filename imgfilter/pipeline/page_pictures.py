"""The pictures in a capture's pixels, with all that its layout and its markup say about them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from imgfilter.capture import Capture
from imgfilter.model import Element, Layout, Resource
from imgfilter.pictures import detect
from imgfilter.pictures.drawing import draw_boxes
from imgfilter.pipeline.joining import Found, join
from imgfilter.pipeline.opting_out import without_opted_out
from imgfilter.record import BytesFile, Picture, PixelsFile, Record
from imgfilter.record.files import short_digest

if TYPE_CHECKING:
    from imgfilter.text import ParsedArticle


def with_pictures(record: Record, capture: Capture, article: ParsedArticle | None) -> Record:
    options, layout, pixels = record.options, capture.layout, capture.screenshot()
    detection = detect(pixels, options, layout.scale if layout else capture.scale)
    record, stages = replace(record, pictures=detection.pictures), detection.stages
    if layout and article:
        found = join(pixels, layout, detection.pictures, options)
        record = _with_layout(record, capture, found, article)
        record = replace(record, failed_pictures=_failed(layout, capture))
        if options.debug:
            stages = stages | {"boxes": draw_boxes(pixels, [each.box for each in record.pictures if each.box])}
    return replace(record, stage_files={name: PixelsFile(stage) for name, stage in stages.items()})


def _with_layout(record: Record, capture: Capture, found: list[Found], article: ParsedArticle) -> Record:
    options = record.options
    found = [(_annotated(picture, element, article), element) for picture, element in found]
    if options.content_only:
        found = [pair for pair in found if pair[0].role == "content"]
    files = capture.files({element.url for _, element in found if element and element.url})
    pictures = [
        _with_file(picture, element, files.get(element.url or ""), options.originals) if element else picture
        for picture, element in found
    ]
    return without_opted_out(record, capture, [(each, capture.headers_of(each.url or "")) for each in pictures])


def _annotated(picture: Picture, element: Element | None, article: ParsedArticle) -> Picture:
    if element is None:
        return replace(picture, role="content")
    return replace(
        picture,
        url=None if not element.url or element.url.startswith(("data:", "blob:")) else element.url,
        alt=element.alt,
        link=element.link,
        natural_size=element.natural_size,
        caption=article.caption_of(element.node),
        role=article.role_of(element.node),
    )


def _with_file(picture: Picture, element: Element, file: Resource | None, keeps_original: bool) -> Picture:
    if file is None:
        return picture
    # A page's backdrop holds whatever the detector found on it, so two boxes on it need not show the same thing.
    is_whole = element.kind in ("image", "background") and not element.is_sprite and picture.score == 1
    return replace(
        picture,
        is_sprite=not is_whole,
        file_digest=short_digest(file.body) if is_whole else None,
        original=BytesFile.of(file) if keeps_original else None,
    )


def _failed(layout: Layout, capture: Capture) -> list[Picture]:
    """The visible images that did not load."""
    return [
        Picture(
            box=each.box,
            score=0,
            url=each.url,
            alt=each.alt,
            cause=error.cause if (error := capture.failures.get(each.url or "")) else None,
        )
        for each in layout.elements
        if each.kind == "broken"
    ]
