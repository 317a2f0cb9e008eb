"""A command's inputs, cut into shares that a worker can do alone: each archive, and slices of all the rest."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from imgfilter.sources.archives import ArchiveSource
from imgfilter.sources.base import Source
from imgfilter.sources.discovery import Inputs

_USUAL_SLICE, _LARGEST_SLICE = 500, 2000


class Share(NamedTuple):
    """An `archive`, or else `sources`. Its `name` is the same in every run."""

    name: str
    archive: ArchiveSource | None
    sources: list[Source]


def shares_of(inputs: Inputs) -> Iterator[Share]:
    """A slice starts at a source whose key has a certain hash, so adding lines to a list changes only their slices."""
    sources: list[Source] = []
    seen: set[bytes] = set()
    for _, source in inputs.with_whole_archives():
        if (digest := _digest(source.secret_key)[:12]) in seen:
            continue
        seen.add(digest)
        if isinstance(source, ArchiveSource):
            yield Share(_name(source), source, [])
            continue
        is_start = int.from_bytes(_digest(source.key)[-4:]) % _USUAL_SLICE == 0
        if sources and (is_start or len(sources) >= _LARGEST_SLICE):
            yield Share(_name(sources[0]), None, sources)
            sources = []
        sources.append(source)
    if sources:
        yield Share(_name(sources[0]), None, sources)


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()


def _name(first: Source) -> str:
    return _digest(first.key).hex()[:20]
