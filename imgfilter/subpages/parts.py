"""What splitting gives."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from imgfilter.model import Box, Resource

Method: TypeAlias = Literal["default", "classic"]

_PICTURE_SOURCE = re.compile(r'(?<=<img src=")[^"]+')

SCREENS_PER_PAGE = 1.5


def least_area(screen: tuple[int, int]) -> int:
    """`St`, the area at which a sub-page is full."""
    return round(SCREENS_PER_PAGE * screen[0] * screen[1])


@dataclass(frozen=True)
class SemanticBlock:
    """A part of the page as a reader sees it, such as a menu or an article. `box` is in CSS pixels.

    An oversized one is cut into pieces, which share their `number`. `is_main` marks the main content.
    """

    text: str
    box: Box
    number: int
    is_main: bool

    @property
    def area(self) -> int:
        x0, y0, x1, y1 = self.box
        return (x1 - x0) * (y1 - y0)


@dataclass(frozen=True)
class Section:
    """An entry in the contents. `anchor` is the id of the place on its sub-page where it starts."""

    label: str
    anchor: str


@dataclass(frozen=True)
class SubPage:
    """One of the linked pages. `file` is its name in the site, where `markup` finds `pictures` by their names.

    `title` is the whole page's, `sections` are this sub-page's entries in the contents, and `label` is the first.
    """

    file: str
    label: str
    title: str = field(repr=False)
    blocks: tuple[SemanticBlock, ...] = field(repr=False)
    markup: str = field(repr=False)
    pictures: Mapping[str, Resource] = field(repr=False)
    sections: tuple[Section, ...] = field(default=(), repr=False)

    @property
    def html(self) -> str:
        """The sub-page with its pictures inside it."""

        def inline(name: re.Match[str]) -> str:
            picture = self.pictures[name[0]]
            return f"data:{picture.content_type};base64,{base64.b64encode(picture.body).decode()}"

        return _PICTURE_SOURCE.sub(inline, self.markup)

    @property
    def text(self) -> str:
        return "\n\n".join(block.text for block in self.blocks if block.text)

    @property
    def area(self) -> int:
        """The sum of its blocks' boxes on the desktop page, in square CSS pixels."""
        return sum(block.area for block in self.blocks)
