"""The browser process and its tabs."""

import asyncio
import logging
from contextlib import ExitStack, suppress

from playwright import async_api
from playwright.async_api import async_playwright

from imgfilter.causes import Cause
from imgfilter.errors import ImgfilterError, InputError
from imgfilter.model import Page
from imgfilter.net.network import Network, named_host
from imgfilter.net.proxy import EgressProxy
from imgfilter.render.launching import Confinement, launch
from imgfilter.render.tab import Tab

_PHONE_AGENT = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{} Mobile Safari/537.36"
)
_ARCHIVES_PER_TAB = 50  # a renderer's caches grow, so it is replaced now and then
_OPENING_SECONDS, _CLOSING_SECONDS = 30, 3
_TRIES = 3


class Browser:
    """Starts with the first page, and again if it has died. Belongs to the network's event loop."""

    confinement: Confinement

    def __init__(self, network: Network) -> None:
        self._network, self._scratch = network, ExitStack()
        self._driver: async_api.Playwright | None = None
        self._process: async_api.Browser | None = None
        self._starting = asyncio.Lock()
        self._idle: list[Tab] = []

    async def start(self, broken: async_api.Browser | None = None) -> async_api.Browser:
        """The running browser. If that is still the `broken` one, it is replaced."""
        async with self._starting:
            if not self._process or self._process is broken or not self._process.is_connected():
                await self.close()
                self._driver = await async_playwright().start()
                self._process, self.confinement = await launch(self._driver, self._scratch)
                if not self.confinement.has_sandbox and self.confinement.user is None:
                    logging.getLogger("imgfilter").warning("The browser runs %s.", self.confinement)
            return self._process

    async def tab_for(self, page: Page) -> Tab:
        """A tab with no past. Only snapshots, which run no script, get one that has been used.

        A browser or a driver that has died is noticed here, and replaced, so that it is not blamed on this page.
        """
        process, reason = None, ""
        for _ in range(_TRIES):
            process = await self.start(broken=process)
            try:
                async with asyncio.timeout(_OPENING_SECONDS):
                    return (page.is_snapshot and await self._used_tab()) or await self._new_tab(process, page)
            except ImgfilterError:
                raise
            except Exception as error:  # Playwright raises a bare Exception when its driver has died
                reason = str(error).partition("\n")[0]
        raise InputError(page.name, Cause.BROWSER, reason or "it opens no tab")

    async def _used_tab(self) -> Tab | None:
        while self._idle:
            if not (tab := self._idle.pop()).fault.done():
                await tab.session.send("Browser.getVersion")  # a dead driver tells nobody, until it is asked
                return tab
            await _close(tab.browser_context)
        return None

    async def _new_tab(self, process: async_api.Browser, page: Page) -> Tab:
        network, options = self._network, self._network.options
        proxy = await EgressProxy.open(options, network.guard, named_host(page), online=page.online)
        width, height = options.window
        try:
            context = await process.new_context(
                proxy={"server": proxy.url, "bypass": "<-loopback>"},
                storage_state=network.login.state(page.web_url) if page.web_url and page.online else None,  # type: ignore[arg-type]
                viewport={"width": width, "height": height},
                device_scale_factor=options.page_scale,
                is_mobile=options.phone,
                has_touch=options.phone,
                user_agent=_PHONE_AGENT.format(process.version) if options.phone else None,
                color_scheme="dark" if options.dark else "light",
                java_script_enabled=options.javascript,
                accept_downloads=False,
                service_workers="block",
            )
        except BaseException:
            proxy.close()
            raise
        context.on("close", lambda _: proxy.close())
        try:
            return await Tab.open(context, proxy, options, self.confinement.user)
        except BaseException:
            await _close(context)
            raise

    async def release(self, tab: Tab, *, reusable: bool) -> None:
        is_ours = tab.browser_context.browser is self._process
        if reusable and is_ours and not tab.is_altered and tab.uses < _ARCHIVES_PER_TAB:
            self._idle.append(tab)
        else:
            await _close(tab.browser_context)

    async def close(self) -> None:
        process, driver = self._process, self._driver
        self._process = self._driver = None
        self._idle.clear()
        if process:
            await _close(process)
        if driver:
            with suppress(Exception):  # Ctrl-C may have ended it already
                await asyncio.wait_for(driver.stop(), _CLOSING_SECONDS)
        self._scratch.close()


async def _close(part: async_api.Browser | async_api.BrowserContext) -> None:
    with suppress(Exception):  # it may be dead already
        await asyncio.wait_for(part.close(), _CLOSING_SECONDS)
