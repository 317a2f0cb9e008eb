"""What can be counted in each of a page's blocks of text, with nothing learnt."""

import re
from functools import cache

import numpy as np

from imgfilter.text.arrays import hash_groups, number_classes, or_paths
from imgfilter.text.document import Floats, Indices, Mask
from imgfilter.text.hashing import character_kinds, code_points, words_in, words_of
from imgfilter.text.tree import Tree
from imgfilter.text.vocabulary import NUMBERS, SCORED_NAMES, Name
from imgfilter_kernels import blocks as kernels

# A block's words are counted by the tags that enclose them, and by what the enclosing elements are named.
_TAG_GROUPS = {
    "link": "a",
    "heading": "h1 h2 h3 h4 h5 h6",
    "paragraph": "p",
    "item": "li dd dt",
    "h1": "h1",
    "bold": "b strong",
    "italic": "i em small cite",
    "cell": "td th",
    "code": "pre code",
    "quote": "blockquote",
    "figure": "figure figcaption",
    "article": "article",
    "main": "main",
    "nav": "nav menu",
    "aside": "aside dialog",
    "header": "header",
    "footer": "footer",
    "form": "form",
    "control": "button input label select textarea",
    "time": "time",
    "details": "details",
}
_WRAPPER_SHARE = 0.7  # of the page's text; the names of an element that holds more say nothing of its blocks

QUANTITIES = (
    *("blocks", "words", "runs", "pictures", "full_stops", "symbol_ends", "ellipses"),
    *("prose", "headings", "linked_titles"),
    *("tokens", "lower", "upper", "digits", "syllables", "commas", "stops", "symbols", "currency"),
    *_TAG_GROUPS,
    *(f"named_{name.lower()}" for name in SCORED_NAMES),
    # These compare a block with the page's title, its description, its opening and its other blocks.
    *("in_title", "like_title", "described", "topical", "repeats", "repeated"),
    # `Features` fills these in from the lexicon.
    *("wording", "shop_wording", "personal", "years", "known", "least_wording", "greatest_wording"),
    *("phrase", "shop_phrase", "opening"),
)
"""The rows of `Measures.table`. Each adds up over blocks."""
ROW = {name: row for row, name in enumerate(QUANTITIES)}

_PHRASE_WORDS = 8
_LEAD_WORDS = 80  # the prose after the headline that tells what the page is about
_STATED_TYPE = re.compile(r'"@type": ?"(\w+)')
_DESCRIPTION = re.compile(r'"(?:description|articleBody|text)": ?"([^"]*)')
_ESCAPE = re.compile(r"\\(?:u....|.)")
_LINKED_DATA_LENGTH = 30_000
_KNOWN_SLOTS, _SEEN_SLOTS = 1 << 15, 1 << 12  # of hash tables of words


@cache
def _bits_by_tag() -> Indices:
    bits = np.zeros(len(NUMBERS), np.int64)
    for bit, tags in enumerate(_TAG_GROUPS.values()):
        bits[[NUMBERS[tag] for tag in tags.split()]] |= 1 << bit
    return bits


_SCORED_BITS = 2 * Name.CONCEALED - Name.FRAME


def _enclosing_bits(tree: Tree) -> Indices:
    """For each run, a bit for each group of tags or names that encloses it."""
    flow, elements = tree.flow, tree.elements
    bits = _bits_by_tag()[elements.tags]
    if tree.has_name(_SCORED_BITS):
        is_part = flow.edges[flow.last_runs] - flow.edges[flow.first_runs] < _WRAPPER_SHARE * len(flow.text)
        bits |= (elements.names & _SCORED_BITS) * is_part << len(_TAG_GROUPS) - 1  # FRAME is the second bit
    return or_paths(elements.parents, bits)[flow.owners]


class Measures:
    """Arrays over a tree's blocks that have text, which `blocks` numbers. `page["link"]` is a row of `table`."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.parents, flow = tree, tree.elements.parents, tree.flow
        text = code_points(flow.text)
        words = words_in(text, flow.edges[:-1], flow.edges[1:])
        table = np.zeros((len(QUANTITIES), len(tree) + 1), np.float32)
        columns, longest = np.empty(len(flow.edges), np.int64), np.empty(len(tree) + 1, np.int64)
        bits = _enclosing_bits(tree)
        self.count = count = kernels.sum_runs(words.counts, flow.edges, flow.starts, bits, table, columns, longest)
        self.table = table[:, :count].copy()
        self.blocks = flow.starts.searchsorted(longest[:count], "right") - 1
        self.boxes, self.owners = flow.boxes[self.blocks], flow.owners[longest[:count]]
        """For each block, the element that lays it out, and the one that holds its longest run."""
        self.firsts, self.lasts = columns[flow.first_runs], columns[flow.last_runs]
        """For each box, the range of blocks that it holds."""
        self.words, self.word_blocks = words.hashes, columns[words.strings]
        self.sizes = self["words"]
        if count:
            kernels.classify_blocks(text, character_kinds(), flow.edges, columns, self.table)
            self.links = self.share("link")
            self._count_repeats()
            self._compare_with_metadata()
            self._compare_with_lead()

    def __getitem__(self, quantity: str) -> Floats:
        return self.table[ROW[quantity]]  # type: ignore[no-any-return]

    def share(self, group: str) -> Floats:
        """For each block, the share of its words that a group of tags or names encloses."""
        return self[group] / self.sizes

    def gather(self, by_block: Floats | Mask) -> Floats:
        """For each box, the sum over the blocks that it holds."""
        sums = np.zeros(self.count + 1)
        by_block.cumsum(out=sums[1:])
        return sums[self.lasts] - sums[self.firsts]  # type: ignore[return-value]

    def _count_repeats(self) -> None:
        self.phrases = hash_groups(self.words, self.word_blocks, self.count, _PHRASE_WORDS)
        self.openings = hash_groups(self.words, self.word_blocks, self.count, 2)
        """Hashes of each block's first words: enough to know a short block by, and just two."""
        same = number_classes(self.phrases)
        self["repeats"][:] = np.bincount(same)[same]
        self["repeated"][1:] = same[1:] <= np.maximum.accumulate(same)[:-1]

    def _compare_with_metadata(self) -> None:
        """Count the words that the title and the description have too, and guess the headline by them."""
        tree = self.tree
        linked_data = " ".join(tree.linked_data)[:_LINKED_DATA_LENGTH]
        metas = {meta.get("name") or meta.get("property"): meta.get("content", "") for meta in tree.metas}
        described = [metas.get("description", ""), metas.get("og:description", ""), *_DESCRIPTION.findall(linked_data)]
        # What the page says that it is, as words that no class name can be confused with.
        self.stated_types = {kind.lower() for kind in (metas.get("og:type", ""), *_STATED_TYPE.findall(linked_data))}
        types = " ".join(f"is{kind}" for kind in self.stated_types)
        stated = words_of([tree.title, _ESCAPE.sub(" ", " ".join(described)), types])
        title_end, description_end = stated.strings.searchsorted((1, 2)).tolist()
        self.type_words, self.description_length = stated.hashes[description_end:], description_end - title_end
        title, description = stated.hashes[:title_end], stated.hashes[title_end:description_end]
        for known, pairing, row in (title, 0, "in_title"), (description, 31, "described"):
            if len(known):
                is_known = np.zeros(_KNOWN_SLOTS, np.bool_)
                kernels.count_shared(self.words, self.word_blocks, known, pairing, is_known, self[row])
        likeness = np.divide(self["in_title"], self["tokens"] + (title_end + 1), out=self["like_title"])
        self.headline = int((likeness + (0.25 * self["h1"] + 0.1 * self["heading"]) / self.sizes).argmax())

    def _compare_with_lead(self) -> None:
        prose = self["prose"][self.headline :].cumsum()
        lead = slice(self.headline, self.headline + int(prose.searchsorted(_LEAD_WORDS)) + 1)
        weights = np.zeros(self.count, np.float32)
        weights[lead] = 1 - self.links[lead]
        kernels.add_likeness(
            self.words, self.word_blocks, weights, np.zeros((_SEEN_SLOTS, 2), np.float32), self["topical"]
        )
