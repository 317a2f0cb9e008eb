"""Leader clustering: each item follows the best leader that it is a copy of, or else is a leader itself.

Every follower is compared with its leader directly, so a chain of near copies cannot join two things that differ. When
a better item comes later, those that it affects are judged again, so the order of arrival does not matter.
"""

import heapq
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Sequence


class Clusters(ABC):
    """Over a table with the columns `id`, `rank` and `leader`. Of equal ranks, the lower `id` is the better."""

    def __init__(self, database: sqlite3.Connection, table: str) -> None:
        self.database, self._table = database, table
        self._waiting: list[tuple[int, str]] = []

    @abstractmethod
    def likely_leaders(self, item: str) -> Sequence[str]:
        """A few listed leaders that may be copies of the item, or it of them."""

    @abstractmethod
    def is_copy(self, item: str, leader: str) -> bool: ...

    @abstractmethod
    def set_listed(self, item: str, is_listed: bool) -> None:
        """Have `likely_leaders` find the item, or no longer."""

    def admit(self, item: str, rank: int, leader: str | None, *, is_settled: bool) -> None:
        """Take in a new row. Unless it `is_settled` with that `leader`, it waits for `settle`."""
        if not is_settled:
            heapq.heappush(self._waiting, (-rank, item))
        elif leader:
            self._follow(item, leader)
        else:
            self.set_listed(item, True)

    def remove(self, item: str) -> None:
        self.set_listed(item, False)
        self.database.execute(f"DELETE FROM {self._table} WHERE id = ?", (item,))
        self._release("leader = ?", item)

    def release_strays(self) -> None:
        """Judge again the followers whose leader is gone or follows another, as a run that died may leave them."""
        self._release(f"leader NOT NULL AND leader NOT IN (SELECT id FROM {self._table} WHERE leader IS NULL)")

    def settle(self) -> None:
        """Find each waiting item's place, the best first."""
        done = None
        while self._waiting:
            if (key := heapq.heappop(self._waiting)) == done or self._key(item := key[1]) != key:
                continue
            done, near = key, sorted(filter(None, map(self._key, self.likely_leaders(item))))
            if leader := next((other[1] for other in near if other < key and self.is_copy(item, other[1])), None):
                self._follow(item, leader)
                self._release("leader = ?", item)
                continue
            self.set_listed(item, True)
            for _, worse in (other for other in near if other > key):
                if self.is_copy(worse, item):
                    self.set_listed(worse, False)
                    self._release("leader = ?", worse)
                    self._follow(worse, item)

    def forget_waiting(self) -> None:
        """After the database was rolled back."""
        self._waiting.clear()

    def _key(self, item: str) -> tuple[int, str] | None:
        key: tuple[int, str] | None = self.database.execute(
            f"SELECT -rank, id FROM {self._table} WHERE id = ?", (item,)
        ).fetchone()
        return key

    def _follow(self, item: str, leader: str) -> None:
        self.database.execute(f"UPDATE {self._table} SET leader = ? WHERE id = ?", (leader, item))

    def _release(self, condition: str, *values: str) -> None:
        for key in self.database.execute(f"SELECT -rank, id FROM {self._table} WHERE {condition}", values).fetchall():
            self.database.execute(f"UPDATE {self._table} SET leader = NULL WHERE id = ?", key[1:])
            heapq.heappush(self._waiting, key)
