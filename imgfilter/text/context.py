"""The visible text that names a picture without being its caption: its card's title, or the headline of its link."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from imgfilter.text.placement import Placement, laid_out, size_of
from imgfilter.text.tree import HEADINGS
from imgfilter.text.vocabulary import Name

_CARD_LENGTH = 700  # characters; a box with more text is a part of the page, and no card
_CARD_RUNS = 40  # of a card, on either side of its picture
_TITLE_LENGTH = 160
_MINOR_SIDE = 0.55  # of a picture's side; a smaller picture in its card is an avatar or a badge
_MINOR_NAMES = Name.ICON | Name.LOGO | Name.AUTHOR | Name.ORNAMENT | Name.PLACEHOLDER
_NEAR_PIXELS = 60

_NO_NAME = re.compile(
    r"\W*(?:(?:read|learn|see|view|find out|show|shop|buy|watch|play|click|add to)\b[\w ]{0,12}|more|details"
    r"|new|hot|sale|prev(?:ious)?|next|video|photos?|gallery|share|close|live"
    r"|(?:查看|了解)?(?:更多|详情|全部)|立即\w{2}|播放|[上下]一[张页个])?\W*",
    re.IGNORECASE,
)
_FIGURES = re.compile(  # a price, a count, a date or a duration
    r"[\W\d]*(?:(?:usd|eur|from|k|m|views?|likes?|comments?|mins?|hours?|days?|ago|am|pm|off|jan|feb|mar|apr|may|jun|jul|aug"
    r"|sep|oct|nov|dec)[a-z]{0,6}[\W\d]*|[元起万亿人次年月日分集期折][\W\d]*){0,4}",
    re.IGNORECASE,
)
_SIDE_NOTE = re.compile(
    r"btn|button|badge|\btags?\b|categor|label|date|time|meta|kicker|eyebrow|rating|count|sub-?t|desc|intro|summary"
)

# What speaks for a line as the picture's name. They were set on every other page of the corpus.
_HEADING, _NAMED_TITLE, _SAME_LINK, _ANY_LINK, _SAYS_ALT = 2.0, 1.5, 2.5, 0.5, 3.0
_LARGE_FONT, _BOLD, _FULL_LENGTH = 3.0, 0.7, 1.0
_SIDE_NOTE_COST, _EACH_LINE_BETWEEN, _EACH_BOX_OUT, _FAR_COST = 2.0, 0.4, 0.8, 2.0
_LEAST_SCORE = 0.0


@dataclass
class _Line:
    """A stretch of a card's text with one link and one style. `owner` holds its longest run."""

    text: str
    owner: int
    run: int


def naming_text(placement: Placement, element: int) -> tuple[str, bool] | None:
    """The text, and whether it is that of the picture's link."""
    tree = placement.tree
    address = placement.destination(element)
    holders = list(_cards(placement, element))
    first = tree.first_runs[element]
    card = tree.runs_in(holders[-1]) if holders else range(0)
    runs = range(max(card.start, first - _CARD_RUNS), min(card.stop, first + _CARD_RUNS))
    lines = list(_lines(placement, element, runs))
    if not lines:  # cards may have no box of their own, or have their pictures in one row and their titles in the next
        around = range(max(first - _CARD_RUNS, 0), min(first + _CARD_RUNS, len(tree.owners)))
        lines = [line for line in _lines(placement, element, around) if _is_paired(placement, element, address, line)]
    if not lines:
        return None
    sizes = [(laid_out(tree, line.owner, "text") or [1] * 7)[4] for line in lines]
    usual_size = max(sum(sizes) / len(sizes), 1)
    before = sum(line.run < first for line in lines)

    def score(at: int) -> float:
        line = lines[at]
        boxes_out = next((out for out, holder in enumerate(holders) if line.run in tree.runs_in(holder)), 0)
        between = at - before if at >= before else before - at - 0.5
        total = _own_score(placement, element, address, line) - _EACH_LINE_BETWEEN * between - _EACH_BOX_OUT * boxes_out
        return total + _LARGE_FONT * min(max(sizes[at] / usual_size - 1, -0.3), 0.5)

    best = max(range(len(lines)), key=score)
    is_link = bool(address) and tree.get(placement.links[lines[best].owner], "href") == address
    return (lines[best].text, is_link) if score(best) >= _LEAST_SCORE else None


def _cards(placement: Placement, element: int) -> Iterator[int]:
    """The boxes around the picture that each add text, as long as they are small and show no other picture."""
    tree, length, count = placement.tree, 0, 1
    for holder in tree.lineage(element):
        pictures = placement.pictures_in(holder)
        if tree.length_of(holder) > _CARD_LENGTH or len(pictures) > _CARD_RUNS or tree.tags[holder] == "body":
            return
        if len(pictures) > count and holder != element:
            owners = (tree.owners[placement.picture_runs[at]] for at in pictures)
            if any(_is_rival(placement, element, other) for other in owners):
                return
        count = len(pictures)
        if tree.length_of(holder) > length:
            length = tree.length_of(holder)
            yield holder


def _is_rival(placement: Placement, element: int, other: int) -> bool:
    """Whether another picture is as much a subject as this one, and no part of the same card."""
    tree, links = placement.tree, placement.links
    if other == element or tree.tags[other] == "noscript" or other <= element < tree.ends[other]:
        return False
    if links[element] and links[other] == links[element]:
        return False
    own, theirs = size_of(tree, element), size_of(tree, other)
    if own and theirs:
        return all(
            side >= _MINOR_SIDE * mine for side, mine in zip(theirs, own, strict=True) if side and mine
        ) and not _lies_on(placement, element, other)
    return (
        tree.tags[other] == tree.tags[element]
        and not (tree.names[other] | tree.names[tree.parents[other]]) & _MINOR_NAMES
    )


def _lies_on(placement: Placement, element: int, other: int) -> bool:
    """As a frame or a shade does."""
    own, theirs = (laid_out(placement.tree, at, "box") for at in (element, other))
    return bool(own and theirs) and placement.tree.tags[other] != placement.tree.tags[element] and _gap(own, theirs) < 0


def _gap(one: list[int], other: list[int]) -> int:
    return max(one[0] - other[2], other[0] - one[2], one[1] - other[3], other[1] - one[3])


def _lines(placement: Placement, element: int, runs: range) -> Iterator[_Line]:
    tree, links = placement.tree, placement.links
    headings, texts, owners = tree.enclosing(*HEADINGS), tree.runs, tree.owners
    breaks = 0

    def unit(run: int) -> tuple[int, ...]:
        nonlocal breaks
        owner = owners[run]
        if texts[run] == "\n":
            owner = tree.parents[owner]
            is_wrapped = owners[run - 1] == owners[min(run + 1, len(owners) - 1)] == owner
            breaks += not is_wrapped or tree.length_of(owner) > _TITLE_LENGTH / 2
        style = laid_out(tree, owner, "text")[4:6]
        if headings[owner]:
            return (headings[owner], links[owner], breaks, *style[:1])
        return (tree.block_at(run), links[owner], breaks, *(style or [owner if tree.get(owner, "class") else 0]))

    for _, group in groupby((run for run in runs if texts[run] not in ("", " ")), unit):
        members = list(group)
        text = " ".join(tree.flow.text[tree.edges[members[0]] : tree.edges[members[-1] + 1]].split())
        longest = max(members, key=lambda run: len(texts[run]))
        is_spoken = (tree.names[owners[longest]] | tree.names[tree.parents[owners[longest]]]) & Name.SPOKEN
        is_in_menu = placement.regions.item(owners[longest]) & ~placement.regions.item(element) & Name.MENU
        if not (is_spoken or is_in_menu or _NO_NAME.fullmatch(text) or (len(text) < 30 and _FIGURES.fullmatch(text))):
            yield _Line(text, owners[longest], longest)


def _is_paired(placement: Placement, element: int, address: str, line: _Line) -> bool:
    """Whether a line outside any card has the picture's link, or is centred right under it."""
    tree = placement.tree
    box, text = laid_out(tree, element, "box"), laid_out(tree, line.owner, "text")
    if address and tree.get(placement.links[line.owner], "href") == address:
        return not (box and text) or _gap(box, text) < _NEAR_PIXELS
    if not (box and text) or (
        placement.kept[line.owner] and placement.page_type == "topic" and not placement.links[line.owner]
    ):
        return False
    return box[0] - 4 <= text[0] and text[2] <= box[2] + 4 and -4 <= text[1] - box[3] < _NEAR_PIXELS / 3


def _own_score(placement: Placement, element: int, address: str, line: _Line) -> float:
    tree, owner = placement.tree, line.owner
    link, text, box = placement.links[owner], laid_out(tree, owner, "text"), laid_out(tree, element, "box")
    around = [
        at for at, _ in zip(tree.lineage(owner), range(3), strict=False) if tree.length_of(at) < 2 * len(line.text) + 10
    ]
    names = 0
    for at in around:
        names |= tree.names[at]
    alt, own = (
        (tree.get(element, "alt") or tree.get(element, "title")).casefold().strip(),
        line.text.casefold().rstrip(".… "),
    )
    size = len(line.text.encode())
    is_side_note = names & (Name.AUTHOR | Name.PRICE | Name.CREDIT) or _SIDE_NOTE.search(
        " ".join(f"{tree.tags[at]} {tree.get(at, 'class')}" for at in around).lower()
    )
    return (
        _HEADING * bool(tree.enclosing(*HEADINGS)[owner])
        + _NAMED_TITLE * bool(names & Name.TITLE)
        + (_SAME_LINK if address and tree.get(link, "href") == address else _ANY_LINK * bool(link))
        + _SAYS_ALT * (2 * len(own) > len(alt) > 0 and own in alt)
        + _BOLD * (text[5] >= 600 if text else tree.enclosing("b", "strong")[owner] > 0)
        + _FULL_LENGTH * min(size / 30, 1)
        - max(len(line.text) - _TITLE_LENGTH / 2, 0) / (_TITLE_LENGTH / 4)
        - _SIDE_NOTE_COST * bool(is_side_note or size < 3 or 3 * sum(map(str.isdigit, own)) > len(own))
        - _FAR_COST * (min(max(_gap(box, text) / _NEAR_PIXELS - 1, 0), 2) if box and text else 0)
    )
