"""Each stored picture's embedding, kept beside the index so that it is worked out once, whatever is asked later."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from imgfilter.errors import InputError
from imgfilter.model import OUTPUT_MARKER, Pixels
from imgfilter.record import File
from imgfilter.vision import load_model

if TYPE_CHECKING:
    from imgfilter.vision.model import VisionModel

_ROWS_AT_ONCE = 8192


def likeness_to(
    phrase: str,
    digests: NDArray[np.int64],
    file_of: Callable[[int], File | None],
    model_name: str | None,
    folder: Path | None,
    progress: Callable[[str, int, int | None], None],
) -> NDArray[np.float32]:
    """From 0 to 1 for each picture, or -1 where its file is damaged. `file_of` takes a place in `digests`."""
    if not len(digests):
        return np.empty(0, np.float32)
    store = _Store(model := load_model(model_name), folder)
    distinct, first_places, inverse = np.unique(digests, return_index=True, return_inverse=True)
    if len(new := np.sort(first_places[store.rows_of(distinct) < 0])):
        _embed(model, store, digests, new.tolist(), file_of, progress)
    rows, found = store.rows_of(distinct), np.full(len(distinct), -1, np.float32)
    known = np.flatnonzero(rows >= 0)
    known = known[np.argsort(rows[known])]  # in the file's order
    for start in range(0, len(known), _ROWS_AT_ONCE):
        some = known[start : start + _ROWS_AT_ONCE]
        found[some] = model.likeness(phrase, store.table["embedding"][rows[some]])
    return found[inverse]


def _embed(
    model: VisionModel,
    store: _Store,
    digests: NDArray[np.int64],
    places: list[int],
    file_of: Callable[[int], File | None],
    progress: Callable[[str, int, int | None], None],
) -> None:
    """Each batch is saved as it is done, and the next one is read while the model works."""

    def read(batch: list[int]) -> dict[int, Pixels]:
        images = {}
        for place in batch:
            with suppress(InputError):  # an export reports it
                if file := file_of(place):
                    images[place] = model.shrunk(file.pixels)
        return images

    batches = [places[start : start + model.batch_size] for start in range(0, len(places), model.batch_size)]
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(read, batches[0])
        for number, following in enumerate([*batches[1:], []]):
            progress("Embedding pictures", number * model.batch_size, len(places))
            images, coming = coming.result(), reader.submit(read, following)
            if images:
                store.add(digests[list(images)], model.embed_pictures(list(images.values())))


class _Store:
    """A file of rows of one size, to which any process may append. With no folder, the rows stay in memory."""

    def __init__(self, model: VisionModel, folder: Path | None) -> None:
        self._row = np.dtype([("digest", "<i8"), ("embedding", "<f2", model.dimensions)])
        self._path = folder and folder / f"{OUTPUT_MARKER}-embeddings-{model.key}"
        self.table: NDArray[np.void] = np.empty(0, self._row)

    def rows_of(self, digests: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where each is in `table`, or -1."""
        if self._path and self._path.exists() and (count := self._path.stat().st_size // self._row.itemsize):
            self.table = np.memmap(self._path, self._row, "r", shape=count)
        if not len(stored := np.array(self.table["digest"])):
            return np.full(len(digests), -1)
        order = np.argsort(stored)
        rows = order[np.searchsorted(stored, digests, sorter=order).clip(max=len(stored) - 1)]
        return np.where(stored[rows] == digests, rows, -1)

    def add(self, digests: NDArray[np.int64], embeddings: NDArray[np.float16]) -> None:
        rows = np.empty(len(digests), self._row)
        rows["digest"], rows["embedding"] = digests, embeddings
        if not self._path:
            self.table = np.concatenate([self.table, rows])
            return
        with FileLock(f"{self._path}.lock"), self._path.open("ab") as file:
            file.truncate(file.tell() - file.tell() % self._row.itemsize)  # a process may have died in mid-row
            file.write(rows.tobytes())
