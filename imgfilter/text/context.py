"""The visible text that names a picture without being its caption: its card's title, or the headline of its link."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from imgfilter.text.cards import card_boxes, gap
from imgfilter.text.placement import Placement, laid_out
from imgfilter.text.tree import HEADINGS
from imgfilter.text.vocabulary import BOLD_WEIGHT, Name

_CARD_RUNS = 30  # of a card, on either side of its picture
_TITLE_LENGTH, _LABEL_LENGTH = 80, 32  # characters
_NEAR_PIXELS, _SLACK_PIXELS = 60, 4
_NAMING_LEVELS = 3  # of elements whose names describe a line

_NO_NAME = re.compile(
    r"\W*(?:(?:read|learn|see|view|find out|show|shop|buy|watch|play|click|add to)\b[\w ]{0,12}|more|details"
    r"|new|hot|sale|prev(?:ious)?|next|video|photos?|gallery|share|close|live"
    r"|(?:查看|了解)?(?:更多|详情|全部)|立即\w{2}|播放|搜索|换一[批换]|[上下]一[张页个])?\W*",
    re.IGNORECASE,
)
_FIGURES = re.compile(  # a price, a count, a date or a duration
    r"[\W\d]*(?:(?:usd|eur|from|k|m|views?|likes?|comments?|mins?|hours?|days?|ago|am|pm|off|jan|feb|mar|apr|may|jun|jul|aug"
    r"|sep|oct|nov|dec)[a-z]{0,6}[\W\d]*|[元起万亿人次年月日分集期折][\W\d]*){0,4}",
    re.IGNORECASE,
)
_DIGIT = re.compile(r"\d")
_SIDE_NOTES = Name.AUTHOR | Name.PRICE | Name.CREDIT | Name.SIDE_NOTE

# What speaks for and against a line as the picture's name.
_HEADING, _NAMED_TITLE, _SAME_LINK, _ANY_LINK, _SAYS_ALT = 2.0, 1.5, 2.5, 0.5, 3.0
_LARGE_FONT, _BOLD, _FULL_LENGTH = 3.0, 0.7, 1.0
_SIDE_NOTE_COST, _EACH_LINE_BETWEEN, _EACH_BOX_OUT, _FAR_COST = 2.0, 0.4, 0.8, 2.0


class _Line(NamedTuple):
    """A stretch of text with one link and one style. `owner` holds its longest run, and `layout` is that one's."""

    text: str
    owner: int
    run: int
    layout: list[int]


def is_wording(text: str) -> bool:
    """Whether a line could name something, which a price, a date or "Read more" cannot."""
    if len(text) >= _LABEL_LENGTH:
        return True
    is_figures = _DIGIT.search(text) and _FIGURES.fullmatch(text)  # "Music" starts as a unit does
    return not (is_figures or _NO_NAME.fullmatch(text))


def naming_text(placement: Placement, element: int) -> tuple[str, bool] | None:
    """The text, and whether it is that of the picture's link."""
    return _Search(placement, element).best()


class _Search:
    def __init__(self, placement: Placement, element: int) -> None:
        self._placement, self._tree, self._element = placement, (tree := placement.tree), element
        self._links, self._headings = placement.links, tree.enclosing(*HEADINGS)
        self._bold = tree.enclosing("b", "strong")
        self._address, self._box = placement.destination(element), laid_out(tree, element, "box")
        self._alt = (tree.get(element, "alt") or tree.get(element, "title")).casefold().strip()
        self._cards = [tree.runs_in(holder) for holder in card_boxes(placement, element)]

    def best(self) -> tuple[str, bool] | None:
        first, card = self._tree.first_runs[self._element], self._cards[-1] if self._cards else range(0)
        lines = list(self._lines(range(max(card.start, first - _CARD_RUNS), min(card.stop, first + _CARD_RUNS))))
        if not lines and (self._address or self._box):
            # Cards may have no box of their own, or have their pictures in one row and their titles in the next.
            around = range(max(first - _CARD_RUNS, 0), min(first + _CARD_RUNS, len(self._tree.owners)))
            lines = list(self._lines(filter(self._is_paired, around) if self._box else self._with_own_link(around)))
        if not lines:
            return None
        sizes = [max(line.layout[4], 1) if line.layout else 1 for line in lines]
        usual_size, before = sum(sizes) / len(sizes), sum(line.run < first for line in lines)
        scores = [
            self._score(line)
            + _LARGE_FONT * min(max(size / usual_size - 1, -0.3), 0.5)
            - _EACH_LINE_BETWEEN * (at - before if at >= before else before - at - 0.5)
            for at, (line, size) in enumerate(zip(lines, sizes, strict=True))
        ]
        line = lines[scores.index(max(scores))]
        return (line.text, self._has_own_link(line.owner)) if max(scores) >= 0 else None

    def _has_own_link(self, owner: int) -> bool:
        return self._tree.hrefs[self._links[owner]] == self._address != ""

    def _with_own_link(self, runs: range) -> list[int]:
        hrefs, links, owners = self._tree.hrefs, self._links, self._tree.owners
        return [run for run in runs if hrefs[links[owners[run]]] == self._address]

    def _lines(self, runs: Iterable[int]) -> Iterator[_Line]:
        tree, links, headings, regions = self._tree, self._links, self._headings, self._placement.regions
        shown, edges, owners, breaks = tree.flow.text, tree.edges, tree.owners, 0
        texts = {run: text for run in runs if (text := shown[edges[run] : edges[run + 1]]) not in ("", " ")}

        def line_of(run: int) -> tuple[object, ...]:
            nonlocal breaks
            owner = owners[run]
            if texts[run] == "\n":  # a title may be broken by hand
                owner = tree.parents[owner]
                is_wrapped = owners[run - 1] == owners[min(run + 1, len(owners) - 1)] == owner
                breaks += not is_wrapped or tree.length_of(owner) > _TITLE_LENGTH
            font = laid_out(tree, owner, "text")[4:6] if self._box else None
            if headings[owner]:
                return headings[owner], links[owner], breaks, font and font[0]
            return tree.block_at(run), links[owner], breaks, font or (owner in tree.classed and owner)

        for _, group in groupby(texts, line_of):
            own = list(group)
            text = " ".join(shown[edges[own[0]] : edges[own[-1] + 1]].split())
            run = max(own, key=lambda run: len(texts[run])) if len(own) > 1 else own[0]
            owner = owners[run]
            is_sentence = len(text) > _TITLE_LENGTH and text.endswith((".", "。")) and not links[owner]
            is_unseen = regions.item(owner) & ~regions.item(self._element) & (Name.MENU | Name.SPOKEN)
            if not (is_sentence or is_unseen) and is_wording(text):
                yield _Line(text, owner, run, laid_out(tree, owner, "text"))

    def _is_paired(self, run: int) -> bool:
        """Whether a run outside any card has the picture's link, or stands right under it and is no wider."""
        placement, owner, box = self._placement, self._tree.owners[run], self._box
        text = laid_out(self._tree, owner, "text")
        if self._has_own_link(owner):
            return not text or gap(box, text) < _NEAR_PIXELS
        if not text or (placement.kept[owner] and placement.page_type == "topic" and not self._links[owner]):
            return False
        is_within = box[0] - _SLACK_PIXELS <= text[0] and text[2] <= box[2] + _SLACK_PIXELS
        return is_within and -_SLACK_PIXELS <= text[1] - box[3] < _NEAR_PIXELS / 3

    def _score(self, line: _Line) -> float:
        tree, (text, owner, run, layout) = self._tree, line
        names, holder = 0, owner
        for _ in range(_NAMING_LEVELS):
            if tree.length_of(holder) > 2 * len(text) + 10:  # it holds more than the line
                break
            names, holder = names | tree.names[holder], tree.parents[holder]
        own, size = text.casefold().rstrip(".… "), len(text.encode())
        is_side_note = names & _SIDE_NOTES or size < 3 or text.endswith(":") or 3 * len(_DIGIT.findall(own)) > len(own)
        is_bold = layout[5] >= BOLD_WEIGHT if layout else self._bold[owner] > 0
        distance = gap(self._box, layout) / _NEAR_PIXELS if self._box and layout else 0
        return (
            _HEADING * bool(self._headings[owner])
            + _NAMED_TITLE * bool(names & Name.TITLE)
            + (_SAME_LINK if self._has_own_link(owner) else _ANY_LINK * bool(self._links[owner]))
            + _SAYS_ALT * (2 * len(own) > len(self._alt) > 0 and own in self._alt)
            + _BOLD * is_bold
            + _FULL_LENGTH * min(size / _LABEL_LENGTH, 1)
            - 2 * max(len(text) / _TITLE_LENGTH - 1, 0)
            - _SIDE_NOTE_COST * bool(is_side_note)
            - _EACH_BOX_OUT * (len(self._cards) > 1 and sum(run not in card for card in self._cards[:-1]))
            - _FAR_COST * min(max(distance - 1, 0), 2)
        )
