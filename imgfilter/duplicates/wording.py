"""What one page says that another does not, apart from what mirrors add: a site's name, a notice, a view count."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import urlsplit

from imgfilter.record.article import Article
from imgfilter.text.words import GAP, fold, tokens

# All lengths are in tokens: words, or Chinese characters. They were tuned with `python -m bench.duplicates --half 0`.
_CONTEXT = 3  # a token is shared if it is in a run of this many that the other page has too
_SITE_NAME = 8
_FIELD = 8  # in a sentence this short, such as "Colour: black", one other word is another fact
_NOTICE, _ALL_NOTICES = 50, 100
_SLIP, _SLIP_SHARE = 3, 0.05  # reworded runs this short may make up this share of the text
_REMARK = 12  # what a copy may add besides, such as "Print this page"; half as much in place of other words

_BARS, _DASHES = r"\||_|::|»|·|•", r"\s[-–—]\s|--|——|(?<=[\u4e00-\u9fff])[-—]"
_TITLE_SEPARATOR = re.compile(f"({_BARS}|{_DASHES})")
_SENTENCE_END = re.compile(r"\n|(?<=[.!?]) |。")
_NUMBER = re.compile(r"(?:[$€£¥₹]|(?<!\w)[-−])?\d+(?:[.,]\d+)*%?")

_COUNT = r"(?<![\d.,])\d[\d.,]{0,12}[km万]?\+?"
_COUNTED = "views?|viewed|reads?|hits|visits|visitors|comments?|likes?|shares|replies"
_COUNTED_CHINESE = "浏览|瀏覽|阅读|閱讀|点击|點擊|访问|查看|评论|評論|点赞|人气|播放"
_CHANGING = re.compile(
    rf"{_COUNT}\s{{0,2}}(?:(?:page ?)?(?:{_COUNTED})\b|[次人条个]?(?:{_COUNTED_CHINESE}))"
    rf"|(?:\b(?:{_COUNTED}|view count)|(?:{_COUNTED_CHINESE})[量次数數]{{0,2}})[\s:(]{{0,4}}{_COUNT}"
    r"|(?<!\d)\d{1,3} ?(?:(?:second|min(?:ute)?|hour|day)s? ago|(?:秒|分钟|小时|天)前)"
)
_NOTICE_WORD = re.compile(
    r"\b(?:mirror(?:ed)?|cop(?:y|ied|yright)|archived?|cached?|snapshot|retrieved|syndicated|reproduced|originally"
    r"|re(?:print|post|publish)ed|source:|last (?:updated|modified|edited)|updated:|rights reserved|permission)(?!\w)"
    r"|©|转载|轉載|转自|镜像|鏡像|快照|存档|来源|來源|版权|版權|原文|更新时间|最后更新"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE_OR_ADDRESS = re.compile(
    r"https?://\S+|\b\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?:\d\d(?::\d\d)?|\d{1,4}[年月日]|(?<![\d$€£¥])(?:19|20)\d\d\b"
    rf"|\b\d\d?(?:st|nd|rd|th)? {_MONTH}|\b{_MONTH} \d\d?(?:st|nd|rd|th)?\b"
)


def titles_agree(copy: Article, original: Article) -> bool:
    """Whether the titles are equal but for the name of a site before or after them."""
    hosts = _host(copy), _host(original)
    ours, theirs = fold(copy.title), fold(original.title)
    if not _words(ours) or _words(ours) == _words(theirs):
        return True
    is_one_site, are_two_sites = bool(hosts[0]) and hosts[0] == hosts[1], all(hosts) and hosts[0] != hosts[1]
    # What follows a dash may just as well be a product's colour, above all within one site.
    for longer, shorter in (ours, theirs), (theirs, ours):
        if _words(shorter) in _without_site(longer, at_dashes=not is_one_site):
            return True
    our_cores, their_cores = (set(_without_site(title, at_dashes=are_two_sites)) for title in (ours, theirs))
    # "Tides | Daily" and "Ropes | Daily" agree in the site's name alone, which stands last.
    last = _words(_TITLE_SEPARATOR.split(ours)[-1])
    return not is_one_site and bool(our_cores & their_cores - {last})


def _without_site(title: str, *, at_dashes: bool) -> Iterator[tuple[str, ...]]:
    """The title without its first part, and without its last, where that could be a site's name."""
    pieces = _TITLE_SEPARATOR.split(title)
    if len(pieces) == 1:
        return
    for site, separator, rest in (pieces[0], pieces[1], pieces[2:]), (pieces[-1], pieces[-2], pieces[:-2]):
        is_name = len(_words(site)) <= _SITE_NAME and not re.search(r"\b\d", site)
        if is_name and (at_dashes or re.fullmatch(_BARS, separator)):
            yield _words(" ".join(rest))


def _host(article: Article) -> str:
    try:
        return urlsplit(article.url or "").netloc
    except ValueError:
        return ""


def _words(text: str) -> tuple[str, ...]:
    return tuple(token for token in tokens(text) if token not in (GAP, "."))


@dataclass(frozen=True)
class _Sentence:
    length: int
    is_notice: bool


@dataclass(frozen=True)
class _Text:
    """A page's text without its headline and what changes from visit to visit. Each word has its sentence."""

    words: list[str]
    sentences: list[_Sentence]
    numbers: Counter[str]

    def runs(self) -> list[tuple[str, ...]]:
        return list(zip(*(self.words[start:] for start in range(_CONTEXT)), strict=False))


def _read(article: Article) -> _Text:
    text = _Text([], [], Counter())
    for sentence in _SENTENCE_END.split(_CHANGING.sub(" ", fold(article.text.removeprefix(f"{article.title}\n")))):
        words = _words(sentence)
        if is_notice := len(words) <= _NOTICE and bool(_NOTICE_WORD.search(sentence)):
            words = _words(sentence := _DATE_OR_ADDRESS.sub(" ", sentence))
        text.words.extend(words)
        text.sentences.extend([_Sentence(len(words), is_notice)] * len(words))
        text.numbers.update(_NUMBER.findall(sentence))
    return text


def _own_passages(ours: _Text, theirs: _Text) -> Iterator[range]:
    """The places of the words that are only ours, passage by passage."""
    known, is_own = set(theirs.runs()), [True] * len(ours.words)
    for start, run in enumerate(ours.runs()):
        if run in known:
            is_own[start : start + _CONTEXT] = [False] * _CONTEXT
    for own, places in groupby(range(len(is_own)), is_own.__getitem__):
        if own:
            start, *rest = places
            yield range(start, start + 1 + len(rest))


def adds_nothing(copy: Article, original: Article) -> bool:
    """Whether the copy has no number, no field's value and no passage that the original lacks."""
    ours, theirs = _read(copy), _read(original)
    if ours.numbers - theirs.numbers:
        return False
    # Where both go their own way after the same word, one says something in place of the other.
    forks = {tuple(theirs.words[passage.start - 1 : passage.start]) for passage in _own_passages(theirs, ours)}
    notices = slips = remarks = 0
    for passage in _own_passages(ours, theirs):
        plain = [place for place in passage if not ours.sentences[place].is_notice]
        notices += len(passage) - len(plain)
        if not plain:
            continue
        replaces = tuple(ours.words[passage.start - 1 : passage.start]) in forks
        is_field = any(ours.sentences[place].length <= _FIELD for place in plain)
        if replaces and (is_field or any(_NUMBER.search(ours.words[place]) for place in plain)):
            return False
        if len(plain) <= _SLIP:
            slips += len(plain)
        else:
            remarks += len(plain) * (2 if replaces else 1)
    return notices <= _ALL_NOTICES and slips <= max(_SLIP, _SLIP_SHARE * len(ours.words)) and remarks <= _REMARK
