"""Undoes the escapes of web servers, JSON, CloudFront and CSV, to bytes."""

import numpy as np

from clickflock.compiled import Bytes, inline
from clickflock.compiled.ascii import PERCENT, SLASH, is_digit
from clickflock.compiled.memory import BLOCK, byte, copy_block, lowest_bit, matches, word
from clickflock.formats.slots import BACKSLASH, QUOTE, SPACE, ZERO, bounds, packed, span

_LETTERS, _CONTROLS = tuple(b"bfnrtv"), tuple(b"\b\f\n\r\t\v")
_X = ord("x")
_UNICODE, _ENCODED_PERCENT, _ENCODED_SPACE = map(packed, (b"\\u", b"25", b"%20"))


@inline
def _hex(data: Bytes, start: int, end: int, stop: int) -> int:
    """The value of the hexadecimal digits data[start:end]; negative if they are not, or pass `stop`."""
    value = 0 if end <= stop else -1
    for at in range(start, end):
        character = byte(data, at)
        letter = (character | 32) - 87
        value = value << 4 | (character - ZERO if is_digit(character) else letter if 9 < letter < 16 else -1)
    return value


@inline
def _code_point(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    r"""What the \uXXXX at `at` stands for, with its other half if it is a surrogate; and their length."""
    code = _hex(data, at + 2, at + 6, stop)
    if not 0xD800 <= code < 0xE000:
        return code, 6
    low = _hex(data, at + 8, at + 12, stop) if word(data, at + 6) & 0xFFFF == _UNICODE else -1
    if code < 0xDC00 <= low < 0xE000:
        return 0x10000 + (code - 0xD800 << 10) + low - 0xDC00, 12
    return 0xFFFD, 6


@inline
def _write_utf8(data: Bytes, to: int, code: int) -> int:
    more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    data[to] = (0xFF80 >> more | code >> 6 * more) & 0xFF if more else code
    for index in range(1, more + 1):
        data[to + index] = 0x80 | code >> 6 * (more - index) & 0x3F
    return to + more + 1


@inline
def _escaped_byte(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The byte that the escape at `at` stands for, negative if there is none, and the escape's length."""
    mark, following = byte(data, at), byte(data, at + 1) if at + 1 < stop else 0
    if mark == PERCENT:
        if word(data, at + 1) & 0xFFFF == _ENCODED_PERCENT and _hex(data, at + 3, at + 5, stop) >= 0:
            return _hex(data, at + 3, at + 5, stop), 5  # CloudFront once encoded twice
        return _hex(data, at + 1, at + 3, stop), 3
    if following == QUOTE:
        return QUOTE, 2
    if mark == BACKSLASH:
        if following == BACKSLASH or following == SLASH:
            return following, 2
        if following == _X:
            return _hex(data, at + 2, at + 4, stop), 4
        for index in range(len(_LETTERS)):
            if following == _LETTERS[index]:
                return _CONTROLS[index], 2
    return -1, 1


@inline
def _undo(data: Bytes, at: int, stop: int, to: int) -> tuple[int, int]:
    """Write what the escape at `at` stands for. Gives where to read and write next."""
    text = word(data, at)
    if text & 0xFFFFFF == _ENCODED_SPACE and at + 3 <= stop:
        data[np.uint64(to)] = SPACE
        return at + 3, to + 1
    if text & 0xFFFF == _UNICODE:
        code, size = _code_point(data, at, stop)
        if code >= 0:
            return at + size, _write_utf8(data, to, code)
    value, size = _escaped_byte(data, at, stop)
    if value < 0:
        value, size = text & 0xFF, 1
    data[np.uint64(to)] = value
    return at + size, to + 1


@inline
def unescape(data: Bytes, field: int, mark: int, spare: int) -> int:
    """Copy a span to `spare`, undoing the escapes that begin with `mark`, and give the copy's span.

    The mark is a backslash, a percent sign or a quote. What is no escape stays as it is, so the copy
    is never longer.
    """
    at, stop = bounds(field)
    to = spare
    while at < stop:
        block, end = at, min(at + BLOCK, stop)
        marks = matches(data, mark, block)
        while True:
            found = min(block + lowest_bit(marks), end)
            marks &= marks - 1
            if found >= at:
                copy_block(data, at, data, to)
                at, to = found, to + found - at
                if found < end:
                    at, to = _undo(data, at, stop, to)
            if found == end:
                break
    return span(spare, to)


@inline
def is_escaped(data: Bytes, start: int, at: int) -> bool:
    """Whether an odd run of backslashes stands before `at`, in a field that begins at `start`."""
    run = at
    while run > start and byte(data, run - 1) == BACKSLASH:
        run -= 1
    return at - run & 1 == 1
