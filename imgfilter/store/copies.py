"""The clusters of crops that show the same, and of pages that say the same."""

import sqlite3
from collections import Counter
from collections.abc import Callable
from functools import lru_cache

from imgfilter.duplicates.pictures import is_same_picture, likely_copies, lookup_hashes
from imgfilter.duplicates.texts import is_copy, lookup_bands
from imgfilter.errors import InputError
from imgfilter.model import Pixels
from imgfilter.record import Record, StoredFile
from imgfilter.record.files import Storage
from imgfilter.store.clustering import Clusters

# Candidates are limited, so that no input costs time by the size of the folder.
_MOST_PROPOSED, _MOST_CONFIRMED, _MOST_IN_BAND, _MOST_PAGES = 512, 4, 32, 4
# A content picture of the first page that the second has in no size and no crop.
_OWN_PICTURE = """
    WITH theirs AS (SELECT coalesce(leader, id) AS root, digest FROM shown JOIN crops ON id = crop WHERE source = ?2)
    SELECT 1 FROM shown JOIN crops ON id = crop WHERE source = ?1 AND is_content
    AND coalesce(leader, id) NOT IN (SELECT root FROM theirs)
    AND coalesce(digest, '') NOT IN (SELECT digest FROM theirs WHERE digest NOT NULL)
"""


class CropClusters(Clusters):
    """An item is a crop's SHA-256."""

    def __init__(self, database: sqlite3.Connection, storage: Storage) -> None:
        super().__init__(database, "crops")
        self._storage = storage
        self._pixels = lru_cache(2)(self._load)  # an item is compared with several leaders in a row
        self._hashes = lru_cache(2)(lookup_hashes)

    def file_of(self, crop: str) -> StoredFile:
        question = "SELECT path, length, offset, width, height FROM shown JOIN crops ON id = crop WHERE crop = ?"
        path, length, offset, width, height = self.database.execute(question, (crop,)).fetchone()
        return StoredFile(path, crop, length, (width, height), self._storage, offset)

    def likely_leaders(self, item: str) -> list[str]:
        fingerprint, width, height = self._row(item)
        hashes = self._hashes(fingerprint)
        question = (
            f"SELECT id, fingerprint, width, height FROM crops WHERE hash IN (?{', ?' * (len(hashes) - 1)}) LIMIT ?"
        )
        if not (rows := sorted(self.database.execute(question, (*hashes, _MOST_PROPOSED)))):
            return []
        likely = likely_copies(fingerprint, (width, height), [(row[1], row[2:]) for row in rows])
        return [rows[at][0] for at in likely[:_MOST_CONFIRMED]]

    def is_copy(self, item: str, leader: str) -> bool:
        try:
            return is_same_picture(self._pixels(item), self._pixels(leader))
        except InputError:  # a damaged file hides nothing
            return False

    def set_listed(self, item: str, is_listed: bool) -> None:
        own = self._hashes(self._row(item)[0])[0] if is_listed else None
        self.database.execute("UPDATE crops SET hash = ? WHERE id = ?", (own, item))

    def _row(self, item: str) -> tuple[str, int, int]:
        row: tuple[str, int, int] = self.database.execute(
            "SELECT fingerprint, width, height FROM crops WHERE id = ?", (item,)
        ).fetchone()
        return row

    def _load(self, crop: str) -> Pixels:
        return self.file_of(crop).pixels


class PageClusters(Clusters):
    """An item is a page's source, whose record `record_of` gives."""

    def __init__(self, database: sqlite3.Connection, record_of: Callable[[str], Record]) -> None:
        super().__init__(database, "articles")
        self._record_of = record_of

    def likely_leaders(self, item: str) -> list[str]:
        votes = Counter[str]()
        for band in self._bands(item):
            rows = self.database.execute("SELECT source FROM bands WHERE band = ? LIMIT ?", (band, _MOST_IN_BAND))
            votes.update(source for (source,) in rows)
        return sorted(votes, key=lambda source: (-votes[source], source))[:_MOST_PAGES]

    def is_copy(self, item: str, leader: str) -> bool:
        if any(self.database.execute(_OWN_PICTURE, pair).fetchone() for pair in ((item, leader), (leader, item))):
            return False
        copy, original = self._record_of(item), self._record_of(leader)
        return bool(copy.article and original.article and is_copy(copy.article, original.article))

    def set_listed(self, item: str, is_listed: bool) -> None:
        change = (
            "INSERT OR IGNORE INTO bands VALUES (?, ?)"
            if is_listed
            else "DELETE FROM bands WHERE band = ? AND source = ?"
        )
        self.database.executemany(change, [(band, item) for band in self._bands(item)])

    def _bands(self, item: str) -> list[int]:
        row = self.database.execute("SELECT fingerprint FROM articles WHERE id = ?", (item,)).fetchone()
        return lookup_bands(row[0]) if row else []
