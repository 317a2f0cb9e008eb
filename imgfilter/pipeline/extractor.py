"""The steps from a source to its record."""

from __future__ import annotations

import os
import threading
import weakref
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from imgfilter.charset import decode_html
from imgfilter.errors import ArgumentError, ImgfilterError, InputError
from imgfilter.model import Element, Page, Picture, Pixels
from imgfilter.options import Options
from imgfilter.record import Record
from imgfilter.sources import Source, as_source, main_document

if TYPE_CHECKING:
    from imgfilter.render.gate import Resolver
    from imgfilter.render.renderer import Renderer, View
    from imgfilter.text import Article, Query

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
        if unknown := settings.keys() - {setting.name for setting in fields(Options)}:
            raise ArgumentError(f"there is no setting {min(unknown)!r}; see imgfilter.Options")
        self.options = options = replace(options or Options(), **settings)
        self._resolver = resolver
        self._lock = threading.Lock()
        self._running: tuple[Renderer, weakref.finalize[[], Self]] | None = None
        self._query: Query | None = None
        if options.query is not None:
            from imgfilter import text

            self._query = text.Query(options.query)
        if not options.text_only:
            from imgfilter.pictures import check_options

            check_options(options)
        if options.storage_state:
            from imgfilter.render.login import Login

            Login(options)

    def extract(self, source: SourceLike) -> Record:
        """The source's record. A failed input gets the status "error"; only a wrong call or set-up raises."""
        source = as_source(source, self.options)
        record = Record(source=source.name, options=self.options)
        try:
            opened = source.open()
            if not isinstance(opened, Page):
                return self._from_screenshot(record, opened)
            if self.options.text_only:
                return self._from_html(record, opened)
            return self._from_browser(record, opened)
        except InputError as error:
            return replace(
                record, status="error", error=str(InputError(source.name, error.cause, error.detail)), cause=error.cause
            )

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
        from imgfilter.render.login import Login
        from imgfilter.render.renderer import Renderer

        with self._lock:
            if not self._running:
                renderer = Renderer(self.options, Login(self.options), self._resolver)
                self._running = renderer, weakref.finalize(self, renderer.close)
            return self._running[0]

    def _filtered(self, record: Record, article: Article) -> Record:
        if self._query is None:
            return replace(record, article=article)
        match = self._query.search(article, self.options.scope)
        return replace(record, article=article, match=match, status="filtered" if match is None else "ok")

    def _from_screenshot(self, record: Record, pixels: Pixels) -> Record:
        from imgfilter.pictures import detect

        options = self.options
        record = replace(record, size=(pixels.shape[1], pixels.shape[0]))
        if options.ocr or options.text_only or self._query is not None:
            from imgfilter.pictures.text_regions import find_text
            from imgfilter.text import Article
            from imgfilter.text.ocr import read_text

            record = self._filtered(record, Article.from_text(read_text(pixels, find_text(pixels))))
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
        from imgfilter.pipeline.signals import read_signals
        from imgfilter.text import clean

        license, robots = read_signals(html, url, robots_header)
        return self._filtered(replace(record, url=url, license=license, robots=robots), clean(html, url))

    def _from_browser(self, record: Record, page: Page) -> Record:
        options = self.options
        with self._renderer().open(page) as view:
            layout = view.layout
            record = self._with_text(record, layout.html, view.url, view.robots[""])
            failed = [Picture(box=e.box, score=0, url=e.url, alt=e.alt) for e in layout.elements if e.kind == "broken"]
            size = layout.width, layout.height
            record = replace(
                record, size=size, truncated=layout.truncated, missing=view.missing, failed_pictures=failed
            )
            if record.status == "filtered":
                return record
            if record.robots and page.fetched and not options.ignore_opt_out:
                return replace(record, skipped=_opted_out("the page", record.robots))
            pixels = view.screenshot()
            record = self._with_pictures(record, page, view, pixels)
            return replace(record, screenshot=pixels, mhtml=view.mhtml()) if options.keep_page else record

    def _with_pictures(self, record: Record, page: Page, view: View, pixels: Pixels) -> Record:
        from imgfilter.pictures import detect
        from imgfilter.pictures.drawing import draw_boxes
        from imgfilter.pipeline.joining import join
        from imgfilter.pipeline.signals import opt_outs

        options, article = self.options, record.article
        assert article is not None
        detection = detect(pixels, options, view.layout.scale)
        found = [
            (_annotated(*pair, article), pair[1]) for pair in join(pixels, view.layout, detection.pictures, options)
        ]
        if options.content_only:
            found = [pair for pair in found if pair[0].role == "content"]
        if page.fetched and not options.ignore_opt_out:
            refusals = {url: signals for url, header in view.robots.items() if (signals := opt_outs(header))}
            if refused := [refusals[picture.url] for picture, _ in found if picture.url in refusals]:
                found = [pair for pair in found if pair[0].url not in refusals]
                record = replace(
                    record, skipped=_opted_out(f"the server of {len(refused)} of the pictures", refused[0])
                )
        urls = [element.url if element else None for _, element in found]
        files = view.files(filter(None, urls)) if options.originals else {}
        pictures = [
            replace(picture, original=files.get(url or "")) for (picture, _), url in zip(found, urls, strict=True)
        ]
        boxes = {"boxes": draw_boxes(pixels, [picture.box for picture in pictures])} if options.debug else {}
        return replace(record, pictures=pictures, stages=detection.stages | boxes)


def _annotated(picture: Picture, element: Element | None, article: Article) -> Picture:
    if not element:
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


def _opted_out(who: str, signals: Any) -> str:
    return f"{who} opts out ({', '.join(signals)}); --ignore-opt-out keeps its pictures"
