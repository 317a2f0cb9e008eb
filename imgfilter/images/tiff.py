"""The pages of a TIFF or BigTIFF file. Pillow's own way through them stops at the first one that it cannot read."""

import struct
from typing import NamedTuple

MAX_PAGES = 10_000

_NEW_SUBFILE_TYPE, _SUBFILE_TYPE = 254, 255  # the lowest tags, and so a directory's first entries
_PREVIEW_OR_MASK, _PREVIEW = 0b101, 2
_SHORT = 3


class _Layout(NamedTuple):
    """Where the first directory's offset stands, and the struct codes of byte order, an offset and an entry count."""

    first: int
    order: str
    offset: str
    entries: str


_LAYOUTS = {
    b"II*\0": _Layout(4, "<", "I", "H"),
    b"MM\0*": _Layout(4, ">", "I", "H"),
    b"II+\0": _Layout(8, "<", "Q", "Q"),
    b"MM\0+": _Layout(8, ">", "Q", "Q"),
}


def is_tiff(data: bytes) -> bool:
    return data[:4] in _LAYOUTS


def page_offsets(data: bytes) -> list[int]:
    """Where each page's directory is, for one more than MAX_PAGES at most. A page that is cut off counts."""
    first, order, offset, entries = _LAYOUTS[data[:4]]
    head, entry_size = struct.calcsize(order + entries), struct.calcsize(f"{order}2H2{offset}")

    def number(code: str, at: int) -> int:
        return (
            int(struct.unpack_from(order + code, data, at)[0]) if at + struct.calcsize(order + code) <= len(data) else 0
        )

    def is_page(entry: int) -> bool:
        tag, kind = number("H", entry), number("H", entry + 2)
        value = number("H" if kind == _SHORT else "I", entry + entry_size - struct.calcsize(order + offset))
        return not (
            value & _PREVIEW_OR_MASK if tag == _NEW_SUBFILE_TYPE else tag == _SUBFILE_TYPE and value == _PREVIEW
        )

    pages, seen, at = list[int](), {0}, number(offset, first)
    while at not in seen and len(pages) <= MAX_PAGES:
        seen.add(at)
        if is_page(at + head):
            pages.append(at)
        at = number(offset, at + head + number(entries, at) * entry_size)
    return pages or [number(offset, first)]


def starting_at(data: bytes, page_offset: int) -> bytes:
    """The file with that page as its first."""
    first, order, offset, _ = _LAYOUTS[data[:4]]
    pointer = struct.pack(order + offset, page_offset)
    return data if data.startswith(pointer, first) else b"".join([data[:first], pointer, data[first + len(pointer) :]])
