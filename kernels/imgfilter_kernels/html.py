"""Read HTML that a conforming parser has written out again, given as an array of code points.

Such HTML is regular: every element that is not void has an end tag, every attribute is `name="value"`, and the only
entities are &amp;, &lt;, &gt;, &quot; and &nbsp;. On any other input the results are meaningless, but stay in bounds.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from imgfilter_kernels.compiler import bare_kernel, inlined

Codes: TypeAlias = NDArray[np.uint32]
Ints: TypeAlias = NDArray[np.int64]

# What follows a start tag: markup, nothing, text that only the end tag ends, or markup that is of no use to read.
PARSED, VOID, RAW, SKIPPED = range(4)
# The rows of the tables that `scan_html` gives. An element's END is the first element after its descendants.
TAG, PARENT, END, START, INNER_START, INNER_STOP, _HASH = range(7)
OWNER, NAME, VALUE_START, VALUE_STOP = range(4)
ELEMENT, TEXT_START, TEXT_STOP = range(3)

# As numpy's integers, since numba compiles a function anew for each plain constant that it is given.
_LESS, _GREATER, _SLASH, _QUOTE, _EQUALS, _BANG, _QUESTION, _DASH, _SPACE = np.frombuffer(b'<>/"=!?- ', np.uint8)


@inlined
def mix(state: int, value: int) -> int:
    """A step of the FNV-1a hash."""
    return ((state ^ value) * 16777619) & 0xFFFFFFFF


@inlined
def look_up(table: Ints, key: int) -> int:
    """The value of a key, or 0. `table` has rows of key and value, a power of two of them, and is probed linearly."""
    slot = key & (len(table) - 1)
    while table[slot, 1] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return int(table[slot, 1])


@inlined
def _find(codes: Codes, at: int, wanted: int) -> int:
    while at < len(codes) and codes[np.uint64(at)] != wanted:  # an unsigned index is not checked for being negative
        at += 1
    return at


@inlined
def _read_name(codes: Codes, at: int, last: int) -> tuple[int, int]:
    """The hash and the end of the name at `at`, which a space, a ">" or the character `last` ends."""
    state = 1
    while at < len(codes) and codes[at] != _SPACE and codes[at] != _GREATER and codes[at] != last:
        state = mix(state, codes[at])
        at += 1
    return state, at


@inlined
def _find_end_tag(codes: Codes, at: int, name: int, nests: bool) -> int:
    depth, at = 1, _find(codes, at, _LESS)
    while at + 2 < len(codes):
        is_end = codes[at + 1] == _SLASH
        if _read_name(codes, at + 1 + is_end, _LESS)[0] == name:
            depth += -1 if is_end else nests
            if not depth:
                return at
        at = _find(codes, at + 1, _LESS)
    return len(codes)


@inlined
def _find_comment_end(codes: Codes, at: int) -> int:
    while at < len(codes) and (codes[at] != _GREATER or codes[at - 1] != _DASH or codes[at - 2] != _DASH):
        at += 1
    return at


@inlined
def _read_attributes(codes: Codes, at: int, names: Ints, element: int, table: Ints, count: int) -> tuple[int, int]:
    """Add those that have a number to the `count` columns of `table`. Return where they end, and the new count."""
    while at < len(codes) and codes[at] == _SPACE:
        name, name_stop = _read_name(codes, at + 1, _EQUALS)
        start = _find(codes, name_stop, _QUOTE) + 1
        at = _find(codes, start, _QUOTE) + 1
        number = look_up(names, name)
        if number and at <= len(codes):
            table[OWNER, count], table[NAME, count] = element, number
            table[VALUE_START, count], table[VALUE_STOP, count] = start, at - 1
            count += 1
    return at, count


@bare_kernel
def count_tags(codes: Codes) -> tuple[int, int]:
    """How often "<" and the quotation mark occur."""
    tags = quotes = 0
    for at in range(np.uint64(len(codes))):
        tags += codes[at] == _LESS
        quotes += codes[at] == _QUOTE
    return tags, quotes


@bare_kernel
def count_styling_tags(data: NDArray[np.uint8]) -> tuple[int, int]:
    """In any HTML, how often "<" occurs, and at most how many of those start <b>, <em>, <font> or their like."""
    tags = styling = 0
    for at in range(np.uint64(max(len(data) - 2, 0))):
        is_tag, first, second = data[at] == _LESS, data[at + np.uint64(1)] | 32, data[at + np.uint64(2)] | 32
        is_other = (
            (first == _SLASH) | (first == ord("d")) | (first == ord("a")) | (first == ord("l")) | (second == ord("p"))
        )
        tags += is_tag
        styling += is_tag & ~is_other
    return tags, styling


@bare_kernel
def scan_html(
    codes: Codes, names: Ints, contents: Ints, elements: Ints, attributes: Ints, events: Ints
) -> tuple[int, int, int]:
    """Fill three tables that have a column for each element, attribute and event. Return how many each has.

    `names` numbers the hashes of tags' and attributes' names, and `contents` says for each such number what follows
    that start tag. Element 0 is the root. Each element's first attribute has the name 0 and its tag as its value;
    after that, only attributes with a number are listed. An event is the start of an element, its end (negative) or a
    comment (0), and the text after it.

    With T times "<" in `codes`, the tables need T + 1, T + half the quotation marks, and 2 T columns.
    """
    found, stated, event, parent, at = 1, 0, 0, 0, 0
    while at + 2 < len(codes):
        element, content, name, mark = 0, PARSED, 0, codes[at + 1]
        if mark == _BANG:
            at = _find_comment_end(codes, at + 4)
        elif mark == _SLASH:
            if parent and _read_name(codes, at + 2, _SPACE)[0] == elements[_HASH, parent]:
                elements[END, parent], elements[INNER_STOP, parent] = found, at
                element, parent = -parent, elements[PARENT, parent]
        elif mark != _QUESTION:
            element, start = found, at
            found += 1
            name, at = _read_name(codes, start + 1, _SPACE)
            elements[_HASH, element], tag = name, look_up(names, name)
            attributes[OWNER, stated], attributes[NAME, stated] = element, 0
            attributes[VALUE_START, stated], attributes[VALUE_STOP, stated] = start + 1, at
            at, stated = _read_attributes(codes, at, names, element, attributes, stated + 1)
            elements[TAG, element], elements[PARENT, element], elements[END, element] = tag, parent, found
            elements[START, element] = start
            elements[INNER_START, element] = elements[INNER_STOP, element] = at + 1
            content = contents[tag]
            if content == VOID:
                events[ELEMENT, event], events[TEXT_START, event], events[TEXT_STOP, event] = element, 0, 0
                element, event = -element, event + 1
            else:
                parent = element
        start = min(_find(codes, at, _GREATER) + 1, len(codes))
        at = _find_end_tag(codes, start, name, content == SKIPPED) if content >= RAW else _find(codes, start, _LESS)
        events[ELEMENT, event], events[TEXT_START, event], events[TEXT_STOP, event] = element, start, at
        event += 1
    elements[END, 0], elements[INNER_STOP, 0] = found, len(codes)
    return found, stated, event
