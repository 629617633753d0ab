"""Reads every partition of a topic."""

import math
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing

import numpy as np

from clickflock.batches import Chunk, State
from clickflock.errors import UserError
from clickflock.sources.contract import SourceHealth
from clickflock.sources.kafka.client import Address, Admin, Cluster, Consumer, KafkaFault, Partition
from clickflock.sources.kafka.fetcher import RETRY, Fetcher, Lane
from clickflock.sources.part import Condition, Context, logger
from clickflock.sources.spool import PATIENCE

_WATCH_EVERY = 2.0
"""Seconds between asking the brokers for partitions and end offsets, which is how an outage is noticed."""
_REPLAY_TIMEOUTS = 6
"""For how many times `kafka.timeout` a replay waits for the brokers to come back."""
_CLOSING = 3.0


class Topic:
    """A `Part`. The state has the say on offsets; the group's commits only follow it, for others to see."""

    def __init__(self, address: Address, context: Context, state: State) -> None:
        self._address, self._context = address, context
        self._cluster = Cluster(address.brokers, context.settings.kafka)
        self._condition = Condition(str(address), "records")
        self._lanes: dict[Partition, Lane] = {}
        self._fetcher = Fetcher(self._cluster, self._lanes, context.follow, self._condition)
        self._saved: dict[int, list[int]] = {row[0]: row for row in state.get("partitions", ())}
        self._streams: dict[int, Lane] = {}
        begin = None if context.begin == -math.inf else min(context.begin, time.time())
        self._begin: float | None = state.get("begin", begin)
        self._at_end = context.begin == math.inf
        self._commits: dict[Partition, int] = {}
        self._healthy_at = time.monotonic()
        self._crash: Exception | None = None
        self._wake, self._stopping, self._tried = threading.Event(), threading.Event(), threading.Event()
        self._threads = [self._start(self._watch), self._start(lambda: self._fetcher.run(self._stopping))]
        self._tried.wait()
        if self._condition.fault and not context.follow:
            self.close()
            raise UserError(self._condition.fault)
        self.poll()

    def _start(self, work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self._crash = error
                self._tried.set()

        thread = threading.Thread(target=run, name="kafka", daemon=True)
        thread.start()
        return thread

    def _watch(self) -> None:
        while not self._stopping.is_set():
            try:
                with ExitStack() as clients:
                    admin = clients.enter_context(closing(self._cluster.admin()))
                    group = self._context.settings.kafka.group
                    consumer = clients.enter_context(closing(self._cluster.consumer(group)))
                    while not self._stopping.is_set():
                        self._report(self._survey(admin, consumer) or self._fetcher.fault)
                        self._wake.wait(_WATCH_EVERY)
                        self._wake.clear()
                        self._commit(consumer)
                    self._commit(consumer)
            except KafkaFault as error:
                self._report(str(error))
                self._stopping.wait(RETRY)

    def _report(self, fault: str | None) -> None:
        if self._context.follow or self._tried.is_set():
            self._condition.report(fault)
        else:
            self._condition.fault = fault
        if not fault:
            self._healthy_at = time.monotonic()
        self._at_end = False  # what comes while the brokers cannot be reached is found by its time
        self._tried.set()

    def _survey(self, admin: Admin, consumer: Consumer) -> str | None:
        """Learn of partitions and their ends. Returns a fault, if there is one."""
        if not (partitions := admin.partitions(self._address.topic)):
            return f"Kafka at {self._address.brokers} has no topic {self._address.topic}; check its name"
        bounds = consumer.bounds(partitions)
        if self._lanes and not self._context.follow:
            return None
        new = [partition for partition in partitions if partition not in self._lanes]
        starts = {partition: bounds[partition].start for partition in new}
        if self._begin is not None:
            starts = {partition: bounds[partition].stop for partition in new}
            starts |= {} if self._at_end else consumer.offsets_at(new, max(0, int(self._begin * 1000)))
        lanes = {partition: self._lane(partition, starts[partition], bounds[partition]) for partition in new}
        self._lanes.update(lanes)
        self._begin = None
        for partition, held in bounds.items():
            self._lanes[partition].end = held.stop
        return None

    def _lane(self, partition: Partition, start: int, held: range) -> Lane:
        _, stream, offset = self._saved.get(partition.number, (0, None, min(start, held.stop)))
        lane = Lane(partition, offset, offset, held.stop, stream)
        self._fetcher.bring_into(lane, held)
        return lane

    def _commit(self, consumer: Consumer) -> None:
        if commits := self._commits:
            try:
                consumer.commit(commits)
            except KafkaFault as error:
                logger.warning(
                    "offsets were not committed to the group; the snapshot has them", cause=str(error)
                )
            if self._commits is commits:
                self._commits = {}

    def poll(self) -> Collection[int]:
        if self._crash:
            raise self._crash
        self._number_new_lanes()
        return [stream for stream, lane in self._streams.items() if lane.is_behind]

    def _number_new_lanes(self) -> None:
        for lane in list(self._lanes.values())[len(self._streams) :]:
            if lane.stream is None:
                lane.stream = self._context.new_stream()
            self._streams[lane.stream] = lane
            self._saved.pop(lane.partition.number, None)

    def read(self, stream: int) -> Chunk:
        patience = _REPLAY_TIMEOUTS * self._context.settings.kafka.timeout
        if self._crash:
            raise self._crash
        is_hopeless = not self._context.follow and time.monotonic() > self._healthy_at + patience
        if (fault := self._condition.fault) and is_hopeless:
            raise UserError(fault)
        lane = self._streams[stream]
        lines = self._fetcher.take(lane, self._context.settings.source.chunk_bytes, PATIENCE)
        name = f"{self._address} partition {lane.partition.number}"
        return Chunk(stream, name, np.frombuffer(lines, np.uint8), lane.is_behind)

    def retired(self) -> list[int]:
        return []

    def health(self) -> list[SourceHealth]:
        lanes = list(self._lanes.values())
        return [self._condition.health(sum(max(0, lane.end - lane.position) for lane in lanes))]

    def state(self) -> State:
        begin = self._begin  # first: it is cleared only once the lanes are there to be seen
        self._number_new_lanes()
        rows = [[lane.partition.number, stream, lane.position] for stream, lane in self._streams.items()]
        return {"partitions": [*rows, *self._saved.values()], "begin": None if rows else begin}

    def committed(self, state: State) -> None:
        topic = self._address.topic
        self._commits = {Partition(topic, number): offset for number, _, offset in state["partitions"]}
        self._wake.set()

    def close(self) -> None:
        self._stopping.set()
        self._wake.set()
        deadline = time.monotonic() + _CLOSING
        for thread in self._threads:
            thread.join(max(0.0, deadline - time.monotonic()))
