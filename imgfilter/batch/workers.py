"""What the batch asks of local processes and of a cluster alike."""

from typing import Protocol

from imgfilter.pipeline.extractor import Outcome
from imgfilter.store import Task


class Workers(Protocol):
    """Where tasks run. Each task that is submitted comes back once, whatever happens to its worker."""

    def has_room(self, task: Task) -> bool: ...

    def submit(self, task: Task) -> None: ...

    def collect(self, timeout: float) -> list[tuple[Task, Outcome]]:
        """The tasks that have ended, after waiting that long at most for the first."""

    def close(self) -> None: ...
