"""How well the boxes found on a screenshot agree with its label.

A label has the screenshot's `width` and `height`, its `pictures`, each with a `box`, the boxes of its `text`, and the
boxes to `ignore`, where pixels alone cannot tell what is right.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

LOOSE, TIGHT = 0.5, 0.9
"""The least intersection over union at which a box counts as its picture."""

EXCUSED_SHARE = 0.7
"""A false box with this much of its area in ignored places counts neither way."""


def as_boxes(boxes: ArrayLike) -> np.ndarray:
    return np.array(boxes, float).reshape(-1, 4)


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(axis=-1)


def intersections(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The area that each box shares with each of the others."""
    starts, ends = np.maximum(boxes[:, None, :2], others[:, :2]), np.minimum(boxes[:, None, 2:], others[:, 2:])
    return (ends - starts).clip(0).prod(axis=-1)


def overlaps(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union, of each with each."""
    shared = intersections(boxes, others)
    return shared / (areas(boxes)[:, None] + areas(others) - shared).clip(1)


def window(box: Iterable[float]) -> tuple[slice, slice]:
    x0, y0, x1, y1 = (max(0, round(side)) for side in box)
    return np.s_[y0:y1, x0:x1]


def covered(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape[:2], bool)
    for box in boxes:
        mask[window(box)] = True
    return mask


def _pairs(likeness: np.ndarray, least: float) -> list[tuple[int, int]]:
    """Each found box with at most one picture, the closest pair first."""
    likeness, pairs = likeness.copy(), []
    while likeness.max(initial=0) >= least:
        pairs.append(pair := np.unravel_index(likeness.argmax(), likeness.shape))
        likeness[pair[0]] = likeness[:, pair[1]] = 0
    return pairs


@dataclass
class Tally:
    """The counts over some screenshots. `hits` and `false` are by the least overlap; `kinds` counts the pictures."""

    hits: Counter[float] = field(default_factory=Counter)
    false: Counter[float] = field(default_factory=Counter)
    kinds: Counter[str] = field(default_factory=Counter)
    kinds_found: Counter[str] = field(default_factory=Counter)
    text_area: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, boxes: ArrayLike, label: Mapping[str, Any]) -> "Tally":
        tally, shape, found = cls(), (label["height"], label["width"]), as_boxes(boxes)
        truth, ignored = as_boxes([each["box"] for each in label["pictures"]]), covered(label["ignore"], shape)
        kinds = ["background" if each.get("background") else each.get("kind", "") for each in label["pictures"]]
        counted = {at for at, box in enumerate(found) if ignored[window(box)].sum() < EXCUSED_SHARE * areas(box)}
        for least in TIGHT, LOOSE:
            pairs = _pairs(overlaps(found, truth), least)
            tally.hits[least], tally.false[least] = len(pairs), len(counted - {at for at, _ in pairs})
        tally.kinds.update(kinds)
        tally.kinds_found.update(kinds[at] for _, at in pairs)
        text = covered(label["text"], shape) & ~covered(truth, shape) & ~ignored
        tally.text_area.update(all=np.count_nonzero(text), taken=np.count_nonzero(text & covered(found, shape)))
        return tally

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: counts + vars(other)[name] for name, counts in vars(self).items()})

    @property
    def pictures(self) -> int:
        return self.kinds.total()

    @property
    def precision(self) -> float:
        return self.hits[LOOSE] / max(self.hits[LOOSE] + self.false[LOOSE], 1)

    @property
    def text_taken(self) -> float:
        """The share of the text outside pictures that the boxes cover."""
        return self.text_area["taken"] / max(self.text_area["all"], 1)

    def recall(self, kind: str | None = None) -> float:
        return self.kinds_found[kind] / max(self.kinds[kind], 1) if kind else self.hits[LOOSE] / max(self.pictures, 1)

    def f1(self, least: float = LOOSE) -> float:
        return 2 * self.hits[least] / max(self.hits[least] + self.false[least] + self.pictures, 1)
