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
from imgfilter.text.scopes import Scopes
from imgfilter_kernels.blocks import conform

WEIGHTS = Path(__file__).with_name("scorer.npz")
_CONFORMITY = 0.75  # how far a block follows those styled like it, such as the other posts of a thread
_LITTLE_DOUBT = 0.2  # the first network has less on most pages, and the others would not change its answer there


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
        votes = (network(inputs, features.groups, features.sizes) for network in self.networks)
        chances, doubt = _conformed(first := next(votes), scopes)
        if doubt < _LITTLE_DOUBT:
            return chances
        return _conformed(sum(votes, first) / np.float32(len(self.networks)), scopes)[0]


def _conformed(odds: Floats, scopes: Scopes) -> tuple[Floats, float]:
    page = scopes.page
    sums, chances = np.zeros((page.count, 2), np.float32), np.empty(page.count, np.float32)
    return chances, conform(odds, scopes.units, scopes.styles, page.sizes, _CONFORMITY, sums, chances)


@cache
def shipped_scorer() -> Scorer:
    return Scorer.load(WEIGHTS)
