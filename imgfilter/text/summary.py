"""Keywords and an abstract, from the body itself."""

import re
from collections import Counter
from itertools import filterfalse

from imgfilter.text.words import is_spaced, words

KEYWORDS = 10
TITLE_WEIGHT = 3
ABSTRACT_LENGTH = 300
_PARAGRAPH_BYTES = 80  # shorter blocks are headings and bylines
_SAMPLE = 30_000  # characters; a longer text says nothing new about its subject

_STOP_WORDS = """about above after again against all also always among and another any are aren around back because been
    before being below between both but came can cannot come could couldn did didn does doesn doing don done down during
    each either else even ever every few first for from further get gets getting going got had has hasn have haven
    having her here hers him his how however into isn its itself just last less let like made make makes many may might
    more most much must need never new next nor not now off often once one only onto other others our ours out over own
    per really said same say says see she should since some still such take than that the their theirs them then there
    these they thing things this those though three through too two under until upon use used using very via want was
    wasn way well were what when where whether which while who whom whose why will with within without won would yes yet
    you your yours am an as at be by do go he if in is it ll me my no of on or re so to up us ve we
    一个 一些 一种 一样 一直 不过 不是 不能 不会 东西 为了 之后 之前 也是 于是 什么 今天 他们 以及 以后 以上
    但是 你们 其中 其他 其实 只是 只有 可以 可能 同时 因为 因此 如果 如何 对于 就是 已经 并且 应该 很多 怎么
    我们 或者 所以 所有 时候 是否 有些 根据 没有 然后 现在 由于 目前 知道 而且 而是 能够 自己 虽然 表示 记者
    认为 还是 还有 这个 这些 这么 这是 这样 这种 这里 进行 通过 那么 那个 那些 需要 非常 觉得 成为 作为 包括
    关于"""
_STOPS = frozenset(_STOP_WORDS.split())
_STOP_BYTES = frozenset(word.encode() for word in _STOPS)
_SEPARATORS = bytes(code if code > 127 or chr(code).isalnum() or chr(code) in "+#" else 32 for code in range(256))
_FREQUENT_PIECES = 6 * KEYWORDS


def keywords_of(title: str, text: str) -> list[str]:
    """The most frequent words that mean something, in lower case and in the page's own script."""
    sample = text[:_SAMPLE]
    counts = Counter(words(title, simplify=False) * TITLE_WEIGHT)
    if is_spaced(sample):
        # Cutting at white space and punctuation is far quicker than `words`, which then reads only the frequent pieces.
        pieces = Counter(filterfalse(_STOP_BYTES.__contains__, sample.lower().encode().translate(_SEPARATORS).split()))
        for piece, count in pieces.most_common(_FREQUENT_PIECES):
            for word in [piece.decode()] if piece.isalnum() else words(piece.decode(), simplify=False):
                counts[word] += count
    else:
        counts.update(words(sample, simplify=False))
    found: list[str] = []
    for word, _ in counts.most_common():
        if len(word) > 1 and not (
            word in _STOPS or word.isdigit() or (not word.isascii() and _STOPS.issuperset(words(word)))
        ):
            found.append(word)
            if len(found) == KEYWORDS:
                break
    return found


def abstract_of(title: str, text: str) -> str:
    """The opening sentences."""
    blocks = [block for block in text[:_SAMPLE].split("\n\n") if block != title]
    prose = [block for block in blocks if len(block.encode()) >= _PARAGRAPH_BYTES]
    opening = " ".join(" ".join(prose or blocks).split())
    if len(opening) <= ABSTRACT_LENGTH:
        return opening
    if sentences := re.match(r".{40,}(?:[.!?](?= )|[。！？])", opening[:ABSTRACT_LENGTH]):
        return sentences[0]
    return re.sub(r" \w{0,20}$", "", opening[: ABSTRACT_LENGTH - 1]) + "…"
