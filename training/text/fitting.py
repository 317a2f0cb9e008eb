"""Fit a `Scorer`. Each training page is read with a lexicon that has not seen its site, as a new page would be."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from imgfilter.learned.forest import Forest
from imgfilter.text.features import ARTICLE, CONTRAST, FORUM, LISTING, NAME, PRODUCT, SLOTS
from imgfilter.text.measures import Floats
from imgfilter.text.scorer import LEXICON_STEP, Scorer
from training.boosting import fit_forest
from training.text.examples import Example
from training.text.network import fit_network

LEXICON_FOLDS = 6
LEAST_SITES = 3  # a word of fewer sites says more about those sites than about pages
PRIOR_SITES = 6  # each word's score is shrunk as if this many more sites had found it neutral
ROWS_PER_PAGE = 70
SETTINGS = {"learning_rate": 0.08, "feature_fraction": 0.25, "min_data_in_leaf": 60, "lambda_l2": 30, "max_bin": 63}
TREES, DEPTH, NETWORKS = 200, 6, 2
_PAGE_TYPES = {FORUM: ["forum"], ARTICLE: ["article"], LISTING: ["listing", "collection"], PRODUCT: ["product"]}


def _votes(example: Example) -> tuple[np.ndarray, np.ndarray]:
    """The lexicon's cells that a page touches, and a vote from -1 to 1 for each."""
    page, labels = example.features.page, example.labels
    held = page.gather(np.stack([labels * page.sizes, page.sizes], axis=1))
    has_text = held[:, 1] > 0
    shares = held[:, 0] / np.maximum(held[:, 1], 1e-6)
    for element in np.flatnonzero(~has_text):  # an inline element shares its box's fate
        shares[element] = shares[page.parents[element]]
    voters = has_text.copy()
    voters[page.owners] = True
    around = shares[page.parents[example.features.outermost]]
    cells, votes = [], []
    for row, (slots, owners) in enumerate(example.features.keys()):
        if row in _PAGE_TYPES:
            cells.append(row * SLOTS + slots)
            votes.append(np.full(len(slots), float(example.page_type in _PAGE_TYPES[row])))
            continue
        scores = {NAME: 2 * shares - 1, CONTRAST: shares - around}.get(row, 2 * labels - 1)
        counted = voters[owners] if row in (NAME, CONTRAST) else slice(None)
        cells.append(row * SLOTS + slots[counted])
        votes.append(scores[owners][counted])
    return np.concatenate(cells), np.concatenate(votes)


def _site_votes(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """A site has one vote in each cell."""
    cells, votes = map(np.concatenate, zip(*(_votes(each) for each in examples if not each.is_foreign), strict=True))
    distinct, which, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return distinct, np.bincount(which, votes) / counts


def _lexicon(sites: Sequence[tuple[np.ndarray, np.ndarray]]) -> Floats:
    cells, votes = map(np.concatenate, zip(*sites, strict=True))
    rows = cells // SLOTS
    size = (rows.max() + 1) * SLOTS
    counts = np.bincount(cells, minlength=size)
    means = np.bincount(rows, votes) / np.bincount(rows)
    scores = np.bincount(cells, votes - means[rows], size) / (counts + PRIOR_SITES) * (counts >= LEAST_SITES)
    return (np.rint(np.clip(scores / 1.5, -1, 1) / LEXICON_STEP) * LEXICON_STEP).astype(np.float32).reshape(-1, SLOTS)


def _fit_trees(examples: Sequence[Example], tables: Sequence[Floats]) -> Forest:
    """Pages weigh alike, and blocks by their length. Light blocks are sampled, to save time."""
    random = np.random.default_rng(0)
    rows, labels, weights = [], [], []
    for example, table in zip(examples, tables, strict=True):
        sizes = example.features.page.sizes + 2
        weight = sizes / max(sizes @ example.labels, 0.1 * sizes.sum()) * ROWS_PER_PAGE
        chosen = random.random(len(weight)) < weight
        rows.append(table[chosen])
        labels.append(example.labels[chosen])
        weights.append(np.maximum(weight[chosen], 1))
    return fit_forest(*map(np.concatenate, (rows, labels, weights)), trees=TREES, depth=DEPTH, **SETTINGS)


def fit_scorer(examples: Sequence[Example]) -> Scorer:
    examples = sorted(examples, key=lambda example: example.site)
    sites = [list(pages) for _, pages in groupby(examples, lambda example: example.site)]
    votes = list(map(_site_votes, sites))
    folds = [number % LEXICON_FOLDS for number, pages in enumerate(sites) for _ in pages]
    lexicons = [
        _lexicon([site for number, site in enumerate(votes) if number % LEXICON_FOLDS != fold])
        for fold in range(LEXICON_FOLDS)
    ]
    tables = [example.features.rows(lexicons[fold]) for example, fold in zip(examples, folds, strict=True)]
    networks = [fit_network(examples, tables, seed) for seed in range(NETWORKS)]
    return Scorer(_lexicon(votes), _fit_trees(examples, tables), networks)
