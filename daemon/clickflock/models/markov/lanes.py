"""Sixteen float32 values that kernels treat as one, so that sixteen clusters cost as much as one.

The compiler's own vectoriser gives up on loops as short as a row of clusters. LLVM maps these vectors to
whatever registers the processor has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_FIRST = ir.IntType(32)(0)
_MANTISSA = 23
_ROOT_HALF = 0x3F3504F3
"""The bits of sqrt(1/2)."""


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _unary(signature: Any, build: Callable[..., Any]) -> Any:
    """An intrinsic, from a function of the IR builder and the argument."""
    return intrinsic(lambda _, a: (signature, lambda _, builder, __, args: build(builder, *args)))


def _binary(build: Callable[..., Any]) -> Any:
    signature = _LANES(_LANES, _LANES)
    return intrinsic(lambda _, a, b: (signature, lambda _, builder, __, args: build(builder, *args)))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), value, _FIRST)
    return builder.shuffle_vector(first, first, _INTS(None))


def _fold(builder: Any, lanes: Any, combine: Callable[..., Any]) -> Any:
    for half in (8, 4, 2, 1):
        swapped = builder.shuffle_vector(lanes, lanes, _INTS([lane ^ half for lane in range(LANES)]))
        lanes = combine(builder, lanes, swapped)
    return builder.extract_element(lanes, _FIRST)


def _polynomial(builder: Any, x: Any, coefficients: list[float]) -> Any:
    """Horner's rule; the highest power's coefficient comes first."""
    value = _FLOATS(coefficients[0])
    for coefficient in coefficients[1:]:
        product = builder.fmul(value, x, flags=["contract"])
        value = builder.fadd(product, _FLOATS(coefficient), flags=["contract"])
    return value


def _exp2(builder: Any, x: Any) -> Any:
    """2^x for x <= 0, and no less than 2^-60: 2^round(x) times Taylor's series for the rest."""
    x = _larger(builder, x, _FLOATS(-60.0))
    whole = builder.fptosi(builder.fsub(x, _FLOATS(0.5)), _INTS)
    rest = builder.fmul(builder.fsub(x, builder.sitofp(whole, _FLOATS)), _FLOATS(0.6931471805599453))
    power = builder.bitcast(builder.shl(builder.add(whole, _INTS(127)), _INTS(_MANTISSA)), _FLOATS)
    return builder.fmul(power, _polynomial(builder, rest, [1 / 720, 1 / 120, 1 / 24, 1 / 6, 0.5, 1.0, 1.0]))


def _log2(builder: Any, x: Any) -> Any:
    """log2 x for x = m 2^e > 0 with m near 1: e + 2 atanh((m - 1) / (m + 1)) / ln 2, by its series."""
    bits = builder.bitcast(x, _INTS)
    exponent = builder.ashr(builder.sub(bits, _INTS(_ROOT_HALF)), _INTS(_MANTISSA))
    m = builder.bitcast(builder.sub(bits, builder.shl(exponent, _INTS(_MANTISSA))), _FLOATS)
    z = builder.fdiv(builder.fsub(m, _FLOATS(1.0)), builder.fadd(m, _FLOATS(1.0)))
    series = _polynomial(builder, builder.fmul(z, z), [2.8853900817779268 / odd for odd in (7, 5, 3, 1)])
    return builder.fadd(builder.sitofp(exponent, _FLOATS), builder.fmul(z, series))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, check = signature.args[0], context.enable_boundscheck
    array = context.make_array(kind)(context, builder, args[0])
    item = cgutils.get_item_pointer(context, builder, kind, array, args[1:3], boundscheck=check)
    return builder.bitcast(item, _FLOATS.as_pointer())


def _load(_typing: Any, array: Any, _row: Any, _column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _LANES(array, types.intp, types.intp), generate


def _store(_typing: Any, array: Any, _row: Any, _column: Any, _lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[3], _address(context, builder, signature, args), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, types.intp, _LANES), generate


load = intrinsic(_load)
"""load(array, row, column): from a float32 matrix whose width, like `column`, is a multiple of LANES."""
store = intrinsic(_store)
"""store(array, row, column, lanes)"""
spread = _unary(_LANES(types.float32), _spread)
total = _unary(types.float32(_LANES), lambda builder, lanes: _fold(builder, lanes, ir.IRBuilder.fadd))
largest = _unary(types.float32(_LANES), lambda builder, lanes: _fold(builder, lanes, _larger))
exp2 = _unary(_LANES(_LANES), _exp2)
log2 = _unary(_LANES(_LANES), _log2)
add = _binary(ir.IRBuilder.fadd)
subtract = _binary(ir.IRBuilder.fsub)
multiply = _binary(ir.IRBuilder.fmul)
divide = _binary(ir.IRBuilder.fdiv)
maximum = _binary(_larger)
