"""Words as hashes, which is how the kernels read them."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache, reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from imgfilter.text.document import Codes, Floats, Indices
from imgfilter_kernels import markup


class Words(NamedTuple):
    """`counts` has each string's characters of each kind. The others have each word's hash, string and start."""

    counts: Floats
    hashes: Indices
    strings: Indices
    starts: Indices


@cache
def character_kinds() -> NDArray[np.uint8]:
    kinds = np.full(0x10000, markup.LOWER, np.uint8)
    by_category = {"Lu": markup.UPPER, "Nd": markup.DIGIT, "Sc": markup.CURRENCY}
    by_class = {"Z": markup.SPACE, "C": markup.SPACE, "P": markup.SYMBOL, "S": markup.SYMBOL}
    for code in (*range(0x3040), *range(0xFE00, 0x10000)):
        category = unicodedata.category(chr(code))
        kinds[code] = by_category.get(category, by_class.get(category[0], markup.LOWER))
    kinds[0x3040:0xD7A4] = kinds[0x0E00:0x0E80] = markup.SYLLABLE
    kinds[0xE000:0xF900] = markup.SPACE
    kinds[list(map(ord, ",;，、；"))] = markup.COMMA
    kinds[list(map(ord, ".!?。！？"))] = markup.STOP
    kinds[-1] = markup.SYMBOL  # stands for all higher code points, which are mostly emoji
    return kinds


def code_points(text: str) -> Codes:
    return np.array([text]).view(np.uint32)[: len(text)]  # quicker than encoding it as UTF-32


_NO_COUNTS = np.empty((0, markup.KINDS), np.float32)


def words_in(codes: Codes, starts: Indices, stops: Indices, *, are_names: bool = False) -> Words:
    """The strings may not overlap. In names, a capital letter starts a word, and no characters are counted."""
    counts = _NO_COUNTS if are_names else np.zeros((len(starts), markup.KINDS), np.float32)
    words = np.empty((3, int((stops - starts).sum()) if are_names else len(codes)), np.int64)
    found = markup.scan_words(codes, starts, stops, character_kinds(), are_names, counts, words)
    return Words(counts, words[0, :found], words[1, :found], words[2, :found])


def words_of(strings: Sequence[str]) -> Words:
    edges = np.array([0, *accumulate(map(len, strings))])
    return words_in(code_points("".join(strings)), edges[:-1], edges[1:])


def mixed(values: Sequence[int], state: int = 1) -> int:
    """The hash that the kernels' `mix` makes of these values."""
    return reduce(lambda state, value: ((state ^ value) * 16777619) & 0xFFFFFFFF, values, state)


def hash_table(values: Mapping[int, int]) -> Indices:
    """The table that the kernels' `look_up` reads. It is mostly empty, so that a missing key costs one probe."""
    table = np.zeros((1 << (8 * len(values)).bit_length(), 2), np.int64)
    for key, value in values.items():
        slot = key % len(table)
        while table[slot, 1]:
            slot = (slot + 1) % len(table)
        table[slot] = key, value
    return table
