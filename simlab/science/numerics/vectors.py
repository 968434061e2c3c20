"""Sixteen numbers as one value, inside kernels.

numba vectorises long loops well, but cannot keep a short row in registers across an inner loop.
LLVM maps these vectors to whatever registers the processor has. They take `+`, `-`, `*`, `/`,
`abs`, `min`, `max` and `>`, which gives 1 or 0, with each other or with a number. A vector has
single precision, unless it comes from an array of doubles.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

Vector = Any
WIDTH = 16
_FUSED = ("contract",)


class _VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"vector of {dtype}")
        self.dtype = dtype

    @property
    def in_llvm(self) -> Any:
        return ir.VectorType(ir.FloatType() if self == _SINGLE else ir.DoubleType(), WIDTH)


_SINGLE, _DOUBLE = _VectorType(types.float32), _VectorType(types.float64)
_LOADED = {types.uint8: _SINGLE, types.float32: _SINGLE, types.float64: _DOUBLE}
register_model(_VectorType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, kind.in_llvm)
)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of the WIDTH elements that start at an index, whose last places may be left out as 0."""
    array, index = signature.args[:2]
    if isinstance(index, types.Integer):
        given = [(values[1], index)]
    else:
        given = list(zip(cgutils.unpack_tuple(builder, values[1]), index, strict=True))
    places = [context.cast(builder, value, kind, types.intp) for value, kind in given]
    places += [context.get_constant(types.intp, 0)] * (array.ndim - len(places))
    held = context.make_array(array)(context, builder, values[0])
    first = cgutils.get_item_pointer(context, builder, array, held, places)
    elements = ir.VectorType(context.get_data_type(array.dtype), WIDTH)
    return builder.bitcast(first, elements.as_pointer())


def _load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = builder.load(_address(context, builder, signature, values), align=1)
        return builder.uitofp(loaded, _SINGLE.in_llvm) if array.dtype == types.uint8 else loaded

    if array.layout == "C" and array.dtype in _LOADED:
        return _LOADED[array.dtype](array, index), emit
    return None


def _store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=1)
        return context.get_dummy_value()

    if array.layout == "C" and value == _VectorType(array.dtype):
        return types.none(array, index, value), emit
    return None


def _everywhere(builder: Any, number: Any) -> Any:
    first = builder.insert_element(
        ir.VectorType(number.type, WIDTH)(None), number, cgutils.int32_t(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, WIDTH)(None))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, kind: _VectorType) -> Any:
    if given == kind:
        return value
    return _everywhere(builder, context.cast(builder, value, given, kind.dtype))


def _spread(_: Any, value: Any) -> Any:
    return _SINGLE(value), lambda context, at, _, args: _as_vector(
        context, at, args[0], value, _SINGLE
    )


def _with_bits(_: Any, vector: Any, mask: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask, bits = (_everywhere(builder, each) for each in values[1:])
        kept = builder.and_(builder.bitcast(values[0], mask.type), builder.not_(mask))
        return builder.bitcast(builder.or_(kept, bits), _DOUBLE.in_llvm)

    return _DOUBLE(_DOUBLE, types.int64, types.int64), emit


def _function(name: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_SINGLE.in_llvm, [_SINGLE.in_llvm])
        called = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(called, values)

    return intrinsic(lambda _, value: (_SINGLE(_SINGLE), emit))


load: Any = intrinsic(_load)
"""`load(array, index)`. Like `store(array, index, vector)`, it does not check bounds."""
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
"""A number in every place."""
with_bits: Any = intrinsic(_with_bits)
"""`with_bits(doubles, mask, bits)` replaces some bits of each number."""
sqrt, _magnitude = _function("sqrt"), _function("fabs")
overload(abs)(lambda x: (lambda x: _magnitude(x)) if x == _SINGLE else None)


def _define(instruction: Callable[..., Any], *operators: Any) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given, kind = zip(values, signature.args, strict=True), signature.return_type
        return instruction(builder, *(_as_vector(context, builder, *each, kind) for each in given))

    def vector_among(a: Any, b: Any) -> Any:
        return next((each for each in (a, b) if isinstance(each, _VectorType)), None)

    apply: Any = intrinsic(lambda _, a, b: (vector_among(a, b)(a, b), emit))
    for each in operators:
        overload(each)(lambda a, b: (lambda a, b: apply(a, b)) if vector_among(a, b) else None)


_define(lambda at, a, b: at.fadd(a, b, flags=_FUSED), operator.add, operator.iadd)
_define(lambda at, a, b: at.fsub(a, b, flags=_FUSED), operator.sub, operator.isub)
_define(lambda at, a, b: at.fmul(a, b, flags=_FUSED), operator.mul, operator.imul)
_define(lambda at, a, b: at.fdiv(a, b), operator.truediv)
_define(lambda at, a, b: at.uitofp(at.fcmp_ordered(">", a, b), a.type), operator.gt)
_define(lambda at, a, b: at.select(at.fcmp_ordered("<", a, b), a, b), min)
_define(lambda at, a, b: at.select(at.fcmp_ordered(">", a, b), a, b), max)
