"""The decorators that turn Python functions into cached machine code, and the array types they take."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from clickflock.compiled.stamps import source_stamp
from clickflock.errors import UserError

Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Ints = NDArray[np.int64]
Float32s = NDArray[np.float32]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Records = NDArray[Any]
Record = Any
"""One row of Records."""

F = TypeVar("F", bound=Callable[..., Any])


def _compiler(nogil: bool = True, **options: Any) -> Callable[[F], F]:
    jit = numba.njit(nogil=nogil, error_model="numpy", no_cfunc_wrapper=True, **options)

    def compile_lazily(function: F) -> F:
        try:
            compiled = jit(function)
        except RuntimeError as error:
            raise UserError(
                "there is no folder to keep compiled code in; set NUMBA_CACHE_DIR to one that you can write"
            ) from error
        if options.get("cache"):
            index = compiled._cache._cache_file
            index._source_stamp = index._source_stamp, source_stamp(function.__module__)
        return cast("F", compiled)

    return compile_lazily


def kernel(function: F) -> F:
    """Compile a function that Python calls. It cannot allocate, so it pays for no reference counts."""
    return _compiler(cache=True, _nrt=False)(function)


def brief_kernel(function: F) -> F:
    """A kernel that look-ups use. It keeps the GIL, which takes longer to win back than the kernel runs."""
    return _compiler(nogil=False, cache=True, _nrt=False)(function)


def numeric_kernel(function: F) -> F:
    """A `kernel` whose floating-point sums may be reordered, so that they vectorise."""
    return _compiler(cache=True, _nrt=False, fastmath={"reassoc", "contract", "nsz", "arcp"})(function)


def allocating_kernel(function: F) -> F:
    """Like `brief_kernel`, for a function that makes arrays of its own."""
    return _compiler(nogil=False, cache=True)(function)


def inline(function: F) -> F:
    """Compile a function that only kernels call, into each of its callers."""
    return _compiler(_nrt=False, forceinline=True, no_cpython_wrapper=True)(function)


def subroutine(function: F) -> F:
    """Compile a function that only kernels call, and that is too large or too rarely run to inline."""
    return _compiler(_nrt=False, no_cpython_wrapper=True)(function)
