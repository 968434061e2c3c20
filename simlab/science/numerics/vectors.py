"""Sixteen single-precision numbers as one value, inside kernels.

numba vectorises long loops well, but cannot keep a short row in registers across an inner loop.
LLVM maps these vectors to whatever registers the processor has. They take `+`, `-`, `*`, `/`, `abs`
and `>`, which gives 1 or 0, with each other or with a number.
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
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_FUSED = ("contract",)


class _VectorType(types.Type):
    pass


_vector = _VectorType("vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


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
        return loaded if array.dtype == types.float32 else builder.uitofp(loaded, _FLOATS)

    if array.layout == "C" and array.dtype in (types.float32, types.uint8):
        return _vector(array, index), emit
    return None


def _store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=1)
        return context.get_dummy_value()

    if array.layout == "C" and array.dtype == types.float32:
        return types.none(array, index, _vector), emit
    return None


def _spread(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if value == _vector:
            return values[0]
        number = context.cast(builder, values[0], value, types.float32)
        first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _vector(value), emit


def _function(name: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        called = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
        return builder.call(called, values)

    return intrinsic(lambda _, value: (_vector(_vector), emit))


load: Any = intrinsic(_load)
"""`load(array, index)`. Like `store(array, index, vector)`, it does not check bounds."""
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
"""A number in every place."""
sqrt, _magnitude = _function("sqrt"), _function("fabs")
overload(abs)(lambda x: (lambda x: _magnitude(x)) if x == _vector else None)


def _define(instruction: Callable[..., Any], *operators: Any) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return instruction(builder, *values)

    apply: Any = intrinsic(lambda _, a, b: (_vector(_vector, _vector), emit))
    for each in operators:
        overload(each)(
            lambda a, b: (lambda a, b: apply(spread(a), spread(b))) if _vector in (a, b) else None
        )


_define(lambda at, a, b: at.fadd(a, b, flags=_FUSED), operator.add, operator.iadd)
_define(lambda at, a, b: at.fsub(a, b, flags=_FUSED), operator.sub, operator.isub)
_define(lambda at, a, b: at.fmul(a, b, flags=_FUSED), operator.mul, operator.imul)
_define(lambda at, a, b: at.fdiv(a, b), operator.truediv)
_define(lambda at, a, b: at.uitofp(at.fcmp_ordered(">", a, b), _FLOATS), operator.gt)
