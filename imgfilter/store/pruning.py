"""The only place that deletes what a user has gathered."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from imgfilter.model import OUTPUT_MARKER
from imgfilter.places import is_remote, listing
from imgfilter.store.folder import Folder
from imgfilter.store.history import HISTORY, Pruned
from imgfilter.store.parts import DAMAGED, PARTS, Manifest, finished_parts
from imgfilter.store.records import RECORDS, not_an_output_folder, read_records

_PART_OBJECT = re.compile(r"[0-9a-f]{20}-[0-9a-f]+(?:-\d+\.tar(?:\.damaged)?|\.jsonl\.gz|\.index)")
_REQUESTS_AT_ONCE = 32


def prune_folder(path: Path) -> Pruned:
    """Delete the folder's history. Raises ArgumentError if it is no output folder, or if a run is writing to it."""
    if not (path / OUTPUT_MARKER).exists():
        raise not_an_output_folder(path)
    pruned = _prune_parts(path)
    if is_remote(path) or not (path / RECORDS).exists():
        return pruned
    with closing(Folder(path)) as folder:
        for _ in folder.tidy():  # finish what a run that died has left
            pass
        own = folder.history.prune(folder.read(line) for _, line in read_records(path))
    return Pruned(*map(sum, zip(own, pruned, strict=True)))


def _prune_parts(path: Path) -> Pruned:
    """Replaced parts, and what the workers that died have left of theirs."""
    objects = listing(path / PARTS)  # first, so that the objects of a part that is finished meanwhile count as its own
    replaced = [path / HISTORY / PARTS / name for name in listing(path / HISTORY / PARTS) if name.endswith(".json")]
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        current = pool.map(Manifest.read, [path / PARTS / f"{name}.json" for name in finished_parts(path)])
        used = {name for manifest in current if manifest for name in manifest.objects}
        unused = [name for name in objects if _PART_OBJECT.fullmatch(name) and name.removesuffix(DAMAGED) not in used]
        records = sum(manifest.tally.get("inputs", 0) for manifest in pool.map(Manifest.read, replaced) if manifest)
        list(
            pool.map(lambda file: file.unlink(missing_ok=True), [*replaced, *(path / PARTS / name for name in unused)])
        )
    return Pruned(records, len(unused), sum(objects[name][0] for name in unused))
