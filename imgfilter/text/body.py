"""Which blocks are a page's body, and what type of page that makes it."""

from typing import Literal, TypeAlias

from imgfilter.text.regions import find_regions
from imgfilter.text.tree import Tree

PageType: TypeAlias = Literal["topic", "hub", "image"]


def find_body(tree: Tree) -> tuple[list[int], PageType]:
    regions = find_regions(tree, set(tree.find("html", "body")))
    return [index for index, block in enumerate(tree) if block.text and not regions[block.box]], "topic"
