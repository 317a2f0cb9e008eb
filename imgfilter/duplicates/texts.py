"""Comparing pages by their text. MinHash proposes candidates, and the texts confirm them."""

import base64
import hashlib
import zlib

import numpy as np
from numpy.typing import NDArray

from imgfilter.record.article import Article

_SHINGLE = 3  # a fingerprint is made of the text's runs of this many tokens
_LEAST_SHINGLES, _LEAST_BYTES = 40, 240  # a shorter text says too little to call its page a copy
_BANDS, _ROWS = 20, 3  # texts with 70% of their shingles in common share a band 9,998 times in 10,000
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"imgfilter").digest(8 * _BANDS * _ROWS), "<u8") | np.uint64(1)


def text_fingerprint(text: str) -> str | None:
    """The bands of the text's MinHash, four bytes each, or None if there is little text."""
    from imgfilter_kernels.markup import minhash

    hashes = _shingles(text)
    if len(set(hashes.tolist())) < _LEAST_SHINGLES or len(text.encode(errors="replace")) < _LEAST_BYTES:
        return None
    least = minhash(hashes, _MULTIPLIERS).astype("<u8")
    bands = np.array([zlib.crc32(band.tobytes()) for band in least.reshape(_BANDS, _ROWS)], "<u4")
    return base64.b64encode(bands.tobytes()).decode()


def _shingles(text: str) -> NDArray[np.uint64]:
    """A hash of each run of _SHINGLE tokens, in the text's order."""
    from imgfilter.text.words import GAP, tokens

    hashes = np.fromiter(map(zlib.crc32, " ".join(tokens(text)).replace(GAP, "").encode().split()), np.uint64)
    if len(hashes) < _SHINGLE:
        return hashes
    return np.asarray(np.lib.stride_tricks.sliding_window_view(hashes, _SHINGLE) @ _MULTIPLIERS[:_SHINGLE])


def lookup_bands(fingerprint: str) -> list[int]:
    """A copy very likely shares one of these."""
    bands: list[int] = np.frombuffer(base64.b64decode(fingerprint), "<u4").tolist()
    return bands


def is_copy(copy: Article, original: Article) -> bool:
    """Whether hiding `copy` loses nothing that matters. `original` may say more, so the order counts."""
    from imgfilter.duplicates.wording import adds_nothing, titles_agree

    return titles_agree(copy, original) and (copy.text == original.text or adds_nothing(copy, original))
