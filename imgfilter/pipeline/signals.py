"""What a page says about the use of its pictures."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser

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


def read_signals(html: str, url: str | None, header: str) -> tuple[str | None, list[str]]:
    """The page's licence link and its opt-outs."""
    tree = LexborHTMLParser(html)
    metas = tree.css("meta[name=robots i], meta[name=imgfilter i]")
    robots = opt_outs(header, " ".join(meta.attributes.get("content") or "" for meta in metas))
    link = tree.css_first("[rel~=license i][href]") or tree.css_first('a[href*="//creativecommons.org/licenses/"]')
    base = tree.css_first("base[href]")
    with suppress(ValueError):
        if link and (target := (link.attributes["href"] or "").strip()):
            return urljoin(urljoin(url or "", base.attributes["href"] if base else ""), target), robots
    return None, robots
