"""`shows:` with the real model, which `make test-vision` installs and downloads."""

import json
import os

import numpy as np
import pytest

from bench.measuring import CORPUS
from imgfilter import Results, extract
from imgfilter.images import load_pixels
from imgfilter.vision import load_model
from tests.batch.inputs import PHOTOS
from tests.command import SAMPLES, imgfilter

pytestmark = pytest.mark.skipif(not os.environ.get("IMGFILTER_TEST_VISION"), reason="run `make test-vision`")


def test_a_screenshot_s_crops_are_found_by_what_they_show(tmp_path):
    imgfilter("extract", SAMPLES / "screenshots" / "gallery.png", "-o", tmp_path)
    with Results(tmp_path) as results:
        for english, chinese in ("a cat", "猫"), ("a cup of coffee", "咖啡"), ("a rocket", "火箭"):
            one, other = (results.pictures(where=f'shows:"{phrase}"', sort="likeness") for phrase in (english, chinese))
            assert len(one) <= 2
            assert one[0].box == other[0].box
        assert not results.pictures(where='shows:"a red bicycle"')
        cat = results.pictures(where="shows:cat")[0]
    listed = imgfilter("search", tmp_path, "--where", "shows:cat", "--json").stdout
    assert [json.loads(line)["file"] for line in listed.splitlines()] == [cat.file]
    record = extract(SAMPLES / "screenshots" / "gallery.png", where="shows:cat")
    assert ([picture.box for picture in record.pictures], record.removed) == ([cat.box], {"shows:cat": 5})


def test_with_nothing_merged_it_is_the_library_s_own_encoder(monkeypatch):
    from bench.vision import plain_embedder
    from imgfilter.vision import merging

    monkeypatch.setattr(merging, "_SCHEDULE", (0,))
    images = list(map(load_pixels, PHOTOS))
    ours, theirs = (embed(images).astype(float) for embed in (load_model().embed_pictures, plain_embedder()))
    assert np.sum(ours * theirs, axis=1).min() > 0.99


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus")
def test_accuracy_floor():
    from bench.vision import SUBJECTS, f1_scores, labelled_pictures

    labels, crops = labelled_pictures(CORPUS)
    pooled, *each = f1_scores(labels, load_model().embed_pictures(crops), list(SUBJECTS))
    assert (pooled >= 0.85, min(each) >= 0.6) == (True, True), (pooled, each)
