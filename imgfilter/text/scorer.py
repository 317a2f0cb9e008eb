"""The trained block scorer: a lexicon of hashed words, then boosted trees and small networks that vote."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from imgfilter.errors import SetupError
from imgfilter.learned.forest import Forest
from imgfilter.text.features import Features
from imgfilter.text.measures import Floats
from imgfilter.text.network import Network, squash

WEIGHTS = Path(__file__).with_name("scorer.npz")
VERSION = 2
LEXICON_STEP = 1 / 127  # the lexicon's values, from -1 to 1, are stored as bytes
_LENIENCY = 0.4  # log-odds; the training pages were made noisier than real ones
_CONFORMITY = 0.6  # how far a block follows those styled like it, such as the other posts of a thread


@dataclass(frozen=True)
class Scorer:
    lexicon: Floats
    forest: Forest
    networks: list[Network]

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            arrays = dict(file)
        if arrays.pop("version") != VERSION:
            raise SetupError(f"{path} was trained for another version of imgfilter; reinstall imgfilter")
        lexicon = arrays.pop("lexicon") * np.float32(LEXICON_STEP)
        forest = Forest(arrays.pop("features"), arrays.pop("thresholds"), arrays.pop("leaves"))
        networks = [Network(dict(zip(arrays, one, strict=True))) for one in zip(*arrays.values(), strict=True)]
        return cls(lexicon, forest, networks)

    def save(self, path: Path) -> None:
        weights = [network.weights for network in self.networks]
        arrays: dict[str, Any] = {name: [each[name] for each in weights] for name in weights[0]}
        lexicon = np.rint(self.lexicon / LEXICON_STEP).astype(np.int8)
        np.savez_compressed(path, version=VERSION, lexicon=lexicon, **asdict(self.forest), **arrays)

    def chances(self, features: Features) -> Floats:
        """For each block of text, the probability that it belongs to the body."""
        rows = features.rows(self.lexicon)
        inputs = squash(rows)
        votes = [network(inputs, features.groups, features.page.sizes) for network in self.networks]
        odds = np.stack([self.forest.predict(rows), *votes]) + _LENIENCY
        own, sizes, styles = 0.5 + 0.5 * np.tanh(odds / 2).mean(axis=0), features.page.sizes, features.styles
        shared = (np.bincount(styles, own * sizes) / np.bincount(styles, sizes))[styles]
        return np.asarray(own + _CONFORMITY * (shared - own), np.float32)


@cache
def shipped_scorer() -> Scorer:
    return Scorer.load(WEIGHTS)
