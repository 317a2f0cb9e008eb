"""A vector type for kernels. LLVM maps it to the widest instructions that the CPU has.

Lanes take the usual operators, `min` and `max`, with a scalar on the right standing for every lane.
Integers wrap around. Indexes count the elements of a C-contiguous array, unchecked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _numba_intrinsic
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from imgfilter_kernels.compiler import HAS_AVX2, HAS_AVX512

Lanes = Any
"""How a vector is annotated in kernels."""

LANES = 64 if HAS_AVX512 else 32
"""The bytes that fill a register."""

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


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """`numpy.empty`, starting on a cache line, since a vector across two lines takes twice as long to reach."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % _CACHE_LINE)


def _is_float(lanes: LanesType) -> bool:
    return isinstance(lanes.dtype, types.Float)


def _is_signed(lanes: LanesType) -> bool:
    return bool(getattr(lanes.dtype, "signed", False))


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
def item(_: Any, array: Any, index: Any) -> Any:
    """One integer as int64, without the check for a negative index."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        element = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        return context.cast(builder, builder.load(element), array.dtype, types.int64)

    return types.int64(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], address(context, builder, array, values[0], values[1], lanes), align=1)

    return (types.none(array, types.intp, lanes), emit) if array.dtype == lanes.dtype else None


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to fetch the cache line of `array[index]`, which may lie past the end."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        element = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
        for_reading, into_second_level, as_data = map(ir.IntType(32), (0, 2, 1))
        pointer = builder.bitcast(element, ir.IntType(8).as_pointer())
        _call(builder, "prefetch.p0", ir.VoidType(), pointer, for_reading, into_second_level, as_data)

    return types.none(array, types.intp), emit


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
            return (builder.sitofp if _is_signed(lanes) else builder.uitofp)(value, target)
        if _is_float(lanes):
            return builder.trunc(builder.fptosi(value, ir.VectorType(ir.IntType(32), lanes.count)), target)
        return (builder.trunc if not wider else builder.sext if _is_signed(lanes) else builder.zext)(value, target)

    return result(lanes, dtype), emit


@intrinsic
def widen(_: Any, lanes: Any, dtype: Any) -> Any:
    """Like `convert` from unsigned integers, but faster, as the lanes come in an order that only `narrow` undoes."""
    result = LanesType(dtype.dtype, lanes.count)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = values[0]
        if lanes == result:
            return vector
        while (bits := vector.type.element.width) < min(result.dtype.bitwidth, 32):
            pairs = builder.bitcast(vector, ir.VectorType(ir.IntType(2 * bits), lanes.count // 2))
            halves = builder.and_(pairs, pairs.type((1 << bits) - 1)), builder.lshr(pairs, pairs.type(bits))
            vector = _shuffle(builder, *halves, [*range(lanes.count)])
        return builder.sitofp(vector, context.get_value_type(result)) if _is_float(result) else vector

    return result(lanes, dtype), emit


@intrinsic
def narrow(_: Any, lanes: Any, dtype: Any) -> Any:
    """Back from widened floats, which are cut toward zero and must fit."""
    result, half = LanesType(dtype.dtype, lanes.count), lanes.count // 2

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = builder.fptosi(values[0], ir.VectorType(ir.IntType(32), lanes.count))
        while (bits := vector.type.element.width // 2) >= result.dtype.bitwidth:
            low, high = (_shuffle(builder, vector, vector, [*range(start, start + half)]) for start in (0, half))
            pairs = builder.or_(low, builder.shl(high, high.type(bits)))
            vector = builder.bitcast(pairs, ir.VectorType(ir.IntType(bits), lanes.count))
        return vector

    return result(lanes, dtype), emit


@intrinsic
def view(_: Any, lanes: Any, dtype: Any) -> Any:
    """The same bytes as lanes of `dtype`."""
    result = LanesType(dtype.dtype, lanes.count * lanes.dtype.bitwidth // dtype.dtype.bitwidth)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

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


@intrinsic
def lane_bits(_: Any, mask: Any) -> Any:
    """A mask of 64 lanes as the bits of a number, with the first lane lowest."""
    return types.int64(mask), lambda _, builder, __, values: builder.bitcast(values[0], ir.IntType(64))


@intrinsic
def lowest_bit(_: Any, number: Any) -> Any:
    """The place of the lowest bit that is set."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(1))


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of integer lanes, in their own type."""
    name = f"vector.reduce.add.v{lanes.count}i{lanes.dtype.bitwidth}"
    return lanes.dtype(lanes), lambda _, builder, __, values: _call(builder, name, values[0].type.element, values[0])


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
    return _picking(lanes, sorted(range(lanes.count), key=lambda at: at % width.literal_value), width)


def _call(builder: Any, name: str, result: Any, *vectors: Any) -> Any:
    kind = ir.FunctionType(result, [vector.type for vector in vectors])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), vectors)


def _call_on_floats(builder: Any, name: str, lanes: LanesType, *vectors: Any) -> Any:
    return _call(builder, f"{name}.v{lanes.count}f{lanes.dtype.bitwidth}", vectors[0].type, *vectors)


def _x86_call(builder: Any, instruction: str, element: Any, *vectors: Any) -> Any:
    """An instruction that LLVM would not find by itself, on one register after another. The results are joined."""
    name = f"x86.avx512.{instruction.replace('.ub.s', 'ubs.')}.512" if HAS_AVX512 else f"x86.avx2.{instruction}"
    kind, result = vectors[0].type, ir.VectorType(element, 8 * LANES // element.width)
    step = 8 * LANES // kind.element.width
    parts = [
        _call(
            builder, name, result, *(_shuffle(builder, each, each, [*range(start, start + step)]) for each in vectors)
        )
        for start in range(0, kind.count, step)
    ]
    while len(parts) > 1:
        parts = [
            _shuffle(builder, *pair, [*range(2 * pair[0].type.count)])
            for pair in zip(parts[::2], parts[1::2], strict=True)
        ]
    return parts[0]


def _sum_neighbours(builder: Any, vector: Any, times: int) -> Any:
    for _ in range(times):
        count = vector.type.count
        vector = builder.add(*(_shuffle(builder, vector, vector, list(range(start, count, 2))) for start in (0, 1)))
    return vector


@intrinsic
def dot(_: Any, weights: Any, array: Any, index: Any, sums: Any) -> Any:
    """For floats, `sums + weights * array[index]`.

    For int8 in whole registers, each four weights multiply `array[index : index + 4]`, which must not be negative.
    Each two products go into one of the int16 `sums`, which stop at their limits.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        word = LanesType(sums.dtype if _is_float(sums) else types.int32, 1)
        one = builder.load(address(context, builder, array, values[1], values[2], word), align=1)
        count = sums.count * sums.dtype.bitwidth // word.dtype.bitwidth
        factors = builder.bitcast(_shuffle(builder, one, one, [0] * count), values[0].type)
        if _is_float(sums):
            return _call_on_floats(builder, "fmuladd", sums, values[0], factors, values[3])
        if HAS_AVX2:
            pairs = _x86_call(builder, "pmadd.ub.sw", ir.IntType(16), factors, values[0])
        else:
            wide = ir.VectorType(ir.IntType(16), weights.count)
            pairs = _sum_neighbours(builder, builder.mul(builder.sext(values[0], wide), builder.sext(factors, wide)), 1)
        return _call(builder, f"sadd.sat.v{sums.count}i16", pairs.type, values[3], pairs)

    return sums(weights, array, types.intp, sums), emit


@intrinsic
def sum_eights(_: Any, lanes: Any) -> Any:
    """The sum of each eight bytes in whole registers, as uint64."""
    result = LanesType(types.uint64, lanes.count // 8)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        if HAS_AVX2:
            return _x86_call(builder, "psad.bw", ir.IntType(64), values[0], ir.Constant(values[0].type, None))
        wide = builder.zext(values[0], ir.VectorType(ir.IntType(16), lanes.count))
        return builder.zext(_sum_neighbours(builder, wide, 3), context.get_value_type(result))

    return result(lanes), emit


@intrinsic
def root(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda _, builder, __, values: _call_on_floats(builder, "sqrt", lanes, values[0])


def emit_operation(builder: Any, name: str, lanes: LanesType, left: Any, right: Any) -> Any:
    """One of `_OPERATIONS` on two LLVM vectors of the type `lanes`."""
    if name in _COMPARISONS:
        if _is_float(lanes):
            return (builder.fcmp_unordered if name == "!=" else builder.fcmp_ordered)(name, left, right)
        return (builder.icmp_signed if _is_signed(lanes) else builder.icmp_unsigned)(name, left, right)
    if name in ("min", "max"):
        return builder.select(emit_operation(builder, "<" if name == "min" else ">", lanes, left, right), left, right)
    if name == "shr":
        return (builder.ashr if _is_signed(lanes) else builder.lshr)(left, right)
    return getattr(builder, "f" + name if _is_float(lanes) else name)(left, right)


def _define(name: str, spelling: Callable[..., Any]) -> None:
    """An overload would compile a function for each operator and type, which takes seconds in all."""

    def result_type(left: Any, right: Any) -> Any:
        if isinstance(left, LanesType) and (right == left or isinstance(right, types.Number)):
            return LanesType(types.boolean, left.count) if name in _COMPARISONS else left
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = signature.args
        return emit_operation(builder, name, left, values[0], _spread(context, builder, values[1], right, left))

    type_callable(spelling)(lambda _: result_type)
    for right in LanesType, types.Number:
        lower_builtin(spelling, LanesType, right)(emit)


_COMPARISONS: dict[str, list[Any]] = {"==": [operator.eq], "!=": [operator.ne], "<": [operator.lt], ">": [operator.gt]}
_OPERATIONS: dict[str, list[Any]] = {
    "add": [operator.add, operator.iadd],
    "sub": [operator.sub, operator.isub],
    "mul": [operator.mul],
    "div": [operator.truediv],
    "shr": [operator.rshift],
    "shl": [operator.lshift],
    "and_": [operator.and_],
    "xor": [operator.xor],
    "or_": [operator.or_, operator.ior],
    "min": [min],
    "max": [max],
    **_COMPARISONS,
}
for _name, _spellings in _OPERATIONS.items():
    for _spelling in _spellings:
        _define(_name, _spelling)
