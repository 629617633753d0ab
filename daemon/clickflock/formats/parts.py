"""The parts of a request inside a log's fields: method, path, host, address, status and cookie.

A field here is a span, and 0 is none.
"""

from clickflock.compiled import Bytes, inline
from clickflock.compiled.ascii import (
    COLON,
    DOT,
    EQUALS,
    HYPHEN,
    PERCENT,
    QUESTION,
    SLASH,
    UNDERSCORE,
    is_letter,
)
from clickflock.compiled.memory import byte, lowest_bit, matches, seek, word
from clickflock.formats.numbers import decimal, whole
from clickflock.formats.slots import (
    CLOSE_BRACKET,
    COMMA,
    OPEN_BRACKET,
    PLUS,
    QUOTE,
    ROOT,
    SEMICOLON,
    SPACE,
    bounds,
    packed,
    span,
)

_GET, _PROTOCOL, _HTTP, _AUTHORITY = map(packed, (b"GET ", b" HTTP/", b"http", b"://"))
_ENCODED_SPACE, _POINT_ZERO, _MS = map(packed, (b"%20", b".0", b"ms"))
_A, _Z, _F = b"AZf"


@inline
def present(data: Bytes, field: int) -> int:
    """The field, or 0 if it is empty or a dash."""
    start, stop = bounds(field)
    return field if stop - start > (byte(data, start) == HYPHEN) else 0


@inline
def split_request(data: Bytes, request: int) -> tuple[int, int]:
    """The method and target of `GET /a b HTTP/1.1`, or two zeros if it is no request."""
    start, stop = bounds(request)
    gap = start + 3
    if word(data, start) & 0xFFFFFFFF != _GET:
        gap = start
        while gap < stop and (
            _A <= byte(data, gap) <= _Z or (gap > start and byte(data, gap) in (HYPHEN, UNDERSCORE))
        ):
            gap += 1
    if gap == start or gap + 1 >= stop or byte(data, gap) != SPACE:
        return 0, 0
    if word(data, stop - 9) & 0xFFFFFFFFFFFF == _PROTOCOL and stop - 9 >= gap:
        stop -= 9
    elif word(data, stop - 7) & 0xFFFFFFFFFFFF == _PROTOCOL and stop - 7 >= gap:
        stop -= 7
    elif byte(data, gap + 1) != SLASH and word(data, gap + 1) & 0xFFFFFFFF != _HTTP:
        return 0, 0
    return (span(start, gap), span(gap + 1, stop)) if gap + 1 < stop else (0, 0)


@inline
def split_target(data: Bytes, target: int) -> tuple[int, int, int]:
    """The host, path and query of a path or a whole URL."""
    start, stop = bounds(target)
    end = seek(data, QUESTION, start, stop)
    host = 0
    if byte(data, start) != SLASH:
        colon = seek(data, COLON, start, min(start + 16, end))
        if colon + 3 <= end and word(data, colon) & 0xFFFFFF == _AUTHORITY:
            start = seek(data, SLASH, colon + 3, end)
            host = span(colon + 3, start)
    return host, span(start, end) if start < end else ROOT, span(end + 1, stop) if end + 1 < stop else 0


@inline
def is_lone(data: Bytes, address: int) -> bool:
    """A quick test that this is neither a list nor an address with a port."""
    start, stop = bounds(address)
    return start + lowest_bit(matches(data, COMMA, start) | matches(data, COLON, start)) >= stop


@inline
def without_port(data: Bytes, address: int, ported: bool) -> int:
    """An address without brackets or port. A bare IPv6 address has a port only if the format says so."""
    start, stop = bounds(address)
    colon = seek(data, COLON, start, stop)
    if colon == stop:
        return address
    if byte(data, start) == OPEN_BRACKET:
        return span(start + 1, seek(data, CLOSE_BRACKET, start, stop))
    following = seek(data, COLON, colon + 1, stop)
    if following < stop and not ported:
        return address
    while following < stop:
        colon, following = following, seek(data, COLON, following + 1, stop)
    return span(start, colon)


@inline
def last_entry(data: Bytes, entries: int) -> int:
    """The last of a list with commas."""
    start, stop = bounds(entries)
    comma = seek(data, COMMA, start, stop)
    while comma < stop:
        start = comma + 1 + (comma + 1 < stop and byte(data, comma + 1) in (SPACE, PLUS))
        comma = seek(data, COMMA, start, stop)
    return span(start, stop)


@inline
def is_address(data: Bytes, field: int) -> bool:
    """Whether this looks like an IP address, perhaps with a port."""
    start, stop = bounds(field)
    dots = colons = 0
    for at in range(start, stop):
        character = byte(data, at)
        dots += character == DOT
        colons += character == COLON
        if not (DOT <= character <= COLON and character != SLASH):
            hexadecimal = is_letter(character) and character | 32 <= _F
            if not (hexadecimal or character == OPEN_BRACKET or character == CLOSE_BRACKET):
                return False
    return dots == 3 or colons >= 2


@inline
def read_status(data: Bytes, field: int) -> int:
    """The status: 0 where the log says that there was no answer, and -1 if this is none."""
    start, stop = bounds(field)
    digits = word(data, start) & 0xFFFFFF ^ 0x303030
    if stop - start == 3 and (digits | digits + 0x767676) & 0x808080 == 0:
        return (digits & 0xFF) * 100 + (digits >> 8 & 0xFF) * 10 + (digits >> 16)
    if byte(data, start) == HYPHEN and 1 <= stop - start <= 2:  # HAProxy writes -1
        return 0
    value, count, point = decimal(data, start, stop)
    return value // 10**10 if count and (point == 3 or value == 0) else -1


@inline
def without_point(data: Bytes, field: int) -> int:
    """17 for 17.0, which is how a data frame writes a column of ids that has gaps."""
    start, stop = bounds(field)
    if stop - start > 2 and word(data, stop - 2) & 0xFFFF == _POINT_ZERO:
        return span(start, stop - 2) if whole(data, start, stop)[1] == stop - 2 else field
    return field


@inline
def traefik_agent(data: Bytes, agent: int, line: int) -> int:
    """The whole agent, if the line ends like `" 12 "router" "url" 3ms`; else 0. Traefik escapes nothing."""
    start, stop = bounds(agent)[0], bounds(line)[1]
    if word(data, stop - 2) & 0xFFFF != _MS:
        return 0
    for place in range(4):
        end, stop = stop - 2 * (place == 0), stop - 1
        while stop > start and byte(data, stop) != SPACE:
            stop -= 1
        is_number = whole(data, stop + 1, end)[1] == end
        if stop <= start or not (is_number if place in (0, 3) else byte(data, stop + 1) in (QUOTE, HYPHEN)):
            return 0
    return span(start, stop - 1) if byte(data, stop - 1) == QUOTE else 0


@inline
def cookie_value(data: Bytes, cookies: int, name: Bytes) -> int:
    """The value of one cookie in a Cookie header. IIS writes its spaces as `+`, CloudFront as `%20`."""
    at, stop = bounds(cookies)
    while at < stop:
        end = seek(data, SEMICOLON, at, stop)
        if byte(data, at) == PERCENT and word(data, at) & 0xFFFFFF == _ENCODED_SPACE:
            at += 3
        while at < end and byte(data, at) in (SPACE, PLUS):
            at += 1
        same = 0
        while same < name.size and at + same < end and byte(data, at + same) == byte(name, same):
            same += 1
        if same == name.size and at + same + 1 < end and byte(data, at + same) == EQUALS:
            at += same + 1
            quoted = end - at > 1 and byte(data, at) == QUOTE and byte(data, end - 1) == QUOTE
            return span(at + quoted, end - quoted)
        at = end + 1
    return 0
