"""The trained block scorer: a lexicon of hashed words, then small networks that vote."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from imgfilter.errors import SetupError
from imgfilter.text.document import Floats
from imgfilter.text.features import FEATURES, Features, Lexicon
from imgfilter.text.network import Network, squash
from imgfilter_kernels.blocks import conform

WEIGHTS = Path(__file__).with_name("scorer.npz")
_CONFORMITY = 0.6  # how far a block follows those styled like it, such as the other posts of a thread


@dataclass(frozen=True)
class Scorer:
    lexicon: Lexicon
    networks: list[Network]

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            arrays = dict(file)
        if arrays.pop("names").tolist() != FEATURES:
            raise SetupError(f"{path} was trained for another version of imgfilter; reinstall imgfilter")
        lexicon = arrays.pop("lexicon")
        networks = [Network(dict(zip(arrays, one, strict=True))) for one in zip(*arrays.values(), strict=True)]
        return cls(lexicon, networks)

    def save(self, path: Path) -> None:
        weights = [network.weights for network in self.networks]
        arrays: dict[str, Any] = {name: [each[name] for each in weights] for name in weights[0]}
        np.savez_compressed(path, names=FEATURES, lexicon=self.lexicon, **arrays)

    def chances(self, features: Features) -> Floats:
        """For each block of text, the probability that it belongs to the body."""
        inputs, scopes = squash(features.rows(self.lexicon)), features.scopes
        first, *others = (network(inputs, features.groups, features.sizes) for network in self.networks)
        odds = sum(others, first) / np.float32(len(self.networks))
        sums, chances = np.zeros((features.page.count, 2), np.float32), np.empty(features.page.count, np.float32)
        conform(odds, scopes.units, scopes.styles, features.page.sizes, _CONFORMITY, sums, chances)
        return chances


@cache
def shipped_scorer() -> Scorer:
    return Scorer.load(WEIGHTS)
