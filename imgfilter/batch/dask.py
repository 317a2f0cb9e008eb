"""A client of the user's Dask cluster."""

from __future__ import annotations

import logging
import math
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from imgfilter.batch.jobs import end_job
from imgfilter.errors import ArgumentError, ImgfilterError, SetupError
from imgfilter.version import __version__

if TYPE_CHECKING:
    from imgfilter.exports.exporting import Shard
    from imgfilter.exports.samples import Tally
    from imgfilter.results.index import Progress

_CONNECTING_SECONDS, _RECOUNT_SECONDS = 10, 5


def connect(address: str) -> Any:
    """A client whose workers all have this version of imgfilter. Raises ArgumentError or SetupError."""
    try:
        from distributed import Client
    except ImportError as error:
        raise SetupError("--scheduler needs Dask: pip install 'imgfilter[cluster]'") from error
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ArgumentError(f"no Dask scheduler answers at {address}: {error}") from error
    warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would die with its worker
    for worker, found in client.run(_installed_version, on_error="return").items():
        if found != __version__:
            client.close()
            raise SetupError(f"the worker {worker} needs imgfilter {__version__}; install it there")
    return client


class WorkerDied(Exception):
    """The task's process died, on a cluster more than once."""


class ThreadCount:
    """The threads of all workers. Clusters grow and shrink, so they are counted again now and then."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address, self._counted = client, address, -math.inf
        self._threads: int | None = None

    def __call__(self) -> int:
        """Raises SetupError if the scheduler is gone."""
        _check_connection(self._client, self._address)
        if time.monotonic() > self._counted + _RECOUNT_SECONDS:
            threads = sum(self._client.nthreads().values())
            if not threads and self._threads != 0:
                logging.getLogger("imgfilter").warning("The cluster has no worker. Waiting for one.")
            self._threads, self._counted = threads, time.monotonic()
        return self._threads or 0


def result_of(future: Any, client: Any, address: str) -> Any:
    """Raises WorkerDied, or one of our own errors."""
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker as error:
        raise WorkerDied from error
    except ImgfilterError:
        raise
    except Exception as error:
        _check_connection(client, address)
        raise SetupError(f"the cluster failed ({error!r}); the same command goes on from here") from error


def disconnect(client: Any, job: str) -> None:
    with suppress(Exception):  # the cluster may be gone
        if client.status == "running":
            client.run(end_job, job, on_error="ignore")
    client.close()


def _check_connection(client: Any, address: str) -> None:
    if client.status != "running":
        raise SetupError(f"the scheduler at {address} is gone; the same command goes on from here")


def _installed_version() -> str:
    return __version__


@contextmanager
def shard_writer(address: str, progress: Progress) -> Iterator[Callable[[Iterable[Shard]], Iterator[Tally]]]:
    """Has the cluster's workers write an export's shards. They read the pictures' files for themselves."""
    from distributed import as_completed

    def write(shards: Iterable[Shard]) -> Iterator[Tally]:
        futures = (client.submit(_write_shard, shard._replace(items=list(shard.items)), pure=False) for shard in shards)
        first = list(islice(futures, 2 * max(sum(client.nthreads().values()), 1)))
        running = as_completed(first, loop=client.loop)
        for done, future in enumerate(running, 1):
            try:
                yield result_of(future, client, address)
            except WorkerDied as error:
                raise SetupError("the workers on one shard died; they may need more memory") from error
            running.update(list(islice(futures, 1)))
            progress("Writing shards", done, None)

    with connect(address) as client:
        yield write


def _write_shard(shard: Shard) -> Tally:
    return shard.write()
