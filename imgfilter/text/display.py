"""How each element is shown: as its tag and its inline style say, and as the cleaner's rules then change it."""

import re
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from imgfilter.model import NODE_ATTRIBUTE
from imgfilter.text import vocabulary
from imgfilter.text.document import Codes, Document, Indices
from imgfilter.text.hashing import code_points
from imgfilter.text.tree import Flow, Meanings, Tree
from imgfilter.text.vocabulary import NUMBERS, Name
from imgfilter_kernels import flow
from imgfilter_kernels.flow import APART, BOX, HIDDEN, LISTING, OPAQUE, PICTURE, REPLACED

# Further bits for what an inline style says. The kernel does not read them.
STRUCK, PREFORMATTED, MONOSPACED, RAISED, LOWERED = (1 << bit for bit in range(16, 21))

_STYLES = {
    HIDDEN: r"display\s*:\s*none|visibility\s*:\s*hidden",
    BOX: r"display\s*:\s*(?:block|flex|grid|list-item|table)",
    PICTURE: r"background(?:-image)?\s*:[^;]{0,200}url\(",
    STRUCK: r"text-decoration(?:-line)?\s*:[^;]{0,50}line-through",
    PREFORMATTED: r"white-space\s*:\s*(?:pre(?!-line)|break-spaces)",
    MONOSPACED: r"font-family\s*:[^;]{0,200}(?:mono|courier|consolas|menlo)",
    RAISED: r"vertical-align\s*:\s*super",
    LOWERED: r"vertical-align\s*:\s*sub",
}
_STYLE = re.compile(rf"(?:^|;)\s*+(?:{'|'.join(f'({pattern})' for pattern in _STYLES.values())})")
_MAY_MATTER = re.compile("ispl|isib|url|through|pace|amily|tical|[A-Z]{3}")  # a quick first look
_STYLE_BITS = [0, *_STYLES]
_STYLE_LENGTH = 2000  # a longer one holds a data: URL, which is not worth caching or searching
_DISPLAYING = ["style", "hidden", NODE_ATTRIBUTE, *vocabulary.BACKGROUND_ATTRIBUTES.split()]


@cache
def _by_tag() -> Indices:
    bits = np.zeros(len(NUMBERS), np.int64)
    for tags, bit in [
        (vocabulary.BOX_TAGS, BOX),
        (vocabulary.OPAQUE_TAGS, OPAQUE | APART),
        (vocabulary.UNSEEN_TAGS, HIDDEN),
        (vocabulary.LABEL_TAGS, flow.LABEL),
        ("plaintext pre xmp", LISTING),
        ("amp-img img", PICTURE | OPAQUE),
        ("br", flow.BREAK),
        ("a", flow.LINK),
        ("del s strike", STRUCK),
        ("sup", RAISED),
        ("sub", LOWERED),
    ]:
        bits[[NUMBERS[tag] for tag in tags.split()]] |= bit
    bits[0] = BOX  # nearly all unknown tags are custom elements, and most of those are boxes
    return bits


@cache
def _character_kinds(keeps_breaks: bool) -> NDArray[np.uint8]:
    kinds = np.zeros(0x10000, np.uint8)
    kinds[0x0E01:0x0E4F] = kinds[0x3001:0xA000] = kinds[0xF900:0xFB00] = kinds[0xFF01:0xFF20] = flow.UNSPACED
    # Icon fonts draw the characters for private use, which mean nothing without them.
    kinds[:0x20] = kinds[0x7F:0xA0] = kinds[0xE000:0xF900] = kinds[[0x2060, 0xFEFF]] = flow.UNPRINTED
    kinds[[0xAD, 0x200B]] = flow.PRINTED if keeps_breaks else flow.UNPRINTED
    kinds[list(map(ord, "\t\n\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000"))] = kinds[0x2000:0x200B] = flow.WHITE
    kinds[list(map(ord, ".,;:!?)]}’”"))] = flow.CLOSING
    return kinds


@lru_cache(2048)
def _style_bits(style: str) -> int:
    if not _MAY_MATTER.search(style):
        return 0
    return sum({_STYLE_BITS[found.lastindex or 0] for found in _STYLE.finditer(style.lower())})


class Display:
    """`bits` holds each element's bits for `list_pieces`. `hidden` lists those that the page itself hides."""

    def __init__(self, document: Document, codes: Codes, events: Indices, keeps_breaks: bool) -> None:
        self.document, self.meanings = document, Meanings()
        self._codes, self._events = codes, events
        self._kinds = _character_kinds(keeps_breaks)
        self._texts: dict[int, str] = {}
        self.bits = bits = _by_tag()[document.elements.tags]
        bits[0] = 0
        owners, attributes = document.markup.stated[0], document.markup.stated[1]
        bits[owners[attributes == NUMBERS["class"]]] |= flow.CLASSED
        self.hidden = self._apply_attributes() + document.find_all("noscript")
        self.hidden = sorted({element for element in self.hidden if not bits.item(element) & HIDDEN})
        if unseen := self.hidden + document.named(Name.ICON_FONT):
            bits[unseen] |= HIDDEN
        self._present = int(np.bitwise_or.reduce(bits))

    def _apply_attributes(self) -> list[int]:
        """Add the bits that styles and other attributes give. Return the elements that they hide."""
        hidden = []
        for element, name, value in self.document.stated(*_DISPLAYING):
            stated = _style_bits(value[:_STYLE_LENGTH]) if name == "style" else HIDDEN if name == "hidden" else PICTURE
            if stated & HIDDEN:
                hidden.append(element)
            if stated & ~HIDDEN:
                self.bits[element] |= stated & ~HIDDEN
        return hidden

    def having(self, bits: int) -> list[int]:
        """The elements that their own markup gave one of these bits."""
        return (self.bits & bits).nonzero()[0].tolist() if self._present & bits else []

    def hide(self, element: int) -> None:
        self.bits[element] |= HIDDEN

    def show(self, element: int) -> None:
        self.bits[element] &= ~HIDDEN

    def replace(self, element: int, text: str, bits: int = 0) -> None:
        """Show this text in place of the element's content."""
        self.bits[element] = REPLACED | bits
        self._texts[element] = text.replace("&", "&amp;")

    def tree(self) -> Tree:
        codes, count, most = self._codes, len(self.bits), 2 * self._events.shape[1]
        replacements = np.empty((2, count), np.int64)
        if self._texts:
            edges = np.array([len(codes), *map(len, self._texts.values())]).cumsum()
            replacements[:, list(self._texts)] = edges[:-1], edges[1:]
            codes = np.concatenate([codes, code_points("".join(self._texts.values()))])
        pieces, spans = np.empty((5, most), np.int64), np.zeros((4, count), np.int64)
        inputs = codes, self._events, self.document.elements.parents, self.bits, replacements
        piece_count = flow.list_pieces(*inputs, pieces, spans)
        text, runs_before = np.empty(len(codes), np.uint32), np.empty(piece_count + 1, np.int64)
        runs, blocks = np.empty((2, piece_count + 1), np.int64), np.empty((2, piece_count), np.int64)
        run_count, block_count = flow.write_runs(codes, self._kinds, pieces, text, runs, blocks, runs_before)
        (owners, edges), (starts, boxes) = runs[:, : run_count + 1], blocks[:, :block_count]
        first_runs, last_runs = runs_before[spans[:2]]
        shown = str(text[: edges[-1]].data, "utf-32-le")
        found = Flow(shown, edges, owners[1:], starts, boxes, first_runs, last_runs, spans[2] > 0)
        return Tree(self.document, found, self.meanings)
