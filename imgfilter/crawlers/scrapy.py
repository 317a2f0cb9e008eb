"""Scrapy: `Addon` for ADDONS, or `Pipeline` for ITEM_PIPELINES. docs/crawlers.md has the settings."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields
from types import SimpleNamespace
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from imgfilter.addresses import without_login
from imgfilter.crawlers.collector import Collector
from imgfilter.crawlers.live import asource_of
from imgfilter.errors import ArgumentError, SetupError
from imgfilter.model import Page, Resource
from imgfilter.options import Options
from imgfilter.pipeline.signals import opt_outs
from imgfilter.sources import Source
from imgfilter.sources.marks import mark_data
from imgfilter.store import Line

try:
    from itemadapter import ItemAdapter, is_item
    from scrapy import signals
    from scrapy.crawler import Crawler
    from scrapy.exceptions import DropItem
    from scrapy.http import HtmlResponse, Request, Response
    from scrapy.settings import BaseSettings
    from scrapy.utils.asyncio import is_asyncio_available
except ImportError as error:
    raise SetupError("this stage needs Scrapy: pip install 'imgfilter[scrapy]'") from error

T = TypeVar("T")

ITEM_FIELD = "imgfilter"

_PREFIX = "IMGFILTER_"
_OTHER_SETTINGS = {"IMGFILTER_OUTPUT", "IMGFILTER_BROWSER"}
_PAGES_AT_ONCE = 4
_stages: WeakKeyDictionary[Crawler, _Stage] = WeakKeyDictionary()


class Addon:
    """Extracts each HTML response that reaches the spider, and drops the items of those that fail the query."""

    def update_settings(self, settings: BaseSettings) -> None:
        # Before other pipelines store or replace an item, and after other middlewares have shaped it.
        settings.setdefault_in_component_priority_dict("ITEM_PIPELINES", Pipeline, 1)
        settings.setdefault_in_component_priority_dict("SPIDER_MIDDLEWARES", _Middleware, 1)
        settings.setdefault_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", _LivePages, 1)


class _Component:
    def __init__(self, stage: _Stage) -> None:
        self._stage = stage

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if crawler not in _stages:
            _stages[crawler] = _Stage(crawler)
        return cls(_stages[crawler])


class Pipeline(_Component):
    """Extracts the page of each item: the response at its `url`, or else its own `html`."""

    async def process_item(self, item: Any) -> Any:
        adapter = ItemAdapter(item)
        if (response := self._stage.response_of(adapter)) is None:
            self._stage.count("items_without_page")
            return item
        line = await self._stage.line_of(response)
        if line["status"] == "filtered":
            self._stage.count("items_dropped")
            raise DropItem(f"{line['source']} does not match imgfilter's query or category", log_level="DEBUG")
        if isinstance(item, dict) or ITEM_FIELD in adapter.field_names():
            adapter[ITEM_FIELD] = line
        return item


class _LivePages(_Component):
    """Captures scrapy-playwright's page before the spider's callback can close it."""

    async def process_response(self, request: Request, response: Response) -> Response:
        if (
            (page := request.meta.get("playwright_page"))
            and isinstance(response, HtmlResponse)
            and response.status < 300
        ):
            await self._stage.line_of(response, page)
        return response


class _Middleware(_Component):
    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        is_page = isinstance(response, HtmlResponse)
        async for output in result:
            if is_page and is_item(output) and not isinstance(output, Request):
                self._stage.by_item[id(output)] = response
            yield output
        if is_page:
            await self._stage.line_of(response)


@dataclass(frozen=True)
class _Fetched(Source):
    """A page that the crawler has downloaded. The browser loads only its pictures, styles and scripts."""

    document: Resource = field(repr=False)

    def mark(self, known: str = "") -> str:
        return mark_data(self.document.body)

    def open(self) -> Page:
        return Page(name=self.name, url=self.name, document=self.document, fetched=True)


class _Stage:
    """What one crawl's components share. It holds a response only for as long as Scrapy does."""

    def __init__(self, crawler: Crawler) -> None:
        if not is_asyncio_available():
            raise SetupError("imgfilter needs Scrapy's default, the asyncio reactor; unset TWISTED_REACTOR")
        self._stats: Any = crawler.stats
        self._collector = Collector(
            crawler.settings.get("IMGFILTER_OUTPUT", "imgfilter-out"), **_read(crawler.settings)
        )
        # With no browser to wait for, more threads would only fight over the interpreter.
        self._threads = ThreadPoolExecutor(1 if self._collector.options.text_only else _PAGES_AT_ONCE)
        self.by_item = WeakValueDictionary[int, Response]()
        self._by_url = WeakValueDictionary[str, Response]()
        self._lines = WeakKeyDictionary[Response, asyncio.Future[Line]]()
        crawler.signals.connect(self._remember, signals.response_received)
        crawler.signals.connect(self._close, signals.spider_closed)

    def count(self, name: str, number: int = 1) -> None:
        self._stats.inc_value(f"imgfilter/{name}", number)

    def response_of(self, item: ItemAdapter) -> Response | None:
        if (response := self.by_item.pop(id(item.item), None)) is not None:
            return response
        if not isinstance(url := item.get("url"), str):
            return None
        if url in self._by_url or not isinstance(html := item.get("html"), str | bytes):
            return self._by_url.get(url)
        return HtmlResponse(url, body=html, encoding="utf-8" if isinstance(html, str) else None)

    async def line_of(self, response: Response, live_page: Any = None) -> Line:
        """The response's record, which is made once however many items it has."""
        if response not in self._lines:
            self._lines[response] = asyncio.ensure_future(self._extract(response, live_page))
        return await self._lines[response]

    async def _extract(self, response: Response, live_page: Any) -> Line:
        # The browser takes one line, so the lines for other crawlers are left out first.
        robots = opt_outs(b"\n".join(response.headers.getlist("x-robots-tag")).decode("latin-1"))
        headers = {"x-robots-tag": ", ".join(robots)} if robots else {}
        source: Source
        if live_page:
            source = await asource_of(live_page, SimpleNamespace(headers=headers), self._collector.options)
        else:
            if "playwright" in response.flags:  # its scripts have run, and would add their content a second time
                headers["content-security-policy"] = "script-src 'none'"
            document = Resource(response.text.encode(errors="replace"), "text/html; charset=utf-8", headers)
            source = _Fetched(without_login(response.url), document)
        line = await self._in_thread(lambda: self._collector.add(source))
        self.count("pages")
        self.count(line["status"])
        self.count("pictures", len(line["pictures"]))
        if line["cause"]:
            self.count(f"error/{line['cause']}")
        return line

    def _remember(self, response: Response) -> None:
        if isinstance(response, HtmlResponse):
            self._by_url[response.url] = response

    async def _close(self) -> None:
        await self._in_thread(self._collector.close)
        self._threads.shutdown(wait=False)

    async def _in_thread(self, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, job)


def _read(settings: BaseSettings) -> dict[str, Any]:
    """The options among the settings. `scrapy -s` gives every value as a string."""
    known = {_PREFIX + each.name.upper(): each for each in fields(Options)}
    given = {name for name in map(str, settings) if name.startswith(_PREFIX)} - _OTHER_SETTINGS
    if unknown := given - known.keys():
        raise ArgumentError(f"there is no setting {min(unknown)}; see imgfilter.Options")
    readers: dict[object, Callable[[str], Any]] = {
        bool: settings.getbool,
        int: settings.getint,
        float: settings.getfloat,
    }
    return {known[name].name: readers.get(known[name].type, settings.get)(name) for name in given}
