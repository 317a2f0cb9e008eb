"""The text that names a picture on a screenshot: the lines under its box, or beside it."""

from collections.abc import Sequence

from imgfilter.model import Box
from imgfilter.text.context import is_wording
from imgfilter.text.tree import one_line

Line = tuple[Box, str]

# In heights of a line: how far from the picture the text may start, and how far apart a card's lines may be.
_GAP_UNDER, _GAP_BESIDE, _LINE_GAP, _WRAP_GAP = 1.6, 2.5, 1.5, 0.6
_CARD_LINES = 4  # among which its title is
_LARGER = 1.2  # a line this many times as high is in a larger font
_FULL_LINE = 0.7  # of the widest; a shorter line ends its text
_MOST_LINES, _MOST_CHARACTERS = 3, 200  # a longer text is a paragraph, and names nothing


def naming_lines(box: Box, lines: Sequence[Line], pictures: Sequence[Box]) -> str | None:
    """`lines` are all that OCR read, and `pictures` all the boxes on the screenshot."""
    free = sorted(
        (line for line in lines if not any(_holds(other, line[0]) for other in pictures)), key=lambda line: line[0][1]
    )
    for stack in (_stack([line for line in free if _is_under(box, line[0])], box[3], _GAP_UNDER), _beside(box, free)):
        worded = [at for at, (_, text) in enumerate(stack[:_CARD_LINES]) if is_wording(text)]
        if worded:
            tallest = max(_height(stack[at][0]) for at in worded)
            return _wrapped(stack, next(at for at in worded if _height(stack[at][0]) * _LARGER > tallest), box)
    return None


def _height(box: Box) -> int:
    return box[3] - box[1]


def _holds(picture: Box, line: Box) -> bool:
    return picture[0] <= (line[0] + line[2]) / 2 < picture[2] and picture[1] <= (line[1] + line[3]) / 2 < picture[3]


def _is_under(picture: Box, line: Box) -> bool:
    slack = _height(line)
    return line[1] > picture[3] - slack / 2 and line[0] > picture[0] - slack and line[2] < picture[2] + slack


def _beside(picture: Box, lines: list[Line]) -> list[Line]:
    """The lines that start just right of the picture, within its height."""
    near = [
        (box, text)
        for box, text in lines
        if -_height(box) < box[0] - picture[2] < _GAP_BESIDE * _height(box)
        and picture[1] - _height(box) < box[1] < picture[3]
    ]
    return _stack(near, near[0][0][1], _LINE_GAP) if near else []


def _stack(lines: list[Line], top: int, first_gap: float) -> list[Line]:
    """Those that follow one another closely from `top` down."""
    stack: list[Line] = []
    for box, text in lines:
        if box[1] - top > (_LINE_GAP if stack else first_gap) * _height(box):
            break
        stack.append((box, text))
        top = box[3]
    return stack


def _wrapped(stack: list[Line], start: int, picture: Box) -> str | None:
    """The line at `start`, with those onto which it wraps."""
    own, widest = [stack[start]], max(picture[2] - picture[0], *(box[2] - box[0] for box, _ in stack))
    for box, text in stack[start + 1 :]:
        last = own[-1][0]
        is_alike = _height(box) < _LARGER * _height(last) and _height(last) < _LARGER * _height(box)
        is_next = box[1] - last[3] < _WRAP_GAP * _height(last) and last[2] - last[0] > _FULL_LINE * widest
        if not (is_alike and is_next and is_wording(text)):
            break
        own.append((box, text))
    text = one_line("\n".join(text for _, text in own))
    return text if len(own) <= _MOST_LINES and len(text) <= _MOST_CHARACTERS else None
