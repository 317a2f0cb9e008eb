"""A vector type for kernels. LLVM maps it to the widest instructions that the CPU has.

Lanes take the usual operators, `min` and `max`, with a scalar on the right standing for every lane.
Integers are unsigned and wrap around. Indexes count the elements of a C-contiguous array, unchecked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _numba_intrinsic
from numba.extending import models, overload, register_jitable, register_model

Lanes = Any
"""How a vector is annotated in kernels."""

_CACHE_LINE = 64

intrinsic: Callable[[Callable[..., Any]], Any] = _numba_intrinsic(prefer_literal=True)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager[lanes.dtype].get_value_type(), lanes.count))


@register_jitable  # type: ignore[untyped-decorator]
def aligned(count: int, dtype: Any) -> Any:
    """`numpy.empty`, starting on a cache line, since a vector across two lines takes twice as long to reach."""
    room = np.empty(count + _CACHE_LINE, dtype)
    skip = -np.intp(room.ctypes.data) % _CACHE_LINE // room.itemsize
    return room[skip : skip + count]


def _is_float(lanes: LanesType) -> bool:
    return isinstance(lanes.dtype, types.Float)


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: LanesType) -> Any:
    if isinstance(kind, LanesType):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)(0))
    return _shuffle(builder, first, empty, [0] * lanes.count)


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, lanes: LanesType) -> Any:
    """The pointer to the vector at `array[index]`, for intrinsics."""
    element = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(element, context.get_value_type(lanes).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    lanes = LanesType(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(address(context, builder, array, values[0], values[1], lanes), align=1)

    return lanes(array, types.intp, count), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], address(context, builder, array, values[0], values[1], lanes), align=1)

    return (types.none(array, types.intp, lanes), emit) if array.dtype == lanes.dtype else None


@intrinsic
def full(_: Any, value: Any, dtype: Any, count: Any) -> Any:
    lanes = LanesType(dtype.dtype, count.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], value, lanes)

    return lanes(value, dtype, count), emit


@intrinsic
def convert(_: Any, lanes: Any, dtype: Any) -> Any:
    """Each lane as `dtype`. Floats are cut toward zero and must fit."""
    result = LanesType(dtype.dtype, lanes.count)
    wider = result.dtype.bitwidth > getattr(lanes.dtype, "bitwidth", 1)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        value, target = values[0], context.get_value_type(result)
        if _is_float(lanes) and _is_float(result):
            return (builder.fpext if wider else builder.fptrunc)(value, target)
        if _is_float(result):
            return builder.uitofp(value, target)
        if _is_float(lanes):
            return builder.trunc(builder.fptosi(value, ir.VectorType(ir.IntType(32), lanes.count)), target)
        return (builder.zext if wider else builder.trunc)(value, target)

    return result(lanes, dtype), emit


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.select(values[0], values[1], _spread(context, builder, values[2], otherwise, chosen))

    return chosen(mask, chosen, otherwise), emit


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(mask.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(mask), emit


def _picking(lanes: LanesType, order: list[int], *numbers: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], values[0], order)

    return LanesType(lanes.dtype, len(order))(lanes, *numbers), emit


@intrinsic
def every(_: Any, lanes: Any, step: Any, start: Any) -> Any:
    """`lanes[start::step]`."""
    return _picking(lanes, list(range(start.literal_value, lanes.count, step.literal_value)), step, start)


@intrinsic
def repeat(_: Any, lanes: Any, times: Any) -> Any:
    """`numpy.repeat(lanes, times)`."""
    return _picking(lanes, sorted([*range(lanes.count)] * times.literal_value), times)


@intrinsic
def transpose(_: Any, lanes: Any, width: Any) -> Any:
    """`lanes.reshape(-1, width).T.ravel()`."""
    return _picking(lanes, sorted(range(lanes.count), key=lambda lane: lane % width.literal_value), width)


def _call(builder: Any, name: str, lanes: LanesType, *vectors: Any) -> Any:
    kind = ir.FunctionType(vectors[0].type, [vector.type for vector in vectors])
    name = f"llvm.{name}.v{lanes.count}f{lanes.dtype.bitwidth}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), vectors)


@intrinsic
def multiply_add(_: Any, lanes: Any, factor: Any, addend: Any) -> Any:
    """`lanes * factor + addend`, in one instruction where the CPU has it."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _call(
            builder, "fmuladd", lanes, values[0], _spread(context, builder, values[1], factor, lanes), values[2]
        )

    return lanes(lanes, factor, addend), emit


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda _, builder, __, values: _call(builder, "sqrt", lanes, values[0])


def _compare(builder: Any, symbol: str, left: Any, right: Any) -> Any:
    if isinstance(left.type.element, ir.IntType):
        return builder.icmp_unsigned(symbol, left, right)
    return (builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered)(symbol, left, right)


def emit_operation(builder: Any, name: str, left: Any, right: Any) -> Any:
    """One of `_OPERATIONS` on two LLVM vectors."""
    if name in _COMPARISONS:
        return _compare(builder, name, left, right)
    if name in ("min", "max"):
        return builder.select(_compare(builder, "<" if name == "min" else ">", left, right), left, right)
    return getattr(builder, name if isinstance(left.type.element, ir.IntType) else "f" + name)(left, right)


def _define(name: str, *spellings: Callable[..., Any]) -> None:
    @intrinsic
    def operate(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return emit_operation(builder, name, values[0], _spread(context, builder, values[1], right, left))

        return (LanesType(types.boolean, left.count) if name in _COMPARISONS else left)(left, right), emit

    def choose(left: Any, right: Any) -> Any:
        if isinstance(left, LanesType) and (right == left or isinstance(right, types.Number)):
            return lambda left, right: operate(left, right)
        return None

    for spelling in spellings:
        overload(spelling, strict=False, jit_options={"forceinline": True})(choose)


_COMPARISONS: dict[str, list[Any]] = {"==": [operator.eq], "!=": [operator.ne], "<": [operator.lt], ">": [operator.gt]}
_OPERATIONS: dict[str, list[Any]] = {
    "add": [operator.add, operator.iadd],
    "sub": [operator.sub],
    "mul": [operator.mul],
    "div": [operator.truediv],
    "lshr": [operator.rshift],
    "and_": [operator.and_],
    "min": [min],
    "max": [max],
    **_COMPARISONS,
}
for _name, _spellings in _OPERATIONS.items():
    _define(_name, *_spellings)
