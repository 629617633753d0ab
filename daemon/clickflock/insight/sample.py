"""A bounded, decayed sample of people's whole sessions.

It holds pages, not labels, so it outlives any change of categories or clusters.

Age is counted in mean lifetimes. A session born at b draws the expiry b + Exp(1), and stays while that is
above a bar that rises whenever the sample is full. Its chance to be here is thus min(1, exp(b - bar)).
Each goal has a lower bar of its own, so that a rare goal keeps enough sessions; the weights undo that.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clickflock.batches import Sessions, State, join_records
from clickflock.book import Book
from clickflock.compiled import Bools, Floats, Ints, Records
from clickflock.insight.goals import Goals
from clickflock.models.coded import Coded
from clickflock.settings import Settings

KEPT, KEPT_PER_GOAL, KEPT_VIEWS = 16_000, 1_000, 250_000
"""What a thinning leaves. The next comes when the sessions or their views have doubled."""
LONGEST = 100
"""Page views kept of a session. Its length and goals are those of the whole."""
_SHORTEST_HALF_LIFE, _UNTIMED_HALF_LIFE = 2_000, 250_000
"""Sessions: however far the clock jumps, and when there is none."""
_MAX_PARTS = 256

MARK = np.dtype(
    [
        ("born", "f8"),
        ("expiry", "f8"),
        ("bar", "f8"),  # the highest that it has had to clear
        ("ordinal", "i8"),  # among all sessions
        ("length", "i4"),
        ("goals", "i4"),  # a bit for each that it reached
    ]
)


@dataclass(frozen=True)
class Sample:
    """Immutable. Sessions are in closing order."""

    goals: tuple[str, ...] = ()
    parts: tuple[tuple[Sessions, Records], ...] = ()
    bar: float = 0.0
    """For sessions that reached no goal."""

    @cached_property
    def sessions(self) -> Sessions:
        return Sessions.joined([sessions for sessions, _ in self.parts])

    @cached_property
    def marks(self) -> Records:
        return join_records([np.zeros(0, MARK), *(marks for _, marks in self.parts)])

    @cached_property
    def counts(self) -> Floats:
        """How many sessions of its time each stands for."""
        counts: Floats = np.exp(np.maximum(self.marks["bar"] - self.marks["born"], 0))
        return counts

    @cached_property
    def weights(self) -> Floats:
        """The counts, decayed to the present."""
        levels = np.maximum(self.marks["bar"], self.marks["born"])
        weights: Floats = np.exp(np.maximum(levels - self.marks["born"].max(initial=0), -50))
        return weights

    @cached_property
    def even(self) -> Bools:
        """The sessions that would be here if there were no goals."""
        even: Bools = self.marks["expiry"] >= self.bar
        return even

    def reached(self, goal: int) -> Bools:
        reached: Bools = self.marks["goals"] & (1 << goal) != 0
        return reached

    def with_goals(self, goals: tuple[str, ...]) -> Self:
        """The same sessions, marked for other goals."""
        if goals == self.goals:
            return self
        marks = self.marks.copy()
        marks["goals"] = Goals(goals).reached(self.sessions)
        return replace(self, goals=goals, parts=((self.sessions, marks),))

    def state(self) -> State:
        arrays = {"sessions": self.sessions.state(), "marks": self.marks}
        return arrays | {"goals": list(self.goals), "bar": self.bar}

    @classmethod
    def restored(cls, state: State) -> Self:
        part = Sessions.restored(state["sessions"]), state["marks"]
        return cls(tuple(state["goals"]), (part,), state["bar"])


def _taken(sessions: Sessions, rows: Ints, book: Book) -> Sessions:
    """Some sessions, cut short, with their texts entered in `book`."""
    blank = np.empty(len(sessions.pages), np.uint8)
    views = Coded(sessions.offsets, blank, sessions.pages, np.empty(len(sessions)), 1).take(rows, LONGEST)
    taken = Sessions(sessions.rows.take(rows), views.offsets, views.pages, book)
    book.absorb(taken.keys(), sessions.book)
    return taken


def _bar(expiries: Floats, most: int) -> float:
    """The bar that leaves at most this many."""
    return float(np.partition(expiries, -most)[-most]) if len(expiries) > most else 0.0


class Sampler:
    """One thread calls `add`; any thread may read `sample`."""

    def __init__(self, settings: Settings) -> None:
        self._goals, self._half_life = Goals(settings.goals.paths), settings.models.half_life * 1000
        self._random = np.random.Generator(np.random.PCG64(settings.models.seed))
        self._goal_bars = [0.0] * len(self._goals.paths)
        self._now, self._time, self._seen = 0.0, 0, 0
        self._hold(Sample(self._goals.paths), Book())

    def _hold(self, sample: Sample, book: Book) -> None:
        self.sample, self._book = sample, book
        self._size = sum(len(sessions) for sessions, _ in sample.parts)
        self._views = sum(len(sessions.pages) for sessions, _ in sample.parts)

    def add(self, sessions: Sessions) -> None:
        """Take a batch of closed sessions, in closing order."""
        self._pass_time(sessions)
        expiries = self._now + self._random.standard_exponential(len(sessions))
        goals = self._goals.reached(sessions)
        bars = self._bars(goals, self.sample.bar)
        rows = np.flatnonzero((expiries >= bars) & (sessions.rows["robot"] == 0))
        if len(rows):
            marks = np.empty(len(rows), MARK)
            marks["born"], marks["expiry"], marks["bar"] = self._now, expiries[rows], bars[rows]
            marks["ordinal"], marks["goals"] = self._seen + rows, goals[rows]
            marks["length"] = sessions.offsets[rows + 1] - sessions.offsets[rows]
            self._append(_taken(sessions, rows, self._book), marks)
        self._seen += len(sessions)

    def _pass_time(self, sessions: Sessions) -> None:
        count, time = len(sessions), int(sessions.rows["end"][len(sessions) // 2])
        timed = min(max(time - self._time, 0) / self._half_life, count / _SHORTEST_HALF_LIFE)
        self._now += math.log(2) * (timed if time else count / _UNTIMED_HALF_LIFE)
        self._time = time

    def _bars(self, goals: Ints, bar: float) -> Floats:
        bars = np.full(len(goals), bar)
        for goal, own in enumerate(self._goal_bars):
            np.minimum(bars, own, out=bars, where=goals & (1 << goal) != 0)
        return bars

    def _append(self, sessions: Sessions, marks: Records) -> None:
        old = self.sample
        self.sample = new = Sample(old.goals, (*old.parts, (sessions, marks)), old.bar)
        self._size += len(sessions)
        self._views += len(sessions.pages)
        goal_room = KEPT_PER_GOAL * len(new.goals)
        if self._size > 2 * (KEPT + goal_room) or self._views > 2 * KEPT_VIEWS + goal_room * LONGEST:
            self._thin(new)
        elif len(new.parts) > _MAX_PARTS:
            self.sample = replace(new, parts=((new.sessions, new.marks),))

    def _thin(self, sample: Sample) -> None:
        sessions, expiries = sample.sessions, np.array(sample.marks["expiry"])
        most = min(KEPT, KEPT_VIEWS * len(sessions) // len(sessions.pages))
        bar = max(sample.bar, _bar(expiries, most))
        self._goal_bars = [
            max(own, _bar(expiries[sample.reached(goal)], KEPT_PER_GOAL))
            for goal, own in enumerate(self._goal_bars)
        ]
        bars = self._bars(sample.marks["goals"], bar)
        rows, book = np.flatnonzero(expiries >= bars), Book()
        marks = sample.marks.take(rows)
        marks["bar"] = np.maximum(marks["bar"], bars[rows])
        self._hold(Sample(sample.goals, ((_taken(sessions, rows, book), marks),), bar), book)

    def state(self) -> State:
        return {
            "sample": self.sample.state(),
            "goal_bars": list(self._goal_bars),
            "progress": [self._now, self._time, self._seen],
            "random": str(self._random.bit_generator.state["state"]["state"]),
        }

    def restore(self, state: State) -> None:
        stored = Sample.restored(state["sample"])
        bars = dict(zip(stored.goals, state["goal_bars"], strict=True))
        self._goal_bars = [bars.get(goal, 0.0) for goal in self._goals.paths]
        self._hold(stored.with_goals(self._goals.paths), stored.sessions.book)
        self._now, self._time, self._seen = state["progress"]
        random = dict(self._random.bit_generator.state)
        random["state"]["state"] = int(state["random"])
        self._random.bit_generator.state = random
