"""Which blocks are a page's body."""

import re
from typing import NamedTuple

import numpy as np

from imgfilter.record.article import PageType
from imgfilter.text.completion import completed, copies, trailing_headings, without_frame
from imgfilter.text.document import Floats, Mask
from imgfilter.text.features import Features
from imgfilter.text.measures import Measures
from imgfilter.text.page_types import typed
from imgfilter.text.parsing import parse
from imgfilter.text.products import Product, price_block, product_of, with_unshown_facts
from imgfilter.text.scopes import Scopes
from imgfilter.text.scorer import Scorer
from imgfilter.text.tree import Tree
from imgfilter.text.vocabulary import Name

_SKIP_LINK, _SKIP_LINKS = re.compile(r"(?:skip|jump) to (?:main )?(?:content|navigation)", re.IGNORECASE), 3
_FAINT_CHANCE = 0.15
_SMALL_WORDS = 400


class Body(NamedTuple):
    """`price` is the block that shows the price of the page's `product`."""

    blocks: list[int]
    page_type: PageType
    product: Product | None = None
    price: int | None = None


def read_page(html: str, source: str, scorer: Scorer) -> tuple[Tree, Body]:
    """`source` names the page in errors."""
    tree = parse(html, source)
    body = find_body(tree, scorer)
    if body.product and (completed := with_unshown_facts(tree, body.blocks, body.product, body.price is not None)):
        tree = parse(completed, source)
        body = find_body(tree, scorer)
    return tree, body


def find_body(tree: Tree, scorer: Scorer) -> Body:
    page = Measures(tree)
    if not page.count:
        return Body([], "image" if tree.find("img") else "topic")
    features = Features(page)
    return choose_body(features.scopes, scorer.chances(features))


def choose_body(scopes: Scopes, chances: Floats) -> Body:
    """`chances` has, for each block of text, the probability that it belongs to the body."""
    page, tree = scopes.page, scopes.page.tree
    product = product_of(tree) if "product" in " ".join(page.stated_types) or tree.has_attribute("itemtype") else None
    headline = page.blocks.item(page.headline)
    price = price_block(tree, headline, product)
    is_for_sale = price is not None or bool(product and product.price)
    is_small = page.sizes.sum() <= _SMALL_WORDS
    # Rules may add only what the scorer has not ruled out, except on a small page, where it has little to go by.
    is_possible = (chances > _FAINT_CHANCE) | is_small
    kept = completed(scopes, _choose(chances, page.sizes), is_possible)
    if is_small:
        kept = without_frame(page, kept)
    page_type: PageType = "topic"
    if is_for_sale:
        kept &= page.share("named_aside") < 0.5  # other products
    else:
        kept, page_type = typed(scopes, kept, is_possible)
    if page_type == "topic":
        kept[trailing_headings(page, kept)] = False
    kept[copies(scopes, kept, in_any_style=is_for_sale)] = False
    blocks = page.blocks[kept].tolist()
    if product or is_for_sale:  # the scorer finds a name and a price too short, and too like other products'
        stated = [block for at in tree.named(Name.STATED) for block in tree.blocks_in(at)]
        blocks = sorted({*blocks, *stated, *([] if price is None else [headline, price])})
    opening = [block for block in blocks[:_SKIP_LINKS] if not _SKIP_LINK.fullmatch(tree.text_of(block))]
    return Body(opening + blocks[_SKIP_LINKS:], page_type, product, price)


def _choose(chances: Floats, sizes: Floats) -> Mask:
    """The likeliest blocks, as many as make the expected F1 greatest."""
    order = (-chances).argsort()
    right = (chances * sizes)[order].cumsum()
    best = (right / (sizes[order].cumsum() + right[-1])).argmax()
    return np.asarray(chances >= min(chances[order[best]], 0.5))
