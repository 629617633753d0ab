"""The kernels that decide what each request is, and make hits of those that matter."""

from typing import NamedTuple

import numpy as np

from clickflock import batches as b
from clickflock.book import enter
from clickflock.compiled import Bytes, Int32s, Ints, Records, inline, kernel
from clickflock.compiled.ascii import COLON, DOT, EQUALS, SLASH, code, is_among, is_letter, lower_code
from clickflock.compiled.hashing import hash_span
from clickflock.compiled.memory import find
from clickflock.compiled.tables import locate
from clickflock.sessions import patterns as p
from clickflock.sessions.folding import fold
from clickflock.sessions.routes import VIEWS, route
from clickflock.sessions.verdicts import FLAGS, KEY, MEMO, Cache, entry
from clickflock.sessions.visitors import bare, behind_proxies, keyed

DROPS = (
    *(None, "before_start", "other_host", "asset", "crawler", "method", "status"),
    *("prefetch", "health_check", "background", "feed", "ignored"),
)
KEPT, EARLY, OTHER_HOST, ASSET, CRAWLER, METHOD, STATUS, PREFETCH, HEALTH, BACKGROUND, FEED, IGNORED = range(
    12
)
_GET, _POST, _MOZILLA, _FEED, _AJAX = map(code, ("get", "post", "mozilla", "feed", "wc-ajax"))
_AT = ord("@")
_MAX_HOST = 100
_HOST_BYTES = np.array(
    [chr(byte).isascii() and (chr(byte).isalnum() or chr(byte) in ".-") for byte in range(256)]
)


class Policy(NamedTuple):
    """The settings, as the kernels need them."""

    key: Ints
    networks: Ints
    assets: Ints
    """A table of the `spread` codes of extensions."""
    hosts: Ints
    """The hashes of the hosts to keep; none to keep all."""
    split_hosts: bool
    not_before: int


def spread(packed: int) -> int:
    return (packed ^ packed >> 5 ^ packed >> 13) | 1 << 62


_spread = inline(spread)


@inline
def _span(spans: Int32s, i: int, field: int) -> tuple[int, int]:
    """Widened, so that what takes a span is compiled for one type only."""
    return np.int64(spans[i, field, 0]), np.int64(spans[i, field, 1])  # type: ignore[return-value]


@inline
def _has(spans: Int32s, i: int, field: int) -> bool:
    return bool(spans[i, field, 0] < spans[i, field, 1])


@inline
def _is_asset(data: Bytes, start: int, stop: int, assets: Ints) -> bool:
    packed = 0
    for size in range(min(6, stop - start)):
        byte = data[stop - 1 - size]
        if byte == DOT:
            return bool(assets[locate(assets, _spread(packed)), 0] != 0)
        packed |= (byte | 32) << 8 * size
    return False


@inline
def _host(data: Bytes, spans: Int32s, i: int, out: Bytes) -> int:
    """Write a slash and the host, in lower case and without its port, to `out`; return the size."""
    start, stop = _span(spans, i, b.HOST)
    size = min(find(data, COLON, start, stop) - start, _MAX_HOST)
    out[0] = SLASH
    for at in range(size):
        out[at + 1] = data[start + at] | 32 * is_letter(data[start + at])
    return size + 1


@inline
def _is_wanted(data: Bytes, spans: Int32s, i: int, hosts: Ints, scratch: Bytes) -> bool:
    if len(hosts) == 0 or not _has(spans, i, b.HOST):
        return True
    return is_among(hash_span(scratch, 1, _host(data, spans, i, scratch)), hosts)


@kernel
def screen(
    data: Bytes,
    time: Ints,
    spans: Int32s,
    policy: Policy,
    agents: Cache,
    paths: Cache,
    scratch: Bytes,
    drops: Bytes,
    texts: Int32s,
) -> None:
    """Drop what needs no pattern. For the rest, put the cache rows of the agent and path in `texts`."""
    for i in range(len(time)):
        start, stop = _span(spans, i, b.PATH)
        if time[i] < policy.not_before:
            drops[i] = EARLY
        elif not _is_wanted(data, spans, i, policy.hosts, scratch):
            drops[i] = OTHER_HOST
        elif _is_asset(data, start, stop, policy.assets):
            drops[i] = ASSET
        else:
            drops[i] = KEPT
            texts[i, 0] = entry(agents, data, *_span(spans, i, b.AGENT))
            texts[i, 1] = entry(paths, data, start, stop)


@inline
def _is_browser(data: Bytes, start: int, stop: int) -> bool:
    return lower_code(data, start, min(stop, start + 7)) == _MOZILLA


@inline
def _reason(data: Bytes, spans: Int32s, i: int, method: int, status: int, path: int) -> int:
    """Why a request that is no asset and no crawler's is not a page view, or KEPT."""
    maybe = path & (p.MAYBE_HEALTH | p.MAYBE_FEED)
    if maybe and not _is_browser(data, *_span(spans, i, b.AGENT)):
        path |= p.HEALTH if path & p.MAYBE_HEALTH else p.FEED
    start, stop = _span(spans, i, b.QUERY)
    first_key = lower_code(data, start, find(data, EQUALS, start, stop))
    if path & p.IGNORED:
        return IGNORED
    if path & p.HEALTH:
        return HEALTH
    if path & (p.BACKGROUND | p.ROBOT_RULES) or first_key == _AJAX:
        return BACKGROUND
    if path & p.FEED or first_key == _FEED:
        return FEED
    if method != _GET and method != _POST:
        return METHOD
    if not (200 <= status < 300 or status == 304 or (method == _POST and 302 <= status <= 303)):
        return STATUS
    return PREFETCH if _has(spans, i, b.PURPOSE) else KEPT


@inline
def _signs(drop: int, method: int, status: int, path: int) -> int:
    signs = b.ROBOTS_TXT if path & p.ROBOT_RULES else 0
    if drop == KEPT:
        signs |= b.VIEW | (b.BACK_DOOR if path & p.ADMIN_LOGIN else 0)
    if status >= 400 and (drop == STATUS or drop == METHOD):
        signs |= b.ERROR if status >= 500 else b.ERROR | b.REFUSED | (b.PROBE if path & p.BAIT else 0)
    if method == _POST and path & p.LOGIN and status < 500:
        signs |= b.LOGIN_OK if 302 <= status <= 303 else b.LOGIN_TRY
    return signs | b.COMMENT if method == _POST and path & p.COMMENTS else signs


@inline
def _client(data: Bytes, spans: Int32s, i: int, networks: Ints) -> int:
    start, stop = bare(data, *_span(spans, i, b.CLIENT))
    first, last = _span(spans, i, b.FORWARDED)
    if first < last:
        start, stop = behind_proxies(data, start, stop, first, last, networks)
    return hash_span(data, start, stop)


@inline
def _visitor(data: Bytes, spans: Int32s, i: int, client: int, agent: int, policy: Policy, out: Bytes) -> int:
    start, stop = _span(spans, i, b.VISITOR)
    if start < stop:
        client, agent = hash_span(data, start, stop), 0
    if policy.split_hosts:
        agent ^= hash_span(out, 0, _host(data, spans, i, out))
    return keyed(policy.key, client, agent)


@kernel
def identify(data: Bytes, spans: Int32s, policy: Policy, scratch: Bytes, visitors: Ints) -> None:
    """The visitor of each request, whether or not it is a hit."""
    for i in range(len(visitors)):
        agent = hash_span(data, *_span(spans, i, b.AGENT))
        visitors[i] = _visitor(
            data, spans, i, _client(data, spans, i, policy.networks), agent, policy, scratch
        )


@inline
def _referring_host(data: Bytes, start: int, stop: int) -> tuple[int, int]:
    """The host in a URL, unless it is a network address or comes with a user name."""
    while start < stop and is_letter(data[start]) | (data[start] == 45):
        start += 1
    if stop - start < 4 or data[start] != COLON or data[start + 2] != SLASH:
        return 0, 0
    at = start = start + 3
    while at < stop and _HOST_BYTES[data[at]]:
        at += 1
    end = at if at == stop or data[at] == SLASH else find(data, SLASH, at, stop)
    has_user = find(data, _AT, at, end) < end
    return (start, at) if is_letter(data[at - 1]) and not has_user else (0, 0)


class Memory(NamedTuple):
    """What `make_hits` adds to."""

    table: Ints
    text: Bytes
    fill: Ints
    evidence: Ints
    totals: Ints
    recent: Ints
    """A ring of the client (or cookie) and the agent of the last page views."""


@kernel
def make_hits(
    data: Bytes,
    time: Ints,
    status: Int32s,
    spans: Int32s,
    policy: Policy,
    agents: Ints,
    paths: Ints,
    texts: Int32s,
    memory: Memory,
    out: Bytes,
    drops: Bytes,
    hits: Records,
) -> int:
    """Finish `drops`, write the hits, and return their number."""
    count = 0
    for i in range(len(time)):
        if drops[i] != KEPT:
            continue
        agent, path = texts[i, 0], texts[i, 1]
        if agents[agent, FLAGS] & p.CRAWLER:
            drops[i] = CRAWLER
            continue
        (start, stop), flags = _span(spans, i, b.PATH), paths[path, FLAGS]
        method = lower_code(data, *_span(spans, i, b.METHOD))
        drops[i] = _reason(data, spans, i, method, status[i], flags)
        signs = _signs(drops[i], method, status[i], flags)
        if not signs:
            continue
        hit, client = hits[count], _client(data, spans, i, policy.networks)
        visitor = _visitor(data, spans, i, client, agents[agent, KEY], policy, out)
        hit["time"], hit["visitor"], hit["signs"], hit["page"], hit["referrer"] = (
            time[i],
            visitor,
            signs,
            0,
            0,
        )
        count += 1
        if not signs & b.VIEW:
            continue
        memory.totals[VIEWS] += 1
        row = memory.totals[VIEWS] & len(memory.recent) - 1
        is_anonymous = not _has(spans, i, b.VISITOR)
        memory.recent[row, 0], memory.recent[row, 1] = client if is_anonymous else visitor, agents[agent, KEY]
        first, last = _span(spans, i, b.QUERY)
        is_routed = first < last and flags & (p.SCRIPT | p.LOGIN) == p.SCRIPT
        page = 0 if is_routed or policy.split_hosts else paths[path, MEMO]
        if page == 0:
            has_host = policy.split_hosts and _has(spans, i, b.HOST)
            size = _host(data, spans, i, out) if has_host else 0
            size = fold(data, start, stop, out, size)
            if is_routed:
                size = route(
                    data, first, last, visitor, policy.key, memory.evidence, memory.totals, out, size
                )
            page = enter(memory.table, memory.text, memory.fill, out, 0, size)
            if not is_routed:
                paths[path, MEMO] = page
        hit["page"] = page
        start, stop = _referring_host(data, *_span(spans, i, b.REFERRER))
        if start < stop:
            hit["referrer"] = enter(memory.table, memory.text, memory.fill, data, start, stop)
    return count
