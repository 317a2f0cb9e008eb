"""A run in which the workers read and write for themselves. The client only hands out names."""

import queue
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from imgfilter.batch.dask import WorkerDied
from imgfilter.batch.executors import Executor
from imgfilter.batch.part_work import Report, do_part, failed_part, index_archive
from imgfilter.causes import Cause
from imgfilter.sources.shares import Share

_TICK_SECONDS = 0.1
_TRIES = 3


def run_parts(shares: Iterable[Share], executor: Executor) -> Iterator[tuple[Share, Report] | None]:
    """Each share's report, and None several times a second. A later report on a share replaces its earlier one.

    Each archive is first tried alone, which is all that a crawl of HTML needs. Only if one of them turns out to hold
    pictures, or revisits, are all of them indexed, and done again with each other's records at hand.
    """
    pooled: list[Share] = []
    needs_crawl = False

    def first_tries() -> Iterator[tuple[Any, ...]]:
        held = None  # the first archive, until it is known whether there is another
        for share in shares:
            if not share.archive or share.archive.stands_alone:
                yield share, None, True
                continue
            pooled.append(share)
            if len(pooled) > 1:
                yield from ((each, None, False) for each in filter(None, (held, share)))
            held = share if len(pooled) == 1 else None
        if held:
            yield held, None, True

    for ended in _map(executor, do_part, first_tries()):
        if ended and ended[1] and ended[1].needs_crawl:
            needs_crawl = True
        else:
            yield ended and _reported(*ended)
    if not needs_crawl:
        return
    indexes: dict[str, str | None] = {}
    for ended in _map(executor, index_archive, ((share,) for share in pooled)):
        indexes |= {ended[0].name: ended[1]} if ended else {}
        yield None
    crawl = tuple((share.archive, index) for share in pooled if (index := indexes[share.name]))
    # An archive that could not be indexed is tried alone, which gives its error.
    tries = ((share, crawl, False) if indexes[share.name] else (share, None, True) for share in pooled)
    yield from (ended and _reported(*ended) for ended in _map(executor, do_part, tries))


def _reported(share: Share, report: Report | None) -> tuple[Share, Report]:
    return share, report or failed_part(share, Cause.CRASH, "the workers on its part died; it may need more memory")


def _map(
    executor: Executor, task: Callable[..., Any], calls: Iterator[tuple[Any, ...]]
) -> Iterator[tuple[Share, Any] | None]:
    """Each call's share, which is its first argument, with its result, or with None if its workers kept dying."""
    running: dict[Any, tuple[tuple[Any, ...], int]] = {}
    ended = queue.SimpleQueue[Any]()

    def submit(arguments: tuple[Any, ...], tries: int) -> None:
        running[future := executor.submit(task, *arguments)] = arguments, tries
        future.add_done_callback(ended.put)

    while True:
        for arguments in islice(calls, max(executor.room() - len(running), 0)):
            submit(arguments, 1)
        if not running:
            return
        try:
            future = ended.get(timeout=_TICK_SECONDS)
        except queue.Empty:
            yield None
            continue
        arguments, tries = running.pop(future)
        try:
            yield arguments[0], executor.result(future)
        except WorkerDied:
            if tries < _TRIES:
                submit(arguments, tries + 1)
            else:
                yield arguments[0], None
