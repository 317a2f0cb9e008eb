"""Addresses, and the links that belong to a page's body."""

import re
from collections.abc import Iterable
from urllib.parse import urljoin, urlsplit

from imgfilter.record.article import Link
from imgfilter.text.tree import Tree

_SCHEMES = frozenset({"", "file", "ftp", "http", "https", "mailto"})
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+/?|/)(?:index\.\w+)?")
# Lazy loaders keep the real address in a data attribute, and a placeholder in `src`.
_PICTURE_SOURCES = ("data-src", "data-original", "data-lazy-src", "data-actualsrc", "src", "data-srcset", "srcset")


def absolute(base: str, address: str) -> str:
    """Resolve an address. One that is malformed or could run code gives the empty string."""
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


def picture_address(tree: Tree, element: int, base: str) -> str:
    for name in _PICTURE_SOURCES:
        value = tree.get(element, name).strip()
        if url := absolute(base, value.split(" ")[0].rstrip(",") if name.endswith("srcset") else value):
            return url
    return ""


def links_in(tree: Tree, blocks: Iterable[int], url: str, base: str) -> list[Link]:
    """The other pages that these blocks link to, each once."""
    anchors = tree.enclosing("a")
    texts: dict[str, str] = {}
    for anchor in dict.fromkeys(anchors[tree.owners[run]] for block in blocks for run in tree.runs_of(block)):
        address = tree.get(anchor, "href").strip()
        target = "" if address.startswith("#") else absolute(base, address)
        if target and not target.startswith("mailto:") and target.partition("#")[0] != url and not texts.get(target):
            texts[target] = tree.text_in(anchor)
    return [Link(*link) for link in texts.items()]
