"""What only many visits together show: agents that want one page and nothing else, and polled paths.

Each stream has its own small tables, so that the order in which streams are read changes nothing.
"""

from typing import NamedTuple, Self

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Ints, Record, Records, inline, subroutine
from clickflock.compiled.memory import unsigned
from clickflock.sessions.robots import is_steady

_RUN = np.dtype([(name, "i8") for name in ("agent", "page", "views")])
_BEAT = np.dtype([(name, "i8") for name in ("page", "score", "visitor", "time", "gap", "gaps")])
_RUNS, _BEATS = 64, 16

_SAMPLE = 8
"""One asset request in this many is looked at."""
_LONG_RUN, _LONGEST_RUN, _STRAY = 50, 150, 10
_ASSETS_USUAL, _MOST_CREDIT = 100, 400

_SHORTEST_BEAT, _LONGEST_BEAT = 2_000, 330_000
_FOLLOWED_GAPS = 6
_POLLED, _TOP_SCORE = 8, 32


class Habits(NamedTuple):
    runs: Records
    """By agent: the page that it keeps viewing, with no asset between."""
    beats: Records
    """By page: how steadily it is asked for, and the visitor who is being timed."""
    credit: Ints
    """Asset requests less page views, lately. It stays near 0 where a CDN serves the assets."""

    @classmethod
    def new(cls) -> Self:
        return cls(np.zeros(_RUNS, _RUN), np.zeros(_BEATS, _BEAT), np.zeros(1, np.int64))

    def state(self) -> State:
        return {name: part.copy() for name, part in self._asdict().items()}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(*(np.array(state[name]) for name in cls._fields))


@inline
def is_sampled(time: int, path_size: int) -> bool:
    return (time >> 10) + path_size & _SAMPLE - 1 == 0


@inline
def note_asset(habits: Habits, agent: int) -> None:
    run = habits.runs[unsigned(agent & _RUNS - 1)]
    run["views"] *= run["agent"] != agent
    habits.credit[0] = min(habits.credit[0] + _SAMPLE, _MOST_CREDIT)


@inline
def is_monotonous(habits: Habits, agent: int, page: int) -> bool:
    """Note a page view, and say if it is one more of a long run, on a site whose visitors fetch assets."""
    run = habits.runs[unsigned(agent & _RUNS - 1)]
    is_own = run["agent"] == agent
    is_same = is_own & (run["page"] == page)
    views = run["views"] + 2 * is_same - 1 - (_STRAY - 1) * (is_own & ~is_same)
    if views <= 0:
        run["agent"], run["page"] = agent, page
    run["views"] = min(max(views, 1), _LONGEST_RUN)
    is_long = is_same & (views >= _LONG_RUN)
    habits.credit[0] = max(habits.credit[0] - (not is_long), 0)
    return bool(is_long and habits.credit[0] >= _ASSETS_USUAL)


@inline
def _time_gap(beat: Record, gap: int) -> None:
    if beat["gap"]:
        beat["score"] += 1 if is_steady(gap, beat["gap"]) else -1
    beat["time"] += gap
    beat["gap"] = gap
    beat["gaps"] += 1


@subroutine
def is_polled(habits: Habits, page: int, visitor: int, time: int) -> bool:
    """Note a request that a script may have made, and say if most of those for its page keep a beat.

    One visitor at a time is timed for a few gaps. A steady gap scores; an unsteady one, or leaving, costs.
    """
    beat = habits.beats[page & _BEATS - 1]
    gap, is_done = time - beat["time"], beat["gaps"] >= _FOLLOWED_GAPS
    has_left = abs(gap) > (3 * beat["gap"] or _LONGEST_BEAT)
    if has_left or (is_done and beat["page"] == page):
        beat["score"] = min(max(beat["score"] - has_left, 0), _TOP_SCORE)
        if beat["score"] == 0:
            beat["page"] = page
        beat["visitor"], beat["time"], beat["gap"], beat["gaps"] = visitor, time, 0, 0
    elif beat["page"] == page and beat["visitor"] == visitor and gap >= _SHORTEST_BEAT:
        _time_gap(beat, gap)
    return bool(beat["page"] == page and beat["score"] >= _POLLED)
