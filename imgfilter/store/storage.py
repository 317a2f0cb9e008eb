"""Reading an output folder's files."""

import re
from contextlib import suppress
from pathlib import Path

from imgfilter.model import OUTPUT_MARKER
from imgfilter.places import is_remote, read_range
from imgfilter.record import StoredFile

DAMAGE_NOTE = f"{OUTPUT_MARKER}-damaged"
"""Lists the files that a reader found damaged, for the next run to make again."""

_OWN_NAME = re.compile(r"[\w-]+/[\w-]+\.\w+")
_MEMBER = re.compile(r"(parts/[\w-]+\.tar)/[\w-]+\.\w+")


def path_in(folder: Path, name: str) -> Path:
    """Where a record's file is. Raises PermissionError if an edited line or a link leads somewhere else."""
    path = folder / name
    if not _OWN_NAME.fullmatch(name) or (not is_remote(path) and (path.parent.is_symlink() or path.is_symlink())):
        raise PermissionError(0, "it is not a file that imgfilter wrote")
    return path


def archive_of(name: str) -> str:
    """The object among the parts that holds a record's file."""
    return name.split("/")[1]


class FolderStorage:
    """`folder` may be remote."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, file: StoredFile) -> bytes:
        if file.offset is None or not (member := _MEMBER.fullmatch(file.name)):
            return path_in(self.folder, file.name).read_bytes()
        return read_range(path_in(self.folder, member[1]), file.offset, file.length)

    def note_damage(self, file: StoredFile) -> None:
        with suppress(OSError):  # a folder that cannot be written to cannot be mended either
            if member := _MEMBER.fullmatch(file.name):
                (self.folder / f"{member[1]}.damaged").write_bytes(b"")
            elif not (self.folder / DAMAGE_NOTE).is_symlink():
                with (self.folder / DAMAGE_NOTE).open("a", encoding="utf-8") as note:
                    note.write(f"{file.name}\n")
