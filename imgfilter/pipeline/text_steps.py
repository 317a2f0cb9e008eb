"""Read a capture's text, and choose the page by it."""

from __future__ import annotations

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from imgfilter.capture import Capture
from imgfilter.causes import Cause
from imgfilter.errors import ArgumentError, InputError
from imgfilter.options import Options
from imgfilter.pipeline.warming import load_picture_kernels, load_text_kernels
from imgfilter.record import Record

if TYPE_CHECKING:
    from imgfilter.text import ParsedArticle, Query


class TextSteps:
    """Raises ArgumentError for a bad query or model."""

    def __init__(self, options: Options) -> None:
        self._options, self._model = options, None
        self._query: Query | None = None
        if options.query is not None:
            from imgfilter import text

            self._query = text.Query(options.query)
            if self._query.asks("category") and not options.model:
                raise ArgumentError("a query on category: needs a model; `imgfilter train` makes one")
        if options.model:
            from imgfilter.topics import load_model

            self._model = load_model(Path(options.model).expanduser())
            if unknown := set(options.category) - set(self._model.classes):
                known = ", ".join(self._model.classes)
                raise ArgumentError(f"{options.model} has no category {min(unknown)!r}; it has {known}")

    def run(self, record: Record, capture: Capture) -> tuple[Record, ParsedArticle | None]:
        """A screenshot's text is read only if something needs it. Raises InputError."""
        options = self._options
        if capture.html is not None:
            record, article = _cleaned(record, capture, capture.html)
        elif capture.picture and options.text_only:
            raise InputError(capture.name, Cause.NOT_A_PAGE, "it is a picture")
        elif capture.printed and capture.printed.lines:
            from imgfilter.text.printed import article_of

            load_text_kernels()
            article = article_of(capture.printed)
        elif options.ocr or options.text_only or self._query or self._model or _is_readable_scan(capture):
            article = _read_without_markup(capture, options)
        else:
            return record, None
        return self._filtered(replace(record, article=article), article), article

    def _filtered(self, record: Record, article: ParsedArticle) -> Record:
        if self._model:
            topic = self._model.categorize(article)
            record = replace(record, category=topic.category, confidence=round(float(topic.confidence), 4))
            if self._options.category and topic.category not in self._options.category:
                record = replace(record, status="filtered")
        if self._query:
            match = self._query.search(article, self._options.scope, category=record.category)
            record = replace(record, match=match, status=record.status if match else "filtered")
        return record


def _is_readable_scan(capture: Capture) -> bool:
    """Without the extra for OCR, a scanned page still gives its pictures, as a screenshot does."""
    return capture.printed is not None and find_spec("rapidocr") is not None


def _cleaned(record: Record, capture: Capture, html: str) -> tuple[Record, ParsedArticle]:
    from imgfilter.pipeline.interstitials import check_is_content
    from imgfilter.pipeline.signals import stated_license, stated_opt_outs
    from imgfilter.text import clean

    load_text_kernels()
    try:
        article = clean(html, capture.url)
    except InputError as error:
        raise InputError(capture.name, error.cause, error.detail) from error
    if capture.fetched:
        check_is_content(capture, article)
    license, robots = stated_license(article.tree, capture.url), stated_opt_outs(article.tree, capture.headers)
    return replace(record, license=license, robots=robots), article


def _read_without_markup(capture: Capture, options: Options) -> ParsedArticle:
    """A screenshot's text, or what a list says of a picture's URL."""
    from imgfilter.text import ParsedArticle

    load_text_kernels()
    if not capture.has_pixels:
        return ParsedArticle.from_text(capture.caption or "")
    from imgfilter.pictures.text_regions import find_text
    from imgfilter.text.ocr import read_text

    load_picture_kernels(options)
    return ParsedArticle.from_text(read_text(capture.screenshot(), find_text(capture.screenshot())))
