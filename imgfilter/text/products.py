"""The product that a page sells, and where the page shows its price."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from imgfilter.text.linked_data import Thing, listed, objects, plain, properties, property_text, things_in
from imgfilter.text.tree import Tree
from imgfilter.text.vocabulary import Name

_TYPES = "Product", "ProductGroup"
_AMOUNT = re.compile(r"\d{1,9}(?:[., ]\d{3}){0,3}(?:[.,]\d{1,2})?")
PRICE = re.compile(r"[$€£¥￥₹₩₽] ?\d|\d ?(?:[$€£元円₽]|(?:USD|EUR|GBP|kr|zł)\b)")
_BUYING = re.compile(r"add to (?:cart|bag|basket)|buy (?:it )?now|加入[购購]物[车車]|立即[购購][买買]", re.IGNORECASE)
_PRICE_LENGTH = 120  # characters in a block that shows a price
_BLOCKS_BEFORE, _BLOCKS_AFTER, _UNSTATED_BLOCKS = 8, 60, 12  # around the headline, where its price is looked for
_DESCRIPTION_START = 30  # characters by which it is known on the page
_SCANT_LENGTH = 400  # characters; a page that shows more has described its product in other words
_RELATED_REACH = 6  # levels
_RAISED_CENTS = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹]{2})")
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


class Product(NamedTuple):
    """`price` is a bare number. What the page does not state is the empty string."""

    name: str
    price: str = ""
    currency: str = ""
    description: str = ""


def product_of(tree: Tree) -> Product | None:
    """The one product that the page is about. A page that states several lists them."""
    found = {product.name: product for product in reversed([*_stated(tree)] or [*_marked(tree)]) if product.name}
    if len(found) > 1:  # the others may be related products
        found = {name: product for name, product in found.items() if name.casefold() in tree.title.casefold()}
    return next(iter(found.values())) if len(found) == 1 else None


def _stated(tree: Tree) -> Iterator[Product]:
    for thing in things_in(tree) if any("Product" in script for script in tree.linked_data) else ():
        if any(kind in _TYPES for kind in listed(thing.get("@type"))):
            offer = next(_offers(thing), {})
            price, currency = offer.get("price") or offer.get("lowPrice"), offer.get("priceCurrency")
            stated = plain(thing.get("description"))
            description = plain(re.sub("<[^<>]*>", " ", unquote(stated) if "%20" in stated else stated))
            yield Product(plain(thing.get("name")), plain(price), plain(currency), description)


def _offers(product: Thing) -> Iterator[Thing]:
    for holder in (product, *objects(product.get("hasVariant"))):
        for offer in objects(holder.get("offers")):
            nested = objects(offer.get("priceSpecification")) + objects(offer.get("offers"))
            yield from (one for one in (offer, *nested) if one.get("price") or one.get("lowPrice"))


def _marked(tree: Tree) -> Iterator[Product]:
    """By microdata, or else by Open Graph."""
    scopes = [element for element, kind in tree.values_of("itemtype") if kind.endswith(_TYPES)]
    for scope in [scope for scope in scopes if len(scopes) == 1 or "h1" in tree.tags[scope : tree.ends[scope]]][:1]:
        name, price, currency = (
            next((property_text(tree, at) for at in properties(tree, key, scope)), "")
            for key in ("name", "price", "priceCurrency")
        )
        headline = next((tree.text_in(at) for at in tree.find("h1") if scope < at < tree.ends[scope]), "")
        yield Product(headline or name, amount[0] if (amount := _AMOUNT.search(price)) else "", currency)
    metas = {meta.get("property", "").replace("og:price", "product:price"): meta for meta in tree.metas}
    if not scopes and "product:price:amount" in metas:
        keys = "og:title", "product:price:amount", "product:price:currency"
        yield Product(*(plain(metas.get(key, {}).get("content")) for key in keys))


def price_block(tree: Tree, headline: int, product: Product | None) -> int | None:
    """The block near the `headline` block that shows the product's price.

    Where no price is stated, it is the first after the headline, if the page has a button to buy.
    """
    if product is None and not tree.has_name(Name.PRICE):
        return None
    after = range(headline + 1, min(headline + _BLOCKS_AFTER, len(tree)))
    blocks = [*after, *range(headline, max(headline - _BLOCKS_BEFORE, -1), -1)]
    texts = {
        block: text for block, text in zip(blocks, tree.texts_of(blocks), strict=True) if len(text) < _PRICE_LENGTH
    }
    if product and (wanted := _cents(product.price)):
        for block, text in texts.items():
            is_price = PRICE.search(text) or (product.currency and product.currency in text) or _AMOUNT.fullmatch(text)
            plain_digits = _RAISED_CENTS.sub(".", text).translate(_RAISED)
            if is_price and wanted in map(_cents, _AMOUNT.findall(plain_digits)):
                return int(block)
    if product or any(_BUYING.search(texts.get(block, "")) for block in after):
        priced = (block for block in after[:_UNSTATED_BLOCKS] if PRICE.search(texts.get(block, "")))
        return next((block for block in priced if not _is_anothers(tree, block)), None)
    return None


def _is_anothers(tree: Tree, block: int) -> bool:
    """Whether the block lies among related products."""
    return any(tree.names[at] & Name.ASIDE for at in islice(tree.lineage(tree.boxes[block]), _RELATED_REACH))


def _cents(amount: str) -> int:
    """Of "1,234.5" and "1.234,50" alike, or 0."""
    if not (found := re.fullmatch(r"(\d[\d., ]{0,20}?)(?:[.,](\d{1,2})(?:00+)?)?", amount, re.ASCII)):
        return 0
    return int(re.sub(r"\D", "", found[1]) + (found[2] or "").ljust(2, "0"))


def with_unshown_facts(tree: Tree, body: Sequence[int], product: Product, is_price_shown: bool) -> str | None:
    """The page's HTML with the product's price and description written out, if a script was to show them."""
    text, facts = tree.flow.text, []
    if _cents(product.price) and not is_price_shown:
        facts.append(f"{product.price} {product.currency}")
    start = product.description[:_DESCRIPTION_START]
    is_scant = sum(map(len, tree.texts_of(body))) < min(_SCANT_LENGTH, 2 * len(product.description))
    if is_scant and start not in " ".join(text.split()):
        facts.append(product.description)
    if not facts:
        return None
    html, holders = tree.markup.html, tree.find("h1")[:1] or [tree.boxes[block] for block in body[:1]]
    place = html.find(">", tree.elements.inner_stops[holders[0]]) + 1 if holders else len(html)
    added = "".join(f'<p class="imgfilter-stated">{escape(fact)}</p>' for fact in facts)
    scripts = "".join(f'<script type="application/ld+json">{data}</script>' for data in tree.linked_data)
    return html[:place] + added + html[place:] + scripts
