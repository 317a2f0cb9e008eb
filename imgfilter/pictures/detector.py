"""The default detector: the order filter and a map of cells propose boxes, and boosted trees choose among them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from imgfilter.learned.forest import Forest
from imgfilter.model import Pixels
from imgfilter.pictures.box_features import describe
from imgfilter.pictures.candidates import binarized, place, propose
from imgfilter.pictures.classic import Found, Stages
from imgfilter.pictures.features import PixelFeatures, measure_pixels
from imgfilter.pictures.network import Networks, PageMap
from imgfilter.pictures.scale import guess_scale
from imgfilter_kernels.boxes import suppress_overlaps
from imgfilter_kernels.cells import CELL, EDGE_MEASURES, MEASURES
from imgfilter_kernels.convolution import MAP_UNIT
from imgfilter_kernels.lanes import LANES
from imgfilter_kernels.maps import CORE, Boxes, Floats, Maps

WEIGHTS = Path(__file__).with_name("weights")
LEAST_PROPOSAL = 30  # pixels

# Chosen by cross-validation.
_LEAST_SCORE = 0.3
_EXACTNESS_WEIGHT = 3
_AREA_WEIGHT = 0.2  # a whole beats its part, other things being equal
_MOST_SHARED = 0.3


@dataclass(frozen=True)
class Detector:
    """`is_picture` gives the chance that a box is a picture, and `is_exact` the chance that it is all of one."""

    networks: Networks
    is_picture: Forest
    is_exact: Forest

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / "networks.npz") as weights:
            return cls(Networks(weights), Forest.load(folder / "picture.npz"), Forest.load(folder / "exact.npz"))

    def find(self, features: PixelFeatures, page: PageMap, min_size: int, scale: float | None = None) -> Found:
        maps, scale = page.maps, scale or guess_scale(page.text_scales, features.width, features.height)
        rough = propose(features, maps, min(LEAST_PROPOSAL, max(CELL, int(min_size * scale * 0.7))))
        placed, side_features = place(features, maps, rough, self.networks)
        return self.choose(placed.boxes, describe(features, maps, placed, side_features, scale), min_size * scale)

    def choose(self, boxes: Boxes, rows: Floats, least_side: float) -> Found:
        """The best boxes that do not overlap. Size comes last, so that a small picture's surroundings do not win."""
        scores = self.is_picture.probability(rows)
        likely = np.flatnonzero(scores >= _LEAST_SCORE)
        merit = scores[likely] + _EXACTNESS_WEIGHT * self.is_exact.probability(rows[likely])
        merit += _AREA_WEIGHT * np.log((boxes[likely, 2:] - boxes[likely, :2]).prod(axis=1))
        taken = np.zeros(len(boxes), np.bool_)
        suppress_overlaps(boxes, likely[np.argsort(-merit, kind="stable")], _MOST_SHARED, taken)
        return [
            ((x0, y0, x1, y1), score)
            for (x0, y0, x1, y1), score in zip(boxes[taken].tolist(), scores[taken].tolist(), strict=True)
            if min(x1 - x0, y1 - y0) >= least_side
        ]


@cache
def _shipped() -> Detector:
    return Detector.load(WEIGHTS)


def find_trained(pixels: Pixels, min_size: int, scale: float | None, debug: bool) -> tuple[Found, Stages]:
    if min(pixels.shape[:2]) < CELL:
        return [], {}
    detector, features = _shipped(), measure_pixels(pixels)
    page = detector.networks.map_page(features.cells)
    return detector.find(features, page, min_size, scale), _stages(features, page.maps) if debug else {}


def run_on_blanks() -> None:
    """Call each kernel that follows `measure_pixels`, on a made-up page of one cell that is all picture."""
    plane, edges = np.zeros((2, LANES // 2), np.uint8), np.zeros((1, 2 * EDGE_MEASURES, LANES), np.uint8)
    features = PixelFeatures(CELL, CELL, plane[0, :3], plane, plane, np.zeros((3, 3, MEASURES), np.int8), edges)
    page = _shipped().networks.map_page(features.cells)
    page.maps[:] = MAP_UNIT
    _shipped().find(features, page, CELL)


def _stages(features: PixelFeatures, maps: Maps) -> Stages:
    def enlarged(image: np.ndarray, times: int) -> Pixels:
        return image.astype(np.uint8).repeat(times, axis=0).repeat(times, axis=1)[: features.height, : features.width]

    ground, texture = binarized(features)
    return {
        "filtered": enlarged(features.value.repeat(2, axis=0), 2),
        "binary": enlarged(~ground * 255, 4),
        "texture": enlarged(~texture * 255, 4),
        "cores": enlarged(127.5 - 127.5 * np.tanh(maps[..., CORE] / (2 * MAP_UNIT)), CELL),
    }
