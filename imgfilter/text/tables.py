"""Which tables hold data and do not lay out a page, and where their cells lie."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from imgfilter.text.tree import Tree

MAX_COLUMNS = 200  # a wider table is read as paragraphs
_MAX_ROWSPAN = 65534  # as in the HTML standard
# A table with a fuller cell lays out the page. One that has a row of headers may have fuller cells.
_CELL_BLOCKS, _CELL_LENGTH, _HEADED_FACTOR = 4, 600, 6


class Cell(NamedTuple):
    """`row` and `column` count from 0. `rows` and `columns` are how many it spans."""

    element: int
    row: int
    column: int
    rows: int
    columns: int


@dataclass
class Grid:
    """A table of data. The first `header_rows` of its `rows` name the columns."""

    rows: list[int] = field(default_factory=list)
    cells: dict[int, Cell] = field(default_factory=dict)
    header_rows: int = 0


def grids_of(tree: Tree) -> dict[int, Grid]:
    """By the element of each table of data."""
    if not (cells := tree.find("td", "th")):
        return {}
    tables = tree.enclosing("table")
    layouts = {0, *(tables[tree.parents[inner]] for inner in tree.find("table", "h1"))}
    grids = {}
    for table, own in groupby((cell for cell in cells if tables[cell] not in layouts), tables.__getitem__):
        grid = _grid(tree, list(own))
        if grid and tree.get(table, "role") != "presentation" and _holds_data(tree, grid):
            grids[table] = grid
    return grids


def _grid(tree: Tree, cells: list[int]) -> Grid | None:
    grid, free_from = Grid(), dict[int, int]()  # for each column, the first row that no cell above covers
    for number, (row, members) in enumerate(groupby(cells, tree.parents.__getitem__)):
        own, column = list(members), 0
        if number and tree.parents[row] != tree.parents[grid.rows[-1]]:
            free_from.clear()  # no span leaves its group of rows
        grid.rows.append(row)
        for element in own:
            while free_from.get(column, 0) > number:
                column += 1
            if column >= MAX_COLUMNS:
                return None
            rows, columns = _span(tree, element, "rowspan", _MAX_ROWSPAN), _span(tree, element, "colspan", MAX_COLUMNS)
            grid.cells[element] = Cell(element, number, column, rows, columns)
            free_from.update(dict.fromkeys(range(column, column + columns), number + rows) if rows > 1 else {})
            column += columns
        is_header = tree.tags[tree.parents[row]] == "thead" or all(
            tree.tags[at] == "th" or not tree.length_of(at) for at in own
        )
        grid.header_rows += is_header and grid.header_rows == number
    return grid


def _span(tree: Tree, cell: int, name: str, most: int) -> int:
    stated = tree.get(cell, name)
    return min(int(stated), most) if stated and re.fullmatch(r"[1-9]\d{0,5}", stated) else 1


def _holds_data(tree: Tree, grid: Grid) -> bool:
    """Whether it has rows of short texts side by side."""
    factor = _HEADED_FACTOR if 0 < grid.header_rows < len(grid.rows) else 1
    filled = Counter[int]()
    for cell in grid.cells.values():
        length = tree.length_of(cell.element)
        if length > _CELL_LENGTH * factor or (length and len(tree.blocks_in(cell.element)) > _CELL_BLOCKS * factor):
            return False
        filled[cell.row] += length > 0
    return len(grid.rows) > 1 and sum(count > 1 for count in filled.values()) > (factor == 1)
