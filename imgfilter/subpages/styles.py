"""Where each element of the tree lies and how it is styled, as render/styles.js wrote it into the HTML."""

from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from imgfilter.model import NODE_ATTRIBUTE
from imgfilter.text.tree import Tree

Ints: TypeAlias = NDArray[np.int64]

_FAR = 1 << 28
NOWHERE = (_FAR, _FAR, -_FAR, -_FAR)
"""The box of what is clipped away or paints nothing. It adds nothing to a union."""
_STYLE, _TEXTS, _LIST = (f"{NODE_ATTRIBUTE}-{name}" for name in ("style", "texts", "list"))
_PLAIN_STYLE = "0 0 0 0 16 400 0 0 16777215 0"


class Flag(IntEnum):
    BLOCK = 1
    INLINE_BLOCK = 2
    PREFORMATTED = 4
    BULLET = 8
    ITALIC = 16
    RULE_ABOVE = 32
    RULE_BELOW = 64
    PAINTED = 128
    """It has a background of its own."""
    SCALED_BACKGROUND = 256
    LOOSE = 512
    """It floats, or is positioned out of the flow."""
    MOVED_AWAY = 1024
    """Its text is indented out of sight."""


class ComputedStyles:
    """Arrays over a tree's elements. Colours are 0xRRGGBB, and `families` only tell fonts apart."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        stated = [_PLAIN_STYLE] * len(tree.tags)
        for element in range(1, len(tree.tags)):
            # An element that the parser made up, such as a missing <tbody>, looks like its parent.
            stated[element] = tree.get(element, _STYLE) or stated[tree.parents[element]]
        table = np.fromstring(" ".join(stated), np.int64, sep=" ").reshape(len(stated), -1)
        self.boxes = table[:, :4]
        self.sizes, self.weights, self.families, self.colours, self.backgrounds, self.flags = table[:, 4:].T

    def list_style(self, item: int) -> str:
        """Its `list-style-type`, such as "lower-alpha"."""
        return self._tree.get(item, _LIST)

    def has(self, flag: Flag) -> NDArray[np.bool_]:
        return np.asarray(self.flags & flag > 0)

    def run_boxes(self, lengths: list[int]) -> Ints:
        """The box of each run's text or picture. `lengths` count the runs' characters, white space aside."""
        tree, outer = self._tree, self.boxes.tolist()
        boxes = [list(NOWHERE)] * len(tree.runs)
        unread: dict[int, list[int]] = {}
        for run, (owner, length) in enumerate(zip(tree.owners, lengths, strict=True)):
            if not length:
                boxes[run] = boxes[run] if tree.runs[run] else outer[owner]
                continue
            if owner not in unread:
                unread[owner] = [int(number) for number in reversed(tree.get(owner, _TEXTS).split())]
            numbers, box = unread[owner], None
            while length > 0 and numbers:  # text nodes that only a hidden one parted have become one run
                length -= numbers.pop()
                x0, y0, x1, y1 = (numbers.pop() for _ in range(4))
                if box and box[2] and x1:
                    x0, y0, x1, y1 = min(x0, box[0]), min(y0, box[1]), max(x1, box[2]), max(y1, box[3])
                box = [x0, y0, x1, y1] if x1 or not box else box
            boxes[run] = box or outer[owner]
        table = np.array(boxes, np.int64).reshape(-1, 4)
        table[table[:, 2] <= table[:, 0]] = NOWHERE
        return table


def unions(boxes: Ints, starts: Ints) -> Ints:
    """The box around each stretch of `boxes`."""
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])


def running_unions(boxes: Ints) -> Ints:
    return np.hstack([np.minimum.accumulate(boxes[:, :2]), np.maximum.accumulate(boxes[:, 2:])])


def areas(boxes: Ints) -> Ints:
    return np.asarray(np.maximum(boxes[..., 2] - boxes[..., 0], 0) * np.maximum(boxes[..., 3] - boxes[..., 1], 0))


def channels(colours: Ints) -> NDArray[np.float32]:
    """Red, green and blue from 0 to 1, along a new last axis."""
    return np.asarray((colours[..., None] >> np.array([16, 8, 0]) & 255) / 255, np.float32)
