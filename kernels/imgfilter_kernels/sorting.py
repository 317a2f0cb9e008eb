"""Sorting networks, which sort one window in each lane of a vector."""

from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from imgfilter_kernels.lanes import LanesType, address, emit_operation, intrinsic

LANES = 64

Network = NDArray[np.intp] | tuple[int, ...]
"""`comparators(size)`, run as a table; or any tuple of `size` numbers, for code compiled to that size alone."""


@cache
def comparators(size: int) -> NDArray[np.intp]:
    """The pairs of places that Batcher's merge exchange puts in order, one after another."""
    places = np.arange(size)
    rounds = [np.empty((0, 2), np.intp)]
    bits = [1 << power for power in reversed(range((size - 1).bit_length()))]
    for bit in bits:
        for distance, phase in [(bit, 0)] + [(higher - bit, bit) for higher in bits if higher > bit]:
            low = places[(places & bit == phase) & (places + distance < size)]
            rounds.append(np.stack([low, low + distance], axis=1))
    return np.concatenate(rounds)


@intrinsic
def sort_lanes(_: Any, samples: Any, network: Any) -> Any:
    """Sort `samples`, a run of vectors of `LANES`, in place."""
    lanes = LanesType(samples.dtype, LANES)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        def number(value: int) -> Any:
            return context.get_constant(types.intp, int(value))

        def exchange(*places: Any) -> None:
            slots = [
                address(context, builder, samples, values[0], builder.mul(p, number(LANES)), lanes) for p in places
            ]
            pair = [builder.load(slot, align=1) for slot in slots]
            for slot, name in zip(slots, ("min", "max"), strict=True):
                builder.store(emit_operation(builder, name, *pair), slot, align=1)

        if isinstance(network, types.UniTuple):
            # With constant places, LLVM keeps the samples in registers.
            for low, high in comparators(network.count):
                exchange(number(low), number(high))
            return
        table = context.make_array(network)(context, builder, values[1])
        with cgutils.for_range_slice(builder, number(0), table.nitems, number(2)) as (at, _):
            exchange(*(builder.load(builder.gep(table.data, [builder.add(at, number(k))])) for k in (0, 1)))

    return types.none(samples, network), emit


@intrinsic
def window_size(_: Any, network: Any, size: Any) -> Any:
    """`size`, as a constant where the network is compiled to it."""

    def emit(context: Any, _: Any, __: Any, values: Any) -> Any:
        return context.get_constant(types.intp, network.count) if isinstance(network, types.UniTuple) else values[1]

    return types.intp(network, types.intp), emit
