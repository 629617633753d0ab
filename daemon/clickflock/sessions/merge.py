"""Merges the hits of several streams by their clocks, into one order that no chunking changes."""

import heapq
from collections.abc import Iterable

import numpy as np

from clickflock.batches import HIT, State, join_records
from clickflock.compiled import Ints, Records, kernel


class Merger:
    """A hit's place is (the highest clock that its stream had reached, the stream, its ordinal).

    It is let through when no stream that is behind can still bring an earlier one.
    """

    def __init__(self) -> None:
        self._reached: dict[int, int] = {}
        self.behind: set[int] = set()
        self._queue: list[tuple[int, int]] = []
        self._hits: list[Records] = []
        self._places: list[Ints] = []
        self._held = self._fresh = 0

    def expect(self, streams: Iterable[int]) -> None:
        """Learn that these streams are behind."""
        for stream in streams:
            if stream not in self.behind:
                self.behind.add(stream)
                heapq.heappush(self._queue, (self._reached.get(stream, 0), stream))

    @property
    def laggard(self) -> int | None:
        """The stream that holds the others back, and so the one to read; None if all are caught up."""
        while self._queue:
            reached, stream = self._queue[0]
            if stream in self.behind and reached == self._reached.get(stream, 0):
                return stream
            heapq.heappop(self._queue)
        return None

    def push(self, stream: int, hits: Records, more: bool, clock: int = 0) -> None:
        """Take a stream's next hits. `clock` is one that the stream is known to have reached after them."""
        reached = self._reached.get(stream, 0)
        if len(hits):
            _place(hits, reached, places := np.empty(len(hits), np.int64))
            self._hits.append(hits)
            self._places.append(places)
            self._fresh += len(hits)
            clock = max(clock, int(places[-1]))
        if clock > reached:
            self._reached[stream] = clock
        if clock > reached or not more:
            self.behind.discard(stream)
        if more:
            self.expect([stream])

    def pull(self, everything: bool = False, batch: int = 0) -> list[Records]:
        """The hits whose turn has come. While a stream is behind, they wait for a `batch` of new ones."""
        laggard = None if everything else self.laggard
        # Waiting for the pool to grow by half keeps the cost of a hit constant, however many are held.
        if not self._hits or (laggard is not None and batch and self._fresh < max(batch, self._held / 2)):
            return []
        stream = self._hits[0]["stream"][0]
        if not self._held and laggard in (None, stream) and all(h["stream"][0] == stream for h in self._hits):
            in_order, self._hits, self._places, self._fresh = self._hits, [], [], 0
            return in_order
        hits, places = join_records(self._hits), np.concatenate(self._places)
        due = np.ones(len(hits), np.bool_)
        if laggard is not None:
            due = places < self._reached.get(laggard, 0) + (hits["stream"] <= laggard)
        rest, ready = np.flatnonzero(~due), np.flatnonzero(due)
        self._hold(hits.take(rest), places[rest])
        return [hits.take(ready[np.lexsort((hits["stream"][ready], places[ready]))])]

    def _hold(self, hits: Records, places: Ints) -> None:
        self._hits, self._places = ([hits], [places]) if len(hits) else ([], [])
        self._held, self._fresh = len(hits), 0

    def retire(self, stream: int) -> None:
        self._reached.pop(stream, None)

    def waiting(self) -> list[Records]:
        return self._hits

    def state(self) -> State:
        return {
            "reached": np.array(list(self._reached.items()), np.int64),
            "hits": join_records([np.empty(0, HIT), *self._hits]),
            "places": np.concatenate([np.empty(0, np.int64), *self._places]),
        }

    def restore(self, state: State) -> None:
        self._reached = dict(state["reached"].tolist())
        self._hold(np.array(state["hits"]), np.array(state["places"]))


@kernel
def _place(hits: Records, reached: int, places: Ints) -> None:
    for i in range(len(hits)):
        places[i] = reached = max(reached, hits[i]["clock"])
