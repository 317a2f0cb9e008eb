from statistics import fmean

import pytest

from bench import context
from bench.measuring import CORPUS
from bench.text import accuracy
from imgfilter.text.scorer import WEIGHTS, shipped_scorer
from training.text.examples import FOLDS, read_pages

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus")


@needs_corpus
def test_accuracy_stays_above_its_floor():
    """The scorer has seen these pages, so this catches features that drift from the weights, and measures nothing."""
    scores, checks = accuracy(read_pages(CORPUS)[::4], [shipped_scorer()] * FOLDS)
    floors = {"all": 0.88, "set:zyte": 0.96, "type:forum": 0.81, "type:product": 0.72, "type:listing": 0.8}
    for group, floor in floors.items():
        assert scores[group][1].f1 > floor, group
    for kind, floor in {"figures": 0.96, "captions": 0.97, "code": 0.98}.items():
        assert fmean(checks[kind]) > floor, kind


@needs_corpus
def test_pictures_on_real_pages_know_their_text_and_role():
    scores = context.accuracy(dict(list(context.read_labels(CORPUS).items())[::5]))
    assert min(scores["context"]) > 0.9
    assert min(scores["content"]) > 0.92


def test_the_weights_are_small():
    assert WEIGHTS.stat().st_size < 2_000_000
