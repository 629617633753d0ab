"""When a worker sends its messages. A round costs a few requests to the brokers, however little it holds."""

import time

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import heartbeat_ms

_QUICK, _QUICK_FOR = 0.1, 2.0
"""Seconds between rounds after a rebalance, when look-ups wait for some, and for how long."""


class Beat:
    """Any thread may use it. It follows the wall clock, so all workers' messages are fetched together."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._usual = heartbeat_ms(settings) / 1000
        self._quick_until = 0.0

    def quicken(self) -> None:
        self._quick_until = time.monotonic() + _QUICK_FOR

    def left(self, lead: float = 0) -> float:
        """Seconds until the next round, or until the part `lead` of a beat before one."""
        period = _QUICK if time.monotonic() < self._quick_until else self._usual
        return period - (time.time() + lead * period) % period
