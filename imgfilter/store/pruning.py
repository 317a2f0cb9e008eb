"""The only place that deletes what a user has gathered."""

from contextlib import closing
from pathlib import Path

from imgfilter.store.folder import Folder
from imgfilter.store.history import Pruned
from imgfilter.store.records import read_records


def prune_folder(path: Path) -> Pruned:
    """Delete the folder's history. Raises ArgumentError if it is no output folder, or if a run is writing to it."""
    read_records(path)
    with closing(Folder(path)) as folder:
        for _ in folder.tidy():  # finish what a run that died has left
            pass
        return folder.history.prune(folder.read(line) for _, line in read_records(path))
