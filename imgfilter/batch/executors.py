"""Where whole parts are done: in processes on this machine, or on a Dask cluster."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, Protocol

from imgfilter.batch.dask import ThreadCount, WorkerDied, connect, disconnect, result_of
from imgfilter.batch.jobs import end_job
from imgfilter.batch.part_work import Order
from imgfilter.resources import tune_memory


class Executor(Protocol):
    """Each task is a function that takes the run's `Order` first."""

    def room(self) -> int:
        """How many tasks should be under way."""

    def submit(self, task: Callable[..., Any], *arguments: object) -> Any:
        """A future, with `add_done_callback`."""

    def result(self, future: Any) -> Any:
        """Raises WorkerDied."""

    def close(self) -> None: ...


class LocalExecutor:
    def __init__(self, order: Order, jobs: int) -> None:
        self._order, self._jobs = order, jobs
        # One pool for each process, since a pool fails all its tasks when one of its processes dies.
        self._idle: list[ProcessPoolExecutor] = []
        self._busy: dict[Future[Any], ProcessPoolExecutor] = {}

    def room(self) -> int:
        return self._jobs

    def submit(self, task: Callable[..., Any], *arguments: object) -> Future[Any]:
        while True:
            # Not forked, as the libraries of object stores run threads of their own.
            pool = (
                self._idle.pop()
                if self._idle
                else ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _prepare)
            )
            with suppress(BrokenProcessPool):  # it died while it was idle
                future = pool.submit(task, self._order, *arguments)
                self._busy[future] = pool
                return future

    def result(self, future: Future[Any]) -> Any:
        self._idle.append(self._busy.pop(future))
        try:
            return future.result()
        except BrokenProcessPool as error:
            raise WorkerDied from error

    def close(self) -> None:
        """A part that is under way is given up. Its browser ends with its process."""
        for pool in self._busy.values():
            with suppress(BrokenProcessPool):
                for process in list(getattr(pool, "_processes", {}).values()):
                    process.kill()
        for pool in *self._idle, *self._busy.values():
            pool.shutdown(cancel_futures=True)
        end_job(self._order.job.name)


def _prepare() -> None:
    """In a new worker process. It leaves Ctrl-C to its parent, and does not outlive that."""

    def follow(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_memory()
    threading.Thread(target=follow, args=(multiprocessing.parent_process(),), daemon=True).start()


class DaskExecutor:
    _LEAST_ROOM = 16

    def __init__(self, order: Order, address: str) -> None:
        self._client, self._address, self._job = connect(address), address, order.job.name
        # A task, not scattered data, so that it is made again if its worker dies.
        self._order = self._client.submit(_same, order, key=f"imgfilter-order-{self._job}")
        self._threads = ThreadCount(self._client, address)

    def room(self) -> int:
        return max(2 * self._threads(), self._LEAST_ROOM)

    def submit(self, task: Callable[..., Any], *arguments: object) -> Any:
        # Pickled here, or Dask would search each of a slice's sources for futures.
        return self._client.submit(_call, task, self._order, pickle.dumps(arguments), pure=False)

    def result(self, future: Any) -> Any:
        return result_of(future, self._client, self._address)

    def close(self) -> None:
        disconnect(self._client, self._job)


def _same(order: Order) -> Order:
    return order


def _call(task: Callable[..., Any], order: Order, arguments: bytes) -> Any:
    return task(order, *pickle.loads(arguments))
