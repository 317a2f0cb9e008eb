"""Which pages and pictures the folder has already. An index proposes a few candidates, and each is then checked."""

import base64
import hashlib
import sqlite3
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgfilter.pipeline.fingerprints import SIDE, shingles
from imgfilter.store.records import Line

_SCHEMA = """
    CREATE TABLE pictures (file PRIMARY KEY, source, hash, shape, levels);
    CREATE INDEX pictures_by_hash ON pictures (hash);
    CREATE INDEX pictures_by_source ON pictures (source);
    CREATE TABLE bands (band, source, PRIMARY KEY (band, source)) WITHOUT ROWID;
"""

# A hash is the signs of this many projections of a picture. A copy may differ where they are nearest to zero.
_HASH_BITS, _DOUBTFUL_BITS = 24, 5
_MOST_PICTURES, _MOST_IN_BAND, _MOST_PAGES = 64, 32, 4  # candidates, so that no input costs time by the folder's size
_FLIPS = (np.arange(1 << _DOUBTFUL_BITS)[:, None] >> np.arange(_DOUBTFUL_BITS)) & 1
_FIND_PICTURES = f"SELECT rowid, file, shape, levels FROM pictures WHERE hash IN (?{', ?' * (len(_FLIPS) - 1)}) LIMIT ?"

# How far a copy may be from its original. They were set on every other screenshot and article of the corpus.
_SHAPE_GAP = 0.06  # of the logarithm of width over height
_CELL_GAP, _COLOUR_GAP = 28, 12  # levels, in the worst cell
_MEAN_GAP = 0.15  # of the picture's contrast
_SPOT_LEVELS, _SPOT_TIMES = 5, 6  # a cell that differs by this much more than the mean shows an edit, not noise
_OWN_PASSAGE = 12  # shingles in a row that the other page lacks
_LEAST_SHARED = (0.7, 0.9)  # of all shingles: with no sign of being another article, and with one


class _Picture(NamedTuple):
    """`hashes` are the picture's own, and then those that a copy may have."""

    entry: Line
    shape: float
    levels: NDArray[np.uint8]
    hashes: list[int]


class Duplicates:
    """An index of originals. `line_of` gives the line of a source that was added."""

    def __init__(self, database: sqlite3.Connection, line_of: Callable[[str], Line]) -> None:
        self._database, self._line_of = database, line_of
        database.executescript(_SCHEMA)

    def mark(self, line: Line, *, again: bool = False) -> None:
        """Set the line's `duplicate_of` fields and status, and add what is new. `again` rechecks only old marks."""
        brings_content, added = False, []
        for picture in _pictures(line):
            if not again or picture.entry["duplicate_of"]:
                picture.entry["duplicate_of"] = self._first_picture(picture)
            if not picture.entry["duplicate_of"]:
                brings_content |= picture.entry["role"] in ("content", None)
                self._add_picture(line, picture)
                added.append((picture.entry["file"],))
        if line["fingerprint"] and (not again or line["duplicate_of"]):
            line["duplicate_of"] = None if brings_content else self._first_page(line)
            line["status"] = "duplicate" if line["duplicate_of"] else "ok"
        if not line["duplicate_of"]:
            self._add_page(line)
            return
        # A mirror's own logo is left out with it, so it can be nobody's original.
        self._database.executemany("DELETE FROM pictures WHERE file = ?", added)
        for entry in line["pictures"]:
            if (entry["duplicate_of"],) in added:
                entry["duplicate_of"] = None

    def add(self, line: Line) -> None:
        """Add the originals of a line that is marked already."""
        if line["status"] == "ok":
            self._add_page(line)
            for picture in _pictures(line):
                if not picture.entry["duplicate_of"]:
                    self._add_picture(line, picture)

    def withdraw(self, line: Line) -> None:
        self._database.execute("DELETE FROM pictures WHERE source = ?", (line["source"],))
        self._database.executemany("DELETE FROM bands WHERE band = ? AND source = ?", _bands(line))

    def has_picture(self, file: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM pictures WHERE file = ?", (file,)).fetchone())

    def _add_page(self, line: Line) -> None:
        self._database.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?)", _bands(line))

    def _add_picture(self, line: Line, picture: _Picture) -> None:
        if file := picture.entry["file"]:
            row = file, line["source"], picture.hashes[0], picture.shape, picture.levels.tobytes()
            self._database.execute("INSERT OR IGNORE INTO pictures VALUES (?, ?, ?, ?, ?)", row)

    def _first_picture(self, picture: _Picture) -> str | None:
        candidates = self._database.execute(_FIND_PICTURES, (*picture.hashes, _MOST_PICTURES))
        for _, file, shape, levels in sorted(candidates):
            if abs(shape - picture.shape) <= _SHAPE_GAP and _look_alike(picture.levels, np.frombuffer(levels, "u1")):
                return str(file)
        return None

    def _first_page(self, line: Line) -> str | None:
        votes = Counter[str]()
        for band, _ in _bands(line):
            rows = self._database.execute("SELECT source FROM bands WHERE band = ? LIMIT ?", (band, _MOST_IN_BAND))
            votes.update(source for (source,) in rows)
        candidates = (source for source, _ in votes.most_common(_MOST_PAGES))
        return next((each for each in candidates if _read_alike(line["article"], self._line_of(each)["article"])), None)


def _bands(line: Line) -> list[tuple[int, str]]:
    bands = np.frombuffer(base64.b64decode(line.get("fingerprint") or ""), "<u4")
    return [(band, line["source"]) for band in bands.tolist()]


@cache
def _projections() -> NDArray[np.float64]:
    """Random mixes of the cosine waves up to the eighth. Short waves weigh more, as pictures have less of them."""
    order = np.arange(8)
    waves = np.cos(np.pi * order[:, None] * (np.arange(SIDE) + 0.5) / SIDE)
    noise = np.frombuffer(hashlib.shake_128().digest(_HASH_BITS * 64), np.int8)  # numpy.random is slow to import
    weights = noise.reshape(_HASH_BITS, 8, 8) * np.hypot(order, order[:, None])
    return np.asarray(waves.T @ weights @ waves, float).reshape(_HASH_BITS, -1).T


def _pictures(line: Line) -> list[_Picture]:
    if not (entries := [entry for entry in line["pictures"] if entry.get("fingerprint")]):
        return []
    levels = np.frombuffer(b"".join(base64.b64decode(entry["fingerprint"]) for entry in entries), np.uint8)
    levels = levels.reshape(len(entries), -1)
    projected = (levels[:, None, : SIDE**2] @ _projections())[:, 0]  # row by row, or BLAS would set threads spinning
    own = (projected > 1e-3) @ (1 << np.arange(_HASH_BITS))
    doubtful = 1 << np.abs(projected).argsort(axis=1)[:, :_DOUBTFUL_BITS]
    hashes = own[:, None] ^ (doubtful @ _FLIPS.T)
    x0, y0, x1, y1 = np.array([entry["box"] for entry in entries]).T
    return list(map(_Picture, entries, np.log((x1 - x0) / (y1 - y0)).tolist(), levels, hashes.tolist()))


def _look_alike(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> bool:
    gaps = np.abs(one.astype(np.int16) - other)
    grey, colour = gaps[: SIDE**2], gaps[SIDE**2 :]
    if grey.max() > _CELL_GAP or colour.max() > _COLOUR_GAP:
        return False
    mean = np.sqrt(grey @ grey.astype(float) / SIDE**2)
    return bool(grey.max() <= _SPOT_LEVELS + _SPOT_TIMES * mean and mean <= _MEAN_GAP * one[: SIDE**2].std())


def _read_alike(one: Line, other: Line) -> bool:
    """Articles in one template may share most of their text, but each has its own title and its own passage."""
    from imgfilter.text.words import tokens

    if one["text"] == other["text"]:
        return True
    ours, theirs = shingles(one["text"]), shingles(other["text"])
    shared = len(np.intersect1d(ours, theirs)) / len(np.union1d(ours, theirs))
    titles = [set(tokens(article["title"] or "")) for article in (one, other)]
    has_own_titles = bool(titles[0] - titles[1] and titles[1] - titles[0])
    has_own_passages = min(_longest_gap(ours, theirs), _longest_gap(theirs, ours)) >= _OWN_PASSAGE
    signs = has_own_titles + has_own_passages
    return signs < len(_LEAST_SHARED) and shared >= _LEAST_SHARED[signs]


def _longest_gap(ours: NDArray[np.uint64], theirs: NDArray[np.uint64]) -> int:
    """The most shingles in a row that are only ours."""
    return int(np.diff(np.flatnonzero(np.isin(ours, theirs)), prepend=-1, append=len(ours)).max()) - 1
