"""An archive's bytes, unpacked as they are read. Each place in them has a position that can be returned to."""

from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from isal import igzip_lib

from imgfilter.net.codings import DECODING_ERRORS, GZIP_MAGIC, ZSTD_MAGIC, gzip_decoder, zstd

_INPUT_BYTES, _OUTPUT_BYTES = 1 << 15, 1 << 18
_DICTIONARY_MAGIC, _MAX_DICTIONARY_BYTES = b"\x5d\x2a\x4d\x18", 16 << 20

Decoder = igzip_lib.IgzipDecompressor | zstd.ZstdDecompressor


class Damage(Exception):
    """The archive cannot be read past here."""


class Position(NamedTuple):
    """Where in the file a gzip member or zstd frame starts, and how many of its unpacked bytes come before."""

    member: int
    inside: int


def decoder_for(file: BinaryIO) -> Callable[[], Decoder] | None:
    """What unpacks the members of the archive that starts here, or None if it is plain. Passes a zstd dictionary."""
    start = file.tell()
    head = file.read(8)
    if head.startswith(_DICTIONARY_MAGIC):
        try:
            stored = file.read(min(int.from_bytes(head[4:], "little"), _MAX_DICTIONARY_BYTES))
            is_packed = stored.startswith(ZSTD_MAGIC)
            words = zstd.ZstdDict(
                zstd.ZstdDecompressor().decompress(stored, _MAX_DICTIONARY_BYTES) if is_packed else stored
            )
        except (zstd.ZstdError, ValueError) as error:
            raise Damage("its zstd dictionary is damaged") from error
        return lambda: zstd.ZstdDecompressor(words)
    file.seek(start)
    return (
        gzip_decoder if head.startswith(GZIP_MAGIC) else zstd.ZstdDecompressor if head.startswith(ZSTD_MAGIC) else None
    )


class Stream:
    """Reads from the file's present place up to the offset `end`. Its methods raise Damage."""

    def __init__(self, file: BinaryIO, end: int, new_decoder: Callable[[], Decoder] | None) -> None:
        self._file, self._end, self._new_decoder = file, end, new_decoder
        self._offset = self._member = file.tell()
        self._decoder: Decoder | None = None
        self._unused = self._chunk = b""
        self._at = self._before = 0  # bytes read of the chunk, and bytes of the member before the chunk

    def position(self) -> Position | None:
        """That of the next byte, or None at the end."""
        if not self._fill():
            return None
        inside = self._before + self._at
        return Position(self._member, inside) if self._new_decoder else Position(self._member + inside, 0)

    def read(self, size: int) -> bytes:
        parts = []
        while size > 0 and self._fill():
            parts.append(self._chunk[self._at : self._at + size])
            self._at, size = self._at + len(parts[-1]), size - len(parts[-1])
        return b"".join(parts)

    def read_chunk(self) -> bytes:
        """What is at hand, so that nothing is lost to damage that comes after it."""
        return self.read(len(self._chunk) - self._at)

    def skip(self, size: int) -> bool:
        """Whether there were that many bytes."""
        while size > 0 and self._fill():
            step = min(size, len(self._chunk) - self._at)
            self._at, size = self._at + step, size - step
        return size <= 0

    def readline(self, most: int) -> bytes:
        line = b""
        while not line.endswith(b"\n") and len(line) < most and self._fill():
            end = self._chunk.find(b"\n", self._at) + 1 or len(self._chunk)
            line += self.read(min(end - self._at, most - len(line)))
        return line

    def end_record(self) -> None:
        """Pass the line breaks after a record. If its member ends with them, that member's checksum is tested."""
        while self._fill(within_member=True) and self._chunk[self._at] in b"\r\n":
            self._at += 1

    def _fill(self, *, within_member: bool = False) -> bool:
        """Have a byte at hand, unless the file has ended."""
        while self._at == len(self._chunk):
            self._before, self._chunk, self._at = self._before + len(self._chunk), b"", 0
            if not self._new_decoder:
                self._chunk = self._input(_OUTPUT_BYTES)
                return bool(self._chunk)
            data = b""
            if self._decoder is None or self._decoder.eof:
                if within_member:
                    return False
                # Tape archivers and some disks pad a file with zeros.
                while not (data := (self._unused or self._input(_INPUT_BYTES)).lstrip(b"\0")):
                    if not self._unused and self._offset >= self._end:
                        return False
                    self._unused = b""
                self._member, self._before, self._decoder = self._offset - len(data), 0, self._new_decoder()
            elif self._decoder.needs_input and not (data := self._input(_INPUT_BYTES)):
                raise Damage("it is cut off")
            try:
                self._chunk = self._decoder.decompress(data, _OUTPUT_BYTES)
            except DECODING_ERRORS as error:
                raise Damage("it does not unpack") from error
            self._unused = self._decoder.unused_data if self._decoder.eof else b""
        return True

    def _input(self, size: int) -> bytes:
        data = self._file.read(min(size, self._end - self._offset))
        self._offset = self._offset + len(data) if data else self._end
        return data
