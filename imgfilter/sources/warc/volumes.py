"""The files that hold WARC records. A WACZ file holds several, each of which is read where it lies."""

from __future__ import annotations

import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from imgfilter.formats import WARC_SUFFIXES
from imgfilter.places import as_path, open_file
from imgfilter.sources.warc.stream import Damage, Position, Stream, decoder_for

_BLOCK_BYTES = 1 << 20
_RECORD_BYTES, _SCAN_BYTES = 1 << 17, 16 << 20  # what one request fetches of a remote file
_MAX_RATIO = 200  # real archives unpack to less than ten times their size
_ZIP_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and of the extra field that follow it


class Volume(NamedTuple):
    """The bytes of one WARC file, from `start` to `end` of the file at `place`."""

    place: str
    start: int
    end: int

    @contextmanager
    def open(self, position: Position | None = None) -> Iterator[Stream]:
        with open_file(as_path(self.place), block_size=_RECORD_BYTES if position else _SCAN_BYTES) as file:
            file.seek(self.start)
            new_decoder = decoder_for(file)
            if position:
                file.seek(position.member)
            stream = Stream(file, self.end, new_decoder)
            stream.skip(position.inside if position else 0)
            yield stream

    def unpacked(self, folder: Path) -> tuple[Volume, Damage | None]:
        """A plain copy, and what was wrong with the end. In a file that was packed whole, no record can be sought."""
        with self.open() as stream, tempfile.NamedTemporaryFile(dir=folder, delete=False) as copy:
            try:
                while stream.position():
                    copy.write(stream.read_chunk())
                    _check_growth(copy.tell(), self.end - self.start)
            except Damage as damage:
                return Volume(copy.name, 0, copy.tell()), damage
            return Volume(copy.name, 0, copy.tell()), None


def volumes_of(place: str, folder: Path) -> list[Volume]:
    """`folder` takes the WARC files that a WACZ file holds compressed, against its specification's advice."""
    with open_file(as_path(place), block_size=_RECORD_BYTES) as file:
        if file.read(2) != b"PK":
            return [Volume(place, 0, file.seek(0, 2))]
        try:
            with zipfile.ZipFile(file) as package:
                members = [each for each in package.infolist() if each.filename.lower().endswith(WARC_SUFFIXES[:-1])]
                return [_member(place, file, package, member, folder) for member in members]
        except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError) as error:
            raise Damage(f"it is no whole ZIP file ({error})") from error


def _member(place: str, file: BinaryIO, package: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> Volume:
    if member.compress_type == zipfile.ZIP_STORED:
        file.seek(member.header_offset)
        start = member.header_offset + _ZIP_HEADER.size + sum(_ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size)))
        return Volume(place, start, start + member.file_size)
    if member.compress_type != zipfile.ZIP_DEFLATED:  # Python unpacks the other methods with no bound
        raise Damage(f"{member.filename} is neither stored nor deflated")
    with package.open(member) as packed, tempfile.NamedTemporaryFile(dir=folder, delete=False) as copy:
        while block := packed.read(_BLOCK_BYTES):
            copy.write(block)
            _check_growth(copy.tell(), member.compress_size)
        return Volume(copy.name, 0, copy.tell())


def _check_growth(size: int, packed_size: int) -> None:
    if size > max(_MAX_RATIO * packed_size, 256 << 20):
        raise Damage(f"it unpacks to over {_MAX_RATIO} times its size")
