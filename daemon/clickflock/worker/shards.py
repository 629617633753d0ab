"""The owner of a partition of the hits topic holds those visitors' sessions."""

from contextlib import ExitStack
from typing import Any

from clickflock.batches import State
from clickflock.insight.live import EVERY, MOST, WINDOW
from clickflock.pipeline.totals import Totals, session_totals
from clickflock.runner.feed import wall_time
from clickflock.shuffle.shard import Shard
from clickflock.sources.kafka.client import Fetched
from clickflock.worker.role import Role

_HEARTBEAT = 900
"""Milliseconds between messages while no session closes."""


class ShardOwner(Role):
    kind = "shard"

    def _open(self, state: State | None, opened: ExitStack) -> None:
        self.shard = Shard(self.context.settings, self.context.charter.id)
        if state:
            self.shard.restore(state)
        self._since, self._sent_at, self._sampled_at = wall_time(), 0, 0

    @property
    def is_current(self) -> bool:
        """Whether look-ups are right. Any thread may ask.

        They are not until it knows all that the owner before it knew, nor while any partition's hits are
        overdue, as when this process or a parser has been stopped.
        """
        settings, shard, wall = self.context.settings, self.shard, wall_time()
        oldest = wall - 1000 * (settings.worker.idle_after + settings.worker.max_lag)
        return (
            shard.known >= max(self._since, oldest)
            and wall - shard.heard < 1000 * settings.kafka.session_timeout
        )

    def _take(self, fetched: Fetched) -> int:
        return sum(map(self.shard.take, fetched.values))

    def tick(self) -> None:
        message, wall, live = self.shard.message(), wall_time(), self.is_current
        if is_due := wall - self._sent_at >= _HEARTBEAT:
            self._sent_at, message = wall, message | self._sample(live)
        if is_due or "sessions" in message:
            self._send(self.context.topics.sessions, 0, message | {"live": live})

    def _sample(self, live: bool) -> State:
        """This shard's part of the sessions that the live shares are worked out from."""
        sessionizer = self.shard.sessionizer
        if abs(sessionizer.now - self._sampled_at) < (EVERY if live else WINDOW):
            return {}
        self._sampled_at, most = sessionizer.now, max(MOST // self.context.charter.shards, 1)
        return {"now": sessionizer.now, "active": sessionizer.active(WINDOW, most).state()}

    def _capture(self, head: State) -> None:
        self._submit(head, self.shard.state(), self.totals().model_dump())

    def totals(self) -> Totals:
        return session_totals(self.shard.sessionizer)

    def _condition(self) -> dict[str, Any]:
        return {"caught_up": self.is_current, "clock": self.shard.sessionizer.now}
