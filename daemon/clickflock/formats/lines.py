"""Finds the lines of a chunk, and in each the text behind a container runtime's or syslog's prefix."""

import numpy as np

from clickflock.batches import MAX_LINE
from clickflock.compiled import Bytes, Ints, Records, inline, kernel
from clickflock.compiled.ascii import COLON, HYPHEN, is_digit, is_letter
from clickflock.compiled.memory import BLOCK, byte, copy_block, lowest_bit, matches, seek, word
from clickflock.formats.numbers import whole
from clickflock.formats.slots import (
    BACKSLASH,
    CLOSE_BRACKET,
    NEWLINE,
    OPEN_BRACE,
    OPEN_BRACKET,
    RETURN,
    SPACE,
    TAB,
    bounds,
    packed,
    span,
)

LINE = np.dtype(
    [
        ("whole", "i8"),  # its span
        ("body", "i8"),  # the span of what its wrappers hold
        ("record", "i4"),  # its row among the JSON reader's records, or -1
        ("fit", "i2"),  # the index of the format that read it, or why none did
        ("backslash", "?"),  # false only if it holds none
    ],
    align=True,
)
DOCKER_PART = 16_384
"""Docker cuts longer lines into parts of this size."""

_BOM = packed(b"\xef\xbb\xbf")
_STDOUT, _STDERR, _HANDLED = packed(b" stdout "), packed(b" stderr "), packed(b"handled ")
_LESS, _GREATER, _PARTIAL, _T = b"<>PT"


@inline
def trimmed(data: Bytes, start: int, stop: int) -> int:
    """The span without its line end, outer spaces and byte order mark."""
    while stop > start and (byte(data, stop - 1) in (SPACE, RETURN, NEWLINE)):
        stop -= 1
    if word(data, start) & 0xFFFFFF == _BOM and start + 3 <= stop:
        start += 3
    while start < stop and byte(data, start) == SPACE:
        start += 1
    return span(start, stop)


@inline
def _after_word(data: Bytes, at: int, stop: int) -> int:
    return min(seek(data, SPACE, at, stop) + 1, stop)


@inline
def _after_rfc_5424(data: Bytes, at: int, stop: int) -> int:
    for _ in range(6):  # version, time, host, program, process and message id
        at = _after_word(data, at, stop)
    while at < stop and byte(data, at) == OPEN_BRACKET:
        at = seek(data, CLOSE_BRACKET, at, stop)
        while at < stop and byte(data, at - 1) == BACKSLASH:
            at = seek(data, CLOSE_BRACKET, at + 1, stop)
        at += 1
    return _after_word(data, min(at, stop), stop)


@inline
def _after_syslog(data: Bytes, start: int, stop: int) -> int:
    at = start
    if byte(data, at) == _LESS:
        _, end = whole(data, at + 1, stop)
        if end in (at + 1, stop) or byte(data, end) != _GREATER:
            return start
        at = start = end + 1
        if is_digit(byte(data, at)) and byte(data, at + 1) == SPACE:
            return _after_rfc_5424(data, at, stop)
    if byte(data, at + 3) == SPACE and byte(data, at + 9) == COLON and at + 16 < stop:  # Mar  4 10:15:33
        at += 16
    elif byte(data, at + 4) == HYPHEN and byte(data, at + 10) == _T:
        at = _after_word(data, at, stop)
    else:
        return start
    for _ in range(2):  # the host is optional
        end = seek(data, SPACE, at, stop)
        # An IPv6 host can end in a colon too, and Docker's tag, a container's id, can begin with a digit.
        is_program = not is_digit(byte(data, at)) or byte(data, end - 2) == CLOSE_BRACKET
        if end < stop and byte(data, end - 1) == COLON and is_program:
            return end + 1
        at = min(end + 1, stop)
    return start


@inline
def _after_console(data: Bytes, start: int, stop: int) -> int:
    """Where the object begins in a line of Caddy's console encoder: time, level, logger and message."""
    at = start
    for _ in range(3):
        at = min(seek(data, TAB, at, stop) + 1, stop)
    return seek(data, OPEN_BRACE, at, stop) if at + 8 < stop and word(data, at) == _HANDLED else start


@inline
def unwrapped(data: Bytes, line: int) -> tuple[int, bool]:
    """The span of a line without its prefixes, and whether CRI marks it as only a part of one."""
    start, stop = bounds(line)
    partial = False
    if byte(data, start + 4) == HYPHEN and byte(data, start + 10) == _T:
        at = seek(data, SPACE, start, stop)
        if at + 8 < stop and (word(data, at) == _STDOUT or word(data, at) == _STDERR):
            partial = byte(data, at + 8) == _PARTIAL
            start = _after_word(data, at + 8, stop)
    elif byte(data, start + 23) == TAB and not is_letter(byte(data, start)):
        start = _after_console(data, start, stop)
    start = _after_syslog(data, start, stop)
    return (trimmed(data, start, stop) if span(start, stop) != line else line), partial


@kernel
def find_ends(text: Bytes, data: Bytes, start: int, ends: Ints) -> int:
    """Copy `text` to `data` from `start`, and count its newlines on the way.

    `ends` gets a span for each: from it, to past the last backslash before it. A last part of less than a
    BLOCK must be in place already, with no newline after it. A block with at most one costs no unforeseen
    branch.
    """
    count = backslash = 0
    for at in range(start, start + len(text), BLOCK):
        if at - start + BLOCK <= len(text):
            copy_block(text, at - start, data, at)
        backslash = at + BLOCK if matches(data, BACKSLASH, at) else backslash
        bits = matches(data, NEWLINE, at)
        while True:
            ends[np.uint64(count)] = span(at + lowest_bit(bits), backslash)
            count += bits != 0
            bits &= bits - 1
            if bits == 0:
                break
    return count


@kernel
def find_lines(data: Bytes, start: int, ends: Ints, lines: Records) -> tuple[int, int, int, int]:
    """Fill `lines` with those that are neither blank nor too long.

    Gives how many there are, how many were too long, how many begin like a JSON object, and how many
    may be parts of a longer line.
    """
    count = too_long = objects = parts = 0
    for end in ends:
        stop, backslash = bounds(end)
        while byte(data, start) == 0:  # a truncated file that its writer did not seek in
            start += 1
        text = trimmed(data, start, stop)
        body, partial = unwrapped(data, text)
        first, last = bounds(body)
        parts += partial or (stop - start > DOCKER_PART and byte(data, start) == OPEN_BRACE)
        if stop - start > MAX_LINE:
            too_long += 1
        elif first < last:
            line = lines[np.uint64(count)]
            line["whole"], line["body"] = text, body
            line["record"], line["backslash"] = -1, backslash > start
            objects += byte(data, first) == OPEN_BRACE
            count += 1
        start = stop + 1
    return count, too_long, objects, parts
