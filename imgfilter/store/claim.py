"""Make a folder an output folder, and keep other runs out of it."""

import os
import sqlite3
from pathlib import Path

from imgfilter.errors import ArgumentError
from imgfilter.model import OUTPUT_MARKER
from imgfilter.places import listing, write_at_once
from imgfilter.store.parts import PARTS
from imgfilter.store.records import RECORDS


def claim(folder: Path) -> sqlite3.Connection:
    """Hold the folder until the result is closed or the process dies. Raises ArgumentError.

    The lock is SQLite's, on the empty marker: it works on every system, and forked workers do not inherit it.
    """
    marker, records = folder / OUTPUT_MARKER, folder / RECORDS
    if records.is_symlink() or marker.is_symlink() or (os.path.lexists(records) and not marker.is_file()):
        raise ArgumentError(f"{records} was not written by imgfilter; move it, or choose another output folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = sqlite3.connect(marker, timeout=0.2, isolation_level=None, check_same_thread=False)
    except (OSError, sqlite3.Error) as error:
        raise ArgumentError(f"cannot write to {folder}: {getattr(error, 'strerror', error)}") from error
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        lock.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise ArgumentError(f"another run is writing to {folder}; wait for it, or choose another folder") from error
        raise ArgumentError(f"cannot write to {folder}: {error}") from error
    return lock


def mark_for_parts(folder: Path) -> None:
    """Parts need no lock, since each appears at once and any two tries at one give the same. Raises ArgumentError."""
    try:
        if not (folder / OUTPUT_MARKER).exists():
            if (folder / RECORDS).exists() or listing(folder / PARTS):
                raise ArgumentError(f"{folder} holds records or parts that imgfilter did not write; choose another")
            write_at_once(folder / OUTPUT_MARKER, b"")
    except ArgumentError:
        raise
    except Exception as error:  # each store's library has errors of its own
        raise ArgumentError(f"cannot write to {folder}: {getattr(error, 'strerror', None) or error}") from error
