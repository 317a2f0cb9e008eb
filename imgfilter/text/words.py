"""The one tokenizer: `tokens` for matching and indexing, and `words` for keywords and topics."""

import re
import unicodedata
from functools import cache
from typing import Any, NamedTuple

UNSPACED = (
    "\u0e01-\u0e4e\u3005\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U000323af"
)
"""The letters of scripts that put no space between words, as the inside of a character class."""
GAP = "¶"
"""The token that no phrase reaches across."""

_SINGLE = UNSPACED + "\uac00-\ud7a3"  # Korean joins particles to its words
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
_HAN = "[\u3400-\u9fff\U00020000-\U000323af]"
# Not the scripts before Thai, nor punctuation, symbols or emoji. The long ranges of the rest are slow to compile.
_PERHAPS_SINGLE = re.compile("[^\x00-\u0e00\u1e00-\u2bff\U0001f000-\U0001faff]")
# A character with the marks that folding may join to it.
_CLUSTER = re.compile(f".[{_MARKS}\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*", re.DOTALL)
_JOINERS = re.compile("[\xad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]")


class _Grammar(NamedTuple):
    gap: re.Pattern[str]
    token: re.Pattern[str]
    word: re.Pattern[str]


def is_spaced(text: str) -> bool:
    """A quick test that holds for most text in scripts that put spaces between words, and for no other."""
    return text.isascii() or not _PERHAPS_SINGLE.search(text)


@cache
def _grammar(spaced: bool) -> _Grammar:
    """Spaced text does without the rules for single characters, which take most of the time."""
    single = "" if spaced else _SINGLE
    letter = rf"[^\W_{single}]"
    word = rf"{letter}++(?:[{_MARKS}]++{letter}*+)*+(?:\+\++(?![^\W\d])|(?<![^\W_]{{2}})#(?!\w))?"
    gaps, words = [r"\n[^\S\n]*\n\s*"], [word]
    if single:
        gaps.append(rf"(?<=[{single}])\s*+[^\w\s{single}][^\w{single}]*+(?=[{single}])")
        words.append(rf"[{single}]+")
    kinds = word, rf"[{single}{GAP}]", rf"(?<!\.)\.(?={letter})"
    return _Grammar(*(re.compile("|".join(choices)) for choices in (gaps, kinds, words)))


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("tw2s")


class _Simplified(dict[int, str]):
    """Converts one character at a time, so that a word folds alike whatever stands around it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if re.match(_HAN, character):
            # A character's simplified form may itself be the traditional form of another.
            character = _converter().convert(_converter().convert(character))
        self[code] = character
        return character


_SIMPLIFIED = _Simplified()


def _normal(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", _JOINERS.sub("", text).replace("™", " ")).casefold()


def fold(text: str) -> str:
    """Remove the differences of case, width and Chinese script, and soft hyphens.

    >>> fold("Ｗeb 網頁")
    'web 网页'
    """
    text = _normal(text)
    return text if is_spaced(text) else text.translate(_SIMPLIFIED)


def tokens(text: str) -> list[str]:
    """Cut folded text into Latin words, single Chinese or Japanese characters, and dots that lead a word.

    `GAP` stands for a blank line, or for punctuation between Chinese characters. No token holds a space, so an index
    can store the tokens joined by spaces.

    >>> tokens("C++ and Node.js 其中，國家")
    ['c++', 'and', 'node', '.', 'js', '其', '中', '¶', '国', '家']
    """
    grammar = _grammar(is_spaced(folded := fold(text)))
    return grammar.token.findall(grammar.gap.sub(GAP, folded))


def placed_tokens(text: str) -> list[tuple[str, int, int]]:
    """`tokens`, each with its start and end in the text as given. Slower, and meant for showing hits.

    >>> placed_tokens("Große ﬁle")
    [('grosse', 0, 5), ('file', 6, 9)]
    """
    pieces = [(fold(piece[0]), piece.span()) for piece in _CLUSTER.finditer(text)]
    spans = [span for folded, span in pieces for _ in folded]
    grammar = _grammar(is_spaced(whole := "".join(folded for folded, _ in pieces)))
    found = grammar.token.finditer(grammar.gap.sub(lambda gap: GAP.ljust(len(gap[0])), whole))
    return [(token[0], spans[token.start()][0], spans[token.end() - 1][1]) for token in found]


def words(text: str, *, simplify: bool = True) -> list[str]:
    """The words among the tokens, with Chinese characters joined into dictionary words.

    >>> words("Python 機器學習")
    ['python', '机器', '学习']
    """
    text = fold(text) if simplify else _normal(text)
    if is_spaced(text):
        return _grammar(True).word.findall(text)
    found: list[str] = []
    for index, part in enumerate(re.split(rf"([{UNSPACED}]+)", text)):
        if index % 2:
            import rjieba

            found += rjieba.cut(part)
        else:
            found += _grammar(False).word.findall(part)
    return found
