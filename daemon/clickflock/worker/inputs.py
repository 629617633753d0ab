"""The owner of a partition of the log parses it, and sends each shard its visitors' hits."""

from collections import deque
from contextlib import ExitStack
from typing import Any

import numpy as np

from clickflock.batches import Chunk, State
from clickflock.pipeline.totals import Totals, intake_totals
from clickflock.runner.feed import wall_time
from clickflock.sessions.slots import FOREVER
from clickflock.shuffle.splitter import Splitter
from clickflock.sources.kafka.client import Fetched
from clickflock.sources.kafka.fetcher import lines_of
from clickflock.worker.role import Context, Role

_RECENT = 3_000
"""Milliseconds. An input is caught up if it has read all that its partition had this long ago."""


class Input(Role):
    kind = "input"

    def _open(self, state: State | None, opened: ExitStack) -> None:
        context, charter = self.context, self.context.charter
        self.splitter = Splitter(context.settings, context.key, charter.not_before, charter.shards)
        if state:
            self.splitter.restore(state)
        self._lines: list[bytes] = []
        self._size = self._complete = 0
        self._is_ahead = False
        self._ends: deque[tuple[int, int]] = deque(maxlen=64)

    def ended_at(self, wall: int, end: int) -> None:
        """Learn from the brokers that the partition had no more than this. Any thread may call it."""
        self._ends.append((wall, end))

    def _take(self, fetched: Fetched) -> int:
        if lines := lines_of(fetched.values):
            self._lines.append(lines)
            self._size += len(lines)
        if self._size >= self.context.settings.source.chunk_bytes:
            self._parse(more=True)
        return len(fetched.values)

    def _parse(self, more: bool) -> None:
        data = np.frombuffer(bytearray().join(self._lines), np.uint8)
        self._lines, self._size = [], 0
        topic, number = self.partition
        chunk = Chunk(number, f"{topic} partition {number}", data, more)
        self.splitter.feed(chunk, wall_time() if self._complete else 0)

    def tick(self) -> None:
        ends = self._ends.copy()
        complete = max((wall for wall, end in ends if end <= self.position), default=0)
        self._end = max(self._end, ends[-1][1] if ends else 0)
        if self._lines or (complete and self.splitter.intake.clocks.starting):
            self._parse(more=not complete)
        self._complete = max(self._complete, complete)
        messages = self.splitter.messages(wall_time(), self._complete, self.context.inputs)
        for shard, message in enumerate(messages):
            self._send(self.context.topics.hits, shard, message)

    def keep_near(self, clock: int) -> None:
        self._is_ahead = self.splitter.lead_over(clock) > self.context.settings.worker.max_ahead

    @property
    def must_wait(self) -> bool:
        return self._is_ahead

    @property
    def caught_up(self) -> bool:
        return wall_time() - self._complete < _RECENT

    @property
    def can_capture(self) -> bool:
        return not self.splitter.intake.parser.pending

    def _capture(self, head: State) -> None:
        self._submit(head, self.splitter.state(), self.totals().model_dump())

    def totals(self) -> Totals:
        return intake_totals(self.splitter.intake)

    def _condition(self) -> dict[str, Any]:
        has_agents = self.splitter.intake.cleaner.has_agents
        return {"caught_up": self.caught_up, "clock": self.splitter.reached, "has_agents": has_agents}


def pace(inputs: list[Input], context: Context) -> None:
    """Make those wait that are too far ahead of the group's slowest input that is not caught up."""
    clocks = dict.fromkeys(range(context.inputs), (False, 0))
    clocks |= {
        n: (report.caught_up, report.clock) for n, report in context.directory.reports("input").items()
    }
    clocks |= {role.partition.number: (role.caught_up, role.splitter.reached) for role in inputs}
    slowest = min((clock for caught_up, clock in clocks.values() if not caught_up), default=FOREVER)
    for role in inputs:
        role.keep_near(slowest)
