"""Addresses, and the links that belong to a page's body."""

import re
from collections.abc import Iterable
from urllib.parse import urljoin, urlsplit

from imgfilter.record.article import Link
from imgfilter.text.tree import Tree

_SCHEMES = frozenset({"", "cid", "file", "ftp", "http", "https", "mailto"})
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+/?|/)(?:index\.\w+)?")
# An address that needs no resolving beyond being put after the origin: it has no dot segments and no odd characters.
_PLAIN = re.compile(
    r"(https?://[\w.-]+(?::\d+)?(?=/|$))?(?:/(?![./])[^\x00-\x20\x7f-\x9f/?#;]*)*+(?:\?[!\"$-~]+)?(?:#[!-~]+)?",
    re.ASCII,
)
_ORIGIN = re.compile(r"https?://[\w.-]+(?::\d+)?(?=[/?#]|$)", re.ASCII)


def absolute(base: str, address: str) -> str:
    """Resolve an address. One that is malformed or could run code gives the empty string."""
    if plain := _PLAIN.fullmatch(address):  # nearly all are, and `urljoin` takes ten times as long
        if plain[1]:
            return address
        if address.startswith("/") and (origin := _ORIGIN.match(base)):
            return origin[0] + address
    elif address.startswith("//") and base.startswith("https:") and _PLAIN.fullmatch(f"https:{address}"):
        return f"https:{address}"
    if not (address := _CONTROLS.sub("", address).strip()):
        return ""
    try:
        url = urljoin(base, address)
        return url if url.startswith(("https://", "http://")) or urlsplit(url).scheme in _SCHEMES else ""
    except ValueError:
        return ""


def is_home(address: str) -> bool:
    """Whether it is a site's front page."""
    return _HOME.fullmatch(address) is not None


def base_of(tree: Tree, url: str) -> str:
    """What the page's relative addresses are relative to."""
    declared = (absolute(url, tree.get(element, "href")) for element in tree.find("base"))
    return next(filter(None, declared), url)


def links_in(tree: Tree, blocks: Iterable[int], url: str, base: str) -> list[Link]:
    """The other pages that these blocks link to, each once."""
    anchors, owners, starts = tree.enclosing("a"), tree.owners, tree.starts
    texts: dict[str, str] = {}
    for anchor in {anchors[owner]: None for block in blocks for owner in owners[starts[block] : starts[block + 1]]}:
        address = tree.hrefs[anchor]
        target = "" if address.startswith("#") else absolute(base, address)
        if target and not target.startswith("mailto:") and target.partition("#")[0] != url and not texts.get(target):
            texts[target] = tree.text_in(anchor)
    return [Link(*link) for link in texts.items()]
