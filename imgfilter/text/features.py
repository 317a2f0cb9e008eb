"""What the scorer sees of a block: itself, its neighbours, its containers and the page."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgfilter.text.measures import GROUP, Floats, Indices, Measures, year_word
from imgfilter_kernels import markup

SLOTS = 2**17
"""The size of the lexicon, which holds for each hashed word how strongly it speaks for or against the body."""
NAME, CONTRAST, WORD, PHRASE, OPENING, FORUM, ARTICLE, LISTING, PRODUCT = range(9)
"""The lexicon's rows: class words, against the page and against the parent; words; whole blocks; first two words;
and class words as signs of four kinds of page."""

_PROSE_WORDS = 10
_PHRASE_WORDS = 8
_LEAD_WORDS = 80
_DATELINE_WORDS = 25
_VOCABULARY = 2**15
_LARGE_SHARE = 0.25  # of the page's words, in a container that counts as a main part
_LINK = GROUP["link"]
_COUNTED = [GROUP[name] for name in ("link", "picture", "control", "heading", "h1", "paragraph", "time", "item")]


def _table(*columns: NDArray[Any]) -> Floats:
    return np.concatenate([part[:, None] if part.ndim == 1 else part for part in columns], axis=1, dtype=np.float32)


def _slots(hashes: Indices, size: int = SLOTS) -> Indices:
    return hashes & (size - 1)  # a power of two; a remainder takes ten times as long


def _firsts(classes: Indices) -> NDArray[np.bool_]:
    """Where each of the classes from `number_classes` first comes."""
    return np.asarray(classes > np.append(-1, np.maximum.accumulate(classes)[:-1]))[: len(classes)]


def _shifted(rows: Floats, steps: Iterable[int]) -> list[Floats]:
    padded = np.full((len(rows) + 4, rows.shape[1]), -1, np.float32)
    padded[2:-2] = rows
    return [padded[2 + step : 2 + step + len(rows)] for step in steps]


def _pairs(words: Indices) -> Indices:
    return np.asarray(words * 31 + np.concatenate([words[-1:], words[:-1]]))


def _overlap(page: Measures, words: Indices, others: Indices) -> Floats:
    """For each block, how many of its `words` are among `others`."""
    known = np.zeros(SLOTS, np.bool_)
    known[_slots(others)] = True
    return np.bincount(page.word_blocks, known[_slots(words)], len(page.blocks)).astype(np.float32)


class Features:
    """The rows of a page that has at least one block of text."""

    def __init__(self, page: Measures) -> None:
        self.page = page
        count, parents, sizes = len(page.blocks), page.parents, page.sizes
        self.phrases = markup.hash_groups(page.words, page.word_blocks, count, _PHRASE_WORDS)
        self.openings = markup.hash_groups(page.words, page.word_blocks, count, 2)
        self.links = page.shares[:, _LINK]
        marks = page.counts[:, markup.COMMA] + page.counts[:, markup.STOP]
        self.prose = sizes * (1 - self.links) * ((sizes >= _PROSE_WORDS) & (marks > 0))
        self.held = page.gather(_table(np.ones(count), sizes, sizes * self.links, self.prose))
        blocks, words = self.held[:, 0], self.held[:, 1]

        # Wrappers of one and the same text count as one container.
        self.grows = blocks[parents] > blocks
        outermost = markup.nearest_marked(parents, self.grows)
        self.outermost = outermost
        self.containers = [parents[outermost[page.boxes]]]
        for _ in range(2):
            self.containers.append(parents[outermost[self.containers[-1]]])
        self.large = markup.nearest_marked(parents, (words >= _LARGE_SHARE * words[0]) & (blocks > 1))[page.boxes]

        # Siblings of one tag and first class are the records of a list: posts, teasers, products.
        signatures = page.signatures
        families = markup.number_classes(signatures + (parents << 32))
        self.twins = np.bincount(families, blocks > 0)[families]
        self.record = markup.nearest_marked(parents, (self.twins > 1) & (blocks > 2))[page.boxes]
        self.paths = markup.hash_paths(parents, signatures)
        self.styles = markup.number_classes(self.paths[page.owners])
        self.sections = np.cumsum(page.shares[:, GROUP["heading"]] > 0)
        self.headings = np.concatenate([[0], np.flatnonzero(page.shares[:, GROUP["heading"]] > 0)])[self.sections]
        self.repeats = markup.number_classes(self.phrases)
        whole = np.zeros(count, np.int64)
        ways: tuple[Any, ...] = self.styles, self.sections, *self.containers[:2], self.record, self.large, whole
        self.groups = np.array([markup.number_classes(way) for way in ways])
        """Ways to part the blocks into groups that tend to share a fate."""

    def keys(self) -> list[tuple[Indices, Indices]]:
        """For each row of the lexicon, the page's slots in it and the element or block of each."""
        page, blocks = self.page, np.arange(len(self.page.blocks))
        names = _slots(page.name_words), page.name_owners
        words = _slots(page.words), page.word_blocks
        distinct = names[0][_firsts(markup.number_classes(names[0]))]
        signs = distinct, np.zeros_like(distinct)
        return [names, names, words, (_slots(self.phrases), blocks), (_slots(self.openings), blocks), *[signs] * 4]

    def rows(self, lexicon: Floats) -> Floats:
        page, sizes = self.page, self.page.sizes
        count, keys = len(sizes), self.keys()
        names, contrasts = (
            markup.describe_groups(lexicon[row][keys[row][0]], page.name_owners, page.elements)
            for row in (NAME, CONTRAST)
        )
        word_scores = lexicon[WORD][keys[WORD][0]]
        wording = markup.describe_groups(word_scores, page.word_blocks, count)
        phrase, opening = (lexicon[row][keys[row][0]] for row in (PHRASE, OPENING))
        containers = self._containers(names, contrasts, wording[:, 2])

        words = page.counts[:, markup.SPACE] + 1
        characters = page.counts[:, markup.LOWER :].sum(axis=1)
        in_title = _overlap(page, page.words, page.title_words)
        described = _overlap(page, _pairs(page.words), _pairs(page.description_words)) / words
        title_likeness = 2 * in_title / (words + len(page.title_words))
        headline = np.argmax(
            title_likeness + 0.5 * page.shares[:, GROUP["h1"]] + 0.2 * page.shares[:, GROUP["heading"]]
        )
        words_before, prose_before = sizes.cumsum() - sizes, self.prose.cumsum() - self.prose
        total, total_prose = sizes.sum(), self.prose.sum() + 1
        holds_headline = page.gather(_table(np.arange(count) == headline))[:, 0] > 0
        with_headline = markup.nearest_marked(page.parents, holds_headline)[page.boxes]

        has_year = np.bincount(page.word_blocks, page.words == year_word(), count) > 0
        datelines = np.flatnonzero(has_year & (sizes < _DATELINE_WORDS)) - headline

        brief = _table(sizes, self.links, page.tags[page.boxes], wording[:, 2], phrase)
        around = _table(np.log1p(self.prose), self.links, phrase + opening)
        by_style = markup.sum_groups(_table(np.ones(count), sizes, self.prose, wording[:, 2]), self.styles, count)
        by_style = by_style[self.styles]
        harm = _table(-names[:, 0], -contrasts[:, 0], -contrasts[:, 2], names[:, 1], contrasts[:, 1])
        is_part = (self.held[:, 3:4] < 0.8 * self.held[0, 3]) | (self.held[:, 1:2] < 0.5 * total)
        totals = _table(np.ones(page.elements), names[:, 2], contrasts[:, 2], contrasts[:, 0], self.grows)
        whole = [total, total_prose / total, self.held[0, 2] / total, count, self.prose.max() / total_prose]
        whole += [*page.groups.sum(axis=0)[[GROUP["article"], GROUP["main"], GROUP["time"]]], names[:, 1].max()]
        whole += [len(datelines), np.abs(datelines).min(initial=99), title_likeness[headline]]
        signs = lexicon[FORUM:, keys[FORUM][0]]
        whole += [*signs.sum(axis=1) / (np.count_nonzero(signs[0]) + 5), *signs.max(axis=1)]
        opening_prose = (np.arange(count) >= headline) & (prose_before - prose_before[headline] < _LEAD_WORDS)
        topical = self._likeness((opening_prose * (1 - self.links)).astype(np.float32))
        ends = _table(page.last_kinds == markup.STOP, page.last_kinds == markup.SYMBOL, page.trails_off)
        teasers = page.gather(_table(page.trails_off, self.links * (sizes > 3), topical * sizes, described * sizes))
        teasers /= self.held[:, [0, 0, 1, 1]] + 0.01
        return _table(
            brief,
            page.counts[:, [markup.UPPER, markup.DIGIT, markup.COMMA, markup.STOP, markup.SYMBOL]] / words[:, None],
            page.counts[:, markup.SYLLABLE] / characters,
            characters / words,
            page.run_counts,
            page.shares[:, 1 : GROUP["picture"]],
            page.shares[:, GROUP["time"]],
            wording[:, :2],
            opening,
            ends,
            topical,
            np.bincount(page.word_blocks, word_scores == 0, count) / words,
            teasers[self.containers[0]],
            teasers[self.containers[1]],
            title_likeness,
            in_title / words,
            described,
            len(page.description_words) * (1 - described),
            sizes / total,
            words_before / total,
            prose_before / total_prose,
            np.arange(count) - headline,
            (prose_before - prose_before[headline]) / total_prose,
            self.held[with_headline, 1] / total,
            self.held[with_headline, 3] / total_prose,
            np.bincount(self.repeats)[self.repeats],
            ~_firsts(self.repeats),
            by_style[:, 0],
            by_style[:, 1::2] / by_style[:, :1],
            by_style[:, 2] / total_prose,
            _table(phrase, opening, wording[:, 2], title_likeness)[self.headings],
            np.arange(count) - self.headings,
            *_shifted(brief, (-1, 1)),
            markup.fading_sums(around, 0.8),
            names[page.owners],
            contrasts[page.owners, 0],
            markup.max_paths(page.parents, harm * is_part)[page.owners],
            markup.max_paths(page.parents, harm[:, 3:].copy())[page.owners],
            markup.sum_paths(page.parents, totals * is_part)[page.owners],
            containers[self.outermost[page.boxes], -7:],
            *(containers[level] for level in (*self.containers, self.record, self.large)),
            np.broadcast_to(np.array(whole, np.float32), (count, len(whole))),
        )

    def _likeness(self, weights: Floats) -> Floats:
        """For each block, how much of its vocabulary the other blocks share, as far as they have weight."""
        page, count = self.page, len(weights)
        slots = _slots(page.words, _VOCABULARY)
        own = weights[page.word_blocks]
        shared = np.minimum(np.bincount(slots, own, _VOCABULARY)[slots] - own, 1) / np.sqrt(np.bincount(slots)[slots])
        return (np.bincount(page.word_blocks, shared, count) / (page.counts[:, markup.SPACE] + 2)).astype(np.float32)

    def _containers(self, names: Floats, contrasts: Floats, wording: Floats) -> Floats:
        page = self.page
        blocks, words, links, prose = (self.held + 0.01).T
        tags = markup.sum_subtrees(page.parents, page.groups[:, _COUNTED].copy())
        named = [
            markup.describe_groups(scores[:, 2].copy(), self.outermost, page.elements) for scores in (names, contrasts)
        ]
        return _table(
            blocks,
            words / words[0],
            prose / (prose[0] + 1),
            words / blocks,
            links / words,
            prose / words,
            page.gather(_table(wording * page.sizes))[:, 0] / words,
            tags[:, 4],
            tags[:, [3, 5]] / blocks[:, None],
            tags[:, 1:3] / blocks[:, None],
            self.twins[self.outermost],
            *(scores[self.outermost, :2] for scores in named),
        )
