"""Fetches a topic's records ahead of the reader."""

import threading
from collections import deque
from contextlib import closing
from dataclasses import dataclass, field

from clickflock.sources.kafka.client import Cluster, Consumer, Fetched, KafkaFault, OutOfRange, Partition
from clickflock.sources.part import Condition

_BUFFER, _LEAST_BUFFER = 64 << 20, 1 << 18
"""Bytes of fetched lines in all, and for each partition."""
RETRY = 1.0
LULL = 0.05
"""Seconds to wait once all is read. Brokers answer as soon as they have one record, and a fetch is dear."""


def lines_of(values: list[bytes | None]) -> bytes:
    """Whole lines. A record may hold any number of them."""
    return b"\n".join([*filter(None, values), b""])


@dataclass(slots=True, eq=False)
class Lane:
    """A partition on its way from the brokers to the reader."""

    partition: Partition
    position: int
    """The offset after the lines that were read."""
    fetched: int
    """The offset after the lines that are queued."""
    end: int
    stream: int | None = None
    queue: deque[tuple[bytes, int]] = field(default_factory=deque)
    """Lines, with the offset after them."""
    size: int = 0

    @property
    def is_behind(self) -> bool:
        return self.position < self.end or bool(self.queue)


class Fetcher:
    """`run` is for a thread of its own, so that no call to the brokers can hold the pipeline up."""

    def __init__(
        self, cluster: Cluster, lanes: dict[Partition, Lane], follow: bool, condition: Condition
    ) -> None:
        self._cluster, self._lanes, self._follow, self._condition = cluster, lanes, follow, condition
        self._changed = threading.Condition()
        self._paused: set[Lane] = set()
        self.fault: str | None = None

    def take(self, lane: Lane, size: int, timeout: float) -> bytearray:
        """About `size` bytes of lines, after waiting for some. Moves the lane's position past them."""
        with self._changed:
            self._changed.wait_for(lambda: lane.queue or not lane.is_behind, timeout)
            parts, taken = [], 0
            while lane.queue and (not taken or taken + len(lane.queue[0][0]) <= size):
                lines, lane.position = lane.queue.popleft()
                parts.append(lines)
                taken += len(lines)
            lane.size -= taken
            self._changed.notify_all()
        return bytearray().join(parts)

    @property
    def _has_all(self) -> bool:
        lanes = list(self._lanes.values())
        return bool(lanes) and all(lane.fetched >= lane.end for lane in lanes)

    def _is_over(self, stopping: threading.Event) -> bool:
        return stopping.is_set() or (not self._follow and self._has_all)

    def run(self, stopping: threading.Event) -> None:
        """Until `stopping` is set, or a replay has all its records."""
        while not self._is_over(stopping):
            try:
                with closing(self._cluster.consumer()) as consumer:
                    self._fetch(consumer, stopping)
            except KafkaFault as error:
                self.fault = str(error)
                stopping.wait(RETRY)

    def _fetch(self, consumer: Consumer, stopping: threading.Event) -> None:
        assigned: list[Lane] = []
        self._paused.clear()
        while not self._is_over(stopping):
            if len(assigned) < len(self._lanes):
                new = list(self._lanes.values())[len(assigned) :]
                consumer.assign({lane.partition: lane.fetched for lane in new})
                assigned += new
            if self._may_poll(consumer, assigned):
                self._poll(consumer)
                if self._follow and self._has_all:
                    stopping.wait(LULL)

    def _poll(self, consumer: Consumer) -> None:
        try:
            batches = consumer.poll(0.02 if self._paused else 0.25)
        except OutOfRange as error:
            lane = self._lanes[error.partition]
            self.bring_into(lane, consumer.bounds([lane.partition])[lane.partition])
            consumer.seek(lane.partition, lane.fetched)
            return
        with self._changed:  # so that the reader wakes once, to a large chunk
            for fetched in batches:
                self._keep(fetched)
        self.fault = None

    def _may_poll(self, consumer: Consumer, lanes: list[Lane]) -> bool:
        """Pausing a partition wastes what was prefetched of it, so that is only done to let another by."""
        limit = max(_BUFFER // max(1, len(lanes)), _LEAST_BUFFER)
        with self._changed:
            done = {lane for lane in lanes if not self._follow and lane.fetched >= lane.end}
            full = {lane for lane in lanes if lane.size >= (limit // 2 if lane in self._paused else limit)}
            starving = any(not lane.queue and lane.is_behind for lane in lanes)
            if not lanes or (full - self._paused - done and not starving):
                self._changed.wait(0.1)
                return False
        paused = done | full
        if paused != self._paused:
            consumer.pause([lane.partition for lane in paused - self._paused])
            consumer.resume([lane.partition for lane in self._paused - paused])
            self._paused = paused
        return True

    def _keep(self, fetched: Fetched) -> None:
        lane, values, position = self._lanes[fetched.partition], fetched.values, fetched.position
        if self._follow:
            lane.end = fetched.end
        elif position > lane.end:
            values = [value for value, at in zip(values, fetched.offsets, strict=True) if at < lane.end]
            position = lane.end
        if position > lane.fetched:
            self._queue(lane, lines_of(values), position)

    def _queue(self, lane: Lane, lines: bytes, position: int) -> None:
        with self._changed:
            lane.queue.append((lines, position))
            lane.size, lane.fetched = lane.size + len(lines), position
            self._changed.notify_all()

    def bring_into(self, lane: Lane, held: range) -> None:
        """Go on from the first record that the brokers hold, if they do not hold the lane's next."""
        where = f"partition {lane.partition.number}"
        if lane.fetched < held.start:
            self._condition.lose(
                held.start - lane.fetched, f"records of {where} expired before they were read"
            )
        elif lane.fetched > held.stop:
            self._condition.lose(0, f"{where} is shorter than what was read of it; reading it from its start")
            lane.end = held.stop
        else:
            return
        self._queue(lane, b"", held.start)
