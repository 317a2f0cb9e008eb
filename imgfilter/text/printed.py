"""The text of a printed page, which comes as lines with boxes: its paragraphs, its article and its captions."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from statistics import median
from typing import NamedTuple

from imgfilter.model import SOFT_HYPHEN, Box, PrintedPage
from imgfilter.text.article import ParsedArticle
from imgfilter.text.parsing import parse
from imgfilter.text.tree import one_line

_CAPTION = re.compile(
    r"(?i:fig(?:ure|ura)?|abb(?:ildung)?|plate|chart|photo|illustration|[图圖図])\.?\s*[A-Z]?\.?\d+(?:[.\-–]\d+)*+[a-z]?"
    r"(?:\s*[:.：．|–—-]|\s*$|\s+(?![a-z所中]))"  # but not a sentence such as "Figure 2 shows"
)
_WORD = re.compile(r"[A-Za-z]{2,}|[\u3040-\u9fff]{1,3}")
_PROSE = re.compile(r"[.:。：]$|^\d+(?:\.\d*)* +[A-Z][a-z]|://")

# In heights of a line.
_PARAGRAPH_GAP, _SHORT_BY, _CAPTION_GAP = 0.65, 4, 7
_LARGER = 1.25  # a line this many times as high is in a larger font
_LONGEST_HEADING = 120  # characters
_LONGEST_LABEL = 4  # words


class Paragraph(NamedTuple):
    box: Box
    text: str
    line_height: int

    @property
    def is_caption(self) -> bool:
        return _CAPTION.match(self.text) is not None

    @property
    def is_label(self) -> bool:
        """Whether it is like what stands along a plot's axis: numbers or a few words, and no sentence or heading."""
        return len(_WORD.findall(self.text)) <= _LONGEST_LABEL and not (self.is_caption or _PROSE.search(self.text))


def paragraphs_of(lines: Sequence[tuple[Box, str]]) -> list[Paragraph]:
    paragraphs = []
    for group in _groups(lines):
        lefts, tops, rights, bottoms = zip(*(box for box, _ in group), strict=True)
        joined = "\n".join(text for _, text in group).replace(f"{SOFT_HYPHEN}\n", "").replace(SOFT_HYPHEN, "-")
        if text := one_line(joined):
            paragraphs.append(Paragraph((min(lefts), min(tops), max(rights), max(bottoms)), text, _height(group[0][0])))
    return paragraphs


def article_of(printed: PrintedPage) -> ParsedArticle:
    """All of the page's text, with a block for each paragraph."""
    usual = median([_height(box) for box, text in printed.lines for _ in text.split()] or [0])
    html = f"<title>{escape(printed.title)}</title>"
    for _, text, height in paragraphs_of(printed.lines):
        is_heading = height > _LARGER * usual and len(text) <= _LONGEST_HEADING and re.search(r"[^\W\d]{2}", text)
        html += f"<h2>{escape(text)}</h2>" if is_heading else f"<p>{escape(text)}</p>"
    tree = parse(html, "")
    return ParsedArticle(tree, list(range(len(tree))), "topic")


def places_of(pictures: Sequence[Box], paragraphs: Sequence[Paragraph]) -> Iterator[tuple[int, str | None]]:
    """For each picture, the offset in the article's text at which it stands, and its caption."""
    for picture in pictures:
        caption = _caption_of(picture, paragraphs, pictures)
        before = [each.text for each in paragraphs[: _following(picture, paragraphs) if caption is None else caption]]
        is_last = len(before) == len(paragraphs)
        yield (
            len("\n\n".join(before if is_last else [*before, ""])),
            None if caption is None else paragraphs[caption].text,
        )


def _caption_of(picture: Box, paragraphs: Sequence[Paragraph], pictures: Sequence[Box]) -> int | None:
    """The number of the paragraph that is the picture's numbered caption: the one under it, or else the one above."""
    captions = [at for at, each in enumerate(paragraphs) if each.is_caption]

    def is_under(at: int, box: Box) -> bool:
        """The panels of one figure share its caption, so it may lie under a further picture."""
        caption, _, height = paragraphs[at]
        if not (_overlap(box, caption) and caption[1] > box[3] - 2 * height):
            return False
        below = (other for other in pictures if box[3] - height < other[1] < box[3] + _CAPTION_GAP * height)
        return caption[1] - box[3] < _CAPTION_GAP * height or any(
            is_under(at, other) for other in below if other[3] > box[3]
        )

    def is_above(at: int) -> bool:
        caption, _, height = paragraphs[at]
        is_near = _overlap(picture, caption) and -height < picture[1] - caption[3] < _CAPTION_GAP / 2 * height
        return is_near and not any(is_under(at, other) for other in pictures)

    under = [at for at in captions if is_under(at, picture)]
    return min(under, key=lambda at: paragraphs[at].box[1]) if under else next(filter(is_above, captions), None)


def _following(picture: Box, paragraphs: Sequence[Paragraph]) -> int:
    """The number of the paragraph that follows the picture in its column."""
    below = [
        at for at, (box, _, height) in enumerate(paragraphs) if _overlap(picture, box) and box[1] > picture[3] - height
    ]
    return min(below, key=lambda at: paragraphs[at].box[1], default=len(paragraphs))


def _groups(lines: Sequence[tuple[Box, str]]) -> Iterator[list[tuple[Box, str]]]:
    group: list[tuple[Box, str]] = []
    for box, text in lines:
        if group and (_CAPTION.match(text) or not _goes_on(group[-1], box)) and not group[-1][1].endswith(SOFT_HYPHEN):
            yield group
            group = []
        group.append((box, text))
    if group:
        yield group


def _goes_on(last: tuple[Box, str], box: Box) -> bool:
    """Whether the line at `box` is where the `last` one wraps to."""
    before, height = last[0], _height(last[0])
    is_alike = _height(box) < _LARGER * height and height < _LARGER * _height(box)
    is_next = -height / 2 < box[1] - before[3] < _PARAGRAPH_GAP * height and _overlap(before, box)
    was_full = before[2] > box[2] - _SHORT_BY * height and before[2] - before[0] > 3 * _SHORT_BY * height
    return is_alike and is_next and was_full


def _height(box: Box) -> int:
    return box[3] - box[1]


def _overlap(first: Box, second: Box) -> bool:
    """Whether they share some columns of pixels."""
    return first[0] < second[2] and second[0] < first[2]
