"""Loops over characters, and over trees given as an array of parents in which a parent precedes its children."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, kernel
from imgfilter_kernels.html import Codes, Ints, look_up, mix

Floats = NDArray[np.float32]

# Kinds of character. `scan_words` counts each of them, and words in the place of SPACE.
SPACE, LOWER, UPPER, DIGIT, SYLLABLE, COMMA, STOP, SYMBOL, CURRENCY = range(9)
KINDS = 9


@bare_kernel
def scan_words(
    codes: Codes, starts: Ints, stops: Ints, kinds: NDArray[np.uint8], split_case: bool, counts: Floats, words: Ints
) -> int:
    """Read the strings from `starts` to `stops`, and return how many words they have.

    `counts` gets each string's characters by kind, unless it is empty. The rows of `words` get each word's hash, string
    and start. A word is a run of letters, of digits (all numbers of one length hash alike), or a syllable with the one
    before it. With `split_case`, a capital after a small letter starts a word.
    """
    found = state = 0
    for string in range(len(stops)):
        last, first, small = SPACE, found, 0
        for at in range(np.uint64(starts[string]), np.uint64(stops[string])):  # unsigned indices need no checks
            code = int(codes[at])
            kind = int(kinds[np.uint64(min(code, 0xFFFF))])
            if kind == last == LOWER:  # most characters are
                state, small = mix(state, code | 32 if code < 128 else code), small + 1
                words[0, np.uint64(found - 1)] = state
                continue
            if len(counts):
                counts[string, np.uint64(kind)] += 1
            if LOWER <= kind <= SYLLABLE:
                goes_on = kind == last or (kind <= UPPER and LOWER <= last <= UPPER)
                if kind == SYLLABLE or not goes_on or (split_case and kind == UPPER and last == LOWER):
                    state = mix(1, codes[at - np.uint64(1)]) if kind == last else 1
                    words[1, found], words[2, found] = string, at
                    found += 1
                state = mix(state, 48 if kind == DIGIT else code | 32 if code < 128 else code)
                words[0, np.uint64(found - 1)] = state
            last = kind
        if len(counts):
            counts[string, SPACE] = found - first
            counts[string, LOWER] += small
    return found


@bare_kernel
def flag_names(codes: Codes, hashes: Ints, places: Ints, owners: Ints, table: Ints, out: Ints) -> None:
    """Give each owner the bits that `table` has for its words, and for its pairs of words, as in "tab-pane".

    `places` are where the words start in `codes`. A name whose first word has the bit 1 is passed over.
    """
    is_passed = False
    for word in range(len(hashes)):
        bits, before = look_up(table, hashes[word]), codes[places[word] - 1]
        if not word or owners[word] != owners[word - 1] or before <= ord(" ") or before == ord('"'):
            is_passed = bits & 1 != 0
        else:
            bits |= look_up(table, mix(mix(hashes[word - 1], 1), hashes[word]))
        if not is_passed and not ord("0") <= before <= ord("9"):  # after a digit, it is a part of a hash
            out[owners[word]] |= bits


@bare_kernel
def number_classes(hashes: Ints, slots: Ints, out: Ints) -> None:
    """Number the distinct hashes from 0, in the order in which they first come.

    `slots` is a hash table of places, from 1. It starts as zeros, and its size is a power of two above the hashes'.
    """
    found, mask = 0, len(slots) - 1
    for at in range(len(hashes)):
        slot = mix(hashes[at] >> 32, hashes[at]) >> 8 & mask
        while slots[slot] and hashes[slots[slot] - 1] != hashes[at]:
            slot = (slot + 1) & mask
        if not slots[slot]:
            slots[slot], out[at] = at + 1, found
            found += 1
        out[at] = out[slots[slot] - 1]


@kernel
def minhash(hashes: NDArray[np.uint64], multipliers: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """For each multiplier, the least of its products with the hashes, modulo 2 ** 64."""
    out = np.empty(len(multipliers), np.uint64)
    for way in range(len(multipliers)):
        least = hashes[0] * multipliers[way]
        for at in range(len(hashes)):
            least = min(least, hashes[at] * multipliers[way])
        out[way] = least
    return out


@bare_kernel
def hash_groups(hashes: Ints, groups: Ints, limit: int, out: Ints) -> None:
    """Mix into each group's hash its first `limit` members. Those stand in a row, or with only group 0 between them."""
    last = size = 0
    for at in range(len(hashes)):
        group = groups[at]
        if group and group != last:
            last, size = group, 0
        if group == last and size < limit:
            out[group] = mix(out[group], hashes[at])
            size += 1


@bare_kernel
def or_paths(parents: Ints, bits: Ints) -> None:
    """Add to each node's bits those of its ancestors."""
    for node in range(1, len(parents)):
        bits[node] |= bits[parents[node]]


@bare_kernel
def nearest_marked(parents: Ints, marked: NDArray[np.bool_], out: Ints) -> None:
    """For each node, the nearest marked one among itself and its ancestors, or the root."""
    out[0] = 0
    for node in range(1, len(parents)):
        out[node] = node if marked[node] else out[parents[node]]


@bare_kernel
def signed_logs(values: Floats, out: Floats) -> None:
    """log(1 + 4 |x|) with the sign of x, to five decimals. Unlike a call of `np.log`, this loop vectorises."""
    for at in range(np.uint64(len(values))):
        bits = np.float32(np.float32(4) * abs(values[at]) + np.float32(1)).view(np.int32)
        exponent, mantissa = (
            np.int32(np.int32(bits >> 23) - 127),
            np.int32(bits & 0x7FFFFF | 0x3F800000).view(np.float32),
        )
        ratio = (mantissa - np.float32(1)) / (mantissa + np.float32(1))  # the logarithm is twice its atanh
        square = ratio * ratio
        series = np.float32(2) + square * (np.float32(2 / 3) + square * (np.float32(2 / 5) + square * np.float32(0.31)))
        out[at] = np.copysign(np.float32(exponent) * np.float32(np.log(2)) + ratio * series, values[at])


@bare_kernel
def add_context(messages: Floats, groups: Ints, weights: Floats, sums: Floats, out: Floats) -> None:
    """Start each row of `out` with the message before it and the one after, in a ring, and then its group's weighted
    mean in each grouping.

    Groups are numbered below the count of rows. `sums` starts as zeros, with a row for each grouping and group and a
    column more than a message has.
    """
    count, width = messages.shape
    for row in range(count):
        before, after, own = messages[row - 1], messages[(row + 1) % count], messages[row]
        for column in range(width):
            out[row, column], out[row, width + column] = before[column], after[column]
        for way in range(len(groups)):
            total = sums[way * count + groups[way, row]]
            total[width] += weights[row]
            for column in range(width):
                total[column] += weights[row] * own[column]
    for row in range(count):
        for way in range(len(groups)):
            total, mean = sums[way * count + groups[way, row]], out[row, (2 + way) * width :]
            scale = np.float32(1) / total[width]
            for column in range(width):
                mean[column] = scale * total[column]
