"""The one tokenizer: `tokens` for matching and indexing, and `words` for keywords and topics."""

import re
import unicodedata
from functools import cache
from typing import Any

UNSPACED = (
    "\u0e01-\u0e4e\u3005\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\U00020000-\U000323af"
)
"""The letters of scripts that put no space between words, as the inside of a character class."""
GAP = "¶"
"""The token that no phrase reaches across."""

_SINGLE = UNSPACED + "\uac00-\ud7a3"  # Korean joins particles to its words
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0df3"
_LETTER = rf"[^\W_{_SINGLE}]"
_WORD = rf"{_LETTER}++(?:[{_MARKS}]++{_LETTER}*+)*+(?:\+\++(?![^\W\d])|(?<![^\W_]{{2}})#(?!\w))?"
_TOKEN = re.compile(rf"{_WORD}|[{_SINGLE}{GAP}]|(?<!\.)\.(?={_LETTER})")
_GAPS = re.compile(rf"\n[^\S\n]*\n\s*|(?<=[{_SINGLE}])\s*+[^\w\s{_SINGLE}][^\w{_SINGLE}]*+(?=[{_SINGLE}])")
_UNSPACED_RUN = re.compile(rf"([{UNSPACED}]+)")
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af]+")
# A character with the marks that folding may join to it.
_CLUSTER = re.compile(f".[{_MARKS}\u1160-\u11ff\u3099\u309a\uff9e\uff9f]*", re.DOTALL)
_JOINERS = re.compile("[\xad\u200b-\u200f\u2060\ufe00-\ufe0f\ufeff]")


@cache
def _converter() -> Any:
    import opencc

    return opencc.OpenCC("tw2s")


class _Simplified(dict[int, str]):
    """Converts one character at a time, so that a word folds alike whatever stands around it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if _HAN.match(character):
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
    return text.translate(_SIMPLIFIED) if _HAN.search(text) else text


def tokens(text: str) -> list[str]:
    """Cut folded text into Latin words, single Chinese or Japanese characters, and dots that lead a word.

    `GAP` stands for a blank line, or for punctuation between Chinese characters. No token holds a space, so an index
    can store the tokens joined by spaces.

    >>> tokens("C++ and Node.js 其中，國家")
    ['c++', 'and', 'node', '.', 'js', '其', '中', '¶', '国', '家']
    """
    return _TOKEN.findall(_GAPS.sub(GAP, fold(text)))


def placed_tokens(text: str) -> list[tuple[str, int, int]]:
    """`tokens`, each with its start and end in the text as given. Slower, and meant for showing hits.

    >>> placed_tokens("Große ﬁle")
    [('grosse', 0, 5), ('file', 6, 9)]
    """
    pieces = [(fold(piece[0]), piece.span()) for piece in _CLUSTER.finditer(text)]
    spans = [span for folded, span in pieces for _ in folded]
    gapped = _GAPS.sub(lambda gap: GAP.ljust(len(gap[0])), "".join(folded for folded, _ in pieces))
    return [(token[0], spans[token.start()][0], spans[token.end() - 1][1]) for token in _TOKEN.finditer(gapped)]


def words(text: str, *, simplify: bool = True) -> list[str]:
    """The words among the tokens, with Chinese characters joined into dictionary words.

    >>> words("Python 機器學習")
    ['python', '机器', '学习']
    """
    found: list[str] = []
    for index, part in enumerate(_UNSPACED_RUN.split(fold(text) if simplify else _normal(text))):
        if index % 2:
            import rjieba

            found += rjieba.cut(part)
        else:
            found += re.findall(rf"{_WORD}|[{_SINGLE}]+", part)
    return found
