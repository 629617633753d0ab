"""Messages of hits in, messages of closed sessions out."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clickflock.batches import HIT, Sessions, State
from clickflock.book import Book
from clickflock.sessions.sessionizer import Sessionizer
from clickflock.sessions.slots import FOREVER
from clickflock.settings import Settings
from clickflock.shuffle.inbox import Delivery, Inbox
from clickflock.shuffle.splitter import keys_of

_SETTLE_EVERY = 100
"""Milliseconds of the splitters' wall time between moves of the clock."""
_NONE = np.empty(0, HIT)


@dataclass
class _Lane:
    """What a shard knows of one partition of the log."""

    reached: int = 0
    """As the merger has it."""
    clock: int = 0
    complete: int = 0
    newest: int = 0
    quiet_time: int = 0
    queue: deque[State] = field(default_factory=deque)


class _Mark(NamedTuple):
    """A message whose hits are not all in the table yet."""

    read: int
    top: int
    """They are once every lane has reached this."""
    clock: int
    known: int
    """The wall time up to which its lane was complete without it."""


class Shard:
    """Merges the partitions in the order that `replay` would.

    To the merger every partition is always behind. One with nothing to read is moved past the hits that
    were read `worker.idle_after` before it last vouched for that, so one whose parser died holds the rest.
    """

    def __init__(self, settings: Settings, charter: int) -> None:
        self.sessionizer = Sessionizer(settings)
        self.sent = 0
        self.known = 0
        """Every line that the log had at this wall time shows in look-ups."""
        self.heard = 0
        """The wall time that every partition has vouched for, though their hits may wait."""
        self._inbox = Inbox(charter, "hits")
        self._lanes: list[_Lane] = []
        self._marks: list[_Mark] = []
        self._closed: list[Sessions] = []
        self._grace = round(settings.worker.idle_after * 1000)
        self._patience = round((settings.sessions.timeout + settings.sessions.lateness) * 1000)
        self._clock = self._raised = self._last_hit = self._settled = 0

    def take(self, record: bytes | None) -> int:
        """Returns the number of hits in it."""
        if not (delivery := self._inbox.take(record)):
            return 0
        message = delivery.message
        if message["inputs"] > len(self._lanes):
            self._widen(message["inputs"])
        self._queue(delivery)
        self._merge()
        heard = min(lane.complete for lane in self._lanes)
        if max(abs(message["read"] - self._settled), heard - self.heard) >= _SETTLE_EVERY:
            self._settled = message["read"]
            self._settle()
        return len(message.get("hits", ()))

    def _widen(self, inputs: int) -> None:
        if self._lanes:
            self._settle()  # or the order of the hits that are due would depend on when they were pulled
        self._lanes += [_Lane() for _ in range(len(self._lanes), inputs)]
        self.sessionizer.merger.expect(range(inputs))

    def _queue(self, delivery: Delivery) -> None:
        stream, message, first = delivery
        lane = self._lanes[stream]
        if first < message["stop"]:
            hits = message.get("hits", _NONE)
            lane.queue.append(message | {"hits": hits[np.searchsorted(hits["ordinal"], first) :]})
            top = max(message["reached"], self._raised) + 1
            self._marks.append(_Mark(message["read"], top, message["clock"], lane.complete))
            self._last_hit = max(self._last_hit, message["read"])
        lane.complete = max(lane.complete, message["complete"])
        lane.newest, lane.quiet_time = message["newest"], message["quiet_time"]

    def _merge(self) -> None:
        """Feed the merger its laggard, so that it holds no more than one message of each partition."""
        while (stream := self.sessionizer.merger.laggard) is not None:
            if self._lanes[stream].queue:
                self._push(stream)
            elif not self._pass_idle(stream):
                return

    def _push(self, stream: int) -> None:
        lane, sessionizer = self._lanes[stream], self.sessionizer
        message = lane.queue.popleft()
        if len(hits := message["hits"]):
            if sessionizer.untidy:
                sessionizer.tidy()
            sessionizer.book.absorb(keys_of(hits), Book.restored(message["book"]))
        lane.reached, lane.clock = max(lane.reached, message["reached"]), message["clock"]
        sessionizer.merger.push(stream, hits, True, lane.reached)
        self._closed += sessionizer.advance()

    def _pass_idle(self, stream: int) -> bool:
        lane = self._lanes[stream]
        passed = (mark for mark in self._marks if mark.read + self._grace <= lane.complete)
        last = max(passed, key=lambda mark: mark.top, default=None)
        if last is None or last.top <= lane.reached:
            return False
        lane.reached, lane.clock = last.top, last.clock
        self._raised = max(self._raised, last.top)
        self.sessionizer.merger.push(stream, _NONE, True, lane.reached)
        return True

    def _settle(self) -> None:
        """Take in all that is due, and close what the slowest partition's clock has passed."""
        lanes, sessionizer = self._lanes, self.sessionizer
        reached, heard = min(lane.reached for lane in lanes), min(lane.complete for lane in lanes)
        self._marks = [mark for mark in self._marks if mark.top > reached]
        if self._last_hit and not self._marks and heard - self._last_hit > self._grace:
            self._clock = now = max(lane.quiet_time for lane in lanes) + heard - self._last_hit
        else:
            self._clock, now = min(lane.clock for lane in lanes), max(lane.newest for lane in lanes)
        sessionizer.now = now
        self._closed += sessionizer.advance(max(self._clock, 1))
        self.known, self.heard = min([heard, *(mark.known for mark in self._marks)]), heard

    def message(self) -> State:
        """The sessions that closed since the last call. Those that end before its `until` all have."""
        message: State = {"first": self.sent, "until": self._clock - self._patience}
        if self._closed:
            sessions, self._closed = Sessions.joined(self._closed), []
            self.sessionizer.remember(sessions)
            self.sent += len(sessions)
            message["sessions"] = sessions.state()
        return message | {"stop": self.sent}

    def finish(self) -> Sessions:
        """Close every session, as the end of a replay does. The first is number `sent`."""
        for stream, lane in enumerate(self._lanes):
            while lane.queue:
                self._push(stream)
        return Sessions.joined([*self._closed, *self.sessionizer.advance(FOREVER)])

    def state(self) -> State:
        """Call it straight after `message`."""
        assert not self._closed
        return {
            "inbox": self._inbox.state(),
            "lanes": [vars(lane) | {"queue": list(lane.queue)} for lane in self._lanes],
            "marks": list(self._marks),
            "sessionizer": self.sessionizer.state(),
            "recent": self.sessionizer.remembered().state(),
            "sent": self.sent,
            "times": [self._clock, self._raised, self._last_hit, self._settled, self.heard],
        }

    def restore(self, state: State) -> None:
        self._inbox.restore(state["inbox"])
        self._lanes = [_Lane(**lane | {"queue": deque(lane["queue"])}) for lane in state["lanes"]]
        self._marks = [_Mark(*mark) for mark in state["marks"]]
        self.sessionizer.restore(state["sessionizer"])
        self.sessionizer.merger.expect(range(len(self._lanes)))
        self.sessionizer.remember(Sessions.restored(state["recent"]))
        self.sent = state["sent"]
        self._clock, self._raised, self._last_hit, self._settled, self.heard = state["times"]
