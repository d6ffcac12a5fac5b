"""Sixteen float32 values that kernels handle as one. LLVM fits them to whatever vectors the machine has.

Numba vectorises loops by itself, but not loops as short as a sentence: their ends run one value at a time.
Lanes add, subtract, multiply and divide with each other and with numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from matrex_core.arrays import Floats
from matrex_core.jit import inline

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT32 = ir.IntType(32)
_FLAGS = ("contract", "nsz")


class _LanesType(types.Type):
    pass


_lanes = _LanesType("lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def aligned_zeros(size: int) -> Floats:
    """An array that starts on a cache line, so that lanes at multiples of LANES never straddle two."""
    spare = np.zeros(size + LANES, np.float32)
    first = -spare.ctypes.data % (4 * LANES) // 4
    return spare[first : first + size]


@inline
def padded(size: int) -> int:
    return (size + LANES - 1) & -LANES


def _shuffle(builder: Any, left: Any, right: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(_INT32, LANES), order))


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _lanes:
        return value
    number = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(ir.Constant(_VECTOR, None), number, _INT32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)


def _operation(build: Callable[..., Any], result: Any = _lanes) -> Any:
    """An operation on one or two values, each lanes or a number that stands for all of them."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        typed = zip(arguments, signature.args, strict=True)
        return build(builder, *(_as_vector(context, builder, *argument) for argument in typed))

    if build.__code__.co_argcount == 2:
        return intrinsic(lambda _context, value: (result(value), generate))
    return intrinsic(lambda _context, left, right: (result(left, right), generate))


def _define_operator(instruction: str, *symbols: Any) -> None:
    apply = _operation(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS))

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants it to match the lambda.
        return (lambda left, right: apply(left, right)) if _lanes in (left, right) else None

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True, "_nrt": False})(choose)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)


def _total(builder: Any, value: Any) -> Any:
    for step in (8, 4, 2, 1):
        value = builder.fadd(value, _shuffle(builder, value, value, [lane ^ step for lane in range(LANES)]))
    return builder.extract_element(value, _INT32(0))


def _exceeding(builder: Any, left: Any, right: Any) -> Any:
    return builder.zext(
        builder.bitcast(builder.fcmp_ordered(">", left, right), ir.IntType(LANES)), ir.IntType(64)
    )


spread = _operation(lambda _builder, number: number)
root = _operation(lambda builder, value: _call(builder, f"llvm.sqrt.v{LANES}f32", _VECTOR, value))
lesser = _operation(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
greater = _operation(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
total = _operation(_total, types.float32)
exceeding = _operation(_exceeding, types.int64)  # A bit for each lane in which the first is the greater.


@intrinsic
def load(_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature.args[0], *arguments), align=4)

    return _lanes(array, types.int64), generate


@intrinsic
def store(_context: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature.args[0], *arguments[:2])
        builder.store(_as_vector(context, builder, arguments[2], signature.args[2]), address, align=4)
        return context.get_dummy_value()

    return types.void(array, types.int64, value), generate


@intrinsic
def count_bits(_context: Any, bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@inline
def lowest_lane(bits: int) -> int:
    return count_bits((bits & -bits) - 1)


@intrinsic
def _transpose_block(
    _context: Any, matrix: Any, at: Any, stride: Any, out: Any, to: Any, out_stride: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def rows(first: int) -> list[Any]:
            array, start, step = arguments[first : first + 3]
            indices = (builder.add(start, builder.mul(step, step.type(row))) for row in range(LANES))
            return [_address(context, builder, signature.args[first], array, index) for index in indices]

        block, half = [builder.load(address, align=4) for address in rows(0)], LANES // 2
        interleaved = [lane // 2 + lane % 2 * LANES for lane in range(LANES)]
        for _ in range(4):  # Four perfect shuffles transpose sixteen rows.
            block = [
                _shuffle(builder, block[row], block[row + half], [lane + shift for lane in interleaved])
                for row in range(half)
                for shift in (0, half)
            ]
        for row, address in zip(block, rows(3), strict=True):
            builder.store(row, address, align=4)
        return context.get_dummy_value()

    return types.void(matrix, types.int64, types.int64, out, types.int64, types.int64), generate


@inline
def transpose(matrix: Floats, rows: int, columns: int, out: Floats) -> None:
    """Both matrices are flat, and both sizes multiples of LANES."""
    for row in range(0, rows, LANES):
        for column in range(0, columns, LANES):
            _transpose_block(matrix, row * columns + column, columns, out, column * rows + row, rows)
