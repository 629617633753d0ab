"""Decides whether a request is a page view, why not, and what it says about its visitor."""

import numpy as np

from clickflock import batches as b
from clickflock.compiled import Bytes, Int32s, Ints, inline, kernel
from clickflock.compiled.ascii import DOT, EQUALS, code, is_among, lower_code
from clickflock.compiled.hashing import hash_span
from clickflock.compiled.memory import byte, find, prefetch, unsigned
from clickflock.compiled.tables import expect_key, locate, table_of
from clickflock.sessions import patterns as p
from clickflock.sessions.fields import Policy, has, span, write_host
from clickflock.sessions.habits import is_sampled
from clickflock.sessions.verdicts import Cache, entry

DROPS = (
    *(None, "before_start", "other_host", "asset", "crawler", "method", "status"),
    *("prefetch", "health_check", "background", "feed", "ignored"),
)
KEPT, EARLY, OTHER_HOST, ASSET, CRAWLER, METHOD, STATUS, PREFETCH, HEALTH, BACKGROUND, FEED, IGNORED = range(
    len(DROPS)
)
_GET, _POST, _MOZILLA, _FEED, _AJAX = map(code, ("get", "post", "mozilla", "feed", "wc-ajax"))


def _spread(packed: int) -> int:
    """A table's key for the `code` of an extension."""
    return (packed ^ packed >> 5 ^ packed >> 13) | 1 << 62


_spread_inline = inline(_spread)


def asset_table() -> Ints:
    keys = np.array([_spread(code(extension)) for extension in p.ASSETS.split()])
    return table_of(keys, keys, room=256)


@inline
def _is_asset(data: Bytes, start: int, stop: int, assets: Ints) -> bool:
    packed = 0
    for size in range(min(6, stop - start)):
        character = byte(data, stop - 1 - size)
        if character == DOT:
            return bool(assets[locate(assets, _spread_inline(packed)), 0] != 0)
        packed |= (character | 32) << 8 * size
    return False


@inline
def _is_wanted(data: Bytes, spans: Int32s, i: int, hosts: Ints, scratch: Bytes) -> bool:
    if len(hosts) == 0 or not has(spans, i, b.HOST):
        return True
    return is_among(hash_span(scratch, 1, write_host(data, spans, i, scratch)), hosts)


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
    kept: Ints,
) -> int:
    """Drop what needs no pattern, and return how many are left.

    Each of those gets a row of `kept`: its index, and the cache rows of its agent and its path. All are
    hashed before any is looked up, so that the processor waits for many cache misses at once.
    A sample of the assets get a row too, with the agent's hash.
    """
    count = 0
    for i in range(len(time)):
        start, stop = span(spans, i, b.PATH)
        if time[i] < policy.not_before:
            drops[i] = EARLY
        elif not _is_wanted(data, spans, i, policy.hosts, scratch):
            drops[i] = OTHER_HOST
        elif _is_asset(data, start, stop, policy.assets):
            drops[i] = ASSET
            if is_sampled(time[i], stop - start):
                row, count = kept[unsigned(count)], count + 1
                row[0], row[1], row[2] = i, hash_span(data, *span(spans, i, b.AGENT)), 0
        else:
            drops[i] = KEPT
            row, count = kept[unsigned(count)], count + 1
            row[0], row[1], row[2] = (
                i,
                hash_span(data, *span(spans, i, b.AGENT)),
                hash_span(data, start, stop),
            )
            expect_key(agents.table, row[1])
            expect_key(paths.table, row[2])
    for row in kept[:count]:
        if drops[unsigned(row[0])] == KEPT:
            row[1] = entry(agents, row[1], data, *span(spans, row[0], b.AGENT))
            row[2] = entry(paths, row[2], data, *span(spans, row[0], b.PATH))
            prefetch(agents.entries, row[1])
            prefetch(paths.entries, row[2])
    return count


@inline
def _is_browser(data: Bytes, start: int, stop: int) -> bool:
    return lower_code(data, start, min(stop, start + 7)) == _MOZILLA


@inline
def reason(data: Bytes, spans: Int32s, i: int, method: int, status: int, path: int) -> int:
    """Why a request that is no asset and no crawler's is not a page view, or KEPT."""
    maybe = path & (p.MAYBE_HEALTH | p.MAYBE_FEED)
    if maybe and not _is_browser(data, *span(spans, i, b.AGENT)):
        path |= p.HEALTH if path & p.MAYBE_HEALTH else p.FEED
    start, stop = span(spans, i, b.QUERY)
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
    return PREFETCH if has(spans, i, b.PURPOSE) else KEPT


@inline
def signs_of(drop: int, method: int, status: int, path: int) -> int:
    signs = b.ROBOTS_TXT if path & p.ROBOT_RULES else 0
    if drop == KEPT:
        signs |= b.VIEW | (b.BACK_DOOR if path & p.ADMIN_LOGIN else 0)
    if status >= 400 and (drop == STATUS or drop == METHOD):
        signs |= b.ERROR if status >= 500 else b.ERROR | b.REFUSED | (b.PROBE if path & p.BAIT else 0)
    if method == _POST and path & p.LOGIN and status < 500:
        signs |= b.LOGIN_OK if 302 <= status <= 303 else b.LOGIN_TRY
    return signs | b.COMMENT if method == _POST and path & p.COMMENTS else signs
