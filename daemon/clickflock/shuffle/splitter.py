"""One partition of the log in, a message for every shard out."""

from collections import deque

import numpy as np

from clickflock.batches import HIT, Chunk, State, join_records
from clickflock.book import Book
from clickflock.compiled import Ints, Records
from clickflock.pipeline.intake import Intake
from clickflock.settings import Settings

_MAX_TEXTS = 200_000


def keys_of(hits: Records) -> Ints:
    return np.concatenate((hits["page"], hits["referrer"]))


class Splitter:
    """Its hits are numbered by their ordinals, which follow from the partition's lines alone."""

    def __init__(self, settings: Settings, key: bytes, not_before: int, shards: int) -> None:
        self.intake = Intake(settings, key, not_before)
        self.sent = 0
        self.reached = 0
        """The highest clock among the hits that were sent."""
        self._clock = 0
        self._shards = shards
        self._book = Book()
        self._hits: list[Records] = []
        self._marks: deque[tuple[int, int]] = deque()
        """For each round that another partition may not have caught up with: `reached`, and its first hit."""

    def feed(self, chunk: Chunk, wall: int) -> None:
        """`wall` is the time now if the log is live, else 0."""
        if len(hits := self.intake.hits(chunk, self._book, wall)):
            self._hits.append(hits)

    def messages(self, wall: int, complete: int, inputs: int) -> list[State]:
        """What was fed since the last call, by shard. A shard with no hits still learns how time stands.

        All the lines that the partition had at the wall time `complete` have been fed.
        """
        hits, first, self._hits = join_records([np.empty(0, HIT), *self._hits]), self.sent, []
        if len(hits):
            self.sent, self._clock = first + len(hits), int(hits["clock"][-1])
            self.reached = max(self.reached, int(hits["clock"].max()))
            self._marks.append((self.reached, first))
        clocks = self.intake.clocks
        head = {
            "first": first,
            "stop": self.sent,
            "inputs": inputs,
            "read": wall,
            "complete": complete,
            "clock": self._clock,
            "reached": self.reached,
            "newest": clocks.newest,
            "quiet_time": clocks.quiet_time(wall),
        }
        messages = [head | self._load(some) for some in self._dealt(hits)]
        if len(self._book) > _MAX_TEXTS:
            self._book = self._held_texts()
        return messages

    def _dealt(self, hits: Records) -> list[Records]:
        shards = (hits["visitor"] % self._shards).astype(np.uint16)
        stops = np.cumsum(np.bincount(shards, minlength=self._shards))
        return np.split(hits.take(np.argsort(shards, kind="stable")), stops[:-1])

    def _load(self, hits: Records) -> State:
        return {"hits": hits, "book": self._book.only(keys_of(hits)).state()} if len(hits) else {}

    def lead_over(self, clock: int) -> int:
        """How many of the hits that were sent must wait in the shards for a partition at `clock`."""
        while self._marks and self._marks[0][0] <= clock:
            self._marks.popleft()
        return self.sent - self._marks[0][1] if self._marks else 0

    def _held_texts(self) -> Book:
        return self._book.only(np.concatenate([np.empty(0, np.int64), *self.intake.keys()]))

    def state(self) -> State:
        """Call it straight after `messages`."""
        assert not self._hits
        return {
            "intake": self.intake.state(),
            "book": self._held_texts().state(),
            "sent": self.sent,
            "clocks": [self._clock, self.reached],
            "marks": list(self._marks),
        }

    def restore(self, state: State) -> None:
        self.intake.restore(state["intake"])
        self._book, self.sent = Book.restored(state["book"]), state["sent"]
        self._clock, self.reached = state["clocks"]
        self._marks = deque((reached, first) for reached, first in state["marks"])
