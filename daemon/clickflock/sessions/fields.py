"""The cleaner's settings as its kernels need them, and how they read a request's fields."""

from typing import NamedTuple

import numpy as np

from clickflock.batches import AGENT, CLIENT, FORWARDED, HOST, VISITOR
from clickflock.compiled import Bytes, Int32s, Ints, brief_kernel, inline
from clickflock.compiled.ascii import COLON, SLASH, is_letter
from clickflock.compiled.hashing import hash_span
from clickflock.compiled.memory import find, non_negative, unsigned
from clickflock.sessions.visitors import bare, behind_proxies, keyed

_MAX_HOST = 100


class Policy(NamedTuple):
    key: Ints
    networks: Ints
    assets: Ints
    """From `screening.asset_table`."""
    hosts: Ints
    """The hashes of the hosts to keep; none to keep all."""
    split_hosts: bool
    not_before: int


@inline
def span(spans: Int32s, i: int, field: int) -> tuple[int, int]:
    """Widened, so that what takes a span is compiled for one type only, and known not to be negative."""
    return non_negative(spans[unsigned(i), field, 0]), non_negative(spans[unsigned(i), field, 1])


@inline
def has(spans: Int32s, i: int, field: int) -> bool:
    return bool(spans[unsigned(i), field, 0] < spans[unsigned(i), field, 1])


@inline
def write_host(data: Bytes, spans: Int32s, i: int, out: Bytes) -> int:
    """Write a slash and the host, in lower case and without its port, to `out`; return the size."""
    start, stop = span(spans, i, HOST)
    size = min(find(data, COLON, start, stop) - start, _MAX_HOST)
    out[0] = SLASH
    for at in range(size):
        out[at + 1] = data[start + at] | 32 * is_letter(data[start + at])
    return size + 1


@inline
def who(data: Bytes, spans: Int32s, i: int, agent: int, policy: Policy, scratch: Bytes) -> tuple[int, int]:
    """Two plain hashes: of the request's cookie or client, and of what else tells its visitor apart."""
    start, stop = span(spans, i, VISITOR)
    if start < stop:
        agent = 0
    else:
        start, stop = bare(data, *span(spans, i, CLIENT))
        if has(spans, i, FORWARDED):
            first, last = span(spans, i, FORWARDED)
            start, stop = behind_proxies(data, start, stop, first, last, policy.networks)
    if policy.split_hosts:
        agent ^= hash_span(scratch, 0, write_host(data, spans, i, scratch))
    return hash_span(data, start, stop), agent


@inline
def visitor_of(key: Ints, name: int, rest: int) -> int:
    """In hexadecimal it begins with a or b, so that no spreadsheet takes it for a number."""
    return keyed(key, name, rest) & (1 << 61) - 1 | -3 << 61


@brief_kernel
def identify(data: Bytes, spans: Int32s, policy: Policy, scratch: Bytes, whos: Ints) -> None:
    """`who` for each request, whether or not it is a hit."""
    for i in range(len(whos)):
        whos[i, 0], whos[i, 1] = who(data, spans, i, hash_span(data, *span(spans, i, AGENT)), policy, scratch)


def visitors_of(key: Ints, whos: Ints) -> Ints:
    visitors = np.empty(len(whos), np.int64)
    _key_all(key, whos.ravel(), visitors)
    return visitors


@brief_kernel
def _key_all(key: Ints, pairs: Ints, visitors: Ints) -> None:
    """In a loop of its own, the keyed hash is worked out for several hits at once."""
    for i in range(len(visitors)):
        visitors[i] = visitor_of(key, pairs[unsigned(2 * i)], pairs[unsigned(2 * i + 1)])
