"""What the owner of a partition keeps: its position, a stage, and the snapshots that hold both."""

import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, ClassVar

import structlog

from clickflock.batches import State
from clickflock.pipeline.totals import Totals
from clickflock.serve.status import SnapshotStatus
from clickflock.settings import Settings
from clickflock.shuffle.envelopes import Sender, records_of
from clickflock.sources.kafka.client import Fetched, Partition
from clickflock.state.charter import Charter, Kind, prefix_of
from clickflock.state.snapshots import Snapshots
from clickflock.state.writer import Writer
from clickflock.worker.beat import Beat
from clickflock.worker.directory import Directory
from clickflock.worker.notices import Report
from clickflock.worker.outbox import Outbox
from clickflock.worker.shelf import Shelf
from clickflock.worker.topics import Topics

_REDO = 1_000_000
"""Lines or hits after which a snapshot is due early, so that a successor has a second or two to redo."""
_WORTH = 8
"""Hits for each open session, short of which redoing them is cheaper than storing a shard early."""
_LEAST_GAP = 2.0


@dataclass
class Context:
    """Shared by the roles of one worker."""

    settings: Settings
    topics: Topics
    charter: Charter
    key: bytes
    inputs: int
    """The partitions that the log is known to have."""
    outbox: Outbox
    directory: Directory
    shelf: Shelf
    beat: Beat


class Role(ABC):
    """Making one claims its state, which fences off the owner before. The worker's loop calls its methods."""

    kind: ClassVar[Kind]
    keeps_over_a_rebalance = True
    """Whether it may stay open in case the partition comes back."""

    def __init__(self, context: Context, partition: Partition) -> None:
        self.context, self.partition = context, partition
        self._opened = time.time()
        self._snapshots = Snapshots(context.settings.state, True, prefix_of(self.kind, partition.number))
        self.sender = Sender(context.charter.id, partition.number, self._snapshots.claim)
        state, starts = self._snapshots.load(), context.charter.starts[self.kind]
        start = starts[partition.number] if partition.number < len(starts) else 0
        self.position: int = state["position"] if state else start
        self._lost: int = state["lost"] if state else 0
        self._settled: int = state["stage"].get("sent", 0) if state else 0
        self._end = self._captured = self.position
        self._captured_at, self._work, self._capturing = time.monotonic(), 0, False
        self._wanted = state is None
        with ExitStack() as opened:
            self._writer = opened.enter_context(closing(Writer(self._snapshots)))
            self._open(state and state["stage"], opened)
            self._closing = opened.pop_all()
        self.inherited = self.totals()
        """What earlier owners had counted."""

    @abstractmethod
    def _open(self, state: State | None, opened: ExitStack) -> None:
        """Make the stage. This runs on another thread."""

    @abstractmethod
    def _take(self, fetched: Fetched) -> int:
        """Returns the work that it took, in lines or hits."""

    @abstractmethod
    def tick(self) -> None:
        """Send on what has been taken. Called in each round, and before each snapshot."""

    @abstractmethod
    def _capture(self, head: State) -> None:
        """Call `_submit` with this head, the stage's state and a summary."""

    @abstractmethod
    def _condition(self) -> dict[str, Any]:
        """Its own fields of a report."""

    def totals(self) -> Totals:
        return Totals()

    @property
    def lag(self) -> int:
        """Records that the partition is known to have beyond the position."""
        return max(self._end - self.position, 0)

    @property
    def must_wait(self) -> bool:
        """Whether to stop reading the partition for now."""
        return False

    @property
    def can_capture(self) -> bool:
        return True

    def take(self, fetched: Fetched) -> None:
        self.position, self._end = fetched.position, fetched.end
        self._work += self._take(fetched)

    def bring_into(self, held: range) -> None:
        """Go on from the first record that the brokers hold, since they lack the one at the position."""
        if not held.start <= self.position <= held.stop:
            lost, self.position = max(held.start - self.position, 0), held.start
            self._lost += lost
            cause = "they expired before they were read" if lost else "the partition is shorter than it was"
            structlog.get_logger().error(
                "records are lost", cause=cause, records=lost, **self.partition._asdict()
            )

    def _send(self, topic: str, partition: int, message: State) -> None:
        self.context.outbox.send(
            topic, partition, records_of(self.sender, message | {"settled": self._settled})
        )

    @property
    def is_due(self) -> bool:
        """Whether a snapshot should be taken now."""
        every = self.context.settings.state.snapshot_every
        if self._work > _REDO and self._work > _WORTH * self.totals().open_sessions:
            every = min(every, _LEAST_GAP)
        waited = time.monotonic() - self._captured_at >= every
        return (self._wanted or waited) and self.is_unsaved and not (self._capturing or self._writer.busy)

    @property
    def is_unsaved(self) -> bool:
        return (self._wanted or self.position != self._captured) and self.can_capture

    def snapshot(self) -> None:
        """Call it after `tick`, once the brokers have acknowledged all that was sent."""
        self._captured, self._captured_at = self.position, time.monotonic()
        self._work, self._wanted, self._capturing = 0, False, True
        self._capture({"position": self.position, "lost": self._lost})

    def _submit(self, head: State, stage: State, summary: State, before: Any = None) -> None:
        self._writer.submit(head | {"stage": stage}, summary, before)
        self._capturing = False

    def stored(self) -> State | None:
        """The snapshot that has been stored since the last call."""
        if state := self._writer.stored():
            self._settled = state["stage"].get("sent", 0)
        return state

    def flush(self) -> None:
        """Wait for the snapshot that is under way. Raises UserError."""
        self._writer.flush()

    @property
    def superseded(self) -> bool:
        return (
            self._writer.superseded
            or self.context.directory.claim(self.kind, self.sender.number) > self.sender.claim
        )

    def is_still_ours(self) -> bool:
        """Asks the store. Raises UserError."""
        return not self._writer.busy and self._snapshots.is_writer()

    def report(self) -> Report:
        writer = self._writer
        age = time.time() - (writer.last_success or self._opened)
        return Report(
            kind=self.kind,
            number=self.partition.number,
            claim=self.sender.claim,
            lag=self.lag,
            lost=self._lost,
            snapshot=SnapshotStatus(age_seconds=age, failures=writer.failures, fault=writer.fault),
            totals=self.totals(),
            **self._condition(),
        )

    def close(self) -> None:
        self._closing.close()
