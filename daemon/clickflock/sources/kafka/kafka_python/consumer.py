"""`client.Consumer` on kafka-python."""

import threading
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import kafka
from kafka import errors
from kafka.structs import OffsetAndMetadata, TopicPartition

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import Fetched, KafkaFault, Member, OutOfRange, Partition, heartbeat_ms
from clickflock.sources.kafka.kafka_python.connection import Connection
from clickflock.sources.kafka.kafka_python.group import Ranges, Rebalances, see_join_through
from clickflock.sources.kafka.kafka_python.unpacking import speed_up, unpacked

_TAKEN_AWAY = ValueError, KeyError, errors.IllegalStateError
"""What the library raises for a partition that a rebalance has just taken, as it can at any time."""


class Consumer(Connection):
    def __init__(self, brokers: str, settings: KafkaSettings, group: str | None) -> None:
        super().__init__(
            kafka.KafkaConsumer,
            brokers,
            settings,
            group_id=group,
            session_timeout_ms=int(settings.session_timeout * 1000),
            heartbeat_interval_ms=heartbeat_ms(settings),
            partition_assignment_strategy=[Ranges],
            enable_auto_commit=False,
            auto_offset_reset="none",
            allow_auto_create_topics=False,
            isolation_level="read_committed",
            fetch_max_bytes=4 << 20,
            max_poll_records=1000,
            metrics_enabled=False,
        )
        speed_up(self._client)
        self._rebalances = Rebalances()
        self._positions: dict[Partition, int] = {}
        self._joining: threading.Thread | None = None

    def assign(self, offsets: Mapping[Partition, int]) -> None:
        self._client.assign(_native([*self._positions, *offsets]))
        for partition, offset in {**self._positions, **offsets}.items():
            self.seek(partition, offset)

    def subscribe(self, topics: list[str], member: Member) -> None:
        self._member = member
        self._client.subscribe(topics, listener=self._rebalances)

    def poll(self, timeout: float) -> list[Fetched]:
        if self._joining:
            self._joining.join(0 if self._rebalances.events else timeout)
            if self._joining.is_alive():
                self._rebalance()
                return []
        fetched = self._poll(timeout)
        self._joining = see_join_through(self._client)
        return fetched

    def _poll(self, timeout: float) -> list[Fetched]:
        with self._explained():
            try:
                records = self._client.poll(timeout * 1000)
            except (errors.OffsetOutOfRangeError, errors.LogTruncationError) as error:
                partition = next(iter(getattr(error, "divergent_offsets", error.args[0])))
                if not self._rebalances.events:
                    raise OutOfRange(Partition(*partition)) from None
            except errors.NoOffsetForPartitionError:
                pass  # newly assigned, and not yet sought
            else:
                if not self._rebalances.events:
                    return self._fetched(records)
            self._rebalance()  # it seeks every partition, so no record of this poll is needed
            return []

    def _fetched(self, records: dict[TopicPartition, list[Any]]) -> list[Fetched]:
        fetched = []
        for partition, before in self._positions.items():
            native = TopicPartition(*partition)
            try:
                position, end = self._client.position(native, timeout_ms=0), self._client.highwater(native)
            except _TAKEN_AWAY:
                return []
            offsets, values = unpacked(records.get(native, []))
            position = max(position or 0, offsets[-1] + 1 if offsets else before)
            if position != before:
                self._positions[partition] = position
                fetched.append(Fetched(partition, values, offsets, position, end or position))
        return fetched

    def _rebalance(self) -> None:
        while self._rebalances.events:
            event, partitions = self._rebalances.events.popleft()
            self._positions = {}
            if event == "assigned":
                offsets = self._member.assigned(partitions)
                with suppress(*_TAKEN_AWAY):
                    self.resume(partitions)
                for partition in partitions:
                    self.seek(partition, offsets[partition])
            elif partitions:
                (self._member.lost if event == "lost" else self._member.revoked)(partitions)

    def seek(self, partition: Partition, offset: int) -> None:
        with suppress(*_TAKEN_AWAY):
            self._client.seek(TopicPartition(*partition), offset)
            self._positions[partition] = offset

    def pause(self, partitions: Collection[Partition]) -> None:
        self._client.pause(*self._client.assignment().intersection(_native(partitions)))

    def resume(self, partitions: Collection[Partition]) -> None:
        self._client.resume(*self._client.assignment().intersection(_native(partitions)))

    def bounds(self, partitions: Collection[Partition]) -> dict[Partition, range]:
        firsts, ends = self._edges(partitions, self._client.beginning_offsets), self.ends(partitions)
        return {partition: range(firsts[partition], ends[partition]) for partition in partitions}

    def ends(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        return self._edges(partitions, self._client.end_offsets)

    def _edges(self, partitions: Collection[Partition], ask: Any) -> dict[Partition, int]:
        deadline = time.monotonic() + self._timeout_ms / 1000
        while time.monotonic() < deadline:
            with self._explained(), suppress(KeyError):  # of a partition whose leader it has yet to learn
                offsets = ask(_native(partitions), self._timeout_ms)
                return {partition: offsets[partition] for partition in partitions}
            time.sleep(0.1)
        raise KafkaFault(self._brokers, "a partition has no leader")

    def offsets_at(self, partitions: Collection[Partition], time: int) -> dict[Partition, int]:
        with self._explained():
            found = self._client.offsets_for_times(dict.fromkeys(_native(partitions), time), self._timeout_ms)
        return {Partition(*partition): at.offset for partition, at in found.items() if at}

    def commit(self, offsets: Mapping[Partition, int]) -> None:
        commits = {TopicPartition(*key): OffsetAndMetadata(offset, "", -1) for key, offset in offsets.items()}
        with self._explained():
            self._client.commit(commits, self._timeout_ms)

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._client.close(autocommit=False, timeout_ms=1000)


def _native(partitions: Collection[Partition]) -> list[TopicPartition]:
    return [TopicPartition(*partition) for partition in partitions]
