"""Which of a folder's pages and pictures are duplicates, and of what.

A group of pictures is a cluster of crops that show the same, joined with any other cluster that has a crop of the same
file. All but the group's best picture are marked with that one's file.
"""

import sqlite3
from collections.abc import Callable
from dataclasses import replace

from imgfilter.duplicates.pictures import sharpness
from imgfilter.duplicates.ranking import crop_rank, grade_of, page_rank, picture_rank
from imgfilter.errors import InputError
from imgfilter.record import Picture, Record, StoredFile
from imgfilter.record.files import Storage
from imgfilter.store.copies import CropClusters, PageClusters

# `best` is a picture's mark as it should be. The "stored" columns hold the marks that the record has.
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS crops (id PRIMARY KEY, rank, leader, hash, fingerprint, width, height, sharpness);
    CREATE INDEX IF NOT EXISTS crops_by_hash ON crops (hash) WHERE hash NOT NULL;
    CREATE INDEX IF NOT EXISTS crops_by_leader ON crops (leader) WHERE leader NOT NULL;
    CREATE TABLE IF NOT EXISTS shown (source, number, crop, digest, rank, is_content, original_area, path, length,
        offset, best, stored_best, stored_leader, UNIQUE (source, number));
    CREATE INDEX IF NOT EXISTS shown_by_crop ON shown (crop, rank DESC, source, number);
    CREATE INDEX IF NOT EXISTS shown_by_digest ON shown (digest, rank DESC, source, number) WHERE digest NOT NULL;
    CREATE TABLE IF NOT EXISTS articles (id PRIMARY KEY, rank, leader, fingerprint, stored_leader);
    CREATE INDEX IF NOT EXISTS articles_by_leader ON articles (leader) WHERE leader NOT NULL;
    CREATE TABLE IF NOT EXISTS bands (band, source, PRIMARY KEY (band, source)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS joined (leader PRIMARY KEY, root)
"""
_BEST_WITH = "SELECT -rank, source, number, path FROM shown WHERE {} = ? ORDER BY rank DESC, source, number LIMIT 1"
_CLUSTERS_OF_ONE_FILE = """
    SELECT group_concat(DISTINCT coalesce(leader, id)) FROM shown JOIN crops ON id = crop WHERE digest NOT NULL
    GROUP BY digest HAVING count(DISTINCT coalesce(leader, id)) > 1
"""
_MARK_ALL = """
    UPDATE shown SET best = marks.best FROM (
        SELECT shown.rowid AS picture,
            iif(row_number() OVER best_first = 1, NULL, first_value(path) OVER best_first) AS best
        FROM shown JOIN crops ON crops.id = crop
        LEFT JOIN joined ON joined.leader = coalesce(crops.leader, crop) LEFT JOIN articles ON articles.id = source
        WINDOW best_first AS (
            PARTITION BY coalesce(root, crops.leader, crop)
            ORDER BY shown.rank DESC, articles.leader NOT NULL, source, number
        )
    ) AS marks WHERE shown.rowid = picture AND shown.best IS NOT marks.best
"""
_NOTE_STORED = """
    UPDATE shown SET stored_best = best, stored_leader = (SELECT leader FROM crops WHERE id = crop) WHERE source = ?
"""
_OUTDATED = """
    SELECT source FROM shown JOIN crops ON id = crop WHERE best IS NOT stored_best OR leader IS NOT stored_leader
    UNION SELECT id FROM articles WHERE leader IS NOT stored_leader
"""


class Duplicates:
    """An index in `database`. `record_of` gives the record of a source that was put in earlier."""

    def __init__(self, database: sqlite3.Connection, storage: Storage, record_of: Callable[[str], Record]) -> None:
        self._database = database
        self._latest: Record | None = None
        for statement in _SCHEMA.split(";"):  # executescript would end the caller's transaction
            database.execute(statement)
        self._crops = CropClusters(database, storage)
        self._pages = PageClusters(
            database,
            lambda source: self._latest if self._latest and self._latest.source == source else record_of(source),
        )

    def put(self, record: Record, *, is_settled: bool = False) -> None:
        """Take in a stored record, in place of its source's earlier one. If it `is_settled`, its marks are believed."""
        self._latest, earlier = record, self._take_out(record.source)
        for number, picture in enumerate(record.pictures):
            if isinstance(picture.crop, StoredFile) and picture.fingerprint:
                self._put_picture(record.source, number, picture, picture.crop, is_settled)
        self._remove_unshown(earlier)
        if record.fingerprint:
            row = record.source, (rank := page_rank(record)), record.fingerprint, record.duplicate_of
            self._database.execute("INSERT INTO articles VALUES (?, ?, NULL, ?, ?)", row)
            self._pages.admit(record.source, rank, record.duplicate_of, is_settled=is_settled)

    def remove(self, source: str) -> None:
        self._remove_unshown(self._take_out(source))

    def settle(self, *, after_loading: bool = False) -> None:
        """Compare what is new. Pictures come first, since a page with a picture of its own is no duplicate."""
        for clusters in self._crops, self._pages:
            if after_loading:
                clusters.release_strays()
            clusters.settle()

    def roll_back(self) -> None:
        self._latest = None
        self._crops.forget_waiting()
        self._pages.forget_waiting()

    def add(self, record: Record) -> Record:
        """Put in a new record, and give it marked as things stand. `regroup` has the last word."""
        self.put(record)
        self.settle()
        question = "SELECT number, crop, leader, digest FROM shown JOIN crops ON id = crop WHERE source = ?"
        for number, crop, leader, digest in self._database.execute(question, (record.source,)).fetchall():
            ways = (("crop", crop), ("crop", leader), ("digest", digest))
            best = min(
                self._database.execute(_BEST_WITH.format(way), (value,)).fetchone() for way, value in ways if value
            )
            mark = None if best[1:3] == (record.source, number) else best[3]
            self._database.execute(
                "UPDATE shown SET best = ? WHERE source = ? AND number = ?", (mark, record.source, number)
            )
        return self.marked(record)

    def regroup(self) -> set[str]:
        """Work out every mark, and give the sources whose records have others."""
        roots: dict[str, str] = {}

        def root_of(leader: str) -> str:
            while (parent := roots.setdefault(leader, leader)) != leader:
                roots[leader], leader = roots[parent], roots[parent]
            return leader

        for (leaders,) in self._database.execute(_CLUSTERS_OF_ONE_FILE):
            first, *others = leaders.split(",")
            for other in others:
                roots[root_of(other)] = root_of(first)
        self._database.execute("DELETE FROM joined")
        self._database.executemany("INSERT INTO joined VALUES (?, ?)", [(each, root_of(each)) for each in list(roots)])
        self._database.execute(_MARK_ALL)
        return {source for (source,) in self._database.execute(_OUTDATED)}

    def marked(self, record: Record) -> Record:
        """The record with its present marks, which the caller is to store."""
        run, source, pictures = self._database.execute, (record.source,), list(record.pictures)
        run(
            _NOTE_STORED,
            source,
        )
        for number, best, leader in run("SELECT number, best, stored_leader FROM shown WHERE source = ?", source):
            if (best, leader) != (pictures[number].duplicate_of, pictures[number].leader):
                pictures[number] = replace(pictures[number], duplicate_of=best, leader=leader)
        if not record.fingerprint:
            return replace(record, pictures=pictures)
        run("UPDATE articles SET stored_leader = leader WHERE id = ?", source)
        (original,) = run("SELECT leader FROM articles WHERE id = ?", source).fetchone()
        return replace(record, pictures=pictures, duplicate_of=original, status="duplicate" if original else "ok")

    def without_copies(self, record: Record) -> Record:
        """For a record that was just added: no files of its own where the folder has the same, at least as good."""
        if record.duplicate_of:
            record = replace(record, screenshot_file=None, mhtml_file=None, stage_files={})
        lean = replace(record, pictures=list(map(self._stand_in, record.pictures)))
        is_same = all(one is other for one, other in zip(lean.pictures, record.pictures, strict=True))
        return record if is_same else self.add(lean)

    def _stand_in(self, picture: Picture) -> Picture:
        if not (picture.crop and picture.duplicate_of):
            return picture
        better = picture.leader or picture.crop.sha256
        rank, fingerprint, its_sharpness, area = self._database.execute(
            "SELECT shown.rank, fingerprint, sharpness, original_area FROM shown JOIN crops ON id = crop "
            "WHERE crop = ? ORDER BY shown.rank DESC, source, number LIMIT 1",
            (better,),
        ).fetchone()
        if grade_of(rank) < grade_of(picture_rank(picture)):
            return picture
        original = picture.original if _original_area(picture) > area else None
        return replace(
            picture,
            crop=self._crops.file_of(better),
            fingerprint=fingerprint,
            sharpness=its_sharpness,
            original=original,
        )

    def _put_picture(self, source: str, number: int, picture: Picture, file: StoredFile, is_settled: bool) -> None:
        facts = (
            file.sha256,
            picture.file_digest,
            picture_rank(picture),
            picture.role in ("content", None),
            _original_area(picture),
        )
        row = source, number, *facts, file.name, file.length, file.offset, *[picture.duplicate_of] * 2, picture.leader
        self._database.execute(f"INSERT INTO shown VALUES (?{', ?' * 12})", row)
        crop = file.sha256, (rank := crop_rank(picture)), picture.fingerprint, *(file.size or (1, 1)), picture.sharpness
        if self._database.execute("INSERT OR IGNORE INTO crops VALUES (?, ?, NULL, NULL, ?, ?, ?, ?)", crop).rowcount:
            self._crops.admit(file.sha256, rank, picture.leader, is_settled=is_settled)

    def _take_out(self, source: str) -> list[str]:
        """Gives the crops that the source showed."""
        self._pages.remove(source)
        crops = [
            crop for (crop,) in self._database.execute("SELECT DISTINCT crop FROM shown WHERE source = ?", (source,))
        ]
        if crops:
            self._database.execute("DELETE FROM shown WHERE source = ?", (source,))
        return crops

    def _remove_unshown(self, crops: list[str]) -> None:
        for crop in crops:
            if not self._database.execute("SELECT 1 FROM shown WHERE crop = ?", (crop,)).fetchone():
                self._crops.remove(crop)


def with_sharpness(record: Record) -> Record:
    """A record of version 1 lacks it, and copies are ranked by it."""

    def measured(picture: Picture) -> Picture:
        try:
            return (
                replace(picture, sharpness=sharpness(picture.crop.pixels))
                if picture.crop and picture.sharpness is None
                else picture
            )
        except InputError:
            return picture

    return replace(record, pictures=list(map(measured, record.pictures)))


def _original_area(picture: Picture) -> int:
    """0 if no original was saved. One of unknown size, such as an SVG file, counts as the smallest."""
    width, height = (picture.original.size or (1, 1)) if picture.original else (0, 0)
    return width * height
