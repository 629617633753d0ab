"""Numbers in text."""

from clickflock.compiled import Bytes, inline
from clickflock.compiled.ascii import DOT, HYPHEN, is_digit
from clickflock.compiled.memory import byte
from clickflock.formats.slots import PLUS, ZERO

_E = ord("e")


@inline
def whole(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The value of up to 18 digits from `at`, and where they end."""
    value = 0
    stop = min(stop, at + 18)
    while at < stop and is_digit(byte(data, at)):
        value = value * 10 + byte(data, at) - ZERO
        at += 1
    return value, at


@inline
def decimal(data: Bytes, at: int, stop: int) -> tuple[int, int, int]:
    """Read all of data[at:stop] as a number like 12, 12.0 or 1.2e+01, without rounding.

    Gives its first 13 digits as an integer, how many digits it has, and how many of them belong before
    the point. It has no digits if it is not a number.
    """
    value = digits = 0
    point = -1
    while at < stop:
        character = byte(data, at)
        if is_digit(character):
            if digits < 13:
                value = value * 10 + character - ZERO
            digits += 1
        elif character == DOT and point < 0:
            point = digits
        else:
            break
        at += 1
    if point < 0:
        point = digits
    if at + 1 < stop and byte(data, at) | 32 == _E and byte(data, at + 1) != HYPHEN:
        exponent, at = whole(data, at + 1 + (byte(data, at + 1) == PLUS), stop)
        point += exponent
    for _ in range(digits, 13):
        value *= 10
    return value, digits if at == stop else 0, point
