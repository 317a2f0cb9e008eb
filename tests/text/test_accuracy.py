import pytest

from bench.measuring import CORPUS
from bench.text import accuracy
from imgfilter.text.scorer import WEIGHTS, shipped_scorer
from training.text.examples import FOLDS, read_pages


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus")
def test_accuracy_stays_above_its_floor():
    """The scorer has seen these pages, so this catches features that drift from the weights, and measures nothing."""
    scores, _ = accuracy(read_pages(CORPUS)[::4], [shipped_scorer()] * FOLDS)
    for group, floor in {"all": 0.88, "set:zyte": 0.96, "type:forum": 0.82}.items():
        assert scores[group][1].f1 > floor, group


def test_the_weights_are_small():
    assert WEIGHTS.stat().st_size < 2_000_000
