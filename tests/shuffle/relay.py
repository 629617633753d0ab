"""The three stages joined by lists in place of Kafka, under a wall clock that the test moves."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from clickflock.settings import Settings
from clickflock.shuffle.envelopes import Sender, decoded, encoded, records_of
from clickflock.shuffle.gatherer import Gatherer
from clickflock.shuffle.shard import Shard
from clickflock.shuffle.splitter import Splitter
from tests.support.logs import KEY, START, chunk, records

CHARTER = 7


@dataclass
class Owner:
    """A stage, its place in its input, and its last snapshot."""

    make: Any
    number: int = 0
    claim: int = 1
    position: int = 0
    settled: int = 0
    snapshot: Any = None
    out: list = field(default_factory=list)
    """For the gatherer, the batches that it has released."""

    def __post_init__(self):
        self.stage = self.make()

    def send(self, topic, message):
        topic += records_of(Sender(CHARTER, self.number, self.claim), message | {"settled": self.settled})

    def save(self):
        self.settled = getattr(self.stage, "sent", 0)
        self.snapshot = self.position, encoded(self.stage.state()), list(self.out)

    def successor(self):
        new = Owner(self.make, self.number, self.claim + 1, settled=self.settled, snapshot=self.snapshot)
        if self.snapshot:
            new.position, state, out = self.snapshot
            new.stage.restore(decoded(state))
            new.out = list(out)
        return new


class Relay:
    def __init__(self, logs, shards=3, **sections):
        settings = Settings(**sections)
        self.logs, self.wall = [list(lines) for lines in logs], (START + 365 * 86_400) * 1000
        self.hits, self.sessions = [[] for _ in range(shards)], []
        self.inputs = [Owner(partial(Splitter, settings, KEY, 0, shards), n) for n in range(len(logs))]
        self.shards = [Owner(partial(Shard, settings, CHARTER), n) for n in range(shards)]
        self.learner = Owner(partial(Gatherer, CHARTER, shards))

    def parse(self, owner, lines=1 << 30):
        log = self.logs[owner.number]
        taken = log[owner.position : owner.position + lines]
        owner.position += len(taken)
        more = owner.position < len(log)
        owner.stage.feed(chunk(taken, owner.number, more), 0)
        messages = owner.stage.messages(self.wall, 0 if more else self.wall, len(self.logs))
        for topic, message in zip(self.hits, messages, strict=True):
            owner.send(topic, message)

    def cut(self, owner, count=1 << 30):
        for record in self.hits[owner.number][owner.position : owner.position + count]:
            owner.stage.take(record)
            owner.position += 1
        owner.send(self.sessions, owner.stage.message() | {"live": False})

    def gather(self, everything=False):
        owner = self.learner
        for record in self.sessions[owner.position :]:
            owner.stage.take(record)
        owner.position = len(self.sessions)
        owner.out += filter(None, [owner.stage.release(everything)])

    def run(self, seconds, inputs=None):
        """Let the wall clock run in four steps, while these inputs and all the shards work."""
        for _ in range(4):
            for owner in self.inputs if inputs is None else inputs:
                self.parse(owner)
            for owner in self.shards:
                self.cut(owner)
            self.gather()
            self.wall += seconds * 250

    def closed(self):
        self.gather(everything=True)
        return records(self.learner.out)

    def open(self):
        return sum(len(owner.stage.sessionizer.table) for owner in self.shards)
