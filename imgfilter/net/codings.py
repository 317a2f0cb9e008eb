"""HTTP's content codings. A few kilobytes can unpack to gigabytes, so each decoder is told where to stop."""

import sys
import zlib
from typing import NamedTuple, Protocol, cast

import brotli
from isal import igzip_lib

from imgfilter.causes import Cause
from imgfilter.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

ACCEPTED = "gzip, deflate, br, zstd"
GZIP_MAGIC, ZSTD_MAGIC = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
DECODING_ERRORS: tuple[type[Exception], ...] = (
    cast(type[Exception], igzip_lib.IsalError),
    zlib.error,
    zstd.ZstdError,
    brotli.error,
)

# Misconfigured servers name these as the coding of a body that has none.
_NO_CODING = frozenset({"", "identity", "none", "binary", "utf-8", "utf8"})
_MOST_CODINGS = 4
_MOST_MEMBERS = 256  # each costs a copy of all that follows it


class Decoder(Protocol):
    """Unpacks one gzip member or zstd frame."""

    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class Body(NamedTuple):
    """`is_cut` says that the stream ended early, and `is_over` that it goes on past the limit."""

    data: bytes
    is_cut: bool = False
    is_over: bool = False


def gzip_decoder() -> igzip_lib.IgzipDecompressor:
    return igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)


def decode_body(name: str, data: bytes, codings: str, limit: int) -> Body:
    """Undo the codings of a Content-Encoding header, up to `limit` bytes. Raises InputError."""
    stated = (coding.strip().removeprefix("x-") for coding in codings.lower().replace("\n", ",").split(","))
    applied = [coding for coding in stated if coding not in _NO_CODING]
    if len(applied) > _MOST_CODINGS or not {"gzip", "deflate", "br", "zstd"}.issuperset(applied):
        raise InputError(name, Cause.DAMAGED_BODY, f"its content coding {codings[:80]!r} is not one of {ACCEPTED}")
    is_cut, is_over = False, len(data) > limit
    for coding in reversed(applied if data else ()):
        try:
            data, is_whole = _unpack(data, coding, limit + 1)
        except DECODING_ERRORS as error:
            raise InputError(name, Cause.DAMAGED_BODY, f"it does not unpack as {coding}") from error
        is_over |= len(data) > limit
        is_cut |= not (is_whole or is_over)
    return Body(data[:limit], is_cut, is_over)


def _unpack(data: bytes, coding: str, most: int) -> tuple[bytes, bool]:
    """About `most` bytes at most, and whether the stream has ended."""
    if coding == "br":
        stream = brotli.Decompressor()
        return stream.process(data, output_buffer_limit=most), stream.is_finished()
    parts, size = [], 0
    while True:
        decoder = _decoder(coding, data)
        parts.append(decoder.decompress(data, most - size))
        size, data = size + len(parts[-1]), decoder.unused_data
        # One gzip member or zstd frame may follow another. Browsers ignore anything else after the end.
        has_next = coding != "deflate" and data.startswith(GZIP_MAGIC if coding == "gzip" else ZSTD_MAGIC)
        if size >= most or not decoder.eof or not has_next or len(parts) >= _MOST_MEMBERS:
            return b"".join(parts), decoder.eof and not has_next


def _decoder(coding: str, data: bytes) -> Decoder:
    if coding == "gzip":
        return gzip_decoder()
    if coding == "zstd":
        return zstd.ZstdDecompressor()
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0  # some servers send deflate without zlib's
    return zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
