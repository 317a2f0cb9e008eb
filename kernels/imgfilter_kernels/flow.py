"""Turn the events of `html.scan_html` into the text that a browser shows, cut into runs and blocks.

`list_pieces` follows the elements and lists what is shown. `write_runs` then writes each piece's characters.
"""

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, inlined
from imgfilter_kernels.html import ELEMENT, TEXT_START, TEXT_STOP, Codes, Ints

# How an element is shown. One with none of these bits is inline.
HIDDEN = 1
BOX = 2  # it starts and ends a block
LISTING = 4  # its white space is kept, and the boxes in it are the lines of one block
PICTURE = 8  # it starts with an empty run
BREAK = 16
OPAQUE = 32  # its content is left out
REPLACED = 64  # other text stands for its content
APART = 128  # its text never joins the words beside it
LINK = 256  # two that touch are two words
LABEL = 512  # two that touch may be two words, if one is CLASSED, since a style sheet may part them
CLASSED = 1024

# The rows of the table of pieces. A piece's bits are those above: BOX starts a block, or a line within a LISTING.
_OWNER, _BOX, _START, _STOP, _BITS = range(5)
_NEW_LINE = 2048

# Kinds of character. UNSPACED ones belong to scripts that put no space between words, and CLOSING ones follow a word.
PRINTED, CLOSING, UNSPACED, WHITE, UNPRINTED = range(5)
_SPACE, _NEWLINE, _NO_BREAK_SPACE = 0x20, 0x0A, 0xA0


@inlined
def _add_piece(pieces: Ints, count: int, owner: int, box: int, start: int, stop: int, bits: int) -> int:
    pieces[_OWNER, count], pieces[_BOX, count], pieces[_BITS, count] = owner, box, bits
    pieces[_START, count], pieces[_STOP, count] = start, stop
    return count + 1


@inlined
def _is_blank(codes: Codes, at: int, stop: int) -> bool:
    while at < stop and codes[at] <= _SPACE:
        at += 1
    return at == stop


@bare_kernel
def list_pieces(
    codes: Codes, events: Ints, parents: Ints, shown_as: Ints, replacements: Ints, pieces: Ints, spans: Ints
) -> int:
    """Fill `pieces`, which has five rows and two columns for each event, and return how many there are.

    `shown_as` has each element's bits, and `replacements` the start and stop in `codes` of a REPLACED one's text. The
    rows of `spans` get how many pieces precede each element's start and its end, and 1 if the element is shown. Its
    fourth row is for the kernel's own use.
    """
    count = owner = box = skipped = listing = closed = pending = 0
    outer_boxes = spans[3]
    for event in range(events.shape[1]):
        element, is_start = abs(events[ELEMENT, event]), events[ELEMENT, event] > 0
        bits, start, stop = shown_as[element], events[TEXT_START, event], events[TEXT_STOP, event]
        spans[0 if is_start else 1, element] = count
        if skipped and element != skipped:
            continue
        skipped = element if is_start and bits & (HIDDEN | OPAQUE | REPLACED) else 0
        if bits & HIDDEN or not element:
            bits = 0
        elif is_start:
            spans[2, element], outer_boxes[element], owner = 1, box, element
            pending |= APART if bits & closed & LINK else 0
            pending |= LABEL if bits & closed & LABEL and (bits | closed) & CLASSED else 0
        else:
            owner, box, closed = parents[element], outer_boxes[element], closed | bits
        pending |= bits & APART

        if bits & BOX and (not listing or element == listing):
            box, listing = element if is_start else box, element if is_start and bits & LISTING else 0
            pending = BOX
        elif bits & BOX:
            pending |= _NEW_LINE
            if events[ELEMENT, event] < 0 and spans[0, element] == count and outer_boxes[element] == listing:
                is_leaf = (
                    element + 1 == len(parents) or parents[element + 1] != element or not shown_as[element + 1] & BOX
                )
                if is_leaf:  # a blank line
                    count, pending = _add_piece(pieces, count, owner, box, 0, 0, pending | LISTING | BREAK), 0
        mode = LISTING if listing else 0
        if is_start and bits & (REPLACED | BREAK | (0 if listing else PICTURE)):
            first, last = (replacements[0, element], replacements[1, element]) if bits & REPLACED else (0, 0)
            count = _add_piece(pieces, count, owner, box, first, last, pending | mode | bits & (BREAK | PICTURE))
            pending, closed = bits & APART, 0
        if listing and start < stop:
            following = shown_as[abs(events[ELEMENT, min(event + 1, events.shape[1] - 1)])]
            if shown_as[element] & following & BOX and _is_blank(codes, start, stop):
                continue  # it only indents the source
            start += bits & BREAK != 0 and codes[start] == _NEWLINE  # the source repeats the <br>
        if start < stop and not skipped:
            count = _add_piece(pieces, count, owner, box, start, stop, pending | mode)
            pending = closed = 0
    spans[0, 0], spans[1, 0], spans[2, 0] = 0, count, 1
    return count


@inlined
def _unescaped(codes: Codes, at: int, stop: int) -> tuple[int, int]:
    """The character at `at`, and where the next one starts."""
    code = int(codes[np.uint64(at)])  # an unsigned index is not checked for being negative
    if code != ord("&") or at + 3 >= stop:
        return code, at + 1
    letter = codes[at + 1]
    if letter == ord("l") or letter == ord("g"):
        return ord("<") if letter == ord("l") else ord(">"), at + 4
    return (code, at + 5) if letter == ord("a") else (_NO_BREAK_SPACE, at + 6)


@inlined
def _copy_flowing(codes: Codes, at: int, stop: int, kinds: NDArray[np.uint8], text: Codes, size: int, last: int) -> int:
    """Append to the `size` characters of `text`, of which `last` ends the block so far. White space collapses."""
    first, is_wrapped = size, False
    while at < stop:
        code, at = _unescaped(codes, at, stop)
        kind = kinds[np.uint64(min(code, 0xFFFF))]
        if kind == WHITE:
            is_wrapped |= code == _NEWLINE
            if last > _SPACE:
                text[np.uint64(size)] = last = _SPACE
                size += 1
        elif kind != UNPRINTED:
            if is_wrapped and kind == UNSPACED and size > first + 1:  # Chinese has no space where its source wraps
                size -= kinds[min(text[size - 2], 0xFFFF)] == UNSPACED
            text[np.uint64(size)] = last = code
            size, is_wrapped = size + 1, False
    return size


@inlined
def _copy_verbatim(codes: Codes, at: int, stop: int, kinds: NDArray[np.uint8], text: Codes, size: int) -> int:
    while at < stop:
        code, at = _unescaped(codes, at, stop)
        if kinds[min(code, 0xFFFF)] != UNPRINTED and code != ord("\r"):
            text[size] = _SPACE if code == _NO_BREAK_SPACE else code
            size += 1
    return size


@inlined
def _are_two_words(last: int, first: int) -> bool:
    """Whether labels that meet in these characters are two words, as "2024" and "90 min" or "£30" are."""
    is_number = ord("0") <= last <= ord("9")
    starts_word = ord("A") <= first <= ord("Z") or ord("0") <= first <= ord("9") or first in (0x24, 0xA3, 0x20AC)
    return (starts_word or (is_number and ord("a") <= first <= ord("z"))) and (is_number or 97 <= last | 32 <= 122)


@bare_kernel
def write_runs(
    codes: Codes, kinds: NDArray[np.uint8], pieces: Ints, text: Codes, runs: Ints, blocks: Ints, runs_before: Ints
) -> tuple[int, int]:
    """Write a run for each piece that shows something, and return the counts of runs and of blocks.

    `kinds` are those of the first 65,536 characters, and `text` is as long as `codes`. `runs` gets each run's element
    and its end in `text`, after a column of zeros. `blocks` gets each block's first run and its box. `runs_before`,
    which is one longer than there are pieces, gets how many runs precede each piece.
    """
    size = floor = count = found = 0
    in_block = is_apart = False
    runs[0, 0] = runs[1, 0] = 0
    for piece in range(len(runs_before) - 1):
        start, stop, bits = pieces[_START, piece], pieces[_STOP, piece], pieces[_BITS, piece]
        runs_before[piece], size = count, runs[1, count]
        if bits & BOX:
            floor, in_block = size, False
        last = int(text[size - 1]) if size > floor else _NEWLINE
        is_apart |= bits & APART != 0
        if bits & _NEW_LINE and last != _NEWLINE:
            text[size] = _NEWLINE
            size += 1
        if bits & BREAK:
            is_third = size > floor + 1 and last == _NEWLINE and text[size - 2] == _NEWLINE
            if in_block and (bits & LISTING or not is_third):
                text[size] = _NEWLINE
                size += 1
        elif bits & LISTING:
            size = _copy_verbatim(codes, start, stop, kinds, text, size)
        elif start < stop:
            first = _unescaped(codes, start, stop)[0]
            is_letter_by_letter = stop - start == 1 and count > 0 and size - runs[1, count - 1] == 1  # an animation
            is_apart |= bits & LABEL != 0 and not is_letter_by_letter and _are_two_words(last, first)
            if is_apart and last > _SPACE and kinds[min(first, 0xFFFF)] != CLOSING:
                text[size] = last = _SPACE
                size += 1
            size = _copy_flowing(codes, start, stop, kinds, text, size, last)
        if size > runs[1, count] or bits & PICTURE:
            if not in_block:
                blocks[0, found], blocks[1, found], in_block = count, pieces[_BOX, piece], True
                found += 1
            count += 1
            runs[0, count], runs[1, count], is_apart = pieces[_OWNER, piece], size, is_apart and start == stop
    runs_before[len(runs_before) - 1] = count
    return count, found
