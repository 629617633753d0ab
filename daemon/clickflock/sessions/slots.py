"""The arrays that hold unclosed sessions, and the kernels that add hits to them and close them.

A visitor's sessions are a list of slots, and a slot's views a list that runs from the last to arrive.
Index 0 of either pool means "none". Signs that come before any view wait in a slot with no views.
"""

from typing import NamedTuple

import numpy as np

from clickflock.batches import CLOSINGS, SIGNS, VIEW
from clickflock.compiled import Int32s, Ints, Record, Records, brief_kernel, inline, kernel
from clickflock.compiled.memory import prefetch, unsigned
from clickflock.compiled.tables import expect_key, locate, remove
from clickflock.sessions import deadlines
from clickflock.sessions.clock import DAY
from clickflock.sessions.deadlines import SLOT_BITS, SLOT_MASK, Deadlines

SLOT = np.dtype(
    [
        ("visitor", "i8"),  # 0 once the slot is closed or merged away and only waits to leave the queue
        ("start", "i8"),
        ("last", "i8"),
        ("referrer", "i8"),
        ("inner_referrer", "i8"),
        ("deadline", "u4"),  # the second after which it closes; it never falls
        ("ordinal", "u4"),  # of its first view
        ("tail", "u4"),
        ("views", "i4"),
        ("next", "u4"),
        ("late", "u1"),
        ("closing", "u1"),
        ("signs", "u2", (SIGNS,)),
    ]
)
PAGE_VIEW = np.dtype([("time", "i8"), ("page", "i8"), ("before", "u4"), ("stream", "i4")])

SLOTS, FREE_SLOT, VIEWS, FREE_VIEWS, HELD_VIEWS, VISITORS, OPEN, FORCED, CLOSED = range(9)
COUNTERS = 9
BY_TIMEOUT, BY_END, BY_PAGES, BY_CAPACITY = range(len(CLOSINGS))
FOREVER = 1 << 62
_MAX_PER_VISITOR = 64
_SECONDS = (1 << 32) - 1


class Pools(NamedTuple):
    visitors: Ints
    """A table from visitor to first slot."""
    slots: Records
    views: Records
    spare: Int32s
    """A stack of the views that are free again."""
    due: Deadlines
    """Every slot in use, with a deadline that it once had."""
    n: Ints


class Limits(NamedTuple):
    timeout: int
    lateness: int
    pages: int
    slots: int
    views: int


@inline
def _unlink(pools: Pools, index: int) -> None:
    slots, slot = pools.slots, pools.slots[index]
    row = locate(pools.visitors, slot["visitor"])
    at = pools.visitors[row, 1]
    if at != index:
        while slots[at]["next"] != index:
            at = slots[at]["next"]
        slots[at]["next"] = slot["next"]
    elif slot["next"]:
        pools.visitors[row, 1] = slot["next"]
    else:
        remove(pools.visitors, row)
        pools.n[VISITORS] -= 1
    slot["visitor"] = 0


@inline
def _close(pools: Pools, index: int, closing: int, out: Records) -> None:
    slot, n = pools.slots[index], pools.n
    if slot["views"]:
        slot["closing"] = closing
        out[n[CLOSED]] = slot
        n[HELD_VIEWS] -= slot["views"]
        n[OPEN] -= 1
        n[CLOSED] += 1
    _unlink(pools, index)


@inline
def _is_due(pools: Pools, limits: Limits, second: int) -> bool:
    n, queued = pools.n, deadlines.size(pools.due)
    is_full = queued > limits.slots or n[HELD_VIEWS] > limits.views
    return bool(
        n[FORCED] != 0 or is_full or (queued > 0 and deadlines.first(pools.due) >> SLOT_BITS < second)
    )


@inline
def _expect_slot(pools: Pools, index: int) -> None:
    prefetch(pools.slots, index)
    prefetch(pools.slots, index + 1)  # a slot ends on the line where the next begins


@inline
def _expect_next(pools: Pools) -> None:
    """Ask for the slots that are soon due, and for their rows of the table."""
    _expect_slot(pools, deadlines.in_line(pools.due, 16))
    expect_key(pools.visitors, pools.slots[unsigned(deadlines.in_line(pools.due, 6))]["visitor"])


@kernel
def close_due(pools: Pools, limits: Limits, clock: int, out: Records) -> bool:
    """Close what is past its deadline or over a limit, stalest first, copying the slots to `out`.

    False if `out` filled up first. The caller must read the sessions out and free their views.
    """
    n = pools.n
    while _is_due(pools, limits, clock // 1000):
        is_forced = n[FORCED] != 0
        item = deadlines.first(pools.due)
        index, deadline = n[FORCED] or item & SLOT_MASK, item >> SLOT_BITS
        slot = pools.slots[index]
        if n[CLOSED] == len(out):
            return False
        closing = BY_PAGES if slot["views"] >= limits.pages else BY_CAPACITY
        n[FORCED] = 0
        if not is_forced:
            deadlines.remove_first(pools.due)
            _expect_next(pools)
            if slot["visitor"] and slot["deadline"] > deadline:
                deadlines.add(pools.due, slot["deadline"] & _SECONDS, index, False)
                continue
            if deadline < clock // 1000:
                closing = BY_END if clock == FOREVER else BY_TIMEOUT
        if slot["visitor"]:
            _close(pools, index, closing, out)
        if not is_forced:
            slot["next"], n[FREE_SLOT] = n[FREE_SLOT], index
    return True


@inline
def _new_slot(pools: Pools, row: int, visitor: int, time: int, deadline: int) -> int:
    n, index = pools.n, pools.n[FREE_SLOT]
    if index:
        n[FREE_SLOT] = pools.slots[index]["next"]
    else:
        index = n[SLOTS] = n[SLOTS] + 1
    slot = pools.slots[index]
    slot["visitor"], slot["start"], slot["last"], slot["deadline"] = visitor, time, time, deadline
    slot["next"] = pools.visitors[row, 1]
    slot["views"] = slot["tail"] = slot["late"] = slot["closing"] = slot["inner_referrer"] = 0
    for sign in range(SIGNS):
        slot["signs"][sign] = 0
    n[VISITORS] += pools.visitors[row, 0] == 0
    pools.visitors[row, 0], pools.visitors[row, 1] = visitor, index
    deadlines.add(pools.due, deadline, index, True)
    return int(index)


@inline
def _join(pools: Pools, kept: Record, index: int) -> None:
    """Move slot `index` into another, which has views if it has."""
    gone = pools.slots[index]
    for sign in range(SIGNS):
        kept["signs"][sign] = min(kept["signs"][sign] + gone["signs"][sign], 65_535)
    if gone["views"]:
        view = gone["tail"]
        while pools.views[view]["before"]:
            view = pools.views[view]["before"]
        pools.views[view]["before"], kept["tail"] = kept["tail"], gone["tail"]
        if gone["start"] < kept["start"]:
            kept["start"], kept["ordinal"] = gone["start"], gone["ordinal"]
            kept["referrer"] = gone["referrer"]
        kept["last"] = max(kept["last"], gone["last"])
        kept["deadline"] = max(kept["deadline"], gone["deadline"])
        kept["views"] += gone["views"]
        kept["late"] |= gone["late"]
        pools.n[OPEN] -= 1
    _unlink(pools, index)


@inline
def _slot_for(pools: Pools, limits: Limits, hit: Record, deadline: int) -> int:
    """The visitor's slot within a timeout of the hit. A view joins all such slots into one."""
    slots, time = pools.slots, hit["time"]
    row = locate(pools.visitors, hit["visitor"])
    found = oldest = count = 0
    index = pools.visitors[row, 1]
    while index:
        slot, following = slots[index], slots[index]["next"]
        if slot["start"] - limits.timeout <= time <= slot["last"] + limits.timeout:
            other = index
            if found == 0 or slots[found]["views"] == 0:
                found, other = index, found
            if other and hit["signs"] & VIEW:
                _join(pools, slots[found], other)
        oldest, index, count = index, following, count + 1
    if found:
        return found
    if count >= _MAX_PER_VISITOR:
        pools.n[FORCED] = oldest
    return _new_slot(pools, row, hit["visitor"], time, deadline)


@inline
def _add_view(pools: Pools, slot: Record, hit: Record) -> None:
    n, time = pools.n, hit["time"]
    if n[FREE_VIEWS]:
        n[FREE_VIEWS] -= 1
        view = pools.spare[n[FREE_VIEWS]]
        prefetch(pools.views, pools.spare[max(n[FREE_VIEWS] - 8, 0)])
    else:
        view = n[VIEWS] = n[VIEWS] + 1
    new = pools.views[view]
    new["time"], new["page"], new["stream"], new["before"] = time, hit["page"], hit["stream"], slot["tail"]
    if slot["views"] == 0:
        slot["last"] = time
        n[OPEN] += 1
    if slot["views"] == 0 or time < slot["start"]:
        slot["start"], slot["referrer"], slot["ordinal"] = time, hit["referrer"], hit["ordinal"]
    else:
        slot["inner_referrer"] = hit["referrer"]
    slot["tail"] = view
    slot["views"] += 1
    n[HELD_VIEWS] += 1


@inline
def _look_ahead(pools: Pools, hits: Records, i: int) -> None:
    """Ask for the table rows and slots of the hits to come, which are rarely in the processor's cache."""
    prefetch(hits, i + 48)
    expect_key(pools.visitors, hits[min(i + 24, len(hits) - 1)]["visitor"])
    row = hits[min(i + 8, len(hits) - 1)]["visitor"] & len(pools.visitors) - 1
    _expect_slot(pools, pools.visitors[unsigned(row), 1])


@kernel
def add_hits(pools: Pools, limits: Limits, hits: Records, out: Records) -> int:
    """Add hits, closing sessions as their clocks pass. Return how many were added before `out` filled up."""
    for i in range(len(hits)):
        hit = hits[i]
        _look_ahead(pools, hits, i)
        if _is_due(pools, limits, hit["clock"] // 1000) and not close_due(pools, limits, hit["clock"], out):
            return i
        # A late hit's session stays open as if the hit were new, so that the next late one can join it.
        is_late = hit["time"] < hit["clock"] - limits.lateness
        deadline = ((hit["clock"] if is_late else hit["time"]) + limits.timeout + limits.lateness) // 1000
        index = _slot_for(pools, limits, hit, deadline)
        slot = pools.slots[index]
        if hit["signs"] != VIEW:
            for sign in range(SIGNS):
                slot["signs"][sign] = min(slot["signs"][sign] + (hit["signs"] >> sign + 1 & 1), 65_535)
        if hit["signs"] & VIEW:
            _add_view(pools, slot, hit)
            slot["late"] |= is_late
            if slot["views"] >= limits.pages:
                pools.n[FORCED] = index
        if hit["signs"] & VIEW or slot["views"] == 0:
            slot["last"], slot["deadline"] = max(slot["last"], hit["time"]), max(slot["deadline"], deadline)
    return len(hits)


@brief_kernel
def find_slot(visitors: Ints, slots: Records, visitor: int, at: int, now: int) -> int:
    """The visitor's slot that spans the time `at` or, if that is 0, the latest that is not in the future."""
    found, best, index = 0, -FOREVER, visitors[locate(visitors, visitor), 1]
    while index:
        slot = slots[index]
        rank = slot["last"] if slot["start"] <= now + DAY else -slot["start"]
        if slot["views"] and rank > best and (at == 0 or slot["start"] <= at <= slot["last"]):
            found, best = index, rank
        index = slot["next"]
    return found


@kernel
def reindex(pools: Pools) -> None:
    """Rebuild the table of visitors. A list's head is the slot that no other names as its next."""
    for index in range(1, pools.n[SLOTS] + 1):
        slot = pools.slots[index]
        if slot["visitor"]:
            row = locate(pools.visitors, slot["visitor"])
            pools.visitors[row, 0] = slot["visitor"]
            pools.visitors[row, 1] ^= index ^ slot["next"]
