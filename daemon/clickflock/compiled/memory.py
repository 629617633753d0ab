"""Every unchecked memory access. With NUMBA_BOUNDSCHECK=1 these are checked like any index."""

from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from clickflock.compiled import Bytes, inline

_CHECKED = bool(numba.config.BOUNDSCHECK)
_WORD = ir.IntType(64)
_memchr = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))


def _load_word(_typing: Any, _address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], _WORD.as_pointer()), align=1)

    return types.int64(types.intp), generate


def _folded_product(_typing: Any, _left: Any, _right: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        high = builder.lshr(product, ir.Constant(wide, 64))
        return builder.xor(builder.trunc(product, _WORD), builder.trunc(high, _WORD))

    return types.int64(types.int64, types.int64), generate


_load = intrinsic(_load_word)
mix = intrinsic(_folded_product)
"""mix(a, b): the two halves of the unsigned 128-bit product, xored."""


@inline
def _check(data: Bytes, start: int, stop: int) -> None:
    if _CHECKED and (start < 0 or stop > data.size):
        raise IndexError("read past a buffer")


@inline
def word(data: Bytes, at: int) -> int:
    """The eight bytes from `at`, as a little-endian integer."""
    _check(data, at, at + 8)
    value: int = _load(data.ctypes.data + numba.uintp(at))
    return value


@inline
def find(data: Bytes, byte: int, start: int, stop: int) -> int:
    """Where `byte` first occurs in data[start:stop], or `stop`."""
    if start >= stop:
        return stop
    _check(data, start, stop)
    base: int = numba.intp(data.ctypes.data)
    found: int = _memchr(base + start, numba.intc(byte), stop - start)
    return found - base if found else stop
