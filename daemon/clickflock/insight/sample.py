"""A bounded, decayed sample of people's whole sessions.

It holds pages, not labels, so it outlives any change of categories or clusters.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clickflock.batches import Sessions, State, join_records
from clickflock.compiled import Bools, Floats, Records
from clickflock.insight.goals import Goals

MARK = np.dtype(
    [
        ("born", "f8"),  # this and the next two are in mean lifetimes; see the sampler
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
        """How many sessions of its time each of the `even` ones stands for."""
        counts: Floats = np.exp(np.clip(self.bar - self.marks["born"], 0, 50))
        return counts

    @cached_property
    def weights(self) -> Floats:
        """What each stands for, decayed to the present."""
        levels = np.maximum(self.marks["bar"], self.marks["born"])
        weights: Floats = np.exp(np.maximum(levels - self.marks["born"].max(initial=0), -50))
        return weights

    @cached_property
    def even(self) -> Bools:
        """The sessions that would be here if there were no goals."""
        even: Bools = self.marks["expiry"] >= self.bar
        return even

    @cached_property
    def timed(self) -> bool:
        """False for ready-made sequences."""
        return bool(self.sessions.rows["end"].any())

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
