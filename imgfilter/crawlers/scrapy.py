"""Scrapy: `Addon` for ADDONS, or `Pipeline` for ITEM_PIPELINES. docs/crawlers.md has the settings."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from imgfilter.causes import Cause
from imgfilter.crawlers.collector import Collector
from imgfilter.crawlers.live import Answer, asource_of
from imgfilter.credentials import masked_url, without_login
from imgfilter.errors import ArgumentError, SetupError
from imgfilter.model import Page, Resource
from imgfilter.net import opt_outs
from imgfilter.net.responses import joined_headers
from imgfilter.options import Options
from imgfilter.pipeline.interstitials import CHALLENGE_HEADERS
from imgfilter.record import Record
from imgfilter.sources import FailedSource, Source
from imgfilter.sources.stamps import stamp_data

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
_KEPT_HEADERS = (*opt_outs.HEADERS, *CHALLENGE_HEADERS)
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
        record = await self._stage.record_of(response)
        if record.status == "filtered":
            self._stage.count("items_dropped")
            raise DropItem(f"{record.source} does not match imgfilter's query or category", log_level="DEBUG")
        if isinstance(item, dict) or ITEM_FIELD in adapter.field_names():
            adapter[ITEM_FIELD] = record.to_json()  # Scrapy's feeds write only plain values
        return item


class _LivePages(_Component):
    """Captures scrapy-playwright's page before the spider's callback can close it."""

    async def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.get("playwright_page") and isinstance(response, HtmlResponse):
            await self._stage.record_of(response, request)
        return response


class _Middleware(_Component):
    def process_spider_input(self, response: Response) -> None:
        """Starts on the page here, as nothing of ours is called later if it is a 404 or its callback raises."""
        if isinstance(response, HtmlResponse) or response.status >= 400:
            self._stage.record_of(response)

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(response, HtmlResponse) and is_item(output) and not isinstance(output, Request):
                self._stage.by_item[id(output)] = response
            yield output
        if isinstance(response, HtmlResponse):
            await self._stage.record_of(response)  # so that the crawl does not run far ahead of us


@dataclass(frozen=True)
class _Fetched(Source):
    """A page that the crawler has downloaded. The browser loads only its pictures, styles and scripts."""

    url: str = field(repr=False)
    document: Resource = field(repr=False)
    requested: str | None = field(repr=False)

    @property
    def secret_key(self) -> str:
        return without_login(self.url)

    def stamp(self, known: str = "") -> str:
        return stamp_data(self.document.body)

    def open(self) -> Page:
        return Page(name=self.name, url=self.url, document=self.document, fetched=True, requested=self.requested)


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
        self._records = WeakKeyDictionary[Response, asyncio.Future[Record]]()
        self._unfinished: set[asyncio.Future[Record]] = set()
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

    def record_of(self, response: Response, request: Request | None = None) -> asyncio.Future[Record]:
        """The response's record, which is made once however many items it has."""
        if response not in self._records:
            request = request or response.request
            self._records[response] = asyncio.ensure_future(self._extract(response, request.meta if request else {}))
            self._unfinished.add(self._records[response])
            self._records[response].add_done_callback(self._unfinished.discard)
        return self._records[response]

    async def _extract(self, response: Response, meta: dict[str, Any]) -> Record:
        source = await self._source_of(response, meta)
        record = await self._in_thread(lambda: self._collector.add(source))
        self.count("pages")
        self.count(record.status)
        self.count("pictures", len(record.pictures))
        if record.cause:
            self.count(f"error/{record.cause}")
        return record

    async def _source_of(self, response: Response, meta: dict[str, Any]) -> Source:
        pairs = ((name, value) for name, values in response.headers.items() for value in values)
        headers = joined_headers((name.decode("latin-1"), value.decode("latin-1")) for name, value in pairs)
        requested, name = next(iter(meta.get("redirect_urls", ())), None), masked_url(response.url)
        if response.status >= 300:
            return FailedSource(name, Cause.http(response.status))
        if (page := meta.get("playwright_page")) and not page.is_closed():
            return await asource_of(page, Answer(response.status, headers, requested), self._collector.options)
        headers = {name: value for name, value in headers.items() if name in _KEPT_HEADERS}
        if "playwright" in response.flags:  # its scripts have run, and would add their content a second time
            headers["content-security-policy"] = "script-src 'none'"
        is_cut = "dataloss" in response.flags
        document = Resource(
            response.text.encode(errors="replace"), "text/html; charset=utf-8", headers, is_truncated=is_cut
        )
        return _Fetched(name, response.url, document, requested)

    def _remember(self, response: Response) -> None:
        if isinstance(response, HtmlResponse):
            self._by_url[response.url] = response

    async def _close(self) -> None:
        await asyncio.gather(*self._unfinished, return_exceptions=True)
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
        float | None: settings.getfloat,
    }
    return {known[name].name: readers.get(known[name].type, settings.get)(name) for name in given}
