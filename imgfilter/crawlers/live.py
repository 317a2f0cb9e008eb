"""The record of a Playwright page that is open already."""

import asyncio
import inspect
from dataclasses import replace
from typing import Any

from imgfilter.addresses import without_login
from imgfilter.errors import ArgumentError, InputError
from imgfilter.options import Options
from imgfilter.pipeline import Extractor
from imgfilter.pipeline.live import LiveSource
from imgfilter.record import Record
from imgfilter.render.live import take_snapshot, without_loop
from imgfilter.sources import FailedSource, Source


def capture(page: Any, response: Any = None, **settings: Any) -> Record:
    """The record of a page of Playwright's synchronous API, as it stands. No other browser starts.

    Args:
        response: what `page.goto` gave, so that its X-Robots-Tag counts.
        settings: any field of `Options`. Those that say how to open a page have no effect.
    """
    extractor = Extractor(**settings)
    return extractor.extract(source_of(page, response, extractor.options))


async def acapture(page: Any, response: Any = None, **settings: Any) -> Record:
    """As `capture`, for the asynchronous API. It does not block the event loop."""
    extractor = await asyncio.to_thread(lambda: Extractor(**settings))
    return await extractor.aextract(await asource_of(page, response, extractor.options))


def source_of(page: Any, response: Any, options: Options) -> Source:
    if inspect.iscoroutinefunction(page.screenshot):
        raise ArgumentError("this page is of Playwright's asynchronous API; await acapture or aadd_page")
    return without_loop(asource_of(page, response, options))


async def asource_of(page: Any, response: Any, options: Options) -> Source:
    name, robots = without_login(page.url), response.headers.get("x-robots-tag", "") if response else ""
    try:
        return LiveSource(name, replace(await take_snapshot(page, options, robots), url=name))
    except InputError as error:
        return FailedSource(name, error.cause, error.detail)
