import re

import numpy as np
import pytest

from imgfilter.text.hashing import character_kinds, code_points, words_of
from imgfilter_kernels import markup


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


def test_tree_kernels_agree_with_walking_the_tree(random):
    parents = np.array([0, *(random.integers(node) for node in range(1, 40))])
    values, marked = random.random((40, 3), np.float32), random.random(40) < 0.3
    paths = [[0]]
    for node in range(1, 40):
        paths.append([node, *paths[parents[node]]])
    below = [[other for other in range(40) if node in paths[other]] for node in range(40)]
    assert np.allclose(markup.sum_paths(parents, values), [values[path].sum(0) for path in paths])
    assert np.allclose(markup.max_paths(parents, values), [values[path].max(0) for path in paths])
    assert np.allclose(markup.sum_subtrees(parents, values), [values[nodes].sum(0) for nodes in below])
    assert markup.nearest_marked(parents, marked).tolist() == [next(filter(marked.item, path), 0) for path in paths]
    names = random.integers(2, size=40)
    assert same_classes(markup.hash_paths(parents, names), [tuple(names[path]) for path in paths])


def test_group_kernels_agree_with_masks(random):
    values, groups = random.standard_normal((50, 2), np.float32), random.integers(9, size=50)
    members = [values[groups == group] for group in range(10)]
    assert np.allclose(markup.sum_groups(values, groups, 10), [rows.sum(0) for rows in members], atol=1e-5)
    padded = [np.append(rows[:, 0], 0) for rows in members]
    described = markup.describe_groups(values[:, 0].copy(), groups, 10)
    assert np.allclose(described, [(row.min(), row.max(), row.mean()) for row in padded], atol=1e-5)
    names = random.integers(2, size=50)
    assert same_classes(markup.hash_groups(names, groups, 10, 2), [tuple(names[groups == at][:2]) for at in range(10)])


def test_fading_sums_agree_with_a_matrix(random):
    values = random.random((20, 2), np.float32)
    weights = np.tril(0.7 ** np.subtract.outer(np.arange(20.0), np.arange(20)), -1)
    assert np.allclose(markup.fading_sums(values, 0.7), np.hstack([weights @ values, weights.T @ values]))


def test_context_agrees_with_the_one_that_training_uses(random):
    torch = pytest.importorskip("torch")
    from training.text.network import context

    values, weights = random.random((20, 3), np.float32), 1 + random.random(20, np.float32)
    groups, heard = random.integers(6, size=(2, 20)), np.zeros((20, 4, 3), np.float32)
    markup.add_context(values, groups, weights, heard)
    assert np.allclose(heard.reshape(20, -1), context(*map(torch.from_numpy, (groups, weights, values))), atol=1e-5)


def test_words_agree_with_a_regular_expression(random):
    strings = ["".join(random.choice(list("abA1 ,-"), random.integers(12))) for _ in range(40)]
    counts, hashes, owners, _ = words_of(strings)
    words = [re.findall(r"[ab]+|1+", string.lower()) for string in strings]
    assert counts[:, markup.COMMA].tolist() == [string.count(",") for string in strings]
    assert owners.tolist() == [at for at, found in enumerate(words) for _ in found]
    assert same_classes(hashes, [word for found in words for word in found])


def test_last_characters_agree_with_stripping(random):
    strings = ["".join(random.choice(list("a. \n"), random.integers(4))) for _ in range(40)]
    places = markup.last_printed(code_points("".join(strings)), np.cumsum([*map(len, strings)]), character_kinds())
    assert ["".join(strings)[at] if at >= 0 else "" for at in places] == [string.rstrip()[-1:] for string in strings]


def test_classes_agree_with_a_dictionary(random):
    hashes, numbers = random.choice(random.integers(2**62, size=30), 80), {}
    assert markup.number_classes(hashes).tolist() == [numbers.setdefault(each, len(numbers)) for each in hashes]


def test_minhash_agrees_with_a_table(random):
    hashes, multipliers = (random.integers(2**64, size=size, dtype=np.uint64) for size in (70, 9))
    assert (markup.minhash(hashes, multipliers) == np.outer(hashes, multipliers).min(axis=0)).all()


def same_classes(hashes, keys):
    return len(set(hashes)) == len(set(keys)) == len(set(zip(hashes, keys, strict=True)))
