"""Sixty-four unsigned 16-bit integers as one numba value.

numba widens small integers to 64 bits, which costs its automatic vectoriser most of each register. These intrinsics
state the vector type outright, and LLVM lowers it to whatever the processor has.
"""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 64
FAR = 65535
"""No distance is this large: a metric's caps times its weights must sum to less."""

Points = NDArray[np.uint16]
Numbers = NDArray[np.int32]
Masks = NDArray[np.int64]
"""A bit for each lane."""

_VECTOR = ir.VectorType(ir.IntType(16), LANES)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned(*shape: int) -> Points:
    """Zeros that start on a cache line. numpy's own need not, and then every load of lanes would straddle two."""
    spare = np.zeros(math.prod(shape) + 32, np.uint16)
    return np.ndarray(shape, np.uint16, spare, -ctypes.addressof(ctypes.c_char.from_buffer(spare.data)) % 64)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _load(typing: Any, array: Any, offset: Any) -> Any:
    """The lanes at a flat offset into a C-contiguous uint16 array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=2)

    return _LANES(array, types.intp), emit


def _store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=2)

    return types.void(array, types.intp, _LANES), emit


def _splat(typing: Any, value: Any) -> Any:
    """One value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.uint16), emit


def _lowest_bit(typing: Any, mask: Any) -> Any:
    """The position of the lowest set bit of a mask that is not zero."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


def _unless(typing: Any, mask: Any, lanes: Any) -> Any:
    """The lanes whose bit in the mask is clear, and zero in the others."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(arguments[0], ir.VectorType(ir.IntType(1), LANES))
        return builder.select(flags, _VECTOR(None), arguments[1])

    return _LANES(types.int64, _LANES), emit


def _across(name: str, operation: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(16), [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.{operation}.v{LANES}i16")
        return builder.zext(builder.call(function, arguments), ir.IntType(64))

    def define(typing: Any, lanes: Any) -> Any:
        return types.int64(_LANES), emit

    define.__name__ = name
    return intrinsic(define)


def _pairwise(name: str, operation: Callable[[Any, Any, Any], Any], result: Any = _LANES) -> Any:
    def define(typing: Any, left: Any, right: Any) -> Any:
        return result(_LANES, _LANES), lambda context, builder, signature, pair: operation(builder, *pair)

    define.__name__ = name
    return intrinsic(define)


def _llvm(name: str) -> Callable[[Any, Any, Any], Any]:
    def call(builder: Any, left: Any, right: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR, _VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}i16")
        return builder.call(function, [left, right])

    return call


def _round_the_circle(builder: Any, left: Any, right: Any) -> Any:
    ahead = builder.sub(left, right)
    return builder.select(builder.icmp_signed("<", ahead, _VECTOR(None)), builder.neg(ahead), ahead)


load = intrinsic(_load)
store = intrinsic(_store)
splat = intrinsic(_splat)
lowest_bit = intrinsic(_lowest_bit)
unless = intrinsic(_unless)
smallest = _across("smallest", "umin")
largest = _across("largest", "umax")
plus = _pairwise("plus", lambda builder, a, b: builder.add(a, b))
times = _pairwise("times", lambda builder, a, b: builder.mul(a, b))
both = _pairwise("both", lambda builder, a, b: builder.and_(a, b))
least = _pairwise("least", _llvm("umin"))
# Subtraction that stops at zero.
minus = _pairwise("minus", _llvm("usub.sat"))
# The shorter way round a circle of 65,536, which takes an instruction less than the way along a line.
distance = _pairwise("distance", _round_the_circle)
# A 64-bit mask of the lanes in which the left is at most the right.
at_most = _pairwise(
    "at_most", lambda builder, a, b: builder.bitcast(builder.icmp_unsigned("<=", a, b), ir.IntType(LANES)), types.int64
)
# All ones in the lanes that differ.
differs = _pairwise("differs", lambda builder, a, b: builder.sext(builder.icmp_unsigned("!=", a, b), _VECTOR))
