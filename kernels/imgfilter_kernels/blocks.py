"""Sums over a page's blocks of text. A table has a row for each quantity and a column for each block."""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel
from imgfilter_kernels.html import Codes, Ints
from imgfilter_kernels.markup import COMMA, KINDS, SPACE, STOP, SYLLABLE, SYMBOL

Floats = NDArray[np.float32]

# The first rows of the table. Counts by kind of character follow, and then the words under each bit of `sum_runs`.
BLOCKS, WORDS, RUNS, PICTURES, FULL_STOPS, SYMBOL_ENDS, ELLIPSES, PROSE, HEADINGS, LINKED_TITLES, FIRST_KIND = range(11)
LINK, HEADING = FIRST_KIND + KINDS, FIRST_KIND + KINDS + 1
_PROSE_WORDS, _TITLE_WORDS = 10, 3
_SYLLABLE_WEIGHT = 0.6  # a Chinese character says about this much of an English word


@bare_kernel
def sum_runs(counts: Floats, edges: Ints, starts: Ints, bits: Ints, table: Floats, columns: Ints, longest: Ints) -> int:
    """Give each block that has text a column of `table`, which starts as zeros. Return how many have one.

    For each run, `counts` has its characters by kind, `edges` its place in the text, and `bits` what encloses it.
    `starts` are the blocks' first runs. `columns` gets, for each run and for the end, how many blocks with text come
    before its block. `longest` gets each column's longest run. Pictures count for the text that follows them.
    """
    column = 0
    for block in range(len(starts)):
        stop = starts[block + 1] if block + 1 < len(starts) else len(counts)
        most, characters = np.float32(-1), np.float32(0)
        for run in range(starts[block], stop):
            columns[run] = column
            words = counts[run, SPACE] - np.float32(1 - _SYLLABLE_WEIGHT) * counts[run, SYLLABLE]
            table[WORDS, column] += words
            table[RUNS if edges[run] < edges[run + 1] else PICTURES, column] += 1
            for kind in range(KINDS):
                table[FIRST_KIND + kind, column] += counts[run, kind]
                characters += counts[run, kind]
            row, rest = LINK, bits[run]
            while rest:
                table[row, column] += words * (rest & 1)
                row, rest = row + 1, rest >> 1
            if words > most and edges[run] < edges[run + 1]:
                most, longest[column] = words, run
        if characters:
            table[BLOCKS, column], table[WORDS, column] = 1, max(table[WORDS, column], 0.5)
            column += 1
    columns[len(counts)] = column
    return column


@bare_kernel
def classify_blocks(text: Codes, kinds: NDArray[np.uint8], edges: Ints, columns: Ints, table: Floats) -> None:
    """Say how each block ends, and whether it is prose, a heading or a linked title."""
    for run in range(len(columns) - 1):
        column = columns[run]
        if columns[run + 1] == column:
            continue
        at = edges[run + 1] - 1
        while at > 0 and kinds[min(text[at], 0xFFFF)] == SPACE:
            at -= 1
        kind, before = kinds[min(text[at], 0xFFFF)], text[max(at - 1, 0)]
        table[FULL_STOPS, column], table[SYMBOL_ENDS, column] = kind == STOP, kind == SYMBOL
        table[ELLIPSES, column] = text[at] == ord("…") or before == ord("…") or text[at] == before == ord(".")
        words, linked = table[WORDS, column], table[LINK, column]
        has_marks = table[FIRST_KIND + COMMA, column] + table[FIRST_KIND + STOP, column] > 0
        table[PROSE, column] = words - linked if words >= _PROSE_WORDS and has_marks else 0
        table[HEADINGS, column] = table[HEADING, column] > 0
        table[LINKED_TITLES, column] = linked > 0.8 * words and words >= _TITLE_WORDS


@bare_kernel
def add_scores(
    lexicon: NDArray[np.int8], hashes: Ints, groups: Ints, first: int, totals: Floats, extremes: Floats
) -> None:
    """Add up each group's words in the lexicon's columns from `first` on. `totals` has a row for each column.

    The lexicon has a power of two of rows, and bytes for scores from -1 to 1. `extremes` gets the least and then the
    greatest score, never above and below 0, for as many of those columns as it has pairs of rows. A group's words
    stand in a row.
    """
    mask, unit = len(lexicon) - 1, np.float32(1 / 127)
    for column in range(
        len(totals) - 1, -1, -1
    ):  # the first pass waits for memory, so it is one with little else to do
        scores, sums, has_extremes = lexicon[:, first + column], totals[column], 2 * column < len(extremes)
        last = total = least = greatest = 0
        for word in range(len(hashes)):  # with no branch that depends on a word, so that the look-ups overlap
            score, group, goes_on = scores[np.uint64(hashes[word] & mask)], groups[word], groups[word] == last
            total, last = total * goes_on + score, group
            sums[np.uint64(group)] = np.float32(total) * unit
            if has_extremes:
                least, greatest = min(least * goes_on, score), max(greatest * goes_on, score)
                extremes[2 * column, np.uint64(group)] = np.float32(least) * unit
                extremes[2 * column + 1, np.uint64(group)] = np.float32(greatest) * unit


@bare_kernel
def inherit_scores(parents: Ints, outermost: Ints, is_part: NDArray[np.bool_], own: Floats, out: Floats) -> None:
    """From the rows of `own` scores, give each element a row of `out` with four times as many columns.

    They are its own scores; their sum and their most extreme over it and those of its ancestors that are `is_part`;
    and their sum over the wrappers for which it is the `outermost`.
    """
    width = len(own)
    for element in range(1, len(parents)):
        row, above, wrapper = out[element], out[parents[element]], out[outermost[element]]
        for column in range(width):
            row[column] = own[column, element]
            score, extreme = row[column] * is_part[element], above[2 * width + column]
            row[width + column] = above[width + column] + score
            row[2 * width + column] = score if abs(score) > abs(extreme) else extreme
            wrapper[3 * width + column] += row[column]


@bare_kernel
def count_shared(
    hashes: Ints, groups: Ints, known: Ints, pairing: int, is_known: NDArray[np.bool_], out: Floats
) -> None:
    """Add to each group how many of its words are among the `known`. With a `pairing`, the word before must match too.

    `is_known` is a hash table that starts as zeros, and whose size is a power of two.
    """
    mask = len(is_known) - 1
    for word in range(len(known)):
        is_known[(known[word] + pairing * known[word - 1]) & mask] = True
    for word in range(len(hashes) if len(known) else 0):
        out[groups[word]] += is_known[(hashes[word] + pairing * hashes[word - 1]) & mask]


@bare_kernel
def add_likeness(hashes: Ints, groups: Ints, weights: Floats, seen: Floats, out: Floats) -> None:
    """Add to each group how many of its words other groups have too, as far as those have weight.

    A word counts for less the more often it occurs. `seen` is a hash table of two columns, as in `count_shared`.
    """
    mask = len(seen) - 1
    for word in range(len(hashes)):
        seen[hashes[word] & mask, 0] += 1
        seen[hashes[word] & mask, 1] += weights[groups[word]]
    for word in range(len(hashes)):
        slot = hashes[word] & mask
        out[groups[word]] += min(seen[slot, 1] - weights[groups[word]], np.float32(1)) / np.sqrt(seen[slot, 0])


@bare_kernel
def running_sums(table: Floats, groups: Ints, out: NDArray[np.float64]) -> None:
    """Row i of `out`, which starts as zeros, gets the sums of the first i columns of `table`.

    Its further rows go on by adding one whole group of columns each.
    """
    count = table.shape[1]
    for column in range(count):
        group = count + 1 + groups[column]
        for quantity in range(len(table)):
            out[column + 1, quantity] = table[quantity, column]
            out[group, quantity] += table[quantity, column]
    for row in range(1, len(out)):
        for quantity in range(len(table)):
            out[row, quantity] += out[row - 1, quantity]


@bare_kernel
def range_ratios(sums: NDArray[np.float64], ranges: Ints, ratios: Ints, values: Floats, out: Floats) -> None:
    """Fill the first columns of each row of `out` with ratios of sums over that row's ranges.

    `ranges` has the starts and the stops in `sums` for each scope and row. `ratios` has a scope, a numerator and a
    denominator for each column, in order of scope. These two index `values`, whose first places get the range's sums
    and whose further ones hold constants.
    """
    for row in range(len(out)):
        scope = -1
        for column in range(len(ratios)):
            if ratios[column, 0] != scope:
                scope = ratios[column, 0]
                before, after = sums[ranges[0, scope, row]], sums[ranges[1, scope, row]]
                for quantity in range(len(before)):
                    values[quantity] = after[quantity] - before[quantity]
            numerator, denominator = np.uint64(ratios[column, 1]), np.uint64(ratios[column, 2])
            out[row, column] = values[numerator] / (values[denominator] + np.float32(0.001))


@bare_kernel
def conform(odds: Floats, units: Ints, styles: Ints, sizes: Floats, pull: float, sums: Floats, out: Floats) -> float:
    """Give each block the chance that its unit's log-odds mean, drawn by `pull` towards the mean of its style.

    `sums` starts as zeros, with two columns and a row for each style. Return the doubt: the share of the words that
    would be wrong if blocks were kept by their own chances.
    """
    kept = wrong = 0.0
    for block in range(len(units)):
        out[block] = chance = 1 / (1 + np.exp(-odds[units[block]]))
        kept, wrong = kept + sizes[block] * chance, wrong + sizes[block] * chance * (1 - chance)
        sums[styles[block], 0] += out[block] * sizes[block]
        sums[styles[block], 1] += sizes[block]
    for block in range(len(units)):
        out[block] += pull * (sums[styles[block], 0] / sums[styles[block], 1] - out[block])
    return wrong / kept
