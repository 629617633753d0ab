"""Makes hits of the requests that matter."""

from typing import NamedTuple

import numpy as np

from clickflock import batches as b
from clickflock.book import enter
from clickflock.compiled import Bytes, Int32s, Ints, Records, inline, kernel, subroutine
from clickflock.compiled.ascii import COLON, HYPHEN, SLASH, is_letter, lower_code
from clickflock.compiled.hashing import hash_span
from clickflock.compiled.memory import find, lowest_bit, matches, non_negative, seek, unsigned
from clickflock.compiled.tables import AHEAD, expect_key
from clickflock.sessions import patterns as p
from clickflock.sessions.fields import Policy, has, span, visitor_of, who, write_host
from clickflock.sessions.folding import fold
from clickflock.sessions.habits import Habits, is_monotonous, is_polled, note_asset
from clickflock.sessions.routes import VIEWS, route
from clickflock.sessions.screening import ASSET, BACKGROUND, CRAWLER, KEPT, reason, signs_of
from clickflock.sessions.verdicts import FLAGS, KEY, MEMO

_AT = ord("@")
_IN_HOST = np.array([byte < 128 and (chr(byte).isalnum() or chr(byte) in ".-") for byte in range(256)])


class Memory(NamedTuple):
    """What `make_hits` adds to: a book's arrays, the evidence about routes, and two small tables."""

    table: Ints
    text: Bytes
    fill: Ints
    evidence: Ints
    totals: Ints
    recent: Ints
    """A ring of the client (or cookie) and the agent of the last page views."""
    origins: Ints
    """Rows of a referrer's hashed beginning and its host's key in this book, at the hash's low bits."""


@subroutine
def _host_in(data: Bytes, start: int, stop: int) -> tuple[int, int]:
    """The host in a URL that is cut before its path, unless it is an address or comes with a user name."""
    while start < stop and (is_letter(data[start]) or data[start] == HYPHEN):
        start += 1
    if stop - start < 4 or data[start] != COLON or data[start + 2] != SLASH:
        return 0, 0
    at = start = start + 3
    while at < stop and _IN_HOST[data[at]]:
        at += 1
    return (start, at) if is_letter(data[at - 1]) and find(data, _AT, at, stop) == stop else (0, 0)


@inline
def _referrer(data: Bytes, start: int, stop: int, memory: Memory) -> int:
    if stop - start < 8:
        return 0
    slashes = matches(data, SLASH, start)
    slashes &= slashes - 1
    slashes &= slashes - 1
    end = start + lowest_bit(slashes)  # at the third slash, where the path begins
    stop = min(end, stop) if slashes else seek(data, SLASH, min(end, stop), stop)
    origin = hash_span(data, start, stop)
    known = memory.origins[unsigned(origin & len(memory.origins) - 1)]
    if known[0] != origin:
        start, stop = _host_in(data, start, stop)
        known[0] = origin
        known[1] = enter(memory.table, memory.text, memory.fill, data, start, stop) if start < stop else 0
    return int(known[1])


@inline
def _page(
    data: Bytes, spans: Int32s, i: int, path: Ints, whose: Ints, policy: Policy, memory: Memory, out: Bytes
) -> int:
    """The key of the request's page. `path` is its row of the cache, which remembers it if it can."""
    is_routed = has(spans, i, b.QUERY) and path[FLAGS] & (p.SCRIPT | p.LOGIN) == p.SCRIPT
    if path[MEMO] and not (is_routed or policy.split_hosts):
        return int(path[MEMO])
    size = write_host(data, spans, i, out) if policy.split_hosts and has(spans, i, b.HOST) else 0
    start, stop = span(spans, i, b.PATH)
    size = fold(data, start, stop, out, size)
    if is_routed:
        start, stop = span(spans, i, b.QUERY)
        visitor = visitor_of(policy.key, whose[0], whose[1])
        size = route(data, start, stop, visitor, policy.key, memory.evidence, memory.totals, out, size)
    page = enter(memory.table, memory.text, memory.fill, out, 0, size)
    if not is_routed:
        path[MEMO] = page
    return page


@inline
def _expect_page(path: Ints, memory: Memory) -> None:
    """A new path will be entered in the book, and most fold to themselves."""
    if path[MEMO] == 0:
        expect_key(memory.table, path[KEY])


@kernel
def make_hits(
    data: Bytes,
    time: Ints,
    status: Int32s,
    spans: Int32s,
    policy: Policy,
    agents: Ints,
    paths: Ints,
    kept: Ints,
    memory: Memory,
    habits: Habits,
    scratch: Bytes,
    drops: Bytes,
    hits: Records,
    whos: Ints,
) -> int:
    """Finish the `drops` that `screen` began, write the hits and their `who`, and return their number."""
    count = 0
    for at, row in enumerate(kept):
        i = non_negative(row[0])
        _expect_page(paths[unsigned(kept[min(at + AHEAD, len(kept) - 1), 2])], memory)
        if drops[i] == ASSET:
            note_asset(habits, row[1])
            continue
        agent, path = agents[unsigned(row[1])], paths[unsigned(row[2])]
        if agent[FLAGS] & p.CRAWLER:
            drops[i] = CRAWLER
            continue
        method = lower_code(data, *span(spans, i, b.METHOD))
        drops[i] = reason(data, spans, i, method, status[i], path[FLAGS])
        hit, whose = hits[unsigned(count)], whos[unsigned(count)]
        hit["signs"] = signs_of(drops[i], method, status[i], path[FLAGS])
        if hit["signs"]:
            whose[0], whose[1] = who(data, spans, i, agent[KEY], policy, scratch)
            hit["time"], hit["page"], hit["referrer"] = time[i], 0, 0
        if drops[i] == KEPT:
            memory.totals[VIEWS] += 1
            recent = memory.recent[unsigned(memory.totals[VIEWS] & len(memory.recent) - 1)]
            recent[0], recent[1] = whose[0], agent[KEY]
            page = hit["page"] = _page(data, spans, i, path, whose, policy, memory, scratch)
            start, stop = span(spans, i, b.REFERRER)
            hit["referrer"] = _referrer(data, start, stop, memory)
            may_poll = path[FLAGS] & p.ENDPOINT and start < stop
            if may_poll and is_polled(habits, page, visitor_of(policy.key, whose[0], whose[1]), time[i]):
                drops[i], hit["signs"] = BACKGROUND, 0
            elif has(spans, i, b.AGENT) and is_monotonous(habits, agent[KEY], page):
                hit["signs"] |= b.MONOTONY
        count += hit["signs"] != 0
    return count
