"""Keeps the sample as sessions close.

Age is counted in mean lifetimes. A session born at b draws the expiry b + Exp(1), and stays while that is
above a bar that rises whenever the sample is full. Its chance to be here is thus min(1, exp(b - bar)).
Each goal has a lower bar of its own, so that a rare goal keeps enough sessions; the weights undo that.
"""

import math
from dataclasses import replace

import numpy as np

from clickflock.batches import Sessions, State, join_records
from clickflock.book import Book
from clickflock.compiled import Floats, Ints, Records, kernel
from clickflock.insight.goals import Goals
from clickflock.insight.sample import MARK, Sample
from clickflock.models.aging import Aging
from clickflock.settings import Settings

KEPT, KEPT_PER_GOAL, KEPT_VIEWS = 12_000, 1_000, 200_000
"""What a thinning leaves. The next comes when the sessions or their views have doubled."""
LONGEST = 100
"""Page views kept of a session. Its length and goals are those of the whole."""
_UNTIMED_HALF_LIFE = 250_000
"""Sessions, when there is no clock."""
_MAX_PARTS = 256


def _taken(sessions: Sessions, chosen: Ints, book: Book) -> Sessions:
    """Some sessions, cut short, with their texts entered in `book`."""
    count = len(chosen)
    rows, offsets = sessions.rows.take(chosen), np.zeros(count + 1, np.int64)
    keys = np.empty(len(sessions.pages) + 2 * count, np.int64)
    views, needed = _gather(rows, chosen, sessions.offsets, sessions.pages, offsets, keys)
    book.absorb(keys[:needed], sessions.book)
    return Sessions(rows, offsets, keys[:views].copy(), book)


def _bar(expiries: Floats, most: int) -> float:
    """The bar that leaves at most this many."""
    return float(np.partition(expiries, -most)[-most]) if len(expiries) > most else 0.0


class Sampler:
    """One thread calls `add`; any thread may read `sample`."""

    def __init__(self, settings: Settings) -> None:
        self._goals = Goals(settings.goals.paths)
        self._aging = Aging(settings.models.half_life, _UNTIMED_HALF_LIFE)
        self._random = np.random.Generator(np.random.PCG64(settings.models.seed))
        self._goal_bars = [0.0] * len(self._goals.paths)
        self._now, self._seen = 0.0, 0
        self._hold(Sample(self._goals.paths), Book())

    def _hold(self, sample: Sample, book: Book) -> None:
        self.sample, self._book = sample, book
        self._size = sum(len(sessions) for sessions, _ in sample.parts)
        self._views = sum(len(sessions.pages) for sessions, _ in sample.parts)

    def add(self, sessions: Sessions) -> None:
        """Take a batch of closed sessions, in closing order."""
        self._now += math.log(2) * self._aging.half_lives(sessions)
        count, bars = len(sessions), np.array([*self._goal_bars, self.sample.bar])
        luck, goals = self._random.standard_exponential(count), self._goals.reached(sessions)
        marks = np.empty(count, MARK)
        admitted = _admit(sessions.rows, sessions.offsets, luck, goals, bars, self._now, self._seen, marks)
        if admitted:
            marks = join_records([marks[:admitted]])
            self._append(_taken(sessions, marks["ordinal"] - self._seen, self._book), marks)
        self._seen += count

    def _append(self, sessions: Sessions, marks: Records) -> None:
        old = self.sample
        self.sample = new = Sample(old.goals, (*old.parts, (sessions, marks)), old.bar)
        self._size += len(marks)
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
        bars = np.full(len(expiries), bar)
        for goal, own in enumerate(self._goal_bars):
            bars[sample.reached(goal) & (bars > own)] = own
        rows, book = np.flatnonzero(expiries >= bars), Book()
        marks = sample.marks.take(rows)
        marks["bar"] = np.maximum(marks["bar"], bars[rows])
        self._hold(Sample(sample.goals, ((_taken(sessions, rows, book), marks),), bar), book)

    def state(self) -> State:
        return {
            "sample": self.sample.state(),
            "goal_bars": list(self._goal_bars),
            "progress": [self._now, self._aging.time, self._seen],
            "random": str(self._random.bit_generator.state["state"]["state"]),
        }

    def restore(self, state: State) -> None:
        stored = Sample.restored(state["sample"])
        bars = dict(zip(stored.goals, state["goal_bars"], strict=True))
        self._goal_bars = [bars.get(goal, 0.0) for goal in self._goals.paths]
        self._hold(stored.with_goals(self._goals.paths), stored.sessions.book)
        self._now, self._aging.time, self._seen = state["progress"]
        random = dict(self._random.bit_generator.state)
        random["state"]["state"] = int(state["random"])
        self._random.bit_generator.state = random


@kernel
def _admit(
    rows: Records,
    offsets: Ints,
    luck: Floats,
    goals: Ints,
    bars: Floats,
    now: float,
    seen: int,
    marks: Records,
) -> int:
    """Mark the people's sessions that clear their lowest bar, and count them. The last bar is everyone's."""
    count = 0
    for i in range(len(luck)):
        bar = bars[len(bars) - 1]
        for goal in range(len(bars) - 1):
            bar = min(bar, bars[goal] if goals[i] >> goal & 1 else bar)
        if now + luck[i] >= bar and rows[i]["robot"] == 0:
            mark = marks[count]
            mark["born"], mark["expiry"], mark["bar"] = now, now + luck[i], bar
            mark["ordinal"], mark["length"], mark["goals"] = seen + i, offsets[i + 1] - offsets[i], goals[i]
            count += 1
    return count


@kernel
def _gather(
    rows: Records, chosen: Ints, offsets: Ints, pages: Ints, new_offsets: Ints, keys: Ints
) -> tuple[int, int]:
    """Fill `keys` with the chosen sessions' pages and then their referrers. Returns where each ends."""
    end = 0
    for i in range(len(chosen)):
        start = offsets[chosen[i]]
        for at in range(start, min(offsets[chosen[i] + 1], start + LONGEST)):
            keys[end] = pages[at]
            end += 1
        new_offsets[i + 1] = end
    for i in range(len(chosen)):
        for host in (rows[i]["referrer"], rows[i]["inner_referrer"]):
            keys[end] = host
            end += host != 0
    return new_offsets[len(chosen)], end
