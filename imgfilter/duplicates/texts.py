"""Comparing pages by their text. MinHash proposes candidates, and the texts confirm them."""

import base64
import hashlib
import zlib

import numpy as np
from numpy.typing import NDArray

from imgfilter.record.article import Article

SHINGLE = 3
"""Texts are compared by their runs of this many tokens."""

_LEAST_SHINGLES, _LEAST_BYTES = 40, 240  # a shorter text says too little to call its page a copy
_BANDS, _ROWS = 20, 3  # texts with 70% of their shingles in common share a band 9,998 times in 10,000
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"imgfilter").digest(8 * _BANDS * _ROWS), "<u8") | np.uint64(1)
_OWN_PASSAGE = 12  # shingles in a row that the other page lacks
_LEAST_SHARED = (0.7, 0.9)  # of all shingles: with no sign of being another article, and with one


def text_fingerprint(text: str) -> str | None:
    """The bands of the text's MinHash, four bytes each, or None if there is little text."""
    from imgfilter_kernels.markup import minhash

    hashes = shingles(text)
    if len(set(hashes.tolist())) < _LEAST_SHINGLES or len(text.encode(errors="replace")) < _LEAST_BYTES:
        return None
    least = minhash(hashes, _MULTIPLIERS).astype("<u8")
    bands = np.array([zlib.crc32(band.tobytes()) for band in least.reshape(_BANDS, _ROWS)], "<u4")
    return base64.b64encode(bands.tobytes()).decode()


def shingles(text: str) -> NDArray[np.uint64]:
    """A hash of each run of SHINGLE tokens, in the text's order."""
    from imgfilter.text.words import GAP, tokens

    hashes = np.fromiter(map(zlib.crc32, " ".join(tokens(text)).replace(GAP, "").encode().split()), np.uint64)
    if len(hashes) < SHINGLE:
        return hashes
    return np.asarray(np.lib.stride_tricks.sliding_window_view(hashes, SHINGLE) @ _MULTIPLIERS[:SHINGLE])


def lookup_bands(fingerprint: str) -> list[int]:
    """A copy very likely shares one of these."""
    bands: list[int] = np.frombuffer(base64.b64decode(fingerprint), "<u4").tolist()
    return bands


def is_copy(copy: Article, original: Article) -> bool:
    """Articles in one template may share most of their text, but each has its own title and its own passage."""
    from imgfilter.text.words import tokens

    if copy.text == original.text:
        return True
    ours, theirs = shingles(copy.text), shingles(original.text)
    shared = len(np.intersect1d(ours, theirs)) / len(np.union1d(ours, theirs))
    titles = [set(tokens(article.title)) for article in (copy, original)]
    has_own_titles = bool(titles[0] - titles[1] and titles[1] - titles[0])
    has_own_passages = min(_longest_gap(ours, theirs), _longest_gap(theirs, ours)) >= _OWN_PASSAGE
    signs = has_own_titles + has_own_passages
    return signs < len(_LEAST_SHARED) and shared >= _LEAST_SHARED[signs]


def _longest_gap(ours: NDArray[np.uint64], theirs: NDArray[np.uint64]) -> int:
    """The most shingles in a row that are only ours."""
    return int(np.diff(np.flatnonzero(np.isin(ours, theirs)), prepend=-1, append=len(ours)).max()) - 1
