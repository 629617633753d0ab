"""The table of unclosed sessions."""

import threading
from collections import Counter
from collections.abc import Iterator

import numpy as np

from clickflock.batches import CLOSINGS, Sessions, State
from clickflock.book import Book
from clickflock.compiled import Ints, Records
from clickflock.compiled.tables import new_table, with_room
from clickflock.sessions import slots as s
from clickflock.sessions.deadlines import Deadlines
from clickflock.sessions.views import read_out
from clickflock.settings.sessions import SessionSettings

_VIEWS_PER_SESSION = 8
_BATCH = 4096
"""Sessions handed over at a time, and hits added between chances for a look-up."""
_UNFREED = 4 * _BATCH
"""Hits added before closed sessions are read out and their views are freed."""


class SessionTable:
    """One thread adds hits and moves the clock; any thread may look sessions up."""

    def __init__(self, settings: SessionSettings, robots: bool = True) -> None:
        views = max(settings.max_open * _VIEWS_PER_SESSION, settings.max_pages)
        timeout, lateness = round(settings.timeout * 1000), round(settings.lateness * 1000)
        self._limits = s.Limits(timeout, lateness, settings.max_pages, settings.max_open, views)
        self._robots = robots
        self._pools = self._new_pools(0, 0)
        self._out = np.empty(_BATCH, s.SLOT)
        self._lock = threading.Lock()
        self.closed = Counter[str]()
        """Sessions closed so far, by CLOSINGS."""

    def _new_pools(self, slots: int, views: int) -> s.Pools:
        # The system backs these with memory only as they are used, so they never have to grow.
        slots = max(slots, self._limits.slots) + 2
        views = max(views, self._limits.views) + _UNFREED + _BATCH + 2
        arrays = np.zeros(slots, s.SLOT), np.zeros(views, s.PAGE_VIEW), np.empty(views, np.int32)
        return s.Pools(new_table(), *arrays, Deadlines.new(slots), np.zeros(s.COUNTERS, np.int64))

    def __len__(self) -> int:
        return int(self._pools.n[s.OPEN])

    def add(self, parts: list[Records], book: Book) -> Iterator[Sessions]:
        """Add hits in order, and yield the sessions that their clocks close."""
        unfreed = 0
        for hits in parts:
            while len(hits):
                wanted = hits[:_BATCH]
                added = self._add(wanted)
                hits, unfreed = hits[added:], unfreed + added
                if added < len(wanted) or unfreed >= _UNFREED:
                    unfreed = 0
                    yield from self._take(book)
        yield from self._take(book)

    def _add(self, hits: Records) -> int:
        with self._lock:
            visitors = with_room(self._pools.visitors, int(self._pools.n[s.VISITORS]) + len(hits))
            if visitors is not self._pools.visitors:
                self._pools = self._pools._replace(visitors=visitors)
            return s.add_hits(self._pools, self._limits, hits, self._out)

    def advance(self, clock: int, book: Book) -> Iterator[Sessions]:
        """Yield the sessions that are past their deadline at `clock`; all of them at FOREVER."""
        done = False
        while not done:
            with self._lock:
                done = s.close_due(self._pools, self._limits, clock, self._out)
            yield from self._take(book)

    def _take(self, book: Book) -> Iterator[Sessions]:
        pools = self._pools
        if count := int(pools.n[s.CLOSED]):
            pools.n[s.CLOSED] = 0
            closed, freed = read_out(self._out[:count], pools.views, book, self._robots)
            pools.spare[pools.n[s.FREE_VIEWS] :][: len(freed)] = freed
            pools.n[s.FREE_VIEWS] += len(freed)
            for closing, sessions in enumerate(np.bincount(closed.rows["closing"]).tolist()):
                self.closed[CLOSINGS[closing]] += sessions
            yield closed

    def find(self, visitor: int, at: int, now: int, book: Book) -> Sessions | None:
        """The visitor's session that spans the time `at` or, if that is 0, the latest one."""
        with self._lock:
            pools = self._pools
            slot = s.find_slot(pools.visitors, pools.slots, visitor, at, now)
            if not slot:
                return None
            return read_out(pools.slots[slot : slot + 1], pools.views, book, self._robots)[0]

    def active(self, since: int, most: int, book: Book) -> Sessions:
        """An even sample of at most `most` of the sessions with a view since a time.

        Only the thread that adds hits may call this. It takes no lock, so that look-ups go on.
        """
        slots, _ = self._used()
        # Scanning a spread of the slots bounds the work; a slot's number says nothing about its session.
        step = 1 + len(slots) // (20 * most)
        some = slots[::step]
        chosen = step * np.flatnonzero((some["last"] >= since) & (some["visitor"] != 0) & (some["views"] > 0))
        chosen = chosen[:: max(1, -(-len(chosen) // most))]
        return read_out(slots.take(chosen), self._pools.views, book, self._robots)[0]

    def keys(self) -> Ints:
        """At least the keys that the sessions need of the book."""
        slots, views = self._used()
        return np.concatenate((views["page"], slots["referrer"], slots["inner_referrer"]))

    def _used(self) -> tuple[Records, Records]:
        pools = self._pools
        return pools.slots[: pools.n[s.SLOTS] + 1], pools.views[: pools.n[s.VIEWS] + 1]

    def state(self) -> State:
        slots, views = (part.view(np.uint8).copy().view(part.dtype) for part in self._used())
        counters = self._pools.n.copy()
        return {
            "slots": slots,
            "views": views,
            "spare": self._pools.spare[: counters[s.FREE_VIEWS]].copy(),
            "due": self._pools.due.state(),
            "counters": counters,
            "closed": dict(self.closed),
        }

    def restore(self, state: State) -> None:
        pools = self._new_pools(len(state["slots"]), len(state["views"]))
        for name in ("slots", "views", "spare"):
            getattr(pools, name)[: len(state[name])].view(np.uint8)[:] = state[name].view(np.uint8)
        pools.due.restore(state["due"])
        pools.n[:] = state["counters"]
        self._pools = pools._replace(visitors=new_table(int(pools.n[s.VISITORS])))
        s.reindex(self._pools)
        self.closed = Counter(state["closed"])
