"""A page's headline. Its `<title>` is written for search engines, so it mostly tells which heading that is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from imgfilter.text.links import is_home
from imgfilter.text.tree import Tree, one_line
from imgfilter.text.words import GAP, is_spaced, tokens

_SEPARATOR = re.compile(r"\s+[-–—·•»/]+\s+|\s*(?:[|｜_]|::|--|——)\s*|(?<=[\u4e00-\u9fff])[-－—](?=\D)")
_MOST_RUNS = 50  # an unclosed heading holds the rest of the page
_LABEL_LENGTH = 20  # characters that a label such as "[edit]" may add
_BEFORE_BODY, _INTO_BODY = 20, 8  # blocks between a headline and the body's start

# A heading's likeness to the titles counts from 0 to 1, and these add to it.
_FIRST_LEVEL, _NEAR_BODY, _LEADS_BODY = 0.5, 0.15, 0.3
_LEAST_SCORE = 0.9
_MOST_FIRSTS = 3  # a page with more <h1> uses them for its sections


class Title(NamedTuple):
    """`headline` is the element that shows it."""

    text: str
    headline: int | None


def find_title(tree: Tree, body: Sequence[int], stated: Sequence[str], site: str) -> Title:
    """`stated` are the page's titles, the most trusted first, and `site` is its site's name. Each may be empty."""
    titles = [_SEPARATOR.split(title) for title in stated if title]
    own = [_own_part(parts, site) for parts in titles]
    forms = {_words(form) for parts in titles for form in (parts[0], " ".join(parts[:-1]))} | set(map(_words, own))
    sites = {_words(site), *(_words(parts[-1]) for parts in titles if parts[-1] not in own)}
    if (headline := _best_heading(tree, body, forms, sites)) is None:
        return Title(next(filter(None, own or map(tree.text_in, tree.find("h1"))), ""), None)
    # Labels such as "Thread:", "[edit]" and "¶" stand in elements of their own.
    pieces = (one_line(tree.run(run)) for run in tree.runs_in(headline))
    bare = max((piece for piece in pieces if _words(piece) in forms - sites), key=len, default="")
    whole = tree.text_in(headline)
    return Title(whole.rstrip("¶ ") if not bare or _words(whole) in forms - {_words(bare)} else bare, headline)


def _best_heading(
    tree: Tree, body: Sequence[int], forms: set[frozenset[str]], sites: set[frozenset[str]]
) -> int | None:
    anchors = tree.enclosing("a")

    def names_site(heading: int) -> bool:
        return any(is_home(tree.hrefs[anchors[tree.owners[run]]]) for run in tree.runs_in(heading))

    # A heading below the first level must be much like a title, so its length tells whether it is worth reading.
    lengths = [*map(_letters, forms)] or [0]
    least, most = min(lengths) / 2, 3 * max(lengths) + _LABEL_LENGTH
    fitting = (at for at in tree.find("h1", "h2", "h3") if least <= tree.length_of(at) <= most or tree.tags[at] == "h1")
    texts = {at: tree.text_in(at) for at in fitting if len(tree.runs_in(at)) < _MOST_RUNS}
    known = frozenset[str]().union(*forms)
    texts = {at: text for at, text in texts.items() if tree.tags[at] == "h1" or _may_be_like(text, known)}
    headings = {
        at: words for at, text in texts.items() if (words := _words(text)) and words not in sites and not names_site(at)
    }
    kept, start = set(body), body[0] if body else 0
    kept_firsts = [at for at in headings if tree.tags[at] == "h1" and kept.intersection(tree.blocks_in(at))]
    first_level = _FIRST_LEVEL / (2 if sum(tree.tags[at] == "h1" for at in headings) > _MOST_FIRSTS else 1)

    def score(heading: int) -> float:
        words, block = headings[heading], tree.blocks_in(heading)[0]
        return (
            max((2 * len(words & form) / (len(words) + len(form)) for form in forms), default=0)
            + first_level * (tree.tags[heading] == "h1")
            + _NEAR_BODY * (start - _BEFORE_BODY <= block <= start + _INTO_BODY)
            + _LEADS_BODY * (kept_firsts == [heading] and block in body[:_INTO_BODY])
        )

    best = max(headings, key=score, default=None)
    return best if best is not None and score(best) >= _LEAST_SCORE else None


def _letters(words: frozenset[str]) -> int:
    return sum(map(len, words))


def _may_be_like(text: str, known: frozenset[str]) -> bool:
    """A quick test, which fails only for plain text of which under a third of the words are known."""
    words = text.lower().split()
    return not is_spaced(text) or 3 * sum(word in known or not _is_plain(word) for word in words) >= len(words)


def _is_plain(word: str) -> bool:
    """Whether it is its own token."""
    return word.isalnum() and word.isascii()


def _own_part(parts: Sequence[str], site: str) -> str:
    """The site's name and sections stand beside the title, and are shorter."""
    own = [part for part in parts if part != site] or parts
    return own[0] if 2 * len(own[0]) >= max(map(len, own)) else max(own, key=len)


def _words(text: str) -> frozenset[str]:
    return frozenset(tokens(text)) - {GAP, "."}
