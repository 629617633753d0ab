"""Who made a request: the client behind any proxies, as a keyed hash."""

from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, ip_network

import numpy as np

from clickflock.compiled import Bytes, Ints, inline, subroutine
from clickflock.compiled.ascii import COLON, DOT, code, is_digit, lower_code, number, skip_digits
from clickflock.compiled.memory import find

_PRIVATE = "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 127.0.0.0/8 169.254.0.0/16 100.64.0.0/10 ::1/128 fc00::/7"
_COMMA, _SPACE, _PLUS, _OPEN, _CLOSE = b", +[]"
_SOCKET = code("unix")
_MAPPED = 0xFFFF << 32


def network_table(networks: Iterable[IPv4Network | IPv6Network]) -> Ints:
    """A row for each trusted network: the two halves of its IPv6 form, then those of its mask."""
    rows = []
    for network in [*map(ip_network, _PRIVATE.split()), *networks]:
        address = int(network.network_address) | (_MAPPED if network.version == 4 else 0)
        mask = (1 << 128) - network.num_addresses
        rows.append([*divmod(address, 1 << 64), *divmod(mask, 1 << 64)])
    return np.array(rows, np.uint64).view(np.int64)


@inline
def _ipv4(data: Bytes, at: int, stop: int) -> int:
    """The address as an integer, or -1."""
    value = 0
    for part in range(4):
        end = skip_digits(data, at, min(stop, at + 3))
        if end == at or (end != stop if part == 3 else end == stop or data[end] != DOT):
            return -1
        value, at = value << 8 | number(data, at, end) & 255, end + 1
    return value


@inline
def _ipv6(data: Bytes, start: int, stop: int) -> tuple[int, int]:
    """The halves of the address; zeros if it is none."""
    high = low = colons = group = index = 0
    for at in range(start, stop):
        colons += data[at] == COLON
    for at in range(start, stop + 1):
        if at == stop or data[at] == COLON:
            high |= group << 16 * (3 - index) if index < 4 else 0
            low |= group << 16 * (7 - index) if 4 <= index < 8 else 0
            is_gap = start < at < stop and data[at - 1] == COLON
            group, index = 0, index + (8 - colons if is_gap else 1)
        elif is_digit(data[at]) or 97 <= data[at] | 32 <= 102:
            group = group << 4 | (data[at] & 15) + 9 * (data[at] >> 6)
        else:
            return 0, 0
    return (high, low) if 2 <= colons <= 7 else (0, 0)


@inline
def _is_trusted(data: Bytes, start: int, stop: int, networks: Ints) -> bool:
    if start == stop or lower_code(data, start, stop) == _SOCKET:
        return True
    short = _ipv4(data, start, stop)
    high, low = (0, _MAPPED | short) if short >= 0 else _ipv6(data, start, stop)
    for i in range(len(networks)):
        if high & networks[i, 2] == networks[i, 0] and low & networks[i, 3] == networks[i, 1]:
            return True
    return False


@inline
def bare(data: Bytes, start: int, stop: int) -> tuple[int, int]:
    """The address without the `::ffff:` that a dual-stack socket puts before IPv4."""
    if stop - start > 13 and data[start] == COLON and data[start + 6] == COLON:
        return (start + 7, stop) if _ipv4(data, start + 7, stop) >= 0 else (start, stop)
    return start, stop


@inline
def _without_port(data: Bytes, start: int, stop: int) -> tuple[int, int]:
    if data[start] == _OPEN:
        return start + 1, find(data, _CLOSE, start + 1, stop)
    colon = find(data, COLON, start, stop)
    return (start, colon) if _ipv4(data, start, colon) >= 0 else (start, stop)


@subroutine
def behind_proxies(
    data: Bytes, start: int, stop: int, first: int, last: int, networks: Ints
) -> tuple[int, int]:
    """The client of the peer data[start:stop], given the forwarded-for list data[first:last].

    Only what a trusted proxy added can be believed, so the list is read from the right.
    """
    while last > first and _is_trusted(data, start, stop, networks):
        at = last
        while at > first and data[at - 1] != _COMMA and data[at - 1] != _SPACE and data[at - 1] != _PLUS:
            at -= 1
        if at < last:
            start, stop = _without_port(data, at, last)
            start, stop = bare(data, start, stop)
        last = at - 1
    return start, stop


@inline
def _rotate(value: int, bits: int) -> int:
    return value << bits | value >> 64 - bits & (1 << bits) - 1


@inline
def _add(a: int, b: int) -> int:
    """The sum modulo 2^64. Signed overflow is undefined."""
    return np.int64(np.uint64(a) + np.uint64(b))  # type: ignore[return-value]


@inline
def _round(a: int, b: int, c: int, d: int) -> tuple[int, int, int, int]:
    a, c = _add(a, b), _add(c, d)
    b, d = _rotate(b, 13) ^ a, _rotate(d, 16) ^ c
    a, c = _add(_rotate(a, 32), d), _add(c, b)
    return a, _rotate(b, 17) ^ c, _rotate(c, 32), _rotate(d, 21) ^ a


@inline
def keyed(key: Ints, first: int, second: int) -> int:
    """SipHash-1-3 of two words; never 0. Without the key, it cannot be matched to an address."""
    a, b = key[0] ^ 0x736F6D6570736575, key[1] ^ 0x646F72616E646F6D
    c, d = key[0] ^ 0x6C7967656E657261, key[1] ^ 0x7465646279746573
    for word in (first, second, 16 << 56):
        a, b, c, d = _round(a, b, c, d ^ word)
        a ^= word
    c ^= 255
    for _ in range(3):
        a, b, c, d = _round(a, b, c, d)
    return int(a ^ b ^ c ^ d) or 1
