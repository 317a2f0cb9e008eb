"""Keep workers busy with tasks, within each host's limits, and give their results in order."""

from collections import deque
from collections.abc import Callable, Iterator

from imgfilter.batch.hosts import Hosts
from imgfilter.batch.order import InOrder
from imgfilter.batch.workers import Workers
from imgfilter.options import Options
from imgfilter.pipeline.extractor import Outcome
from imgfilter.store import Task

Plans = Iterator[Task | None]
"""None stands for a source that needs no work, so that a long run of those does not hold everything else up."""

_MOST_UNFINISHED = 5000  # how far a list is read ahead, to find URLs on hosts that are free
_TICK_SECONDS = 0.1
_PLANS_PER_TICK = 50


def schedule(
    plans: Plans,
    workers: Workers,
    options: Options,
    instead: Callable[[Task, Outcome], Plans | None] = lambda *_: None,
) -> Iterator[tuple[Task, Outcome] | None]:
    """Gives None several times a second. `instead` may answer an outcome with other tasks, which take its place."""
    hosts, results, queues = Hosts(options, workers), InOrder(), deque([plans])
    task, unfinished = None, 0
    while queues or unfinished:
        timeout = _TICK_SECONDS
        for _ in range(_PLANS_PER_TICK):
            if not queues:
                break
            try:
                if not (task := task or next(queues[0])):
                    continue
            except StopIteration:
                queues.popleft()
                continue
            if task.source.host and unfinished < _MOST_UNFINISHED:
                hosts.add(task)
            elif not task.source.host and workers.has_room(task):
                workers.submit(task)
            else:
                break
            results.expect(task)
            task, unfinished = None, unfinished + 1
        else:
            timeout = 0
        for ended, outcome in hosts.collect(timeout if unfinished else 0):
            unfinished -= 1
            if others := instead(ended, outcome):
                results.drop(ended)
                queues.append(others)
            else:
                results.put(ended, outcome)
        yield from results.take()
        yield None
