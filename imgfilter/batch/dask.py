"""A client of the user's Dask cluster."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

from imgfilter.errors import ArgumentError, SetupError
from imgfilter.version import __version__

if TYPE_CHECKING:
    from imgfilter.exports.exporting import Shard
    from imgfilter.exports.samples import Tally
    from imgfilter.results.index import Progress

_CONNECTING_SECONDS = 10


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


def _installed_version() -> str:
    return __version__


@contextmanager
def shard_writer(address: str, progress: Progress) -> Iterator[Callable[[Iterable[Shard]], Iterator[Tally]]]:
    """Has the cluster's workers write an export's shards. They read the pictures' files for themselves."""
    from distributed import as_completed

    def write(shards: Iterable[Shard]) -> Iterator[Tally]:
        futures = (client.submit(_write_shard, shard._replace(items=list(shard.items)), pure=False) for shard in shards)
        running = as_completed(list(islice(futures, 2 * max(sum(client.nthreads().values()), 1))))
        for done, future in enumerate(running, 1):
            yield future.result()
            running.update(list(islice(futures, 1)))
            progress("Writing shards", done, None)

    with connect(address) as client:
        yield write


def _write_shard(shard: Shard) -> Tally:
    return shard.write()
