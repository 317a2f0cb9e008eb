"""What a page says about the use of its pictures."""

from collections.abc import Mapping
from itertools import chain

from imgfilter.net.opt_outs import opt_outs
from imgfilter.net.responses import joined_headers
from imgfilter.text.links import absolute, base_of
from imgfilter.text.tree import Tree

_COMMONS = "//creativecommons.org/licenses/"


def stated_opt_outs(tree: Tree, headers: Mapping[str, str]) -> list[str]:
    metas = joined_headers((meta.get("name") or "", meta.get("content") or "") for meta in tree.metas)
    return opt_outs(headers, metas)


def stated_license(tree: Tree, url: str | None) -> str | None:
    """The link that the page marks as its licence, or else one to a licence of Creative Commons."""
    links = [*tree.find_all("link"), *tree.find("a", "area")]
    # Few links are marked and few pages name Creative Commons at all, which spares reading every link's attributes.
    licences = {at for at, kinds in tree.values_of("rel") if "license" in kinds.lower().split()}
    marked = (at for at in links if at in licences)
    commons = (at for at in links if _COMMONS in tree.get(at, "href")) if _COMMONS in tree.markup.html else ()
    addresses = (absolute(base_of(tree, url or ""), tree.get(at, "href")) for at in chain(marked, commons))
    return next(filter(None, addresses), None)
