import io
import json
import math
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC

from bench.measuring import CORPUS
from bench.topics import calibration_error, read_set
from imgfilter import ArgumentError, Classifier, clean
from imgfilter.topics import load_model, svm
from imgfilter.topics.terms import read_document
from imgfilter.topics.vectors import Collection, Vocabulary, link_step
from tests.topics.pages import FILLER, TOPICS, labelled_pages, page, prose


@pytest.fixture(scope="module")
def fitted():
    return Classifier().fit(*labelled_pages())


def test_it_is_an_estimator():
    pages, labels = labelled_pages()
    numbers = [list(TOPICS).index(label) for label in labels]
    classifier = clone(Classifier(links=False))
    assert cross_val_score(classifier, pages, numbers, cv=3).tolist() == [1, 1, 1]
    assert classifier.fit(pages, numbers).predict(pages[:3]).tolist() == [0, 1, 2]
    assert classifier.predict([]).shape == (0,)


def test_a_prediction_has_its_confidence_and_terms(fitted):
    pages, labels = labelled_pages(1, seed=1)
    for prediction, label in zip(fitted.explain(pages), labels, strict=True):
        assert prediction.category == label
        assert 0.8 < prediction.confidence < 1
        assert set(prediction.terms[:3]) <= set(TOPICS[label].split())
    assert fitted.explain([page("")])[0].confidence < 0.6


def test_confidence_is_calibrated_on_noisy_labels():
    pages, labels = labelled_pages(200)
    chance = random.Random(0)
    noisy = [chance.choice(list(TOPICS)) if chance.random() < 0.45 else label for label in labels]
    found = Classifier().fit(pages[:300], noisy[:300]).explain(pages[300:])
    accuracy = np.mean([each.category == label for each, label in zip(found, noisy[300:], strict=True)])
    assert np.mean([each.confidence for each in found]) == pytest.approx(accuracy, abs=0.08)


def test_terms_count_with_the_weight_of_their_tag():
    text = prose(random.Random(0), FILLER)
    html = f"<title>ant</title><h1>bee</h1><p>{text} <b>cow</b> dog <img src=a.png alt=eel></p><h3>fox</h3><p>{text}"
    tagged, plain = (Counter(read_document(clean(html)).terms(field)) for field in ("tagged", "words"))
    assert [tagged[word] for word in ("ant", "bee", "cow", "dog", "eel", "fox")] == [10, 5, 3, 1, 1, 4]
    assert plain["ant"] == 1


def test_idf_is_as_stated():
    vocabulary, counts = Vocabulary.learn(["abaa", "a"])
    assert vocabulary.idf.tolist() == pytest.approx([math.log(1.0001), math.log(2.0001)])
    assert counts.toarray().tolist() == vocabulary.count(["abaa", "ac"]).toarray().tolist() == [[3, 1], [1, 0]]


@pytest.mark.parametrize("seed", range(3))
def test_the_svms_are_liblinears(seed, monkeypatch):
    monkeypatch.setattr(svm, "_TOLERANCE", 1e-4)
    dice = np.random.default_rng(seed)
    inputs, members = sparse.random(60, 40, 0.2, "csr", rng=dice), np.eye(3)[dice.integers(0, 3, 60)]
    scales = dice.uniform(0.3, 1.5, (40, 3))
    weights = svm.fit_svms(inputs, members, 1 + members, scales)
    for ours, is_member, scale in zip(weights.T, members.T, scales.T, strict=True):
        theirs = LinearSVC(C=1, class_weight={1: 2}, dual=True, tol=1e-6).fit(inputs.toarray() * scale, is_member)
        np.testing.assert_allclose(ours, [*theirs.coef_[0] * scale, *theirs.intercept_], atol=2e-3)


def test_more_classes_than_one_pass_takes():
    pages, labels = [page(f"word{at % 40} filler{at}") for at in range(120)], [at % 40 for at in range(120)]
    assert Classifier().fit(pages, labels).score(pages[:40], labels[:40]) == 1


def test_link_step_is_as_stated():
    vectors = np.random.default_rng(0).random((4, 6))
    vectors[1] = 0
    linked = [[2, 3], [0, 2], [], [0]]
    moved = link_step(sparse.csr_matrix(vectors), linked).toarray()
    centroid = vectors[[2, 3]].mean(axis=0)
    assert moved[0] == pytest.approx(
        vectors[0] + np.linalg.norm(centroid) * centroid / np.linalg.norm(vectors[0] + centroid)
    )
    assert moved[1] == pytest.approx(vectors[[0, 2]].mean(axis=0))
    assert moved[2] == pytest.approx(vectors[2])


def test_the_guard_keeps_a_page_on_its_topic():
    chance = random.Random(0)
    others = [page(prose(chance, TOPICS["space"]), url=f"https://a.example/{at}") for at in range(8)]
    links = " ".join(f'<a href="/{at}">more</a>' for at in range(8))
    own = page(f"{prose(chance, TOPICS['cooking'], 200)} {links}", url="https://a.example/own")
    documents = [read_document(clean(**each)) for each in (own, *others)]

    def drift(guard):
        collection = Collection(documents, drift_guard=guard)
        return abs(collection.vectors(frozenset({"links"}))[0] - collection.vectors(frozenset())[0]).sum()

    assert drift(True) == pytest.approx(0)
    assert drift(False) > 1


def linked_collection(seed):
    """Half of the pages say nothing themselves, and link to one that does."""
    chance, pages, labels = random.Random(seed), [], []
    for at, label in zip(chance.sample(range(10**6), 30), list(TOPICS) * 10, strict=True):
        pages.append(page(prose(chance, TOPICS[label]), url=f"https://a.example/{seed}/{at}"))
        pages.append(
            page(f'See <a href="/{seed}/{at}">this</a>, {chance.random()}.', url=f"https://a.example/{seed}/x{at}")
        )
        labels += [label, label]
    return pages, labels


def test_the_link_step_is_kept_where_it_helps(fitted):
    classifier = Classifier().fit(*linked_collection(0))
    pages, labels = linked_collection(1)
    assert "links" in classifier.steps_
    assert classifier.score(pages, labels) == 1
    assert classifier.predict(pages[1::2], collection=pages[::2]).tolist() == labels[1::2]
    assert Classifier(links=False).fit(*linked_collection(0)).score(pages, labels) < 0.85
    assert "links" not in fitted.steps_


def test_classic_takes_the_stated_steps():
    assert Classifier(method="classic").fit(*labelled_pages()).steps_ == ["tag_weights", "links"]


def test_features_are_selected():
    classifier = Classifier(max_features=20).fit(*labelled_pages())
    assert classifier.model_.heads[0].scales.sum() == 20
    assert classifier.score(*labelled_pages(seed=1)) == 1


@pytest.mark.parametrize("count", [3, 4, 7])
def test_very_few_pages(count):
    pages, labels = labelled_pages()
    assert Classifier().fit(pages[:count], labels[:count]).score(pages[:count], labels[:count]) == 1


@pytest.mark.parametrize(
    ("pages", "labels", "message"),
    [
        ([page("a b")] * 2, ["x", "x"], "only one class, 'x'"),
        ([], [], "no pages"),
        ([page("a b")] * 2, ["x", " "], "empty label"),
        ([page("a b")] * 2, ["x"], "2 pages but 1 labels"),
        ([page("")] * 2, ["x", "y"], "no words"),
        ([page("a b"), page("")], ["x", "y"], "'y' is empty"),
        ([{"url": "https://a.example/"}], ["x"], "page 0 must be"),
    ],
)
def test_bad_training_sets(pages, labels, message):
    with pytest.raises(ArgumentError, match=message):
        Classifier().fit(pages, labels)


def test_a_saved_model_answers_alike_without_scikit_learn(fitted, tmp_path):
    fitted.save(path := tmp_path / "topics.model")
    pages, _ = labelled_pages(2, seed=1)
    assert Classifier.load(path).explain(pages) == fitted.explain(pages)
    program = f"""import sys, imgfilter, imgfilter.topics
print(imgfilter.topics.load_model({str(path)!r}).categorize(imgfilter.clean("<p>A rocket in orbit.")).category)
print("sklearn" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["space", "False"]


def test_unusable_models(fitted, tmp_path):
    fitted.save(path := tmp_path / "topics.model")
    whole, arrays = path.read_bytes(), dict(np.load(path, allow_pickle=False))
    header = json.loads(arrays["imgfilter-topics"].tobytes())

    def changed(**parts):
        np.savez(file := io.BytesIO(), **arrays | parts)
        return file.getvalue()

    newer = np.frombuffer(json.dumps(header | {"version": 2}).encode(), np.uint8)
    for data, message in [
        (whole[:-100], "damaged"),
        (b"", "damaged"),
        (changed(**{"weights-0": np.array([object()])}), "damaged"),
        (changed(**{"biases-0": np.zeros(9)}), "damaged"),
        (changed(**{"imgfilter-topics": newer}), "version 2"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ArgumentError, match=f"topics.model .*{message}"):
            load_model(path)
    with pytest.raises(ArgumentError, match="absent"):
        load_model(tmp_path / "absent")


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus")
@pytest.mark.parametrize(("name", "floor"), [("webkb", 0.75), ("sogou", 0.895)])
def test_accuracy(name, floor):
    pages, truth = read_set(CORPUS, name, "test")
    found = Classifier().fit(*read_set(CORPUS, name, "train")).explain(pages)
    categories = [each.category for each in found]
    assert f1_score(truth, categories, average="macro") >= floor
    assert calibration_error([each.confidence for each in found], np.equal(categories, truth)) < 0.07
