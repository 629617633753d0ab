"""Decides when a model is reviewed: seldom while the traffic is steady, and at once when it shifts."""

from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Floats
from clickflock.models.contract import Assessment

COOL_DOWN = 4_000
"""Sessions after a change of clusters in which there is no other."""
_FIRST_WAIT, _LONGEST_WAIT = 20_000, 1_000_000
_WINDOW = 400
"""Probed sessions in a test for drift."""
_ALARM = 4.5
"""Standard errors."""
_BURST, _SESSIONS_A_REVIEW = 6.0, 25_000
"""However restless the traffic, reviews come no faster than this allowance grows."""


@dataclass
class Watch:
    since: int = 0
    """Sessions since the last review."""
    wait: int = _FIRST_WAIT
    cool_down: int = 0
    allowance: float = _BURST
    alarmed: bool = False
    usual: Floats = field(default_factory=lambda: np.zeros(0))
    """Sums over the sessions before the window: see `_sums`."""
    window: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def due(self) -> bool:
        return (
            (self.alarmed or self.since >= self.wait) and self.since >= self.cool_down and self.allowance >= 1
        )

    def observe(self, sessions: int, probe: Assessment, clusters: int) -> None:
        """Count a batch, given how the model saw some of it before learning from it."""
        self.since += sessions
        self.allowance = min(_BURST, self.allowance + sessions / _SESSIONS_A_REVIEW)
        self.window = self.window + _sums(probe, clusters)
        if self.window[0] >= _WINDOW:
            self.alarmed |= _shifted(self.usual, self.window)
            self.usual, self.window = self.usual + self.window, np.zeros_like(self.window)

    def reviewed(self, changed: bool) -> None:
        # A shift that has only begun may be too slight to act on, so look again soon.
        soon = self.alarmed and not changed and self.wait > COOL_DOWN
        self.wait = (
            COOL_DOWN
            if soon
            else _FIRST_WAIT
            if changed
            else min(max(4 * self.wait, _FIRST_WAIT), _LONGEST_WAIT)
        )
        self.since, self.cool_down, self.alarmed = 0, COOL_DOWN * changed, False
        self.allowance = max(0.0, self.allowance - 1)

    def expect(self, usual: Assessment, clusters: int) -> None:
        """Measure drift from these sessions on."""
        self.usual = _sums(usual, clusters)
        self.window = np.zeros_like(self.usual)

    def state(self) -> State:
        return asdict(self)

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(**state)


def _sums(seen: Assessment, clusters: int) -> Floats:
    """The sessions, their losses per size, the squares of those, and the sessions with each label."""
    rates = seen.losses / np.maximum(seen.sizes, 1e-9) * (seen.sizes > 0)
    labelled = np.bincount(seen.labels + 1, minlength=clusters + 1)
    return np.concatenate(([len(rates), rates.sum(), (rates * rates).sum()], labelled))


def _shifted(usual: Floats, window: Floats) -> bool:
    """Whether the mean loss or any cluster's share has risen by more than chance."""
    before, now, both = usual / usual[0], window / window[0], (usual + window) / (usual[0] + window[0])
    bar = _ALARM**2 * (1 / usual[0] + 1 / window[0])
    rise = np.maximum(now - before, 0)
    worse = rise[1] ** 2 > bar * (both[2] - both[1] ** 2) + 1e-6
    return bool(worse or (rise[3:] ** 2 > bar * both[3:] * (1 - both[3:]) + 4e-4).any())
