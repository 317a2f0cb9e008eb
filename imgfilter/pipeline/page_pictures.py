"""The pictures of an open page, with all that the page says about them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from imgfilter.model import Element, Picture
from imgfilter.pictures import detect
from imgfilter.pictures.drawing import draw_boxes
from imgfilter.pipeline.joining import Found, join
from imgfilter.pipeline.signals import opt_outs
from imgfilter.record.article import Article
from imgfilter.text import ParsedArticle

if TYPE_CHECKING:
    from imgfilter.record import Record
    from imgfilter.render.live import Snapshot
    from imgfilter.render.renderer import View

_HINT = "--ignore-opt-out keeps them"


def with_pictures(record: Record, view: View | Snapshot, *, heed_opt_outs: bool) -> Record:
    """Take the screenshot, and add to the record its pictures and the files that the options ask for."""
    options = record.options
    if heed_opt_outs and record.robots:
        return replace(record, skipped=f"the page opts its pictures out ({', '.join(record.robots)}); {_HINT}")
    pixels = view.screenshot()
    detection = detect(pixels, options, view.layout.scale)
    joined = join(pixels, view.layout, detection.pictures, options)
    found = [(_annotated(picture, element, record.article), element) for picture, element in joined]
    if options.content_only:
        found = [pair for pair in found if pair[0].role == "content"]
    if heed_opt_outs:
        found, skipped = _without_opted_out(found, view)
        record = replace(record, skipped=skipped)
    pictures = _with_originals(found, view) if options.originals else [picture for picture, _ in found]
    boxes = {"boxes": draw_boxes(pixels, [picture.box for picture in pictures])} if options.debug else {}
    record = replace(record, pictures=pictures, stages=detection.stages | boxes)
    # A kept page would hold the pictures that were skipped.
    return (
        replace(record, screenshot=pixels, mhtml=view.mhtml()) if options.keep_page and not record.skipped else record
    )


def _annotated(picture: Picture, element: Element | None, article: Article | None) -> Picture:
    if element is None or not isinstance(article, ParsedArticle):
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


def _without_opted_out(found: list[Found], view: View | Snapshot) -> tuple[list[Found], str | None]:
    """Leave out the pictures whose own files came with an opt-out, and say so."""
    refusals = [opt_outs(view.robots.get(picture.url, "")) if picture.url else [] for picture, _ in found]
    kept = [pair for pair, refusal in zip(found, refusals, strict=True) if not refusal]
    signals = ", ".join(sorted({signal for refusal in refusals for signal in refusal}))
    return kept, f"{len(found) - len(kept)} of the pictures opt out ({signals}); {_HINT}" if signals else None


def _with_originals(found: list[Found], view: View | Snapshot) -> list[Picture]:
    urls = [element.url if element and element.url else "" for _, element in found]
    files = view.files(set(urls) - {""})
    return [replace(picture, original=files.get(url)) for (picture, _), url in zip(found, urls, strict=True)]
