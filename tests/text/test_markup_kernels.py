"""The cleaner's kernels, each against a plain reference."""

import re

import numpy as np
import pytest

from imgfilter.text import arrays
from imgfilter.text.hashing import words_of
from imgfilter.text.measures import Measures
from imgfilter.text.network import squash
from imgfilter.text.parsing import parse
from imgfilter.text.scopes import SCOPES, Scopes
from imgfilter_kernels import blocks, markup, structure

PIECES = [
    "<div>",
    "</div>",
    "<p>",
    "<li>",
    "<h2>x</h2>",
    "<a>",
    "</a>",
    " <img> ",
    " ab ",
    " Cd, ",
    " 12. ",
    " e... ",
    " $ ",
    "<br>",
]


@pytest.fixture(params=range(3))
def random(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def parents(random):
    return np.array([0, *(random.integers(node) for node in range(1, 40))])


@pytest.fixture
def page(random):
    return Measures(parse("x " + "".join(random.choice(PIECES, 250)), ""))


def paths_of(parents):
    """For each node, itself and its ancestors."""
    paths = [[0]]
    for node in range(1, len(parents)):
        paths.append([node, *paths[parents[node]]])
    return paths


def same_classes(hashes, keys):
    return len(set(hashes)) == len(set(keys)) == len(set(zip(hashes, keys, strict=True)))


def test_marks_and_bits_pass_down_the_tree(random, parents):
    paths, marked, bits = paths_of(parents), random.random(40) < 0.3, 1 << random.integers(9, size=40)
    assert arrays.nearest_marked(parents, marked).tolist() == [next(filter(marked.item, path), 0) for path in paths]
    assert arrays.or_paths(parents, bits.copy()).tolist() == [np.bitwise_or.reduce(bits[path]) for path in paths]


def test_scores_pass_down_the_tree(random, parents):
    own, is_part, outermost = (
        random.standard_normal((1, 40), np.float32),
        random.random(40) < 0.7,
        random.integers(1, 9, 40),
    )
    own[:, 0], out = 0, np.zeros((40, 4), np.float32)
    blocks.inherit_scores(parents, outermost, is_part, own, out)
    parts = [(own[0] * is_part)[path] for path in paths_of(parents)]
    wanted = own[0], list(map(sum, parts)), [max(part, key=abs) for part in parts], np.bincount(outermost, own[0], 40)
    assert np.allclose(out.T, wanted, atol=1e-5)


def test_groups_hash_alike_if_their_first_members_do(random):
    names, groups = random.choice([91, 7042], 50), np.sort(random.integers(9, size=50))
    assert same_classes(arrays.hash_groups(names, groups, 10, 2), [tuple(names[groups == at][:2]) for at in range(10)])


def test_classes_agree_with_a_dictionary(random):
    hashes, numbers = random.choice(random.integers(2**62, size=30), 80), {}
    assert arrays.number_classes(hashes).tolist() == [numbers.setdefault(each, len(numbers)) for each in hashes]


def test_words_agree_with_a_regular_expression(random):
    strings = ["".join(random.choice(list("abA1 ,-"), random.integers(12))) for _ in range(40)]
    counts, hashes, owners, _ = words_of(strings)
    words = [re.findall(r"[ab]+|1+", string.lower()) for string in strings]
    assert counts[:, markup.COMMA].tolist() == [string.count(",") for string in strings]
    assert owners.tolist() == [at for at, found in enumerate(words) for _ in found]
    assert same_classes(hashes, [word for found in words for word in found])


def test_word_scores_agree_with_masks(random):
    lexicon = random.integers(-127, 128, (16, 5), np.int8)
    hashes, groups = random.integers(2**32, size=50), np.sort(random.integers(9, size=50))
    totals, extremes = np.zeros((3, 10), np.float32), np.zeros((2, 10), np.float32)
    blocks.add_scores(lexicon, hashes, groups, 1, totals, extremes)
    members = [np.vstack([lexicon[hashes[groups == group] % 16, 1:4], [0, 0, 0]]) / 127 for group in range(10)]
    assert np.allclose(totals.T, [rows.sum(0) for rows in members], atol=1e-5)
    assert np.allclose(extremes.T, [(rows[:, 0].min(), rows[:, 0].max()) for rows in members])


def test_shared_words_agree_with_sets(random):
    hashes, groups, known = (
        random.integers(9, size=60),
        np.sort(random.integers(7, size=60)),
        random.integers(9, size=6),
    )
    alone, paired, likeness = np.zeros((3, 7), np.float32)
    blocks.count_shared(hashes, groups, known, 0, np.zeros(512, bool), alone)
    blocks.count_shared(hashes, groups, known, 31, np.zeros(512, bool), paired)
    pairs = set(zip(np.roll(known, 1), known, strict=True))
    assert (alone == np.bincount(groups, np.isin(hashes, known), 7)).all()
    assert (
        paired == np.bincount(groups, [pair in pairs for pair in zip(np.roll(hashes, 1), hashes, strict=True)], 7)
    ).all()
    weights = random.random(7, np.float32) / 8
    blocks.add_likeness(hashes, groups, weights, np.zeros((16, 2), np.float32), likeness)
    others = np.bincount(hashes, weights[groups])[hashes] - weights[groups]
    assert np.allclose(
        likeness, np.bincount(groups, np.minimum(others, 1) / np.bincount(hashes)[hashes] ** 0.5, 7), atol=1e-5
    )


def test_ratios_agree_with_slices(random):
    table, groups = random.random((3, 12), np.float32), random.integers(4, size=12)
    starts = np.array([random.integers(6, size=5), 12 + random.integers(4, size=5)])
    sums, out = np.zeros((17, 3)), np.zeros((5, 2), np.float32)
    blocks.running_sums(table, groups, sums)
    ranges, ratios = np.array([starts, starts + np.array([[5], [1]])]), np.array([[0, 0, 1], [1, 1, 3]])
    blocks.range_ratios(sums, ranges, ratios, np.full(4, 2, np.float32), out)
    for row, (start, group) in zip(out, starts.T, strict=True):
        own = table[:, start : start + 5].sum(axis=1)
        assert np.allclose(row, [own[0] / own[1], table[1, groups == group - 12].sum() / 2], 2e-3)


def test_squashing_is_a_signed_logarithm(random):
    rows = (random.standard_normal((50, 9)) * 10.0 ** np.arange(-4, 5)).astype(np.float32)
    assert np.allclose(squash(rows), np.sign(rows) * np.log1p(4 * abs(rows)), rtol=0, atol=1e-5)


def test_chances_are_drawn_towards_their_styles(random):
    odds, sizes = random.standard_normal(8, np.float32), 1 + random.random(20, np.float32)
    units, styles, out = random.integers(8, size=20), random.permutation(20) % 4, np.empty(20, np.float32)
    doubt = blocks.conform(odds, units, styles, sizes, 0.25, np.zeros((20, 2), np.float32), out)
    own = 1 / (1 + np.exp(-odds[units]))
    assert np.allclose(out, 0.75 * own + 0.25 * (np.bincount(styles, own * sizes) / np.bincount(styles, sizes))[styles])
    assert np.isclose(doubt, np.average(1 - own, weights=own * sizes))


def test_measures_agree_with_each_blocks_text(page):
    tree = page.tree
    texts, links = tree.texts_of(range(len(tree))), tree.enclosing("a")
    assert page.blocks.tolist() == [block for block, text in enumerate(texts) if text]
    for column, block in enumerate(page.blocks):
        text, linked = texts[block], " ".join(tree.runs[run] for run in tree.runs_of(block) if links[tree.owners[run]])
        found = [page[name][column] for name in ("tokens", "link", "commas", "currency", "full_stops", "ellipses")]
        words = [len(re.findall(r"\w+", each)) for each in (text, linked)]
        assert found == [*words, text.count(","), text.count("$"), text.endswith("."), text.endswith("...")]


def test_scopes_agree_with_walking_the_tree(page):
    scopes, paths, tags = Scopes(page), paths_of(page.parents), page.tree.tags
    held = [range(*own) for own in zip(page.firsts, page.lasts, strict=True)]
    assert same_classes(scopes.paths, [tuple(tags[at] for at in path) for path in paths])
    for element in set(page.boxes.tolist()):
        alike = [at for at in page.tree.children(page.parents[element]) if tags[at] == tags[element] and held[at]]
        assert scopes.elements[structure.SIBLINGS, element] == len(alike)
    headings = [0, *page["headings"].nonzero()[0], page.count]
    for unit, first in enumerate(scopes.firsts):
        found = {name: range(*scopes.ranges[:, scope, unit]) for scope, name in enumerate(SCOPES)}
        around = [held[at] for at in paths[page.boxes[first]]]
        assert list(found["own"]) == (scopes.units == unit).nonzero()[0].tolist()
        assert len(found["own"]) == 1 or (page.links[found["own"]] > 0.95).all()
        assert found["parent"] == next((own for own in around if len(own) > len(around[0])), held[0])
        assert found["with_headline"] == next(own for own in around if page.headline in own)
        assert found["section"] == range(
            max(at for at in headings if at <= first), min(at for at in headings if at > first)
        )


def test_context_agrees_with_the_one_that_training_uses(random):
    torch = pytest.importorskip("torch")
    from training.text.network import with_context

    values, weights = random.random((20, 3), np.float32), 1 + random.random(20, np.float32)
    groups, received = random.integers(6, size=(2, 20)), np.zeros((20, 12), np.float32)
    markup.add_context(values, groups, weights, np.zeros((40, 4), np.float32), received)
    wanted = with_context(*map(torch.from_numpy, (groups, weights, values, values)))
    assert np.allclose(received, wanted[:, :12], atol=1e-5)


def test_minhash_agrees_with_a_table(random):
    hashes, multipliers = (random.integers(2**64, size=size, dtype=np.uint64) for size in (70, 9))
    assert (markup.minhash(hashes, multipliers) == np.outer(hashes, multipliers).min(axis=0)).all()
