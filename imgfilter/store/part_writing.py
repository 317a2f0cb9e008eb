"""Writing one part. Its objects are made on the worker's own disk, and then copied to the output folder."""

import io
import json
import sqlite3
import tarfile
import uuid
import zlib
from collections import Counter
from pathlib import Path

from isal import igzip

from imgfilter.places import copy_to, write_at_once
from imgfilter.record import File, Record, StoredFile
from imgfilter.record.lines import from_line
from imgfilter.store.history import HISTORY
from imgfilter.store.parts import DAMAGED, PARTS, Manifest, lines_of_part
from imgfilter.store.records import encode_line
from imgfilter.store.storage import FolderStorage, archive_of
from imgfilter.store.tally import tally_of

_ARCHIVE_BYTES = 512 << 20
_TAR_BLOCK = 512


class EarlierPart:
    """What an earlier run made of a part, as far as its objects are still whole."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name, self._storage = folder, name, FolderStorage(folder)
        self.manifest = Manifest.read(folder / PARTS / f"{name}.json")
        self._lines: sqlite3.Connection | None = None
        self._lost = self._lost_objects(self.manifest)

    def is_done(self, state: str) -> bool:
        return bool(self.manifest and self.manifest.state == state and self.manifest.is_complete and not self._lost)

    def restore(self, state: str) -> bool:
        """Make current the part that was made in that state, if the history has it."""
        kept = Manifest.read(self._in_history(state))
        if not kept or (self.manifest and self.manifest.state == state) or self._lost_objects(kept):
            return False
        self.replace_with(kept)
        self._in_history(state).unlink(missing_ok=True)
        return True

    def replace_with(self, manifest: Manifest) -> None:
        if self.manifest and self.manifest.state != manifest.state:
            write_at_once(self._in_history(self.manifest.state), self.manifest.encode())
        write_at_once(self._folder / PARTS / f"{self._name}.json", manifest.encode())
        self.manifest, self._lost = manifest, set()

    def record_of(self, key: str) -> Record | None:
        if not self.manifest or self.manifest.records in self._lost:
            return None
        if not self._lines:  # in a temporary database, since an archive's records can take a gigabyte
            self._lines = sqlite3.connect("")
            self._lines.execute("CREATE TABLE lines (key PRIMARY KEY, line)")
            lines = lines_of_part(self._folder, self.manifest)
            rows = ((line["input"]["key"], zlib.compress(json.dumps(line).encode(), 1)) for line in lines)
            self._lines.executemany("INSERT OR REPLACE INTO lines VALUES (?, ?)", rows)
        if not (row := self._lines.execute("SELECT line FROM lines WHERE key = ?", (key,)).fetchone()):
            return None
        record = from_line(json.loads(zlib.decompress(row[0])), self._storage)
        return None if any(archive_of(file.path or "") in self._lost for file in record.files()) else record

    def close(self) -> None:
        if self._lines:
            self._lines.close()

    def _in_history(self, state: str) -> Path:
        return self._folder / HISTORY / PARTS / f"{self._name}-{state}.json"

    def _lost_objects(self, manifest: Manifest | None) -> set[str]:
        def is_whole(path: Path, size: int) -> bool:
            return path.exists() and path.stat().st_size == size and not path.with_name(path.name + DAMAGED).exists()

        objects = manifest.objects if manifest else {}
        return {name for name, size in objects.items() if not is_whole(self._folder / PARTS / name, size)}


class PartWriter:
    """`scratch` is a folder on this machine. Nothing can be seen in the output folder until `finish`."""

    def __init__(self, folder: Path, name: str, earlier: EarlierPart, scratch: Path) -> None:
        self._folder, self._earlier, self._scratch = folder, earlier, scratch
        self._prefix, self._storage = f"{name}-{uuid.uuid4().hex[:8]}", FolderStorage(folder)
        self._records = igzip.open(scratch / "records", "wb", compresslevel=1)  # type: ignore[no-untyped-call]
        self._archive: tarfile.TarFile | None = None
        self._archives = 0
        self._places: dict[str, tuple[str, int]] = {}
        self._objects: dict[str, int] = {}
        self.tally = Counter[str]()

    def add(self, record: Record) -> None:
        """Its files may be in memory, or in the objects of the earlier part."""
        self._records.write(encode_line(record.with_files(self._stored).to_json()))
        self.tally += tally_of(record)

    def finish(self, inputs: list[str], state: str, crawl: str, *, is_complete: bool) -> None:
        self._send_archive()
        self._records.close()
        self._send(self._scratch / "records", records := f"{self._prefix}.jsonl.gz")
        if not all((self._folder / PARTS / name).exists() for name in self._objects):
            raise FileNotFoundError(0, "a file of an unfinished part was removed, as `imgfilter prune` does")
        manifest = Manifest(
            inputs=inputs,
            state=state,
            crawl=crawl,
            records=records,
            objects=self._objects,
            tally=dict(self.tally),
            is_complete=is_complete,
        )
        self._earlier.replace_with(manifest)

    def close(self) -> None:
        self._records.close()
        if self._archive:
            self._archive.close()

    def _stored(self, _: str, file: File) -> File:
        if file.path and self._earlier.manifest:
            name = archive_of(file.path)
            self._objects[name] = self._earlier.manifest.objects[name]
            return file
        encoded = file.encoded()
        if encoded.sha256 not in self._places:
            self._places[encoded.sha256] = self._append(encoded.sha256[:24] + file.suffix, encoded.body)
        path, offset = self._places[encoded.sha256]
        return StoredFile(path, encoded.sha256, len(encoded.body), file.size, self._storage, offset)

    def _append(self, name: str, body: bytes) -> tuple[str, int]:
        """The member's path as a record names it, and where its bytes start."""
        if self._archive and self._archive.offset > _ARCHIVE_BYTES:
            self._send_archive()
        if not self._archive:
            self._archive = tarfile.open(self._scratch / "files", "w", format=tarfile.USTAR_FORMAT)  # noqa: SIM115
            self._archives += 1
        member, offset = tarfile.TarInfo(name), self._archive.offset + _TAR_BLOCK
        member.size = len(body)
        self._archive.addfile(member, io.BytesIO(body))
        return f"{PARTS}/{self._prefix}-{self._archives}.tar/{name}", offset

    def _send_archive(self) -> None:
        if self._archive:
            self._archive.close()
            self._archive = None
            self._send(self._scratch / "files", f"{self._prefix}-{self._archives}.tar")

    def _send(self, path: Path, name: str) -> None:
        self._objects[name] = path.stat().st_size
        copy_to(path, self._folder / PARTS / name)
