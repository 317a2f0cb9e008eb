"""The part of a table of data that lies on one sub-page. It keeps its headers and the cells that span into it."""

from collections.abc import Callable, Sequence
from itertools import groupby

from imgfilter.subpages.atoms import Atoms
from imgfilter.text.tables import Cell, Grid

_SHORT, _LONG = 14, 50  # characters: a shorter cell does not wrap, and a longer one gets a wide column


class TableWriter:
    """`flow` writes atoms inside an element."""

    def __init__(self, atoms: Atoms, grid: Grid, flow: Callable[[Sequence[int], int], str]) -> None:
        self._atoms, self._grid, self._flow = atoms, grid, flow
        self._rows = {row: list(cells) for row, cells in groupby(grid.cells.values(), lambda cell: cell.row)}
        self._spanning = [cell for cell in grid.cells.values() if cell.rows > 1]
        self._header_rows = grid.header_rows if 0 < grid.header_rows < len(grid.rows) else self._styled_header()

    def write(self, atoms: Sequence[int]) -> str:
        holders = self._atoms.tree.enclosing("td", "th")
        own = {cell: list(group) for cell, group in groupby(atoms, lambda atom: holders[self._atoms.owners[atom]])}
        rows = [self._grid.cells[cell].row for cell in own]
        first, stop = max(min(rows), self._header_rows), max(rows) + 1
        head = "".join(
            self._row(self._rows[row], row, self._header_rows, own, is_whole=True) for row in range(self._header_rows)
        )
        carried = [cell for cell in self._spanning if self._header_rows <= cell.row < first < cell.row + cell.rows]
        body = "".join(
            self._row(sorted(self._rows[row] + carried * (row == first), key=lambda cell: cell.column), row, stop, own)
            for row in range(first, stop)
        )
        return (
            f'<div class="scroll"><table>{f"<thead>{head}</thead>" if head else ""}<tbody>{body}</tbody></table></div>'
        )

    def _row(self, cells: list[Cell], row: int, stop: int, own: dict[int, list[int]], *, is_whole: bool = False) -> str:
        """The rows before `stop` are written, so no span goes further."""
        tree, parts = self._atoms.tree, []
        for cell in cells:
            is_repeated = is_whole or cell.row < row
            atoms = self._atoms.atoms_in(cell.element) if is_repeated else own.get(cell.element, [])
            spans = {"rowspan": min(cell.row + cell.rows, stop) - row, "colspan": cell.columns}
            attributes = "".join(f" {name}={span}" for name, span in spans.items() if span > 1)
            length, tag = tree.length_of(cell.element), "th" if is_whole else tree.tags[cell.element]
            attributes += ' class="short"' if length <= _SHORT else ' class="long"' if length > _LONG else ""
            parts.append(f"<{tag}{attributes}>{self._flow(atoms, cell.element)}</{tag}>")
        return f"<tr>{''.join(parts)}</tr>"

    def _styled_header(self) -> int:
        """1 if the first row is bolder or of another colour than the rest, though its cells are no `<th>`."""
        atoms, styles = self._atoms, self._atoms.styles

        def look(row: int) -> set[tuple[int, int]]:
            own = atoms.atoms_in(self._grid.rows[row])
            return {(styles.weights[at], styles.backgrounds[at]) for at in atoms.owners[own.start : own.stop]}

        return int(len(self._rows) > 2 and len(look(0)) == 1 and look(0).isdisjoint(look(1) | look(2)))
