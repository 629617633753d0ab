"""The content hash of a text. Snapshots store these, so the function must never change."""

import numpy as np

from clickflock.compiled import Bytes, inline, kernel
from clickflock.compiled.memory import mix, word

_A = 0x2D358DCCAA6C78A5
_B = 0x4B33A62ED433D4A3
_C = 0x4D5A2DA51DE1AA47
_STIR = 0x2545F4914F6CDD1D


@inline
def hash_span(data: Bytes, start: int, stop: int) -> int:
    """A 64-bit key for data[start:stop]; never 0, which tables keep for "empty"."""
    size = stop - start
    state = _C + size
    low = high = 0
    if size >= 8:
        at = start
        while stop - at > 16:
            state = mix(word(data, at) ^ _A, word(data, at + 8) ^ state)
            at += 16
        low, high = word(data, min(at, stop - 8)), word(data, stop - 8)
    else:
        for at in range(start, stop):
            low = low << 8 | data[at]
    key: int = mix(mix(low ^ _A, high ^ state) ^ _B, _C + size)
    return key or 1


@inline
def stirred(value: int) -> int:
    """An integer with its bits spread, to make a table's key of numbers."""
    return mix(mix(value, _STIR), _STIR)


@kernel
def _hash_all(data: Bytes) -> int:
    return hash_span(data, 0, data.size)


def as_bytes(text: str) -> Bytes:
    """The UTF-8 of a text, as the writable array that kernels are compiled for."""
    return np.frombuffer(bytearray(text.encode(errors="replace")), np.uint8)


def hash_text(text: str) -> int:
    return _hash_all(as_bytes(text))
