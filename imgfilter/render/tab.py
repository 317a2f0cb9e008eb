"""One tab: load a page, and wait until it is as a reader sees it."""

from __future__ import annotations

import asyncio
import os
import re
import tempfile
import time
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright import async_api
from playwright.async_api import BrowserContext, CDPSession, Error, Request

from imgfilter.causes import Cause
from imgfilter.errors import ArgumentError, InputError
from imgfilter.model import Layout, Page, Resource
from imgfilter.net.addresses import host_of
from imgfilter.net.proxy import EgressProxy
from imgfilter.net.responses import http_error
from imgfilter.options import Options
from imgfilter.render.context import IsolatedContext, script
from imgfilter.render.files import loaded_files
from imgfilter.render.layout import read_layout
from imgfilter.render.serving import Server
from imgfilter.render.traffic import Traffic

# Shares of the time-out, after which a page is taken as it stands, so that time is left to capture it.
_LOADING_SHARE, _SCROLLING_SHARE = 0.5, 0.65
_MAX_NAVIGATIONS = 25
_MAX_FRAMESET_GROWTH = 15_000  # CSS pixels
_QUIET_SECONDS = 3  # a page that polls is never quiet
_ENDLESS_PASSES = 3  # a page that has grown at its end so often is a feed
# Nobody looks at the window, so between screenshots only a corner of it is drawn. The page cannot tell.
_DRAWN_AREA = {"x": 0, "y": 0, "width": 8, "height": 8, "scale": 1}
_MOVED_ON = re.compile(r"context was destroyed|find context|target navigated|was collected|No frame|not attached")
_DROPPED = re.compile("ERR_(?:CONNECTION|EMPTY_RESPONSE|CONTENT_LENGTH|INCOMPLETE|HTTP2|TIMED_OUT|TUNNEL|SOCKET)")
_NOT_HTML = re.compile(r"image/|(?:text|application)/xml", re.IGNORECASE)
_CAUSES = {
    "ERR_TOO_MANY_REDIRECTS": Cause.REDIRECT_LOOP,
    "Download is starting": Cause.NOT_A_PAGE,
    "ERR_ABORTED": Cause.NOT_A_PAGE,
    "ERR_CERT": Cause.BAD_CERTIFICATE,
    "ERR_UNSAFE": Cause.BAD_URL,
    "invalid URL": Cause.BAD_URL,
    "ERR_INVALID_AUTH": Cause.http(401),
    "ERR_CONTENT_DECODING": Cause.DAMAGED_BODY,
    "net::": Cause.NETWORK,
    "crashed": Cause.CRASH,
    "has been closed": Cause.CRASH,
}


class Tab:
    """`user` is the one that the browser runs as, if that is not ours."""

    context: IsolatedContext
    """Our scripts in the page that is shown."""

    def __init__(
        self,
        page: async_api.Page,
        session: CDPSession,
        frame: str,
        proxy: EgressProxy,
        options: Options,
        user: int | None,
    ) -> None:
        self._page, self._frame, self._proxy, self._options, self._user = page, frame, proxy, options, user
        self.browser_context, self.session, self.traffic = page.context, session, Traffic(page)
        self.uses, self.is_altered = 0, False
        self.fault: asyncio.Future[tuple[Cause, str]] = asyncio.get_running_loop().create_future()
        """The cause and detail of a fault after which calls to the tab may never be answered."""
        page.on("crash", lambda _: self._fail(Cause.CRASH, "the page's process died"))
        page.on("close", lambda _: self._fail(Cause.CRASH, "the browser died"))
        self.browser_context.on("page", _close_popup)  # a full browser takes our wait for a selector as a click

    @classmethod
    async def open(cls, browser_context: BrowserContext, proxy: EgressProxy, options: Options, user: int | None) -> Tab:
        page = await browser_context.new_page()
        page.set_default_timeout(0)
        session = await browser_context.new_cdp_session(page)
        tree, *_ = await asyncio.gather(
            session.send("Page.getFrameTree"),
            _set_window(session, options),
            page.add_init_script(script("watch.js")),
        )
        return cls(page, session, tree["frameTree"]["frame"]["id"], proxy, options, user)

    def _fail(self, cause: Cause, detail: str) -> None:
        if not self.fault.done():
            self.fault.set_result((cause, detail))

    def _on_request(self, _: object) -> None:
        if len(self.traffic.documents) > _MAX_NAVIGATIONS:
            self._fail(Cause.REDIRECT_LOOP, "the page keeps loading itself or others")

    def _on_failure(self, request: Request) -> None:
        # A page whose connection drops half-way never finishes loading, so nothing else would end the wait.
        response, failure = self.traffic.response, request.failure or ""
        if response and response.request is request and "ERR_ABORTED" not in failure and response.status < 300:
            self._fail(_cause_of(failure), failure)

    @property
    def url(self) -> str:
        return self._page.url

    async def show(self, page: Page, server: Server) -> Layout | None:
        """Load the page, settle it, stop its scripts and give its layout. None if the URL is a picture's, or XML."""
        self.uses += 1
        self._began = time.monotonic()
        if page.mhtml and page.is_snapshot:
            await self._load_archive(page.mhtml)
        else:
            self.traffic.watch()
            self._page.on("request", self._on_request)
            self._page.on("requestfailed", self._on_failure)
            if page.document:
                await self._page.add_init_script(script("stay.js"))
            await server.attach(self.session, self._frame)
            await self._page.goto(server.address, wait_until="commit")
            self._check_response(page)
            if (
                page.is_remote
                and self.traffic.response
                and _NOT_HTML.match(self.traffic.response.headers.get("content-type", ""))
            ):
                return None
        while True:
            self._check_response(page)
            try:
                layout = await self._settle(page, server)
            except Error as error:
                # A page that moves on to another one takes our scripts with it, so start again there.
                if not _MOVED_ON.search(error.message):
                    raise
            else:
                self._check_response(page)
                return layout

    async def loaded_files(self, urls: set[str]) -> dict[str, Resource]:
        """Before it hands over any file, the browser asks again for each style sheet that it lacks, and waits for it.

        So the page loses the network here.
        """
        self._proxy.go_offline()
        return await loaded_files(self.session, urls)

    async def _load_archive(self, mhtml: bytes) -> None:
        # Chromium opens an archive only from a file with this suffix.
        with tempfile.TemporaryDirectory(prefix="imgfilter-", ignore_cleanup_errors=True) as folder:
            path = Path(folder, "page.mhtml")
            path.write_bytes(mhtml)
            for each in (folder, path) if self._user is not None else ():
                os.chown(each, self._user or 0, -1)
            await self._page.goto(path.as_uri())

    def _check_response(self, page: Page) -> None:
        response = self.traffic.response
        if response and response.status >= 400:
            raise http_error(page.name, response.status, response.headers)
        if self.url.startswith("chrome-error:"):
            raise Error(self.traffic.documents[-1].failure or "net::ERR_FAILED")

    def explain(self, name: str, error: Error) -> InputError:
        """Translate a fault of the browser."""
        reason = error.message.splitlines()[0].partition(" at ")[0].removeprefix("Page.goto: ")
        cause = _cause_of(reason)
        response, documents = self.traffic.response, self.traffic.documents
        if response and response.status >= 400:
            return http_error(name, response.status, response.headers)
        if cause == Cause.NETWORK and documents and (failure := self._proxy.failures.get(host_of(documents[-1].url))):
            return InputError(name, failure.cause, failure.detail)
        return InputError(name, cause, reason)

    def image_failures(self) -> tuple[dict[str, InputError], list[str]]:
        """Why each image from the network did not load, and the URLs of those for which the browser does not say."""
        failures, unexplained = {}, []
        for url in self.traffic.pending("image"):
            failures[url] = InputError.timed_out(url, self._options.timeout)
        for url, failure in self.traffic.failed_images.items():
            if isinstance(failure, InputError):
                failures[url] = failure
            elif refusal := self._proxy.failures.get(host_of(url)):
                failures[url] = InputError(url, refusal.cause, refusal.detail)
            elif "BLOCKED_BY_ORB" in failure:
                unexplained.append(url)
            elif _DROPPED.search(failure):
                failures[url] = InputError(url, Cause.NETWORK, failure)
        return failures, unexplained

    async def _settle(self, page: Page, server: Server) -> Layout:
        options, scripted = self._options, self._options.javascript and not page.mhtml
        if not page.is_snapshot:
            await self._wait_for_load()
            self._check_response(page)
        if options.wait_for:
            await self._wait_for_selector(page, options.wait_for)
        context = self.context = await IsolatedContext.enter(self.session, self._frame)
        if page.is_remote and await context.call("forwardsSoon"):
            await self._in_time(_LOADING_SHARE, self._page.wait_for_event("domcontentloaded"))
        limit, stopped = await self._scroll(context) if scripted else (options.max_height, False)
        if framed := await context.main_frame():
            if scripted:
                await self._scroll(framed)
            if growth := await context.call("unrollFrame", await framed.call("pageHeight")):
                self.is_altered = True
                await _set_window(self.session, options, min(growth, _MAX_FRAMESET_GROWTH))
        frames = [] if page.is_snapshot else await self._inner_contexts()
        await self._in_time(
            _SCROLLING_SHARE, asyncio.gather(*(_try(each, "loadImages") for each in (context, *frames)))
        )
        if scripted:
            await context.call("scrollBack")
        await asyncio.gather(context.call("flatten"), *(_try(frame, "flatten") for frame in frames))
        if scripted:
            await self.session.send("Emulation.setScriptExecutionDisabled", {"value": True})
        if not page.is_snapshot:  # what was just laid out may need backgrounds and fonts
            await self.traffic.quiet(self._deadline(_SCROLLING_SHARE))
            await self.session.send("Page.stopLoading")
        return await read_layout(context, options, limit, server.restore_urls, stopped=stopped)

    async def _wait_for_load(self) -> None:
        if await self._in_time(_LOADING_SHARE, self._page.wait_for_load_state()):
            return
        # The page can do without a stalled file, but not without its own end and the scripts that build it. A
        # style sheet holds up all that follows it, so its request must be made to fail.
        for url in self.traffic.pending("stylesheet") if not self.traffic.pending("document") else ():
            self._proxy.disconnect(host_of(url))
        await self._page.wait_for_load_state("domcontentloaded")
        self.traffic.give_up()

    async def _wait_for_selector(self, page: Page, selector: str) -> None:
        target = self._page.locator(f"css={selector}").locator("visible=true").first
        try:
            await target.count()
        except Error as error:
            if "while parsing" in error.message or "not a valid selector" in error.message:
                raise ArgumentError(f"wait_for is not a CSS selector: {selector!r}") from error
            raise
        if not await self._in_time(0.9, target.wait_for()):
            raise InputError(page.name, Cause.TIME_OUT, f"{selector!r} did not appear")

    async def _scroll(self, context: IsolatedContext) -> tuple[int, bool]:
        """Scroll until the page stops growing. Gives the height to cut it at, and whether it would have gone on."""
        options, deadline = self._options, self._deadline(_SCROLLING_SHARE)
        await self._quiet(context)
        heights: list[int] = []
        while True:
            seen = await context.call("scrollThrough", options.max_height, 1000 * (deadline - time.monotonic()))
            heights.append(seen)
            await self._quiet(context)
            height = await context.call("extent")
            if height <= seen or seen >= options.max_height:
                return options.max_height, False
            is_feed = len(heights) >= _ENDLESS_PASSES and height >= options.max_scroll
            if is_feed:
                return min(options.max_height, max(options.max_scroll, heights[0])), True
            if time.monotonic() > deadline:
                return options.max_height, len(heights) > 1

    async def _quiet(self, context: IsolatedContext) -> None:
        """Wait until neither a request nor a short timer is left to change the page."""
        deadline = self._deadline(_SCROLLING_SHARE)
        await self.traffic.quiet(deadline)
        patience = time.monotonic() + _QUIET_SECONDS
        while time.monotonic() < patience:
            asked = len(self.traffic.asked)
            await context.call("timersDone", 1000 * (deadline - time.monotonic()))
            await self.traffic.quiet(deadline)
            if len(self.traffic.asked) == asked:
                return

    async def _inner_contexts(self) -> list[IsolatedContext]:
        if len(self._page.frames) == 1:
            return []
        trees = [(await self.session.send("Page.getFrameTree"))["frameTree"]]
        for tree in trees:
            trees += tree.get("childFrames", ())
        entering = (IsolatedContext.enter(self.session, tree["frame"]["id"]) for tree in trees[1:])
        return [
            context
            for context in await asyncio.gather(*entering, return_exceptions=True)
            if isinstance(context, IsolatedContext)
        ]

    def _deadline(self, share: float) -> float:
        return self._began + share * self._options.timeout

    async def _in_time(self, share: float, step: Awaitable[Any]) -> bool:
        """Whether the step ends within that share of the time-out."""
        try:
            await asyncio.wait_for(step, max(self._deadline(share) - time.monotonic(), 0.05 * self._options.timeout))
        except TimeoutError:
            return False
        return True


def _cause_of(reason: str) -> Cause:
    return next((cause for sign, cause in _CAUSES.items() if sign in reason), Cause.BROWSER)


async def _set_window(session: CDPSession, options: Options, growth: int = 0) -> None:
    """A session's screenshots take their scale from its own metrics, not from Playwright's."""
    width, height = options.window
    metrics = {
        "width": width,
        "height": height + growth,
        "deviceScaleFactor": options.page_scale,
        "mobile": options.phone,
    }
    await session.send("Emulation.setDeviceMetricsOverride", metrics | {"viewport": _DRAWN_AREA})


async def _try(context: IsolatedContext, function: str) -> None:
    with suppress(Error):  # frames come and go
        await context.call(function)


async def _close_popup(popup: async_api.Page) -> None:
    with suppress(Error):
        await popup.close()
