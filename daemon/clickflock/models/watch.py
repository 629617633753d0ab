"""Decides when a model is reviewed: seldom while the traffic is steady, and at once when it shifts."""

from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Floats
from clickflock.models.contract import Assessment

COOL_DOWN = 4_000
"""Sessions after a change of clusters in which there is no other."""
_SHORT_WAIT, _FIRST_WAIT, _LONGEST_WAIT = 20_000, 500_000, 2_000_000
"""Sessions between reviews when there is no alarm. The wait grows whenever a review changes nothing."""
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

    def due(self, eager: bool) -> bool:
        waited = self.since >= (min(self.wait, _SHORT_WAIT) if eager else self.wait)
        return (self.alarmed or waited) and self.since >= self.cool_down and self.allowance >= 1

    def count(self, sessions: int) -> None:
        self.since += sessions
        self.allowance = min(_BURST, self.allowance + sessions / _SESSIONS_A_REVIEW)
        self.false_alarms *= 0.5 ** (sessions / _FORGIVING)

    def observe(self, probe: Assessment, clusters: int) -> None:
        """Test for drift, given how the model saw some of a batch before it learned from it."""
        self.window = self.window + _sums(probe, clusters)
        if self.window[0] >= _WINDOW:
            self.usual = self.usual + (1 - _FADE) * self.lately
            self.lately = self.window + _FADE * self.lately
            bar = _ALARM * (1 + self.false_alarms**2 / 6)
            self.alarmed |= any(_shifted(self.usual, sums, bar) for sums in (self.window, self.lately))
            self.window = np.zeros_like(self.window)

    def fitted(self) -> None:
        self.since, self.wait, self.cool_down, self.alarmed = 0, _FIRST_WAIT, 0, False

    def reviewed(self, changed: bool) -> None:
        if changed:
            self.wait = 2 * _SHORT_WAIT
        elif self.alarmed:
            # A shift that has only begun may be too slight to act on, so look once more.
            self.wait = COOL_DOWN if self.false_alarms < 1.5 else max(self.wait, _FIRST_WAIT)
            self.false_alarms += 1
        else:
            self.wait = min(max(2 * self.wait, _FIRST_WAIT), _LONGEST_WAIT)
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
    """Whether the mean loss or any cluster's share has risen by more than so many standard errors."""
    (before, *old), (now, *new) = usual.tolist(), window.tolist()
    bar, both = errors**2 * (1 / before + 1 / now), before + now

    def risen(old: float, new: float, squares: float, least: float) -> bool:
        rise, variance = new / now - old / before, squares / both - ((old + new) / both) ** 2
        return bool(rise > 0 and rise**2 > bar * variance + least**2)

    shares = zip(old[2:], new[2:], strict=True)
    return risen(old[0], new[0], old[1] + new[1], 0.001) or any(risen(a, b, a + b, 0.02) for a, b in shares)
