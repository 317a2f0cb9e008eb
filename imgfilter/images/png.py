"""PNG, the format of most screenshots and of all crops, read and written faster than the PNG libraries do it."""

import logging
import struct
from collections.abc import Iterator
from typing import Any

import imagecodecs
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from imgfilter.model import Pixels

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_HEADER = struct.Struct(">2I5B")
_RGB, _RGBA = 2, 6  # colour types
_FILTER_UP = 2
_LEAST_PIXELS = 500_000  # a smaller file does not repay loading numba

# Otherwise Python prints libpng's remarks on sound files, such as interlaced ones, with no word on which file is meant.
logging.getLogger("imagecodecs").addHandler(logging.NullHandler())


def chunks(data: bytes, end: bytes = b"IDAT") -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's type and body, before the first of the type `end`. Those that describe the pixels precede them."""
    at = len(_SIGNATURE)
    while at + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        if kind == end:
            return
        yield kind, memoryview(data)[at + 8 : at + 8 + length]
        at += length + 12


def decode_png(data: bytes) -> NDArray[Any]:
    """The samples at their own depth. libdeflate and a kernel read a screenshot in a third of libpng's time."""
    width, height, depth, colour_type, *methods = _HEADER.unpack_from(data, len(_SIGNATURE) + 8)
    is_usual = depth == 8 and colour_type in (_RGB, _RGBA) and not any(methods) and width * height >= _LEAST_PIXELS
    if is_usual and all(kind != b"tRNS" for kind, _ in chunks(data)):
        samples = _decode_usual(data, width, height, 3 if colour_type == _RGB else 4)
        if samples is not None:
            return samples
    # libpng forgives some damage, and names the rest.
    return imagecodecs.png_decode(data)


def _decode_usual(data: bytes, width: int, height: int, channels: int) -> NDArray[np.uint8] | None:
    from imgfilter_kernels.png import GAP, drop_alpha, unfilter

    length = width * channels
    buffer = np.empty(length + height * (length + 1) + 2 * GAP, np.uint8)
    buffer[:length] = 0
    filtered = buffer[length + GAP : -GAP]
    compressed = b"".join(body for kind, body in chunks(data, b"IEND") if kind == b"IDAT")
    try:
        is_whole = len(imagecodecs.deflate_decode(compressed, out=filtered.data)) == len(filtered)
    except imagecodecs.DeflateError:
        return None
    if not is_whole or not unfilter(buffer, height, length, channels):
        return None
    samples = buffer[length : (height + 1) * length]
    if channels == 4 and drop_alpha(samples, opaque := np.empty(height * width * 3, np.uint8)):
        samples = opaque
    return samples.reshape(height, width, -1)


def encode_png(pixels: Pixels) -> bytes:
    """A lossless PNG. Row differences through ISA-L are several times faster than any PNG library's encoder."""
    height, width = pixels.shape[:2]
    lines = np.empty((height, 1 + 3 * width), np.uint8)
    lines[:, 0] = _FILTER_UP
    rows = pixels.reshape(height, -1)
    lines[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    header = _HEADER.pack(width, height, 8, _RGB, 0, 0, 0)
    parts = [_SIGNATURE]
    for kind, body in (b"IHDR", header), (b"IDAT", isal_zlib.compress(lines.data, 1)), (b"IEND", b""):
        checksum = isal_zlib.crc32(body, isal_zlib.crc32(kind))
        parts += [struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum)]
    return b"".join(parts)
