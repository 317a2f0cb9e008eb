"""What a tab is loading, and what became of it."""

import asyncio
import time
from contextlib import suppress

from playwright import async_api
from playwright.async_api import Request, Response

from imgfilter.errors import InputError
from imgfilter.net import opt_outs
from imgfilter.net.responses import http_error, joined_headers

_ENDLESS = frozenset({"eventsource", "websocket", "media", "ping", "other"})
_DATA = frozenset({"xhr", "fetch"})
_SHOWN = frozenset({"document", "stylesheet", "image", "font", "script"})
_DATA_PATIENCE_SECONDS = 5  # a request for data that takes longer is taken for a long poll


class Traffic:
    def __init__(self, page: async_api.Page) -> None:
        self._page = page
        self._pending: dict[Request, float] = {}
        self._changed = asyncio.Event()
        self._failed: set[str] = set()
        self.asked: set[str] = set()
        """The URLs that were requested so far."""
        self.documents: list[Request] = []
        """The main frame's requests, redirects included."""
        self.response: Response | None = None
        """The main frame's latest response."""
        self.opt_out_headers: dict[str, dict[str, str]] = {}
        """For each URL that came with any, the headers that can opt out."""
        self.failed_images: dict[str, InputError | str] = {}
        """The server's refusal, or the browser's word for the fault."""

    def watch(self) -> None:
        self._page.on("request", self._on_request)
        self._page.on("response", self._on_response)
        self._page.on("requestfinished", self._on_end)
        self._page.on("requestfailed", self._on_failure)

    @property
    def missing(self) -> set[str]:
        """The URLs of the files that failed or have not arrived."""
        return self._failed | {request.url for request in self._pending if request.resource_type in _SHOWN}

    def pending(self, kind: str) -> list[str]:
        return [request.url for request in self._pending if request.resource_type == kind]

    async def document_headers(self) -> dict[str, str]:
        entries = await self.response.headers_array() if self.response else []
        return joined_headers((entry["name"], entry["value"]) for entry in entries)

    async def quiet(self, deadline: float) -> None:
        """Wait until nothing that matters is loading, or until `deadline` on the monotonic clock."""
        while (left := min(deadline, max(self._pending.values(), default=0)) - time.monotonic()) > 0:
            self._changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._changed.wait()

    def give_up(self) -> None:
        """Wait no longer for the requests that are open now."""
        self._pending = dict.fromkeys(self._pending, 0.0)

    def _is_main(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self._page.main_frame

    def _on_request(self, request: Request) -> None:
        if request.resource_type not in _ENDLESS:
            self.asked.add(request.url)
            patience = _DATA_PATIENCE_SECONDS if request.resource_type in _DATA else float("inf")
            self._pending[request] = time.monotonic() + patience
        if self._is_main(request):
            self.documents.append(request)

    def _on_response(self, response: Response) -> None:
        request: Request | None = response.request
        if self._is_main(response.request):
            self.response = response
        elif response.status >= 400 and response.request.resource_type in _SHOWN:
            self._failed.add(response.url)
        stated = {name: value for name in opt_outs.HEADERS if (value := response.headers.get(name))}
        has_failed = response.status >= 400 and response.request.resource_type == "image"
        while request:  # the page knows a file by the URL that it asked for, before any redirect
            if stated:
                self.opt_out_headers[request.url] = stated
            if has_failed:
                self.failed_images[request.url] = http_error(request.url, response.status, response.headers)
            request = request.redirected_from

    def _on_failure(self, request: Request) -> None:
        cancelled = "ERR_ABORTED" in (request.failure or "")
        if request.resource_type in _SHOWN and not cancelled and not self._is_main(request):
            self._failed.add(request.url)
            if request.resource_type == "image":
                self.failed_images.setdefault(request.url, request.failure or "")
        self._on_end(request)

    def _on_end(self, request: Request) -> None:
        self._pending.pop(request, None)
        self._changed.set()
