"""The stated method: join blocks along the edges of their complete graph, from the most alike to the least."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Row = NDArray[np.float32]

_KEPT_ROWS = 512


def join_alike(areas: Sequence[int], differences: Callable[[int], Row], least_area: int) -> list[list[int]]:
    """Kruskal's components, where one that reaches `least_area` joins nothing more. A remainder comes last.

    `differences(block)` gives the edges from one block to all. They are never held or sorted together: two components
    that are each other's nearest would be joined before any other edge touched them, so a chain of nearest neighbours
    finds the same joins in linear memory.
    """
    members, sizes = {block: [block] for block in range(len(areas))}, list(areas)
    homes, barred = np.arange(len(areas)), np.zeros(len(areas), np.float32)
    rows: dict[int, Row] = {}
    finished: list[list[int]] = []

    def take_row(component: int) -> Row:
        if (row := rows.pop(component, None)) is None:
            row = np.full(len(areas), np.inf, np.float32)
            for block in members[component]:
                np.minimum(row, differences(block), out=row)
            row[members[component]] = np.inf
        return row

    def keep_row(component: int, row: Row) -> None:
        rows[component] = row
        if len(rows) > _KEPT_ROWS:
            del rows[min(rows, key=lambda kept: len(members[kept]))]  # the cheapest to work out again

    def finish(component: int) -> None:
        finished.append(sorted(members.pop(component)))
        barred[finished[-1]] = np.inf

    for block in [block for block, area in enumerate(areas) if area >= least_area]:
        finish(block)
    chain: list[int] = []
    while len(members) > 1:
        chain = chain or [next(iter(members))]
        row = take_row(chain[-1]) + barred
        nearest = int(row.argmin())
        if len(chain) == 1 or row[nearest] < row[members[chain[-2]]].min():
            keep_row(chain[-1], row)
            chain.append(int(homes[nearest]))
            continue
        other, component = chain.pop(), chain.pop()
        row = np.minimum(row, take_row(component))
        members[component] += members.pop(other)
        sizes[component] += sizes[other]
        homes[members[component]], row[members[component]] = component, np.inf
        if sizes[component] >= least_area:
            finish(component)
        else:
            keep_row(component, row)
    return sorted(finished) + [sorted(rest) for rest in members.values()]
