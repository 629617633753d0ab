"""Decides when a model is reviewed: seldom while the traffic is steady, and at once when it shifts."""

from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Floats
from clickflock.models.contract import Assessment

COOL_DOWN = 4_000
"""Sessions after a change of clusters in which there is no other."""
_FIRST_WAIT, _LONGEST_WAIT = 40_000, 1_000_000
"""Sessions between reviews of steady traffic. The wait grows fourfold whenever a review changes nothing."""
_LIVE_WAIT = 20_000
_WINDOW = 400
"""Probed sessions between tests for drift."""
_ALARM = 4.5
"""Standard errors."""
_FADE = 0.6
"""The weight that a test gives to the sessions of the one before, so that a slight shift adds up."""
_FORGIVING = 200_000
"""Sessions in which false alarms count half as much."""
_BURST, _SESSIONS_A_REVIEW = 6.0, 25_000
"""However restless the traffic, reviews come no faster than this allowance grows."""


def _nothing() -> Floats:
    return np.zeros(0)


@dataclass
class Watch:
    since: int = 0
    """Sessions since the last review."""
    wait: int = _FIRST_WAIT
    cool_down: int = 0
    allowance: float = _BURST
    alarmed: bool = False
    false_alarms: float = 0.0
    """Each raises the bar, since some sites' traffic swings all day without ever changing in kind."""
    usual: Floats = field(default_factory=_nothing)
    """Like the next two, as `_sums` gives them."""
    lately: Floats = field(default_factory=_nothing)
    window: Floats = field(default_factory=_nothing)

    def due(self, live: bool) -> bool:
        """A live log leaves time to spare, and its sessions may come very slowly."""
        waited = self.since >= (min(self.wait, _LIVE_WAIT) if live else self.wait)
        return (self.alarmed or waited) and self.since >= self.cool_down and self.allowance >= 1

    def observe(self, sessions: int, probe: Assessment, clusters: int) -> None:
        """Count a batch, given how the model saw some of it before learning from it."""
        self.since += sessions
        self.allowance = min(_BURST, self.allowance + sessions / _SESSIONS_A_REVIEW)
        self.false_alarms *= 0.5 ** (sessions / _FORGIVING)
        self.window = self.window + _sums(probe, clusters)
        if self.window[0] >= _WINDOW:
            self.usual = self.usual + (1 - _FADE) * self.lately
            self.lately = self.window + _FADE * self.lately
            bar = _ALARM * (1 + self.false_alarms / 4)
            self.alarmed |= _shifted(self.usual, self.window, bar) or _shifted(self.usual, self.lately, bar)
            self.window = np.zeros_like(self.window)

    def fitted(self) -> None:
        self.since, self.wait, self.cool_down, self.alarmed = 0, _FIRST_WAIT, 0, False

    def reviewed(self, changed: bool) -> None:
        if changed:
            self.wait = _FIRST_WAIT
        elif self.alarmed:
            # A shift that has only begun may be too slight to act on, so look once more.
            self.wait = COOL_DOWN if self.false_alarms < 1.5 else max(self.wait, _FIRST_WAIT)
            self.false_alarms += 1
        else:
            self.wait = min(4 * max(self.wait, _FIRST_WAIT), _LONGEST_WAIT)
        if self.alarmed and self.lately[0]:
            self.usual, self.lately = self.lately, np.zeros_like(self.lately)
        self.since, self.cool_down, self.alarmed = 0, COOL_DOWN * changed, False
        self.allowance -= 1

    def expect(self, usual: Assessment, clusters: int) -> None:
        """Measure drift from these sessions on."""
        self.usual = _sums(usual, clusters)
        self.lately = self.window = np.zeros_like(self.usual)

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


def _shifted(usual: Floats, window: Floats, errors: float) -> bool:
    """Whether the mean loss or any cluster's share has risen by more than chance."""
    before, now, both = usual / usual[0], window / window[0], (usual + window) / (usual[0] + window[0])
    bar = errors**2 * (1 / usual[0] + 1 / window[0])
    rise = np.maximum(now - before, 0)
    worse = rise[1] ** 2 > bar * (both[2] - both[1] ** 2) + 1e-6
    return bool(worse or (rise[3:] ** 2 > bar * both[3:] * (1 - both[3:]) + 4e-4).any())
