"""Choose how an input is opened. The network and the browser start when they are first needed."""

from __future__ import annotations

import re
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

from imgfilter.capture.base import Capture, ScreenshotCapture
from imgfilter.capture.stored import StoredCapture
from imgfilter.causes import Cause
from imgfilter.errors import InputError
from imgfilter.model import Page, Pixels
from imgfilter.net.login import Login
from imgfilter.options import Options

if TYPE_CHECKING:
    from imgfilter.capture.browser import Renderer
    from imgfilter.net.guard import Resolver
    from imgfilter.net.network import Network

Opened: TypeAlias = "Page | Pixels | Capture"
"""What a source gives: a page to open, a screenshot's pixels, or a capture that was made elsewhere."""

_PICTURE_URL = re.compile(r"[^?#]*\.(?:jpe?g|jfif|png|gif|webp|avif|bmp|tiff?|heic)(?:[?#@!]|$)", re.IGNORECASE)


def is_picture_url(url: str, caption: str | None) -> bool:
    """Whether the URL is so likely a picture's that it is downloaded before any browser starts."""
    return caption is not None or _PICTURE_URL.match(url) is not None


class Opener:
    """Any thread may open inputs. `while_starting` runs while the browser first starts, to use that time."""

    def __init__(
        self,
        options: Options,
        resolver: Resolver | None = None,
        shared_folder: Path | None = None,
        while_starting: Callable[[], None] = lambda: None,
    ) -> None:
        self._options, self._resolver, self._shared_folder = options, resolver, shared_folder
        self._while_starting, self.login = while_starting, Login(options)
        self._lock = threading.RLock()
        self._running: tuple[Network, weakref.finalize[[], Opener]] | None = None
        self._renderer: Renderer | None = None

    @contextmanager
    def open(self, name: str, opened: Opened) -> Iterator[Capture]:
        """Hold the input open for as long as the block lasts. Raises InputError."""
        if not isinstance(opened, Page):
            yield opened if isinstance(opened, Capture) else ScreenshotCapture(name, opened)
            return
        page, options = opened, self._options
        if page.is_remote and options.offline:
            raise InputError(name, Cause.OFFLINE, "a URL cannot be opened without the network")
        if page.web_url and page.online:
            self.login.admit(page.web_url)
        has_browser = not (options.text_only or options.no_browser)
        if has_browser and not (page.is_remote and is_picture_url(page.url or "", page.caption)):
            with self._browser().open(page) as rendered:
                if rendered:
                    yield rendered
                    return
        stored = StoredCapture(page, options, self._network)
        if stored.picture or not has_browser:
            yield stored
            return
        with self._browser().open(stored.as_page()) as rendered:
            yield rendered or stored

    def close(self) -> None:
        """Stop the browser and the network. The next page would start them again."""
        with self._lock:
            running, self._running, self._renderer = self._running, None, None
        if running:
            running[1]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _network(self) -> Network:
        from imgfilter.net.network import Network

        with self._lock:
            if not self._running:
                network = Network(self._options, self.login, self._resolver, self._shared_folder)
                self._running = network, weakref.finalize(self, network.close)
            return self._running[0]

    def _browser(self) -> Renderer:
        from imgfilter.capture.browser import Renderer

        with self._lock:
            self._renderer = self._renderer or Renderer(self._network(), self._while_starting)
            return self._renderer
