"""The table of unclosed sessions."""

import threading
from collections import Counter
from collections.abc import Iterator

import numpy as np

from clickflock.batches import CLOSINGS, SESSION, Sessions, State
from clickflock.book import Book
from clickflock.compiled import Ints, Records
from clickflock.compiled.tables import new_table, with_room
from clickflock.sessions import slots as s
from clickflock.settings.sessions import SessionSettings

_VIEWS_PER_SESSION = 8
_BATCH = 4096
"""Sessions handed over at a time, and hits added between chances for a look-up."""


class SessionTable:
    """One thread adds hits and moves the clock; any thread may look sessions up."""

    def __init__(self, settings: SessionSettings, robots: bool = True) -> None:
        views = max(settings.max_open * _VIEWS_PER_SESSION, settings.max_pages)
        timeout, lateness = round(settings.timeout * 1000), round(settings.lateness * 1000)
        self._limits = s.Limits(timeout, lateness, settings.max_pages, settings.max_open, views)
        self._robots = robots
        self._pools = self._new_pools(0, 0)
        self._out = _room_for(_BATCH, 16 * _BATCH + 2 * settings.max_pages)
        self._lock = threading.Lock()
        self.closed = Counter[str]()
        """Sessions closed so far, by CLOSINGS."""

    def _new_pools(self, slots: int, views: int) -> s.Pools:
        # The system backs these with memory only as they are used, so they never have to grow.
        slots, views = max(slots, self._limits.slots) + 2, max(views, self._limits.views) + 2
        arrays = np.zeros(slots, s.SLOT), np.zeros(views, s.PAGE_VIEW), np.zeros(slots, np.int64)
        return s.Pools(new_table(), *arrays, np.zeros(s.COUNTERS, np.int64))

    def __len__(self) -> int:
        return int(self._pools.n[s.OPEN])

    def add(self, hits: Records, book: Book) -> Iterator[Sessions]:
        """Add hits in order, and yield the sessions that their clocks close."""
        while len(hits):
            with self._lock:
                visitors = with_room(self._pools.visitors, int(self._pools.n[s.VISITORS]) + _BATCH)
                if visitors is not self._pools.visitors:
                    self._pools = self._pools._replace(visitors=visitors)
                hits = hits[s.add_hits(self._pools, self._limits, hits[:_BATCH], self._out) :]
            yield from self._take(book)

    def advance(self, clock: int, book: Book) -> Iterator[Sessions]:
        """Yield the sessions that are past their deadline at `clock`; all of them at FOREVER."""
        done = False
        while not done:
            with self._lock:
                done = s.close_due(self._pools, self._limits, clock, self._out)
            yield from self._take(book)

    def _take(self, book: Book) -> Iterator[Sessions]:
        count, out = int(self._pools.n[s.CLOSED]), self._out
        if count:
            self._pools.n[s.CLOSED] = 0
            rows = out.rows[:count].view(np.uint8).copy().view(SESSION)
            for closing, closed in enumerate(np.bincount(rows["closing"]).tolist()):
                self.closed[CLOSINGS[closing]] += closed
            offsets = out.offsets[: count + 1].copy()
            yield self._sessions(rows, offsets, out.pages[: offsets[-1]].copy(), book)

    def _sessions(self, rows: Records, offsets: Ints, pages: Ints, book: Book) -> Sessions:
        if not self._robots:
            rows["robot"] = 0
        return Sessions(rows, offsets, pages, book)

    def find(self, visitor: int, at: int, now: int, book: Book) -> Sessions | None:
        """The visitor's session that spans the time `at` or, if that is 0, the latest one."""
        with self._lock:
            slot = s.find_slot(self._pools.visitors, self._pools.slots, visitor, at, now)
            return (
                self._describe(np.array([slot]), int(self._pools.slots[slot]["views"]), book)
                if slot
                else None
            )

    def active(self, since: int, most: int, book: Book) -> Sessions:
        """An even sample of at most `most` of the sessions with a view since a time."""
        slots = self._pools.slots[: self._pools.n[s.SLOTS] + 1]
        # Scanning a spread of the slots bounds the work; a slot's number says nothing about its session.
        step = 1 + len(slots) // (20 * most)
        with self._lock:
            some = slots[::step]
            chosen = step * np.flatnonzero(
                (some["last"] >= since) & (some["visitor"] != 0) & (some["views"] > 0)
            )
            chosen = np.ascontiguousarray(chosen[:: 1 + len(chosen) // (most + 1)])
            return self._describe(chosen, int(slots["views"][chosen].sum()), book)

    def _describe(self, chosen: Ints, views: int, book: Book) -> Sessions:
        out = _room_for(len(chosen), views)
        s.describe_all(self._pools.slots, self._pools.views, chosen, out)
        return self._sessions(out.rows, out.offsets, out.pages, book)

    def keys(self) -> Ints:
        """At least the keys that the sessions need of the book."""
        slots, views = self._used()
        return np.concatenate((views["page"], slots["referrer"], slots["inner_referrer"]))

    def _used(self) -> tuple[Records, Records]:
        pools = self._pools
        return pools.slots[: pools.n[s.SLOTS] + 1], pools.views[: pools.n[s.VIEWS] + 1]

    def state(self) -> State:
        slots, views = (part.view(np.uint8).copy().view(part.dtype) for part in self._used())
        heap, counters = self._pools.heap[: self._pools.n[s.HEAP]].copy(), self._pools.n.copy()
        return {
            "slots": slots,
            "views": views,
            "heap": heap,
            "counters": counters,
            "closed": dict(self.closed),
        }

    def restore(self, state: State) -> None:
        pools = self._new_pools(len(state["slots"]), len(state["views"]))
        for name, pool in ("slots", pools.slots), ("views", pools.views), ("heap", pools.heap):
            pool[: len(state[name])].view(np.uint8)[:] = state[name].view(np.uint8)
        pools.n[:] = state["counters"]
        self._pools = pools._replace(visitors=new_table(int(pools.n[s.VISITORS])))
        s.reindex(self._pools)
        self.closed = Counter(state["closed"])
        # A session may be longer than a lowered page limit allows.
        longest = max(int(state["slots"]["views"].max()), self._limits.pages)
        self._out = _room_for(_BATCH, 16 * _BATCH + 2 * longest)


def _room_for(sessions: int, views: int) -> s.Closed:
    pages, times, streams = np.empty((3, views), np.int64)
    return s.Closed(np.empty(sessions, SESSION), np.zeros(sessions + 1, np.int64), pages, times, streams)
