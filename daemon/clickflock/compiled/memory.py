"""Every unchecked memory access. With NUMBA_BOUNDSCHECK=1 these are checked like any index.

They are emitted straight into their callers as plain LLVM IR, which any processor's back end can lower.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from clickflock.compiled import Bytes, inline

BLOCK = 64
"""Bytes that the vector operations touch at once. Their buffers need this much room past the last byte."""

_CHECKED = bool(numba.config.BOUNDSCHECK)
_BYTE, _LANE, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_BYTE, BLOCK)
_memchr = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))


class _Code:
    """Writes the instructions that read and write one byte array."""

    def __init__(self, context: Any, builder: Any, signature: Any, array: Any) -> None:
        self.context, self.builder = context, builder
        self.array = context.make_array(signature.args[0])(context, builder, array)

    def pointer(self, at: Any, kind: Any) -> Any:
        if _CHECKED:
            size = BLOCK if kind is _VECTOR else kind.width // 8
            for edge in (at, self.builder.add(at, _WORD(size - 1))):
                cgutils.do_boundscheck(self.context, self.builder, edge, self.array.nitems)
        return self.builder.bitcast(self.builder.gep(self.array.data, [at]), kind.as_pointer())

    def load(self, at: Any, kind: Any) -> Any:
        return self.builder.load(self.pointer(at, kind), align=1)

    def repeated(self, value: Any) -> Any:
        first = self.builder.insert_element(_VECTOR(None), self.builder.trunc(value, _BYTE), _LANE(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_LANE, BLOCK)(None))

    def matches(self, value: Any, at: Any) -> Any:
        equal = self.builder.icmp_unsigned("==", self.load(at, _VECTOR), self.repeated(value))
        return self.builder.bitcast(equal, _WORD)


def _byte(_typing: Any, data: Any, _at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(_Code(context, builder, signature, args[0]).load(args[1], _BYTE), _WORD)

    return types.int64(data, types.int64), generate


def _word(_typing: Any, data: Any, _at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _Code(context, builder, signature, args[0]).load(args[1], _WORD)

    return types.int64(data, types.int64), generate


def _matches(_typing: Any, data: Any, _value: Any, _at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _Code(context, builder, signature, args[0]).matches(args[1], args[2])

    return types.int64(data, types.int64, types.int64), generate


def _seek(_typing: Any, data: Any, _value: Any, _start: Any, _stop: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, value, start, stop = args
        entry, loop, done = builder.block, builder.append_basic_block(), builder.append_basic_block()
        builder.branch(loop)
        builder.position_at_end(loop)
        at = builder.phi(_WORD)
        bits = _Code(context, builder, signature, array).matches(value, at)
        ahead = builder.add(at, _WORD(BLOCK))
        at.add_incoming(start, entry)
        at.add_incoming(ahead, builder.block)
        more = builder.and_(builder.icmp_signed("==", bits, _WORD(0)), builder.icmp_signed("<", ahead, stop))
        builder.cbranch(more, loop, done)
        builder.position_at_end(done)
        found = builder.add(at, builder.cttz(bits, cgutils.false_bit))
        return builder.select(builder.icmp_signed("<", found, stop), found, stop)

    return types.int64(data, types.int64, types.int64, types.int64), generate


def _copy_block(_typing: Any, source: Any, _at: Any, _target: Any, _to: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block = _Code(context, builder, signature, args[0]).load(args[1], _VECTOR)
        builder.store(block, _Code(context, builder, signature, args[2]).pointer(args[3], _VECTOR), align=1)
        return context.get_dummy_value()

    return types.none(source, types.int64, source, types.int64), generate


def _overwrite(_typing: Any, data: Any, _value: Any, _at: Any, _bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, value, at, bits = args
        code = _Code(context, builder, signature, array)
        lanes = builder.bitcast(bits, ir.VectorType(ir.IntType(1), BLOCK))
        blend = builder.select(lanes, code.repeated(value), code.load(at, _VECTOR))
        builder.store(blend, code.pointer(at, _VECTOR), align=1)
        return context.get_dummy_value()

    return types.none(data, types.int64, types.int64, types.int64), generate


def _prefetch(_typing: Any, array: Any, _row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = context.make_array(signature.args[0])(context, builder, args[0])
        offset = builder.mul(args[1], builder.extract_value(rows.strides, 0))
        address = builder.gep(builder.bitcast(rows.data, _BYTE.as_pointer()), [offset])
        kind = ir.FunctionType(ir.VoidType(), [address.type, _LANE, _LANE, _LANE])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _LANE(0), _LANE(3), _LANE(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


def _lowest_bit(_typing: Any, _bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate


def _unsigned(_typing: Any, _index: Any) -> Any:
    return types.uint64(types.int64), lambda _context, _builder, _signature, args: args[0]


def _folded_product(_typing: Any, _left: Any, _right: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        high = builder.lshr(product, ir.Constant(wide, 64))
        return builder.xor(builder.trunc(product, _WORD), builder.trunc(high, _WORD))

    return types.int64(types.int64, types.int64), generate


byte: Callable[[Bytes, int], int] = intrinsic(_byte)
"""byte(data, at): data[at], without the test for a negative index."""

word: Callable[[Bytes, int], int] = intrinsic(_word)
"""word(data, at): the eight bytes from `at`, as a little-endian integer."""

matches: Callable[[Bytes, int, int], int] = intrinsic(_matches)
"""matches(data, value, at): bit i is set where data[at + i] == value, for a BLOCK of bytes."""

seek: Callable[[Bytes, int, int, int], int] = intrinsic(_seek)
"""seek(data, value, start, stop): `find` without a call. It reads up to a BLOCK past both bounds."""

copy_block: Callable[[Bytes, int, Bytes, int], None] = intrinsic(_copy_block)
"""copy_block(source, at, target, to): copy a BLOCK of bytes."""

overwrite: Callable[[Bytes, int, int, int], None] = intrinsic(_overwrite)
"""overwrite(data, value, at, bits): set data[at + i] to `value` for each bit i."""

prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
"""prefetch(array, row): start to bring a row into the cache. It reads nothing, so any row will do."""

lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
"""lowest_bit(bits): the index of the lowest set bit, or 64."""

unsigned: Callable[[int], int] = intrinsic(_unsigned)
"""unsigned(index): for a subscript, which is then not tested for counting from the end."""

mix: Callable[[int, int], int] = intrinsic(_folded_product)
"""mix(a, b): the two halves of the unsigned 128-bit product, xored."""


@inline
def non_negative(index: int) -> int:
    """`unsigned` for an index that is also used in sums, and so must stay a signed integer."""
    return index & (1 << 31) - 1


@inline
def find(data: Bytes, value: int, start: int, stop: int) -> int:
    """Where `value` first occurs in data[start:stop], or `stop`."""
    if start >= stop:
        return stop
    if _CHECKED and (start < 0 or stop > data.size):
        raise IndexError("read past a buffer")
    base: int = numba.intp(data.ctypes.data)
    found: int = _memchr(base + start, numba.intc(value), stop - start)
    return found - base if found else stop
