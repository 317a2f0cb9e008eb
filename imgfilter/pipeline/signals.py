"""What a page says about the use of its pictures."""

import re
from itertools import chain

from imgfilter.text.links import absolute, base_of
from imgfilter.text.tree import Tree

OPT_OUTS = ("noai", "noimageai", "noimageindex")

# A header may address one crawler, as in "googlebot: noimageindex".
_OTHER_AGENT = re.compile(r"^\s*(?!imgfilter|max-|unavailable_after)[\w-]+\s*:.*", re.IGNORECASE | re.MULTILINE)


def opt_outs(header: str, metas: str = "") -> list[str]:
    """The opt-outs in an X-Robots-Tag header and in the content of robots meta tags.

    >>> opt_outs("googlebot: noai", "index, NoImageAI")
    ['noimageai']
    """
    words = re.findall(r"[\w-]+", f"{_OTHER_AGENT.sub('', header)} {metas}".lower())
    return [signal for signal in OPT_OUTS if signal in words]


def stated_opt_outs(tree: Tree, header: str) -> list[str]:
    ours = (meta for meta in tree.metas if (meta.get("name") or "").lower() in ("robots", "imgfilter"))
    return opt_outs(header, " ".join(meta.get("content") or "" for meta in ours))


def stated_license(tree: Tree, url: str | None) -> str | None:
    """The link that the page marks as its licence, or else one to a licence of Creative Commons."""
    links = [*tree.relations, *(tree.attributes[element] for element in tree.find("a", "area"))]
    marked = (link for link in links if "license" in (link.get("rel") or "").lower().split())
    commons = (link for link in links if "//creativecommons.org/licenses/" in (link.get("href") or ""))
    addresses = (absolute(base_of(tree, url or ""), link.get("href") or "") for link in chain(marked, commons))
    return next(filter(None, addresses), None)
