"""What the scorer sees of a unit of text: sums over its scopes, and what the lexicon makes of its words and names."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from imgfilter.text.arrays import number_classes
from imgfilter.text.document import Floats, Indices
from imgfilter.text.measures import QUANTITIES, ROW, Measures
from imgfilter.text.scopes import CONTAINERS, SCOPES, Scopes
from imgfilter_kernels import blocks as kernels
from imgfilter_kernels import structure

Lexicon = NDArray[np.int8]

SLOTS = 2**17
LEXICON_COLUMNS = (
    *("name", "contrast", "shop_contrast"),  # a class word: against the page, and against the element's parent
    *("forum", "article", "listing", "product"),  # a class word as a sign of that kind of page
    *("wording", "shop_wording", "personal", "years", "known"),  # a word of the text
    *("phrase", "shop_phrase"),  # a short block as a whole
    "opening",  # a block's first two words
)
"""The lexicon has a row for each hash. Most columns say how strongly it speaks for or against the body, and those
with "shop" say so for the pages of shops alone. The "personal" words are I, me and my."""
COLUMN = {name: column for column, name in enumerate(LEXICON_COLUMNS)}

_ENCLOSING = QUANTITIES[ROW["link"] : ROW["in_title"]]
_NEIGHBOUR = "words/blocks link/words heading/words paragraph/words wording/tokens phrase/blocks currency/blocks"
_NEARBY = "prose link/words phrase/blocks opening/blocks currency/blocks years/blocks"
_CONTAINER = """blocks words/page.words prose/page.prose words/blocks link/words prose/words wording/tokens h1
    shop_wording/tokens headings/blocks paragraph/words pictures/blocks control/words currency/blocks ellipses/blocks
    topical/tokens described/tokens personal/tokens years/blocks linked_titles/blocks"""
RATIOS = {
    "own": f"""blocks words/blocks words/page.words runs/blocks pictures/blocks lower/tokens upper/tokens digits/tokens
        syllables/tokens commas/tokens stops/tokens symbols/tokens currency/blocks full_stops/blocks symbol_ends/blocks
        ellipses/blocks prose/words in_title/tokens described/tokens topical/tokens repeats/blocks repeated/blocks
        wording/tokens shop_wording/tokens personal/tokens years/blocks known/tokens phrase/blocks shop_phrase/blocks
        opening/blocks like_title/blocks least_wording/blocks greatest_wording/blocks
        {" ".join(f"{group}/words" for group in _ENCLOSING)}""",
    "previous": _NEIGHBOUR,
    "next": _NEIGHBOUR,
    "just_before": _NEARBY,
    "just_after": _NEARBY,
    "section": "blocks words link/words prose/words personal/tokens shop_wording/tokens described/tokens",
    "section_heading": """phrase shop_phrase opening wording/tokens shop_wording/tokens in_title/tokens h1/words
        link/words""",
    **dict.fromkeys(CONTAINERS, _CONTAINER),
    "with_headline": "words/page.words prose/page.prose",
    "since_headline": "blocks words prose prose/page.prose headings described/page.described named_review currency",
    "before_series": "words prose headings",
    "before": "words/page.words prose/page.prose",
    "page": """words blocks prose prose/words link/words named_frame/words named_card/words pictures/blocks
        article/words main/words time years/blocks currency/blocks personal/tokens named_review/words
        named_product/words named_comment/words described linked_titles/blocks""",
    "style": """blocks words/page.words pictures/blocks words/blocks prose/page.prose wording/tokens shop_wording/tokens
        personal/tokens described/tokens""",
}
"""For each scope, ratios of the `QUANTITIES` summed over it. "page.words" is the sum over the whole page."""

_NAMES, _SIGNS = LEXICON_COLUMNS[: COLUMN["forum"]], LEXICON_COLUMNS[COLUMN["forum"] : COLUMN["wording"]]
_NAME_SCORES = [
    *(f"total {name}" for name in _NAMES),
    *(f"{end} {name}" for name in _NAMES for end in ("least", "greatest")),
]
_PAGE_FACTS = "headline like title", "words of description", "says it is a product", "says it is an article"
FEATURES = [
    *(f"{scope}: {ratio}" for scope in SCOPES for ratio in RATIOS[scope].split()),
    *(
        f"{holder}: {score}"
        for holder in ("owner", "sum over ancestors", "extreme of ancestors")
        for score in _NAME_SCORES
    ),
    *(f"{holder}: {score}" for holder in (*CONTAINERS, "box") for score in (*_NAME_SCORES[: len(_NAMES)], "siblings")),
    "items in series",
    *(f"page: mean {sign}" for sign in _SIGNS),
    *(f"page: {fact}" for fact in _PAGE_FACTS),
]
"""The name of each column of `Features.rows`."""


def _ratio_table() -> Iterator[tuple[int, int, int]]:
    """`RATIOS` as `range_ratios` reads them."""
    divisors = ROW | {f"page.{name}": len(ROW) + row for name, row in ROW.items()} | {"": 2 * len(ROW)}
    for scope, name in enumerate(SCOPES):
        for numerator, _, denominator in (ratio.partition("/") for ratio in RATIOS[name].split()):
            yield scope, ROW[numerator], divisors[denominator]


_RATIO_TABLE = np.array(list(_ratio_table()))
_PART_SHARE = 0.8  # of the page's prose; an element that holds more, and half its words, is the page itself
_NO_EXTREMES = np.empty((0, 0), np.float32)


class Features:
    """Describes the units of a page that has at least one block of text."""

    def __init__(self, page: Measures) -> None:
        self.page, self.scopes = page, Scopes(page)
        self.groups = self.scopes.groups()
        self.sizes = np.add.reduceat(page.sizes, self.scopes.firsts)
        """The words of each unit."""
        markup, is_shown = page.tree.markup, page.tree.flow.is_shown[page.tree.markup.name_owners]
        self.name_words, self.name_owners = markup.name_words[is_shown], markup.name_owners[is_shown]
        words = np.concatenate([self.name_words, page.type_words])
        classes = number_classes(words)
        self.signs = np.empty(classes.max() + 1, np.int64)
        """The page's class words and stated types, each once."""
        self.signs[classes] = words

    def rows(self, lexicon: Lexicon) -> Floats:
        """A row of `FEATURES` for each unit."""
        rows = np.empty((len(self.sizes), len(FEATURES)), np.float32)
        self._score_text(lexicon)
        self._fill_ratios(rows)
        column = len(_RATIO_TABLE)
        for part in (*self._names(lexicon), self._series(), self._page_facts(lexicon)):
            rows[:, column : (column := column + part.shape[1])] = part
        return rows

    def _score_text(self, lexicon: Lexicon) -> None:
        """Fill in the quantities that come from the lexicon."""
        page, table, blocks = self.page, self.page.table, np.arange(self.page.count)
        table[ROW["wording"] :] = 0
        totals, extremes = table[ROW["wording"] : ROW["least_wording"]], table[ROW["least_wording"] : ROW["phrase"]]
        kernels.add_scores(lexicon, page.words, page.word_blocks, COLUMN["wording"], totals, extremes)
        kernels.add_scores(lexicon, page.phrases, blocks, COLUMN["phrase"], table[ROW["phrase"] : -1], _NO_EXTREMES)
        kernels.add_scores(lexicon, page.openings, blocks, COLUMN["opening"], table[-1:], _NO_EXTREMES)

    def _fill_ratios(self, rows: Floats) -> None:
        page, styles = self.page, self.scopes.styles
        sums = np.zeros((page.count + styles.max() + 2, len(QUANTITIES)))
        kernels.running_sums(page.table, styles, sums)
        values = np.ones(2 * len(QUANTITIES) + 1, np.float32)
        values[len(QUANTITIES) : -1] = sums[page.count]
        kernels.range_ratios(sums, self.scopes.ranges, _RATIO_TABLE, values, rows)

    def _names(self, lexicon: Lexicon) -> tuple[Floats, Floats]:
        """The scores of the class words on a unit's own element and all its ancestors, and those on its containers."""
        page, scopes, width = self.page, self.scopes, len(_NAME_SCORES)
        own = np.zeros((width, len(page.parents)), np.float32)
        kernels.add_scores(lexicon, self.name_words, self.name_owners, 0, own[: len(_NAMES)], own[len(_NAMES) :])
        prose, words = page.gather(page["prose"]), page.gather(page.sizes)
        is_part = (prose < _PART_SHARE * prose[0]) | (words < 0.5 * words[0])
        table = np.zeros((len(page.parents), 4 * width), np.float32)
        kernels.inherit_scores(page.parents, scopes.outermost, is_part, own, table)
        wrappers = table[:, 3 * width : 3 * width + len(_NAMES) + 1]  # their totals, and a column for the siblings
        wrappers[:, -1] = scopes.elements[structure.SIBLINGS]
        containers = wrappers[scopes.outermost[scopes.containers]]
        return table[page.owners[scopes.firsts], : 3 * width], containers.reshape(len(containers), -1)

    def _series(self) -> Indices:
        elements = self.scopes.elements
        return elements[structure.SIBLINGS][elements[structure.ITEM][self.scopes.containers[:, -1:]]]  # type: ignore[no-any-return]

    def _page_facts(self, lexicon: Lexicon) -> Floats:
        page, signs = self.page, np.zeros((len(_SIGNS), 1), np.float32)
        kernels.add_scores(lexicon, self.signs, np.zeros_like(self.signs), COLUMN["forum"], signs, _NO_EXTREMES)
        facts = [
            *(total / (len(self.signs) + 5) for (total,) in signs.tolist()),
            page["like_title"][page.headline],
            page.description_length,
            not page.stated_types.isdisjoint(("product", "productgroup")),
            not page.stated_types.isdisjoint(("article", "newsarticle", "blogposting")),
        ]
        return np.array([facts], np.float32)
