"""How a site says that its pictures are not to be collected."""

import re
from collections.abc import Mapping

SIGNALS = "noai", "noimageai", "noimageindex", "tdm-reservation"
HEADERS = "x-robots-tag", "tdm-reservation"

_OUR_AGENTS = frozenset({"imgfilter", "*", "all", "robots"})
# "max-snippet: 20" is a directive with a value, and "googlebot: noindex" is one for a single crawler.
_AGENT = re.compile(r"\s*(?!max-|unavailable_after)([a-z*][\w.*-]*)\s*:(.*)")


def opt_outs(headers: Mapping[str, str], metas: Mapping[str, str] | None = None) -> list[str]:
    r"""The signals in a response's headers and in its page's meta tags. A line break parts repeated headers.

    >>> opt_outs({"x-robots-tag": "googlebot: noai\nbingbot: nofollow, imgfilter: noimageindex"})
    ['noimageindex']
    >>> opt_outs({"tdm-reservation": "1"}, {"robots": "index, NoImageAI"})
    ['noimageai', 'tdm-reservation']
    """
    metas = metas or {}
    found = set(re.findall(r"[\w-]+", f"{metas.get('robots', '')} {metas.get('imgfilter', '')}".lower()))
    for line in headers.get("x-robots-tag", "").lower().splitlines():
        is_ours = True
        for directive in line.split(","):
            if addressed := _AGENT.match(directive):
                is_ours, directive = addressed[1] in _OUR_AGENTS, addressed[2]
            words = set(re.findall(r"[\w-]+", directive))
            # A proxy may have joined a header for one crawler and a header for all into one line. Search engines do
            # not read the two AI signals, so after a comma those are taken to be for all.
            found |= words if is_ours else set() if addressed else words & {"noai", "noimageai"}
    # By TDMRep, the page's own word overrides its header's.
    if "1" in re.split(r"[\s,]+", metas.get("tdm-reservation") or headers.get("tdm-reservation", "")):
        found.add("tdm-reservation")
    return [signal for signal in SIGNALS if signal in found]
