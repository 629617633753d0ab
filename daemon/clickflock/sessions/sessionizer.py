"""Hits in, closed sessions out, with look-ups of the open and the recently closed."""

from collections import Counter, deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from clickflock.batches import ROBOTS, Sessions, State
from clickflock.book import Book
from clickflock.compiled import Ints
from clickflock.sessions.merge import Merger
from clickflock.sessions.slots import FOREVER
from clickflock.sessions.table import SessionTable
from clickflock.settings import Settings

_RECENT_VIEWS, _RECENT_BATCHES = 200_000, 200
_SPARE_TEXTS = 400_000


class Found(NamedTuple):
    session: Sessions
    open: bool


class Sessionizer:
    """Push hits into `merger`, then call `advance`. Any thread may call `find` and `current`."""

    def __init__(self, settings: Settings) -> None:
        self.merger = Merger()
        self.table = SessionTable(settings.sessions, settings.cleaning.robots)
        self.book = Book()
        """Where the texts of the hits' keys must be. `tidy` replaces it."""
        self.now = 0
        """The event time that says whether a session is still open."""
        self.robots = Counter[str]()
        self._timeout = round(settings.sessions.timeout * 1000)
        self._recent: deque[Sessions] = deque(maxlen=_RECENT_BATCHES)
        self._tidy_size = 0

    def advance(self, clock: int = 0, batch: int = 1) -> Iterable[Sessions]:
        """Take in the hits whose turn has come, and close what their clocks or `clock` have passed.

        Without a `clock`, hits may be left for a later call, until there are at least `batch`.
        """
        parts = self.merger.pull(everything=clock == FOREVER, batch=0 if clock else batch)
        yield from map(self._count, self.table.add(parts, self.book))
        if clock:
            yield from map(self._count, self.table.advance(clock, self.book))

    def _count(self, closed: Sessions) -> Sessions:
        for robot, count in enumerate(np.bincount(closed.rows["robot"]).tolist()):
            if robot and count:
                self.robots[str(ROBOTS[robot])] += count
        return closed

    def remember(self, closed: Sessions) -> None:
        """Keep closed sessions a while for `find`."""
        self._recent.append(closed)
        while len(self._recent) > 1 and sum(len(batch.pages) for batch in self._recent) > _RECENT_VIEWS:
            self._recent.popleft()

    def remembered(self) -> Sessions:
        return Sessions.joined(list(self._recent))

    @property
    def untidy(self) -> bool:
        return len(self.book) > 2 * self._tidy_size + _SPARE_TEXTS

    def tidy(self, also: Iterable[Ints] = ()) -> None:
        """Forget the texts that no hit or session here needs, except those of `also`."""
        waiting = [hits[field] for hits in self.merger.waiting() for field in ("page", "referrer")]
        self.book = self.book.only(np.concatenate([self.table.keys(), *waiting, *also]), len(self.book))
        self._tidy_size = len(self.book)

    def current(self, visitor: int) -> Found | None:
        """The visitor's latest session, unless it is closed."""
        return self._found(self.table.find(visitor, 0, self.now, self.book))

    def find(self, visitor: int, start: int) -> Found | None:
        """The session that had this start, though an earlier view may have come since."""
        if found := self._found(self.table.find(visitor, start, self.now, self.book)):
            return found
        for batch in reversed(self._recent.copy()):
            for row in np.flatnonzero(batch.rows["visitor"] == visitor):
                if batch.rows["start"][row] <= start <= batch.rows["end"][row]:
                    return Found(batch[row : row + 1], False)
        return None

    def _found(self, session: Sessions | None) -> Found | None:
        if session is None:
            return None
        return Found(session, self.now - int(session.rows["end"][0]) <= self._timeout)

    def active(self, within: int, most: int) -> Sessions:
        """A sample of the sessions with a view in the last `within` milliseconds."""
        return self.table.active(self.now - within, most, self.book)

    def state(self) -> State:
        parts = {"merger": self.merger.state(), "table": self.table.state(), "book": self.book.state()}
        return parts | {"now": self.now, "robots": dict(self.robots)}

    def restore(self, state: State) -> None:
        self.merger.restore(state["merger"])
        self.table.restore(state["table"])
        self.book = Book.restored(state["book"])
        self.now, self.robots = state["now"], Counter(state["robots"])
