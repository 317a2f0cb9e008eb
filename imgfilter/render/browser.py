"""The browser process and its tabs."""

import asyncio
import os
import sys
import warnings
from contextlib import suppress
from typing import Any

from playwright import async_api
from playwright.async_api import Error, async_playwright

from imgfilter.errors import SetupError
from imgfilter.model import Page
from imgfilter.options import Options
from imgfilter.render.gate import Gate, Resolver
from imgfilter.render.locate import find_browser
from imgfilter.render.login import Login
from imgfilter.render.serving import Server
from imgfilter.render.tab import Tab

_FLAGS = (
    # Said here and not to Playwright, whose headless mode replaces the browser's default fonts.
    "--headless",
    "--hide-scrollbars",
    "--mute-audio",
    # A pop-up can stop its opener from drawing frames, for which we would wait until the time-out.
    "--block-new-web-contents",
    # The gate on loopback is the only way out.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    # A page has its processes to itself. With its frames in one, one session sees all their layout and requests.
    "--disable-site-isolation-trials",
    # A screenshot then never shows an image that is still being decoded as a blank.
    "--disable-checker-imaging",
    # Paint beyond the window. Asking for that with each screenshot would restyle the page twice.
    "--blink-settings=mainFrameClipsContent=false",
    # What spans several tiles is drawn once for each.
    "--default-tile-width=1344",
    "--default-tile-height=512",
)
_UNWANTED_FLAGS = ("--disable-popup-blocking",)  # Playwright's; a full browser blocks pop-ups in its own way
_PHONE_AGENT = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{} Mobile Safari/537.36"
)
_ARCHIVES_PER_TAB = 50  # a renderer's caches grow, so it is replaced now and then
_CLOSING_SECONDS = 3


class Browser:
    """Starts with the first page, and again if it has died. Belongs to one event loop."""

    def __init__(self, options: Options, login: Login, resolver: Resolver) -> None:
        self._options, self._login, self._resolver = options, login, resolver
        self._driver: async_api.Playwright | None = None
        self._process: async_api.Browser | None = None
        self._starting = asyncio.Lock()
        self._idle: list[Tab] = []
        self.is_broken = False

    async def start(self) -> async_api.Browser:
        async with self._starting:
            if self.is_broken or not (self._process and self._process.is_connected()):
                await self.close()
                self.is_broken = False
                self._process = await self._launch()
            return self._process

    async def _launch(self) -> async_api.Browser:
        if not (program := find_browser()):
            raise SetupError("pages need Chromium, Chrome or Edge, and none was found; run `imgfilter doctor`")
        self._driver = await async_playwright().start()
        settings: dict[str, Any] = {
            "executable_path": program,
            "args": _FLAGS,
            "ignore_default_args": _UNWANTED_FLAGS,
            "headless": False,
        }
        # Chromium refuses to sandbox itself for root, and cannot where user namespaces are forbidden.
        if sys.platform != "linux" or os.geteuid() != 0:
            with suppress(Error):
                return await self._driver.chromium.launch(**settings, chromium_sandbox=True)
            warnings.warn("this system does not let the browser use its sandbox, so it runs without", stacklevel=1)
        try:
            return await self._driver.chromium.launch(**settings)
        except Error as error:
            reason = error.message.splitlines()[0]
            raise SetupError(f"{program} does not start ({reason}); run `imgfilter doctor`") from error

    async def tab_for(self, page: Page, server: Server) -> Tab:
        """A tab with no past. Only archives, which run no script, get one that has been used."""
        process = await self.start()
        while page.mhtml and self._idle:
            if not (idle := self._idle.pop()).fault.done():
                return idle
            await _close(idle.context)
        options = self._options
        gate = Gate(options, self._resolver, named=server.named, online=page.online)
        width, height = options.window
        try:
            context = await process.new_context(
                proxy={"server": await gate.open(), "bypass": "<-loopback>"},
                storage_state=self._login.state(server.named) if server.named else None,  # type: ignore[arg-type]
                viewport={"width": width, "height": height},
                device_scale_factor=options.scale,
                is_mobile=options.phone,
                has_touch=options.phone,
                user_agent=_PHONE_AGENT.format(process.version) if options.phone else None,
                color_scheme="dark" if options.dark else "light",
                java_script_enabled=options.javascript,
                accept_downloads=False,
                service_workers="block",
            )
        except BaseException:
            gate.close()
            raise
        context.on("close", lambda _: gate.close())
        try:
            return await Tab.open(context, gate, options)
        except BaseException:
            await _close(context)
            raise

    async def release(self, tab: Tab, *, reusable: bool) -> None:
        if reusable and not tab.is_altered and tab.uses < _ARCHIVES_PER_TAB:
            self._idle.append(tab)
        else:
            await _close(tab.context)

    async def close(self) -> None:
        process, driver = self._process, self._driver
        self._process = self._driver = None
        self._idle.clear()
        if process:
            await _close(process)
        if driver:
            with suppress(Exception):  # Ctrl-C may have ended it already
                await asyncio.wait_for(driver.stop(), _CLOSING_SECONDS)


async def _close(part: async_api.Browser | async_api.BrowserContext) -> None:
    with suppress(Exception):  # it may be dead already
        await asyncio.wait_for(part.close(), _CLOSING_SECONDS)
