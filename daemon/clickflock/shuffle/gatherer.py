"""The shards' messages in, closed sessions out, in about the order in which one process closes them."""

import numpy as np

from clickflock.batches import Sessions, State
from clickflock.shuffle.inbox import Inbox

MAX_VIEWS = 2_000_000
"""Page views that may wait for a slow shard. Past that they go on without it."""


class Gatherer:
    def __init__(self, charter: int, shards: int) -> None:
        self.inbox = Inbox(charter, "sessions")
        self._held: list[Sessions] = []
        self._views = 0
        self._until = [0] * shards
        self._released = 0
        self._live = [False] * shards
        self._active: dict[int, tuple[int, Sessions]] = {}

    @property
    def full(self) -> bool:
        return self._views >= MAX_VIEWS

    @property
    def live(self) -> bool:
        """Whether every shard was caught up when it was last heard."""
        return all(self._live)

    def take(self, record: bytes | None) -> None:
        if not (delivery := self.inbox.take(record)):
            return
        shard, message, first = delivery
        self._until[shard], self._live[shard] = message["until"], message["live"]
        if first < message["stop"]:
            self.hold(Sessions.restored(message["sessions"])[first - message["first"] :])
        if "active" in message:
            self._active[shard] = message["now"], Sessions.restored(message["active"])

    def hold(self, sessions: Sessions) -> None:
        self._held.append(sessions)
        self._views += len(sessions.pages)

    def release(self, everything: bool = False) -> Sessions | None:
        """The sessions that no shard can bring an earlier one than, in the order of their ends."""
        everything, until = everything or self.full, min(self._until)
        if not self._held or (until == self._released and not everything):
            return None
        sessions, self._released = Sessions.joined(self._held), until
        ends = sessions.rows["end"]
        order = np.argsort(ends, kind="stable")
        due = len(order) if everything else np.count_nonzero(ends < until)
        self._held, self._views = [], 0
        if due < len(order):
            self.hold(sessions[order[due:]])
        return sessions[order[:due]] if due else None

    @property
    def now(self) -> int:
        """The event time of the oldest of the shards' samples; 0 until each has sent one."""
        samples = self._active.values()
        return min(now for now, _ in samples) if len(samples) == len(self._until) else 0

    def active(self, within: int, most: int) -> Sessions:
        """The shards' latest samples of their active sessions."""
        sessions = Sessions.joined([sample for _, sample in self._active.values()])
        return sessions[sessions.rows["end"] >= self.now - within][:most]

    def state(self) -> State:
        held = [sessions.state() for sessions in self._held]
        return {"inbox": self.inbox.state(), "held": held, "until": list(self._until)}

    def restore(self, state: State) -> None:
        self.inbox.restore(state["inbox"])
        self._until = list(state["until"])
        for sessions in state["held"]:
            self.hold(Sessions.restored(sessions))
