"""Finds the text behind what a container runtime, its `logs` command or syslog puts before a line."""

from clickflock.compiled import Bytes, inline
from clickflock.compiled.ascii import COLON, DOT, HYPHEN, UNDERSCORE, is_digit, is_letter, skip_digits
from clickflock.compiled.memory import byte, seek, word
from clickflock.formats.numbers import whole
from clickflock.formats.slots import (
    BACKSLASH,
    CLOSE_BRACKET,
    COMMA,
    HASH,
    NEWLINE,
    OPEN_BRACE,
    OPEN_BRACKET,
    PLUS,
    QUOTE,
    RETURN,
    SPACE,
    TAB,
    bounds,
    packed,
    span,
)

CONSOLE_TIME = len("2025/03/14 10:15:30.250")
"""Caddy's console encoder begins a line with so many bytes of time, and a tab."""

_BOM = packed(b"\xef\xbb\xbf")
_STDOUT, _STDERR, _HANDLED = packed(b" stdout "), packed(b" stderr "), packed(b"handled ")
_POD = packed(b"[pod/")
_LESS, _GREATER, _PARTIAL, _T, _Z, _BAR, _ESCAPE, _M = b"<>PTZ|\x1bm"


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
def _is_dated(data: Bytes, at: int) -> bool:
    return byte(data, at + 4) == HYPHEN and byte(data, at + 10) == _T


@inline
def _after_colour(data: Bytes, at: int, stop: int) -> int:
    return min(seek(data, _M, at, stop) + 1, stop) if byte(data, at) == _ESCAPE else at


@inline
def _after_container(data: Bytes, start: int, stop: int) -> int:
    """Past the `[pod/web/nginx] ` of kubectl, or the `web-1  | ` of Compose, which may be coloured."""
    if word(data, start) & 0xFFFFFFFFFF == _POD:
        return _after_word(data, start, stop)
    gap = bar = seek(data, SPACE, start, stop)
    while bar < stop and byte(data, bar) == SPACE:
        bar += 1
    if bar == stop or byte(data, bar) != _BAR:
        return start
    for at in range(_after_colour(data, start, gap), gap):
        character = byte(data, at)
        if not (is_letter(character) or is_digit(character) or character in (HYPHEN, UNDERSCORE, DOT)):
            return start
    at = _after_colour(data, bar + 1, stop)
    at = _after_colour(data, min(at + (byte(data, at) == SPACE), stop), stop)
    quote = seek(data, QUOTE, at, stop)
    bar = seek(data, _BAR, at, quote)
    is_table = quote == at < stop or (bar < quote and byte(data, bar - 1) == SPACE)
    return start if is_table else at


@inline
def _after_stamp(data: Bytes, start: int, stop: int) -> int:
    """Past the time that `--timestamps` adds. A format's own, such as ELB's, would cost a second reading.

    An added one is finer than microseconds, or stands before JSON or a line with its time in brackets.
    """
    at = start + 19
    while at < stop and (PLUS <= byte(data, at) <= COLON or byte(data, at) == _Z) and byte(data, at) != COMMA:
        at += 1
    if at > stop or (at < stop and byte(data, at) != SPACE):
        return start
    at = min(at + 1, stop)
    quote = seek(data, QUOTE, at, stop)
    is_fine = skip_digits(data, start + 20, stop) > start + 26
    is_added = is_fine or byte(data, at) == OPEN_BRACE or seek(data, OPEN_BRACKET, at, quote) < quote
    return at if is_added else start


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
def _is_tag(data: Bytes, start: int, stop: int) -> bool:
    """Whether a word is like `nginx:`, `nginx[7]:` or `nginx[7]`. An IPv6 address can end in two colons."""
    if byte(data, stop - 1) == COLON:
        return byte(data, stop - 2) != COLON
    return byte(data, stop - 1) == CLOSE_BRACKET and start < seek(data, OPEN_BRACKET, start, stop) < stop


@inline
def _after_tag(data: Bytes, at: int, stop: int) -> int:
    """Past syslog's host, which is optional, and tag; or 0 if there is no tag."""
    for _ in range(2):
        if byte(data, at) in (OPEN_BRACE, HASH):  # as in `{"time": ` and `#Fields: `
            break
        end = seek(data, SPACE, at, stop)
        if end < stop and _is_tag(data, at, end):
            return end + 1
        at = min(end + 1, stop)
    return 0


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
        at = _after_word(data, at + 15, stop)
    elif _is_dated(data, at):
        at = _after_word(data, at, stop)
    else:
        return start
    return _after_tag(data, at, stop) or start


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
    start, partial = _after_container(data, start, stop), False
    if _is_dated(data, start):
        at = seek(data, SPACE, start, stop)
        if at + 8 < stop and (word(data, at) == _STDOUT or word(data, at) == _STDERR):
            partial = byte(data, at + 8) == _PARTIAL
            start = _after_word(data, at + 8, stop)
        elif not _after_tag(data, min(at + 1, stop), stop):
            start = _after_stamp(data, start, stop)
    if byte(data, start + CONSOLE_TIME) == TAB and not is_letter(byte(data, start)):
        start = _after_console(data, start, stop)
    start = _after_syslog(data, start, stop)
    return (trimmed(data, start, stop) if span(start, stop) != line else line), partial
