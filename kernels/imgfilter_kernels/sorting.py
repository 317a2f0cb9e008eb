"""Sorting networks, which sort one window in each lane of a vector."""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from imgfilter_kernels.lanes import LANES, LanesType, address, emit_operation, intrinsic

Network = NDArray[np.intp] | tuple[int, ...]
"""`table(size)`; or any tuple of `size` numbers, for code compiled to that size alone."""


@cache
def comparators(size: int) -> NDArray[np.intp]:
    """The pairs of places that Batcher's odd-even merge sort puts in order. Depth first, to stay in registers."""

    def merge(places: range) -> Iterator[tuple[int, int]]:
        if len(places) == 2:
            yield places[0], places[1]
        else:
            yield from chain(merge(places[::2]), merge(places[1::2]), zip(places[1::2], places[2::2], strict=False))

    def sort(places: range) -> Iterator[tuple[int, int]]:
        half = len(places) // 2
        if half and places[0] < size:
            yield from chain(sort(places[:half]), sort(places[half:]), merge(places) if places[half] < size else ())

    # Places past the end count as infinite, so they never move.
    pairs = [pair for pair in sort(range(1 << (size - 1).bit_length())) if pair[1] < size]
    return np.array(pairs, np.intp).reshape(-1, 2)


@cache
def table(size: int) -> NDArray[np.intp]:
    """`comparators` round by round, so that none waits in memory for the one just before it."""
    pairs, busy_until, rounds = comparators(size), [0] * size, []
    for low, high in pairs.tolist():
        busy_until[low] = busy_until[high] = 1 + max(busy_until[low], busy_until[high])
        rounds.append(busy_until[low])
    return pairs[np.argsort(rounds, kind="stable")]


@intrinsic
def sort_lanes(_: Any, samples: Any, network: Any) -> Any:
    """Sort `samples`, a run of vectors of `LANES`, in place."""
    lanes = LanesType(samples.dtype, LANES)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        def number(value: int) -> Any:
            return context.get_constant(types.intp, value)

        def exchange(places: list[Any], pairs: list[list[int]]) -> None:
            slots = [
                address(context, builder, samples, values[0], builder.mul(p, number(LANES)), lanes) for p in places
            ]
            held = [builder.load(slot, align=1) for slot in slots]
            for low, high in pairs:
                held[low], held[high] = (
                    emit_operation(builder, name, lanes, held[low], held[high]) for name in ("min", "max")
                )
            for slot, vector in zip(slots, held, strict=True):
                builder.store(vector, slot, align=1)

        if isinstance(network, types.UniTuple):
            exchange(list(map(number, range(network.count))), comparators(network.count).tolist())
            return
        pairs = context.make_array(network)(context, builder, values[1])
        with cgutils.for_range_slice(builder, number(0), pairs.nitems, number(2)) as (at, _):
            exchange([builder.load(builder.gep(pairs.data, [builder.add(at, number(k))])) for k in (0, 1)], [[0, 1]])

    return types.none(samples, network), emit


@intrinsic
def window_size(_: Any, network: Any, size: Any) -> Any:
    """`size`, as a constant where the network is compiled to it."""

    def emit(context: Any, _: Any, __: Any, values: Any) -> Any:
        return context.get_constant(types.intp, network.count) if isinstance(network, types.UniTuple) else values[1]

    return types.intp(network, types.intp), emit
