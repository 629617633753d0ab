"""Puts what the learner has made on its own shelf, and sends it to the workers that lack it."""

import time
from collections import deque

from clickflock.shuffle.envelopes import Sender, records_of
from clickflock.worker.role import Context

_LEAST_GAP = 2.0
"""Seconds between sendings of one item. It is longer than a worker takes to say that it has it."""
_BYTES_A_SECOND = 250_000
"""Larger items are sent less often."""


class Publisher:
    """`offer` is for the thread that learns, and `send` for the worker's loop."""

    def __init__(self, context: Context, sender: Sender) -> None:
        self._context, self._sender = context, sender
        self._items: dict[str, object] = {}
        self._changes = 0
        self._next: dict[str, float] = {}
        self._ready: deque[list[bytes]] = deque()

    def offer(self, urgent: bool = False, **items: object) -> None:
        shelf, directory = self._context.shelf, self._context.directory
        others = [notice for id, notice in directory.workers().items() if id != directory.own.id]
        for name, item in items.items():
            if item is not self._items.get(name):
                self._items[name], self._changes = item, self._changes + 1
                shelf.put(name, (self._sender.claim, self._changes), item)
            is_lacked = any(other.stamps.get(name, (0, 0)) < shelf.stamps[name] for other in others)
            if is_lacked and (urgent or time.monotonic() >= self._next.get(name, 0)):
                records = records_of(self._sender, shelf.message(name))
                self._ready.append(records)
                self._next[name] = time.monotonic() + max(
                    _LEAST_GAP, sum(map(len, records)) / _BYTES_A_SECOND
                )

    def send(self) -> None:
        while self._ready:
            self._context.outbox.send(self._context.topics.models, 0, self._ready.popleft())
