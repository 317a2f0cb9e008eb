"""An event loop in a thread of its own, behind plain calls that any thread may make, also one that runs a loop."""

import asyncio
import logging
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from imgfilter.errors import ImgfilterError

T = TypeVar("T")


class BackgroundLoop:
    def __init__(self) -> None:
        self._owner, self._closing, self.is_closed = os.getpid(), threading.RLock(), False
        self._cleanups: list[Callable[[], Awaitable[None]]] = []
        if sys.platform == "win32":
            self._loop = asyncio.ProactorEventLoop()  # Jupyter's kind of loop cannot start a process
        else:
            self._loop = asyncio.new_event_loop()
        # Playwright leaves the faults of calls that we gave up on for the loop to print.
        self._loop.set_exception_handler(lambda _, context: logging.getLogger("imgfilter").debug("%s", context))
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._serve, name="imgfilter-network", daemon=True)
        self._thread.start()

    def on_close(self, cleanup: Callable[[], Awaitable[None]]) -> None:
        self._cleanups.append(cleanup)

    def run(self, step: Coroutine[Any, Any, T]) -> T:
        with self._closing:
            if self.is_closed:
                step.close()
                raise ImgfilterError("the extractor was closed while it had a page open")
            future = asyncio.run_coroutine_threadsafe(step, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after Ctrl-C

    def close(self) -> None:
        if os.getpid() != self._owner:  # a forked child has no such thread, and must leave its parent's browser alone
            return
        with self._closing:
            self.is_closed = True
        self._loop.call_soon_threadsafe(self._stop.set)
        if threading.current_thread() is not self._thread:  # the garbage collector may call from there
            self._thread.join()

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._wait_and_clean_up())

    async def _wait_and_clean_up(self) -> None:
        await self._stop.wait()
        for cleanup in reversed(self._cleanups):
            await cleanup()
