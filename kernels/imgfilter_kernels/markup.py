"""Loops over characters, and over trees given as an array of parents in which a parent precedes its children."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import kernel
from imgfilter_kernels.html import look_up, mix

# Kinds of character. `scan_words` counts each of them, and words in the place of SPACE.
SPACE, LOWER, UPPER, DIGIT, SYLLABLE, COMMA, STOP, SYMBOL = range(8)
KINDS = 8


@kernel
def scan_words(
    codes: NDArray[np.uint32],
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    kinds: NDArray[np.uint8],
    split_case: bool,
) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Read the strings from `starts` to `stops`. Return their counts by kind, and each word's hash, string and start.

    A word is a run of letters, of digits (all numbers of one length hash alike), or a syllable with the one before it.
    With `split_case`, a capital after a small letter starts a word.
    """
    counts, most = np.zeros((len(stops), KINDS), np.float32), 0
    for string in range(len(stops)):
        most += stops[string] - starts[string]
    hashes, strings, places = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    found = state = 0
    for string in range(len(stops)):
        last = SPACE
        for at in range(starts[string], stops[string]):
            code = int(codes[np.uint64(at)])
            kind = int(kinds[np.uint64(min(code, 0xFFFF))])
            if kind != SPACE:
                counts[string, kind] += 1
            if LOWER <= kind <= SYLLABLE:
                goes_on = kind == last or (kind <= UPPER and LOWER <= last <= UPPER)
                if kind == SYLLABLE or not goes_on or (split_case and kind == UPPER and last == LOWER):
                    state = mix(1, codes[at - 1]) if kind == last else 1
                    strings[found], places[found] = string, at
                    counts[string, SPACE] += 1
                    found += 1
                state = mix(state, 48 if kind == DIGIT else code | 32 if code < 128 else code)
                hashes[np.uint64(found - 1)] = state
            last = kind
    return counts, hashes[:found], strings[:found], places[:found]


@kernel
def flag_names(
    codes: NDArray[np.uint32],
    hashes: NDArray[np.int64],
    places: NDArray[np.int64],
    owners: NDArray[np.int64],
    table: NDArray[np.int64],
    out: NDArray[np.int64],
) -> None:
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


@kernel
def last_printed(codes: NDArray[np.uint32], ends: NDArray[np.int64], kinds: NDArray[np.uint8]) -> NDArray[np.int64]:
    """For each string, the place of its last character that is no space, or -1."""
    out = np.empty(len(ends), np.int64)
    start = 0
    for string in range(len(ends)):
        at = ends[string] - 1
        while at >= start and kinds[min(codes[at], len(kinds) - 1)] == SPACE:
            at -= 1
        out[string] = at if at >= start else -1
        start = ends[string]
    return out


@kernel
def number_classes(hashes: NDArray[np.int64]) -> NDArray[np.int64]:
    """Number the distinct hashes from 0, in the order in which they first come."""
    size = 2 * len(hashes) + 1
    firsts, out = np.zeros(size, np.int64), np.empty(len(hashes), np.int64)  # a hash table of places, from 1
    found = 0
    for at in range(len(hashes)):
        slot = mix(hashes[at] >> 32, hashes[at]) % size
        while firsts[slot] and hashes[firsts[slot] - 1] != hashes[at]:
            slot = (slot + 1) % size
        if not firsts[slot]:
            firsts[slot], out[at] = at + 1, found
            found += 1
        out[at] = out[firsts[slot] - 1]
    return out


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


@kernel
def hash_groups(hashes: NDArray[np.int64], groups: NDArray[np.int64], count: int, limit: int) -> NDArray[np.int64]:
    """One hash for each group, of its first `limit` members."""
    out, sizes = np.ones(count, np.int64), np.zeros(count, np.int64)
    for at in range(len(hashes)):
        group = groups[at]
        if sizes[group] < limit:
            out[group] = mix(out[group], hashes[at])
            sizes[group] += 1
    return out


@kernel
def describe_groups(values: NDArray[np.float32], groups: NDArray[np.int64], count: int) -> NDArray[np.float32]:
    """The least, greatest and mean value of each group, with 0 counted in as one more member."""
    out, sizes = np.zeros((count, 3), np.float32), np.ones(count, np.float32)
    for at in range(len(values)):
        group, value = groups[at], values[at]
        out[group, 0] = min(out[group, 0], value)
        out[group, 1] = max(out[group, 1], value)
        out[group, 2] += value
        sizes[group] += 1
    for group in range(count):
        out[group, 2] /= sizes[group]
    return out


@kernel
def sum_groups(values: NDArray[np.float32], groups: NDArray[np.int64], count: int) -> NDArray[np.float32]:
    """Add up the rows of each group."""
    out = np.zeros((count, values.shape[1]), np.float32)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            out[groups[row], column] += values[row, column]
    return out


@kernel
def sum_subtrees(parents: NDArray[np.int64], values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each node's row plus those of its descendants."""
    out = values.copy()
    for node in range(len(parents) - 1, 0, -1):
        for column in range(out.shape[1]):
            out[parents[node], column] += out[node, column]
    return out


@kernel
def sum_paths(parents: NDArray[np.int64], values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each node's row plus those of its ancestors."""
    out = values.copy()
    for node in range(1, len(parents)):
        for column in range(out.shape[1]):
            out[node, column] += out[parents[node], column]
    return out


@kernel
def max_paths(parents: NDArray[np.int64], values: NDArray[np.float32]) -> NDArray[np.float32]:
    """The greatest of each node's row and those of its ancestors."""
    out = values.copy()
    for node in range(1, len(parents)):
        for column in range(out.shape[1]):
            out[node, column] = max(out[node, column], out[parents[node], column])
    return out


@kernel
def or_paths(parents: NDArray[np.int64], bits: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each node's bits with those of its ancestors."""
    out = bits.copy()
    for node in range(1, len(parents)):
        out[node] |= out[parents[node]]
    return out


@kernel
def hash_paths(parents: NDArray[np.int64], hashes: NDArray[np.int64]) -> NDArray[np.int64]:
    """A hash of each node's own and its ancestors' hashes."""
    out = hashes.copy()
    for node in range(1, len(parents)):
        out[node] = mix(mix(out[parents[node]], 1), hashes[node])
    return out


@kernel
def nearest_marked(parents: NDArray[np.int64], marked: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each node, the nearest marked one among itself and its ancestors, or the root."""
    out = np.zeros(len(parents), np.int64)
    for node in range(1, len(parents)):
        out[node] = node if marked[node] else out[parents[node]]
    return out


@kernel
def fading_sums(values: NDArray[np.float32], fade: float) -> NDArray[np.float32]:
    """For each row, the rows before it and then the rows after it, weighted by `fade` to the power of the distance."""
    count, width = values.shape
    out = np.zeros((count, 2 * width), np.float32)
    for step in range(1, count):
        back = count - 1 - step
        for column in range(width):
            out[step, column] = fade * (out[step - 1, column] + values[step - 1, column])
            out[back, width + column] = fade * (out[back + 1, width + column] + values[back + 1, column])
    return out


@kernel
def add_context(
    values: NDArray[np.float32], groups: NDArray[np.int64], weights: NDArray[np.float32], out: NDArray[np.float32]
) -> None:
    """Give each row the row before it and the one after, in a ring, then its group's weighted mean in each grouping.

    Groups are numbered below the count of rows.
    """
    count, width = values.shape
    for row in range(count):
        before, after = values[row - 1], values[(row + 1) % count]
        for column in range(width):
            out[row, 0, column], out[row, 1, column] = before[column], after[column]
    for way in range(len(groups)):
        sums, totals = np.zeros((count, width), np.float32), np.zeros(count, np.float32)
        for row in range(count):
            group, weight = groups[way, row], weights[row]
            totals[group] += weight
            for column in range(width):
                sums[group, column] += weight * values[row, column]
        for row in range(count):
            group = groups[way, row]
            scale = np.float32(1) / totals[group]
            for column in range(width):
                out[row, 2 + way, column] = scale * sums[group, column]
