"""Tests on single bytes and short runs of them, for kernels."""

from clickflock.compiled import Bytes, Ints, inline

SLASH, DOT, HYPHEN, UNDERSCORE, PERCENT, COLON, QUESTION, AMPERSAND, EQUALS = b"/.-_%:?&="


@inline
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inline
def is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@inline
def skip_digits(data: Bytes, at: int, stop: int) -> int:
    while at < stop and is_digit(data[at]):
        at += 1
    return at


@inline
def number(data: Bytes, start: int, stop: int) -> int:
    value = 0
    for at in range(start, stop):
        value = value * 10 + data[at] - 48
    return value


@inline
def lower_code(data: Bytes, start: int, stop: int) -> int:
    """Up to seven bytes in lower case as one integer, to compare with `code`; 0 for a longer run."""
    value = 0
    if stop - start < 8:
        for at in range(start, stop):
            value = value << 8 | data[at] | 32
    return value


def code(text: str) -> int:
    return int.from_bytes(bytes(byte | 32 for byte in text.encode()), "big")


@inline
def is_among(value: int, values: Ints) -> bool:
    found = False
    for other in values:
        found |= other == value
    return found


@inline
def append(out: Bytes, size: int, data: Bytes, start: int, stop: int) -> int:
    """Copy data[start:stop] to the end of out[:size], and return the new size."""
    target, source = out[size:], data[start:stop]
    for i in range(len(source)):
        target[i] = source[i]
    return size + stop - start


@inline
def append_code(out: Bytes, size: int, packed: int) -> int:
    """Like `append`, for a constant made by `code`."""
    for shift in range(48, -8, -8):
        if packed >> shift:
            out[size] = packed >> shift & 255
            size += 1
    return size
