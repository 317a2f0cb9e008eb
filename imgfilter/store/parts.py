"""Parts: the share of an output folder that one worker wrote for itself, as a few large objects.

A part's files lie in tar archives and its records in one gzipped file, all under names of that attempt's own. Its
manifest names them, and is written last and at once, so a part appears whole or not at all.
"""

from __future__ import annotations

import gzip
import io
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from imgfilter.errors import ArgumentError
from imgfilter.places import listing
from imgfilter.record.lines import Line
from imgfilter.store.records import lines_in

PARTS = "parts"
DAMAGED = ".damaged"
"""A reader that finds an archive damaged leaves an empty file with this added to its name."""
MANIFEST_VERSION = 1

_READ_AHEAD = 8


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """`state` is a hash of the inputs' stamps and the settings. `objects` are the part's, with their sizes in bytes."""

    version: int = MANIFEST_VERSION
    inputs: list[str]
    state: str
    crawl: str
    """A hash of the other archives in which its pages could find their files, or empty."""
    records: str
    objects: dict[str, int]
    tally: dict[str, int]
    is_complete: bool
    """False if an input failed in a way that the next run should try again."""

    @staticmethod
    def read(path: Path) -> Manifest | None:
        """Raises ArgumentError."""
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > MANIFEST_VERSION:
                raise ArgumentError(f"{path} was written by a newer imgfilter; upgrade to read it")
            return Manifest(**stored)
        except FileNotFoundError:
            return None
        except (json.JSONDecodeError, KeyError, TypeError) as error:
            raise ArgumentError(f"{path} is not a part's manifest; remove it") from error

    def encode(self) -> bytes:
        return json.dumps(asdict(self)).encode()


def finished_parts(folder: Path) -> dict[str, str]:
    """A stamp for each part, by its name."""
    return {
        name.removesuffix(".json"): stamp
        for name, (_, stamp) in listing(folder / PARTS).items()
        if name.endswith(".json")
    }


def lines_of_part(folder: Path, manifest: Manifest) -> Iterator[Line]:
    return _lines(folder, manifest.records, (folder / PARTS / manifest.records).read_bytes())


def records_of_parts(folder: Path, names: Sequence[str]) -> Iterator[tuple[str, Line]]:
    """Each line of these parts, with its part's name."""

    def fetch(name: str) -> tuple[str, bytes]:
        manifest = Manifest.read(folder / PARTS / f"{name}.json")
        try:
            return (manifest.records, (folder / PARTS / manifest.records).read_bytes()) if manifest else ("", b"")
        except FileNotFoundError as error:
            raise ArgumentError(
                f"{folder}: the part {name} has lost its records; run the extract command again"
            ) from error

    for start in range(0, len(names), _READ_AHEAD):
        with ThreadPoolExecutor(_READ_AHEAD) as pool:
            batch = names[start : start + _READ_AHEAD]
            for name, (file, data) in zip(batch, pool.map(fetch, batch), strict=True):
                yield from ((name, line) for line in _lines(folder, file, data))


def _lines(folder: Path, name: str, data: bytes) -> Iterator[Line]:
    try:
        with gzip.open(io.BytesIO(data)) as file:
            yield from (line for _, line in lines_in(file, f"{folder}/{PARTS}/{name}"))
    except (OSError, EOFError) as error:
        raise ArgumentError(
            f"{folder}/{PARTS}/{name} is damaged; remove it, and run the extract command again"
        ) from error
