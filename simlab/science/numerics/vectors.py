"""Sixteen numbers as one value, inside kernels.

numba vectorises long loops well, but cannot keep a short row in registers across an inner loop.
LLVM maps these vectors to whatever registers the processor has. They take Python's arithmetic and
bitwise operators, `abs`, `math.sqrt`, `min` and `max`, with a vector of the same type or with a
number. `>` and `==` give 1 or 0. Single precision may multiply and add in one step; double
precision does so only in a `fused` kernel, as numbers do.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Vector = Any
WIDTH = 16


class VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int = WIDTH) -> None:
        self.lanes = lanes
        self.dtype: Any = types.uint8 if dtype == types.boolean else dtype
        self.is_real = isinstance(dtype, types.Float)
        super().__init__(f"vector of {lanes} {self.dtype}")

    @property
    def in_llvm(self) -> Any:
        reals = {types.float32: ir.FloatType(), types.float64: ir.DoubleType()}
        return ir.VectorType(reals.get(self.dtype) or ir.IntType(self.dtype.bitwidth), self.lanes)

    @property
    def suffix(self) -> str:
        """Of the names of LLVM's functions on this type."""
        return f"v{self.lanes}{'f' if self.is_real else 'i'}{self.dtype.bitwidth}"

    def choose(self, real: Any, signed: Any, unsigned: Any) -> Any:
        return real if self.is_real else signed if self.dtype.signed else unsigned


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.in_llvm))


def call(builder: Any, name: str, returned: Any, *values: Any) -> Any:
    kind = ir.FunctionType(returned, [each.type for each in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def as_vector(context: Any, builder: Any, value: Any, given: Any, kind: VectorType) -> Any:
    """A number in every place, or a vector's numbers as another type."""
    if not isinstance(given, VectorType):
        number = context.cast(builder, value, given, kind.dtype)
        first = builder.insert_element(kind.in_llvm(None), number, cgutils.int32_t(0))
        return builder.shuffle_vector(
            first, first, ir.VectorType(cgutils.int32_t, kind.lanes)(None)
        )
    if given.in_llvm == kind.in_llvm:
        return value
    if given.is_real != kind.is_real:
        to_real = given.choose(None, "sitofp", "uitofp")
        instruction = kind.choose(to_real, "fptosi", "fptoui")
    elif given.dtype.bitwidth < kind.dtype.bitwidth:
        instruction = given.choose("fpext", "sext", "zext")
    else:
        instruction = given.choose("fptrunc", "trunc", "trunc")
    return getattr(builder, instruction)(value, kind.in_llvm)


def _cast(_: Any, value: Any, dtype: Any) -> Any:
    kind = VectorType(dtype.dtype)
    return kind(value, dtype), lambda context, at, _, args: as_vector(
        context, at, args[0], value, kind
    )


def _spread(_: Any, value: Any) -> Any:
    kind = VectorType(types.float32)
    return kind(value), lambda context, at, _, args: as_vector(context, at, args[0], value, kind)


def _view(_: Any, value: Any, dtype: Any) -> Any:
    kind = dtype.dtype
    if isinstance(value, VectorType):
        kind = VectorType(kind, value.lanes * value.dtype.bitwidth // kind.bitwidth)
    return kind(value, dtype), lambda context, at, _, args: at.bitcast(
        args[0], context.get_value_type(kind)
    )


def _where(_: Any, condition: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(values[1:], (a, b), strict=True)
        holds = _compare(builder, condition, "!=", values[0], condition.in_llvm(None))
        return builder.select(holds, *(as_vector(context, builder, *x, kind) for x in given))

    kind = _vector_among(a, b)
    return kind(condition, a, b), emit


def _total(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.add.{vector.suffix}"
        return call(builder, name, vector.in_llvm.element, *values)

    return None if vector.is_real else (vector.dtype(vector), emit)


def _anywhere(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        holds = _compare(builder, vector, "!=", values[0], vector.in_llvm(None))
        bits = builder.bitcast(holds, ir.IntType(vector.lanes))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(vector), emit


def _real_vector(x: Any) -> Any:
    return x if isinstance(x, VectorType) and x.is_real else None


def _llvm_function(name: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = signature.return_type
        return call(builder, f"llvm.{name}.{kind.suffix}", kind.in_llvm, *values)

    return emit


cast: Any = intrinsic(_cast)
"""`cast(value, dtype)`: a vector as another type, or a number in every place."""
spread: Any = intrinsic(_spread)
"""The same, to single precision."""
view: Any = intrinsic(_view)
"""`view(value, dtype)`: the bits of a vector or a number, as another type."""
where: Any = intrinsic(_where)
"""`where(condition, a, b)`: a where the condition is not 0, and b elsewhere."""
anywhere: Any = intrinsic(_anywhere)
"""Whether some number of a vector is not 0."""
total: Any = intrinsic(_total)
"""The sum of a vector of integers, in their own type."""

for _function, _name in ((abs, "fabs"), (math.sqrt, "sqrt")):
    type_callable(_function)(lambda _: _real_vector)
    lower_builtin(_function, VectorType)(_llvm_function(_name))


def _vector_among(a: Any, b: Any) -> Any:
    """The type of two operands, unless they are two numbers or vectors of two types."""
    kinds = {each for each in (a, b) if not isinstance(each, types.Number | types.Boolean)}
    return kind if len(kinds) == 1 and isinstance(kind := kinds.pop(), VectorType) else None


def _compare(builder: Any, kind: VectorType, sign: str, a: Any, b: Any) -> Any:
    return kind.choose(builder.fcmp_ordered, builder.icmp_signed, builder.icmp_unsigned)(sign, a, b)


def _define(instruction: Callable[..., Any], *operators: Any) -> None:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given, kind = zip(values, signature.args, strict=True), signature.return_type
        return instruction(builder, kind, *(as_vector(context, builder, *x, kind) for x in given))

    for each in operators:
        type_callable(each)(lambda _: _vector_among)
        for number in (VectorType, types.Number, types.Boolean):
            for operands in {(VectorType, number), (number, VectorType)}:
                lower_builtin(each, *operands)(emit)


def _arithmetic(name: str, *instructions: str | None) -> None:
    def apply(builder: Any, kind: VectorType, a: Any, b: Any) -> Any:
        flags = ("contract",) if kind.dtype == types.float32 else ()
        return getattr(builder, kind.choose(*instructions))(a, b, flags=flags)

    _define(apply, getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__"))


def _test(sign: str) -> Callable[..., Any]:
    return lambda at, kind, a, b: kind.choose(at.uitofp, at.zext, at.zext)(
        _compare(at, kind, sign, a, b), a.type
    )


def _extreme(sign: str) -> Callable[..., Any]:
    return lambda at, kind, a, b: at.select(_compare(at, kind, sign, a, b), a, b)


_arithmetic("add", "fadd", "add", "add")
_arithmetic("sub", "fsub", "sub", "sub")
_arithmetic("mul", "fmul", "mul", "mul")
_arithmetic("truediv", "fdiv", None, None)
_arithmetic("and", None, "and_", "and_")
_arithmetic("or", None, "or_", "or_")
_arithmetic("xor", None, "xor", "xor")
_arithmetic("lshift", None, "shl", "shl")
_arithmetic("rshift", None, "ashr", "lshr")
_define(_test(">"), operator.gt)
_define(_test("=="), operator.eq)
_define(_extreme("<"), min)
_define(_extreme(">"), max)
