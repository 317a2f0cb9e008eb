"""One extractor's way to the network. The browser runs on the same event loop, and under the same rules."""

from __future__ import annotations

import asyncio
import tempfile
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from imgfilter.errors import InputError
from imgfilter.model import MAX_RESOURCE_BYTES, Page, Resource
from imgfilter.net.addresses import host_of, is_same_site
from imgfilter.net.guard import AddressGuard, Resolver
from imgfilter.net.login import Login
from imgfilter.net.loop import BackgroundLoop
from imgfilter.net.responses import retry_pause
from imgfilter.options import Options

if TYPE_CHECKING:
    from imgfilter.net.download import Download, Downloader, Request
    from imgfilter.net.sharing import SharedDownloads


def named_host(page: Page) -> str:
    """The host that the page may reach although it is private: its own, if the user named it."""
    return host_of(page.web_url or "") if page.is_named else ""


class Network:
    """`shared_folder` is where the processes of one run share their downloads; by default, it has its own."""

    def __init__(
        self, options: Options, login: Login, resolver: Resolver | None = None, shared_folder: Path | None = None
    ) -> None:
        self.options, self.login, self._shared_folder = options, login, shared_folder
        self.guard, self.loop = AddressGuard(options, resolver), BackgroundLoop()

    def download(
        self, page: Page, url: str = "", *, limit: int = MAX_RESOURCE_BYTES, retrying: bool = False
    ) -> Download:
        """The page's own document, or the one at a `url` that it leads to. Raises InputError."""
        from imgfilter.net.download import Request

        request = Request(
            name=page.name,
            url=url or page.url or "",
            page_url=page.web_url,
            named_host=named_host(page),
            obeys_robots=self.obeys_robots(page),
            limit=limit,
        )
        return self.loop.run(self._get(request, self.options.retries if retrying else 0))

    def download_files(self, page: Page, urls: Iterable[str]) -> dict[str, Resource | InputError]:
        """The page's files at these URLs, side by side, or why each could not be had."""

        async def attempt(url: str) -> tuple[str, Resource | InputError]:
            try:
                return url, await self.file_of(page, url)
            except InputError as error:
                return url, error

        async def gather() -> dict[str, Resource | InputError]:
            return dict(await asyncio.gather(*map(attempt, dict.fromkeys(urls))))

        return self.loop.run(gather())

    async def file_of(self, page: Page, url: str) -> Resource:
        """One of the page's files, fetched once in a run and retried after a passing fault. Raises InputError."""
        from imgfilter.net.download import Request

        own, obeys_robots = page.web_url if page.online else None, not self.options.ignore_robots
        request = Request(name=url, url=url, page_url=own, named_host=named_host(page), obeys_robots=obeys_robots)

        async def fetch() -> Resource:
            return (await self._get(request, self.options.retries)).resource

        # What a page got with its login, or from its own private host, is no other site's to have.
        is_own = own is not None and (host_of(url) == host_of(own) or is_same_site(own, url))
        return await self._shared.once(f"{url} {is_own and page.is_named} {is_own}", fetch)

    def obeys_robots(self, page: Page) -> bool:
        return page.is_listed and not self.options.ignore_robots

    async def check_robots(self, page: Page, url: str) -> None:
        """Raises InputError if the site forbids a URL that the page leads to."""
        await self._downloader.robots.check(page.name, url, named_host(page))

    def close(self) -> None:
        self.loop.close()

    async def _get(self, request: Request, retries: int) -> Download:
        failures = 0
        while True:
            try:
                return await self._downloader.get(request)
            except InputError as error:
                failures += 1
                if failures > retries or (pause := retry_pause(error, failures, self.options.timeout)) is None:
                    raise
            await asyncio.sleep(pause)

    @cached_property
    def _shared(self) -> SharedDownloads:
        from imgfilter.net.sharing import SharedDownloads

        if not (folder := self._shared_folder):
            self._temporary = tempfile.TemporaryDirectory(prefix="imgfilter-", ignore_cleanup_errors=True)
            self.loop.on_close(self._remove_temporary)
            folder = Path(self._temporary.name)
        return SharedDownloads(folder, self.options.per_host)

    async def _remove_temporary(self) -> None:
        self._temporary.cleanup()

    @cached_property
    def _downloader(self) -> Downloader:
        from imgfilter.net.download import Downloader

        downloader = Downloader(self.options, self.guard, self.login, self._shared)
        self.loop.on_close(downloader.close)
        return downloader
