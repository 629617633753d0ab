"""Shows the active sessions to the live watch as event time passes."""

import time
from typing import Protocol

from clickflock.batches import Sessions
from clickflock.insight.live import EVERY, MOST, WINDOW, LiveWatch
from clickflock.pipeline.modeller import Modeller
from clickflock.runner.background import Background

_LEAST_GAP, _LEAST_GAP_WHEN_FULL = 0.2, 5.0
"""Seconds between readings, however fast the log's clock runs. A large one holds look-ups up."""


class Present(Protocol):
    """A sessionizer, or what the shards of a group have told of theirs."""

    @property
    def now(self) -> int: ...

    def active(self, within: int, most: int) -> Sessions: ...


class Pulse:
    def __init__(self, modeller: Modeller) -> None:
        self.watch, self._modeller = LiveWatch(), modeller
        self._event_time = 0
        self._next_at = 0.0
        self._warming_up: bool | None = None

    def take(self, sessionizer: Present, caught_up: bool, learning: Background) -> None:
        """Call it often on the thread that reads. The past that is being caught up with is the baseline."""
        now = sessionizer.now
        passed = abs(now - self._event_time)
        if not caught_up and passed >= WINDOW:
            self._event_time, active = now, sessionizer.active(WINDOW, MOST)
            learning.post(lambda: self.watch.remember(active, now))
        elif caught_up and now and self._is_due(passed):
            self._event_time, active = now, sessionizer.active(WINDOW, MOST)
            self._next_at = time.monotonic() + (
                _LEAST_GAP_WHEN_FULL if 2 * len(active) > MOST else _LEAST_GAP
            )
            learning.post(lambda: self.watch.observe(active, now, self._modeller.published))

    def _is_due(self, passed: int) -> bool:
        """The first reading, and the first that can have shares, do not wait for their turn."""
        was_warming_up, self._warming_up = self._warming_up, self._modeller.published.warming_up
        is_time = passed >= EVERY and time.monotonic() >= self._next_at
        return is_time or was_warming_up != self._warming_up
