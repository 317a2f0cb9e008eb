"""Short summaries of a picture and of a text, from which the output folder finds duplicates."""

import base64
import hashlib
import zlib

import numpy as np
from numpy.typing import NDArray

from imgfilter.model import Pixels
from imgfilter.record import Packed, Record

SIDE = 16
"""A picture's fingerprint is SIDE x SIDE grey cells, and then 4 x 4 RGB cells."""
SHINGLE = 3
"""Texts are compared by their runs of this many tokens."""

_LEAST_SHINGLES, _LEAST_BYTES = 40, 240  # a shorter text says too little to call its page a copy
_BANDS, _ROWS = 20, 3  # texts with 70% of their shingles in common share a band 9,998 times in 10,000
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"imgfilter").digest(8 * _BANDS * _ROWS), "<u8") | np.uint64(1)
_GREY = np.array([0.299, 0.587, 0.114], np.float32)


def pack_with_fingerprints(record: Record, folder: str) -> Packed:
    packed = record.pack(folder)
    for entry, picture in zip(packed.line["pictures"], record.pictures, strict=True):
        entry["fingerprint"] = None if picture.pixels is None else picture_fingerprint(picture.pixels)
    is_kept = record.status == "ok"
    packed.line["fingerprint"] = text_fingerprint(record.article.text) if is_kept and record.article else None
    return packed


def picture_fingerprint(pixels: Pixels) -> str:
    from imgfilter_kernels.thumbnails import shrink

    cells = np.empty((SIDE, SIDE, 3), np.float32)
    shrink(np.require(pixels, requirements=("C", "W")).reshape(len(pixels), -1), cells)
    colours = np.empty((4, 4, 3), np.float32)
    shrink(cells.astype(np.uint8).reshape(SIDE, -1), colours)
    levels = np.concatenate([(cells @ _GREY).ravel(), colours.ravel()]) + 0.5
    return base64.b64encode(levels.astype(np.uint8).tobytes()).decode()


def text_fingerprint(text: str) -> str | None:
    """The bands of the text's MinHash, four bytes each, or None if there is little text."""
    from imgfilter_kernels.markup import least_products

    hashes = shingles(text)
    if len(set(hashes.tolist())) < _LEAST_SHINGLES or len(text.encode(errors="replace")) < _LEAST_BYTES:
        return None
    least = least_products(hashes, _MULTIPLIERS).astype("<u8")
    bands = np.array([zlib.crc32(band.tobytes()) for band in least.reshape(_BANDS, _ROWS)], "<u4")
    return base64.b64encode(bands.tobytes()).decode()


def shingles(text: str) -> NDArray[np.uint64]:
    """A hash of each run of SHINGLE tokens, in the text's order."""
    from imgfilter.text.words import GAP, tokens

    hashes = np.fromiter(map(zlib.crc32, " ".join(tokens(text)).replace(GAP, "").encode().split()), np.uint64)
    if len(hashes) < SHINGLE:
        return hashes
    return np.asarray(np.lib.stride_tricks.sliding_window_view(hashes, SHINGLE) @ _MULTIPLIERS[:SHINGLE])
