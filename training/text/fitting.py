"""Fit a `Scorer`. Each training page is read with a lexicon that has not seen its site, as a new page would be."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from imgfilter.text.arrays import nearest_marked
from imgfilter.text.features import COLUMN, SLOTS, Lexicon
from imgfilter.text.hashing import words_of
from imgfilter.text.scorer import Scorer
from training.text.examples import Example
from training.text.network import fit_network

LEXICON_FOLDS = 6
LEAST_SITES = 3  # a word of fewer sites says more about those sites than about pages
PRIOR_SITES = 6  # each word's score is shrunk as if this many more sites had found it neutral
NETWORKS = 4
_PAGE_TYPES = {"forum": ["forum"], "article": ["article"], "listing": ["listing", "collection"], "product": ["product"]}
_SHOP_TYPES = "product", "collection"
_LISTED_WORDS = {"personal": "I me my 我", "years": "2000"}  # all numbers of one length hash alike


def _votes(example: Example) -> tuple[np.ndarray, np.ndarray]:
    """The lexicon's cells that a page touches, and a vote from -1 to 1 for each."""
    features, labels = example.features, example.labels
    page, owners = features.page, features.name_owners
    words = page.gather(page.sizes)
    shares = page.gather(labels * page.sizes) / np.maximum(words, 1e-6)
    shares = shares[nearest_marked(page.parents, words > 0)]  # an inline element shares its box's fate
    contrasts = shares - shares[page.parents[features.scopes.outermost]]
    is_voter = words > 0
    is_voter[page.owners] = True
    names, owners = features.name_words[is_voter[owners]], owners[is_voter[owners]]
    ballots = {
        "name": (names, 2 * shares[owners] - 1),
        "contrast": (names, contrasts[owners]),
        "wording": (page.words, 2 * labels[page.word_blocks] - 1),
        "phrase": (page.phrases, 2 * labels - 1),
        "opening": (page.openings, 2 * labels - 1),
    }
    if example.page_type in _SHOP_TYPES:
        ballots |= {f"shop_{column}": ballots[column] for column in ("contrast", "wording", "phrase")}
    for column, kinds in _PAGE_TYPES.items():
        ballots[column] = features.signs, np.full(len(features.signs), float(example.page_type in kinds))
    cells = [COLUMN[column] * SLOTS + hashes % SLOTS for column, (hashes, _) in ballots.items()]
    return np.concatenate(cells), np.concatenate([votes for _, votes in ballots.values()])


def _site_votes(examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """A site has one vote in each cell."""
    cells, votes = map(np.concatenate, zip(*(_votes(each) for each in examples if not each.is_foreign), strict=True))
    distinct, which, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return distinct, np.bincount(which, votes) / counts


def _lexicon(sites: Sequence[tuple[np.ndarray, np.ndarray]]) -> Lexicon:
    cells, votes = map(np.concatenate, zip(*sites, strict=True))
    rows = cells // SLOTS
    size = len(COLUMN) * SLOTS
    counts = np.bincount(cells, minlength=size)
    means = np.bincount(rows, votes) / np.maximum(np.bincount(rows), 1)
    scores = np.bincount(cells, votes - means[rows], size) / (counts + PRIOR_SITES) * (counts >= LEAST_SITES)
    lexicon = np.rint(127 * np.clip(scores / 1.5, -1, 1)).astype(np.int8).reshape(-1, SLOTS).T.copy()
    lexicon[:, COLUMN["known"]] = 127 * (lexicon[:, COLUMN["wording"]] != 0)
    for column, words in _LISTED_WORDS.items():
        lexicon[words_of([words]).hashes % SLOTS, COLUMN[column]] = 127
    return lexicon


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
    return Scorer(_lexicon(votes), networks)
