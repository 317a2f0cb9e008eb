"""The steps from a source to its record."""

from __future__ import annotations

import os
import threading
import weakref
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from imgfilter.charset import decode_html
from imgfilter.errors import ArgumentError, InputError
from imgfilter.model import Page, Picture, Pixels
from imgfilter.options import Options
from imgfilter.pipeline.live import LiveSource
from imgfilter.pipeline.robots import Robots
from imgfilter.pipeline.warming import load_picture_kernels, load_text_kernels
from imgfilter.record import Record
from imgfilter.render.login import Login
from imgfilter.render.refusals import HttpError
from imgfilter.sources import Source, UrlSource, as_source, main_document

if TYPE_CHECKING:
    from imgfilter.render.gate import Resolver
    from imgfilter.render.live import Snapshot
    from imgfilter.render.renderer import Renderer, View
    from imgfilter.text import ParsedArticle, Query

SourceLike: TypeAlias = "Source | str | bytes | os.PathLike[str]"


def extract(source: SourceLike, query: str | Query | None = None, **settings: Any) -> Record:
    """Extract the pictures and the text of one page or screenshot. For many, an `Extractor` keeps its browser.

    Args:
        source: a path, an http(s) or file URL, a string of HTML (see `base_url`), or the bytes of a file.
        query: a Boolean query. A page that fails it gets the status "filtered", and no pictures.
        settings: any field of `Options`.
    """
    with Extractor(query=query if query is None else str(query), **settings) as extractor:
        return extractor.extract(source)


class Extractor:
    """Extracts one source after another, or several at once from threads or tasks, on one browser.

    The browser starts with the first page. `settings` are fields of `Options`, and override those of `options`.
    `resolver` is an async function from a host name to its IP addresses, in place of the system's DNS.
    """

    def __init__(self, options: Options | None = None, *, resolver: Resolver | None = None, **settings: Any) -> None:
        self.options = options = (options or Options()).changed(**settings)
        self._resolver = resolver
        self._lock = threading.Lock()
        self._running: tuple[Renderer, weakref.finalize[[], Extractor]] | None = None
        self._query: Query | None = None
        if options.query is not None:
            from imgfilter import text

            self._query = text.Query(options.query)
        if not options.text_only:
            from imgfilter.pictures import check_options

            check_options(options)
        self._login, self._robots, self._is_warm = Login(options), Robots(), False
        self._model = None
        if options.model:
            from imgfilter.topics import load_model

            self._model = load_model(Path(options.model).expanduser())
            if unknown := set(options.category) - set(self._model.classes):
                known = ", ".join(self._model.classes)
                raise ArgumentError(f"{options.model} has no category {min(unknown)!r}; it has {known}")

    def extract(self, source: SourceLike) -> Record:
        """The source's record. A failed input gets the status "error"; only a wrong call or set-up raises."""
        source = as_source(source, self.options)
        record = Record(source=source.name, options=self.options, warc=source.warc)
        try:
            if isinstance(source, UrlSource) and source.listed and not self.options.ignore_robots:
                self._robots.check(source.name, source.url, self._renderer().download)
            opened = source.open()
            if not isinstance(opened, Page):
                return self._from_screenshot(record, opened)
            if isinstance(source, LiveSource):
                return self._from_view(record, source.snapshot, fetched=opened.fetched)
            if self.options.text_only:
                return self._from_html(record, opened)
            return self._from_browser(record, opened)
        except InputError as error:
            retry_after = error.retry_after if isinstance(error, HttpError) else None
            return replace(record, status="error", error=str(error), cause=error.cause, retry_after=retry_after)

    async def aextract(self, source: SourceLike) -> Record:
        """As `extract`, without blocking the event loop."""
        import asyncio

        return await asyncio.to_thread(self.extract, source)

    def close(self) -> None:
        """Stop the browser. The next page would start another."""
        with self._lock:
            running, self._running = self._running, None
        if running:
            running[1]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def _renderer(self) -> Renderer:
        from imgfilter.render.renderer import Renderer

        with self._lock:
            if not self._running:
                renderer = Renderer(self.options, self._login, self._resolver)
                self._running = renderer, weakref.finalize(self, renderer.close)
            return self._running[0]

    def _filtered(self, record: Record, article: ParsedArticle) -> Record:
        record = replace(record, article=article)
        if self._query is not None:
            match = self._query.search(article, self.options.scope)
            record = replace(record, match=match, status="filtered" if match is None else "ok")
        if self._model is not None:
            topic = self._model.categorize(article)
            record = replace(record, category=topic.category, confidence=round(float(topic.confidence), 4))
            if self.options.category and topic.category not in self.options.category:
                record = replace(record, status="filtered")
        return record

    def _warm_up(self, page: Page) -> None:
        """Load the kernels while the browser starts, so that neither counts against a page's time-out."""
        with self._renderer().starting(page):
            load_text_kernels()
            load_picture_kernels(self.options)
        self._is_warm = True

    def _from_screenshot(self, record: Record, pixels: Pixels) -> Record:
        from imgfilter.pictures import detect

        options = self.options
        record = replace(record, size=(pixels.shape[1], pixels.shape[0]))
        load_picture_kernels(options)
        if options.ocr or options.text_only or self._query is not None or self._model is not None:
            from imgfilter.pictures.text_regions import find_text
            from imgfilter.text import ParsedArticle
            from imgfilter.text.ocr import read_text

            load_text_kernels()
            record = self._filtered(record, ParsedArticle.from_text(read_text(pixels, find_text(pixels))))
        if options.text_only or record.status == "filtered":
            return record
        detection = detect(pixels, options)
        return replace(record, pictures=detection.pictures, stages=detection.stages)

    def _from_html(self, record: Record, page: Page) -> Record:
        url, document = page.url, main_document(page.name, page.mhtml) if page.mhtml else page.document
        if not document:
            url, document = self._renderer().download(page)
        html = decode_html(document.body, document.content_type)
        return self._with_text(record, html, url, document.headers.get("x-robots-tag", ""))

    def _with_text(self, record: Record, html: str, url: str | None, robots_header: str) -> Record:
        from imgfilter.pipeline.signals import stated_license, stated_opt_outs
        from imgfilter.text import clean

        load_text_kernels()
        article = clean(html, url)
        license, robots = stated_license(article.tree, url), stated_opt_outs(article.tree, robots_header)
        return self._filtered(replace(record, url=url, license=license, robots=robots), article)

    def _from_browser(self, record: Record, page: Page) -> Record:
        if not self._is_warm:
            self._warm_up(page)
        with self._renderer().open(page) as view:
            return self._from_view(record, view, fetched=page.fetched)

    def _from_view(self, record: Record, view: View | Snapshot, *, fetched: bool) -> Record:
        from imgfilter.pipeline.page_pictures import with_pictures

        layout = view.layout
        broken = [element for element in layout.elements if element.kind == "broken"]
        record = replace(
            self._with_text(record, layout.html, view.url, view.robots[""]),
            size=(layout.width, layout.height),
            truncated=layout.truncated,
            missing=view.missing,
            failed_pictures=[Picture(box=each.box, score=0, url=each.url, alt=each.alt) for each in broken],
        )
        if record.status == "filtered" or self.options.text_only:
            return record
        load_picture_kernels(self.options)
        return with_pictures(record, view, heed_opt_outs=fetched and not self.options.ignore_opt_out)
