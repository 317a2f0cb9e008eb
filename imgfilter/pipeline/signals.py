"""What a page says about the use of its pictures."""

from collections.abc import Mapping
from itertools import chain

from imgfilter.net.opt_outs import opt_outs
from imgfilter.net.responses import joined_headers
from imgfilter.text.links import absolute, base_of
from imgfilter.text.tree import Tree


def stated_opt_outs(tree: Tree, headers: Mapping[str, str]) -> list[str]:
    metas = joined_headers((meta.get("name") or "", meta.get("content") or "") for meta in tree.metas)
    return opt_outs(headers, metas)


def stated_license(tree: Tree, url: str | None) -> str | None:
    """The link that the page marks as its licence, or else one to a licence of Creative Commons."""
    links = [*tree.relations, *(tree.attributes[element] for element in tree.find("a", "area"))]
    marked = (link for link in links if "license" in (link.get("rel") or "").lower().split())
    commons = (link for link in links if "//creativecommons.org/licenses/" in (link.get("href") or ""))
    addresses = (absolute(base_of(tree, url or ""), link.get("href") or "") for link in chain(marked, commons))
    return next(filter(None, addresses), None)
