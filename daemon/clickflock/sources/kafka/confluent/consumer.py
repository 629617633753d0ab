"""`client.Consumer` on librdkafka."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import Fetched, KafkaFault, Member, OutOfRange, Partition, heartbeat_ms
from clickflock.sources.kafka.confluent.connection import Connection

_HANDFUL = 500
"""Records taken at once. So few stay in the processor's cache and do not set the garbage collector off."""
_HANDFULS = 8
"""In one poll, at most."""


class Consumer(Connection):
    def __init__(self, brokers: str, settings: KafkaSettings, group: str | None) -> None:
        options = {
            "group.id": group or settings.group,  # required, though unused without a subscription or commit
            "session.timeout.ms": int(settings.session_timeout * 1000),
            "heartbeat.interval.ms": heartbeat_ms(settings),
            "enable.auto.commit": False,
            "auto.offset.reset": "error",
            "enable.partition.eof": True,
            "isolation.level": "read_committed",
            "check.crcs": True,
            "queued.min.messages": 10_000,
            "queued.max.messages.kbytes": 32 << 10,
            "fetch.queue.backoff.ms": 10,
        }
        super().__init__(confluent_kafka.Consumer, brokers, settings, options)
        self._topics: set[str] = set()
        self._positions: dict[Partition, int] = {}
        self._errors: list[Exception] = []
        self._rebalanced = False
        self._group = group
        self._is_shut_out = False
        """Of the group. The library says so only once, though it goes on trying."""

    def assign(self, offsets: Mapping[Partition, int]) -> None:
        self._topics.update(partition.topic for partition in offsets)
        self._positions.update(offsets)
        self._errors.clear()
        with self._explained():
            self._client.assign(_placed(self._positions))

    def subscribe(self, topics: list[str], member: Member) -> None:
        def assigned(client: Any, given: list[TopicPartition]) -> None:
            self._is_shut_out = False
            offsets = member.assigned(_ours(given))
            self.assign({partition: offsets[partition] for partition in _ours(given)})
            client.resume(given)

        def taken(tell: Any, _: Any, given: list[TopicPartition]) -> None:
            self._rebalanced, self._positions = True, {}
            if given:
                tell(_ours(given))

        revoked, lost = partial(taken, member.revoked), partial(taken, member.lost)
        self._client.subscribe(topics, on_assign=assigned, on_revoke=revoked, on_lost=lost)

    def poll(self, timeout: float) -> list[Fetched]:
        if self._errors:
            raise self._errors.pop(0)
        self._rebalanced, batches = False, list[Fetched]()
        with self._explained():
            for messages in self._handfuls(timeout):
                if self._rebalanced:
                    # One call can span a whole rebalance, and bring records from either side of it.
                    if self._positions:
                        self.assign({})
                    return []
                topics = groupby(messages, Message.topic) if len(self._topics) > 1 else [(None, messages)]
                runs = (list(run) for _, some in topics for _, run in groupby(some, Message.partition))
                batches += filter(None, map(self._fetched, runs))
        if self._is_shut_out and not self._positions:
            raise KafkaFault(self._brokers, f"Group authorization failed: {self._group}")
        return batches

    def _handfuls(self, timeout: float) -> Iterator[list[Message]]:
        """`consume` would wait out its timeout for a full handful, so only the first record is waited for."""
        yield self._client.consume(1, timeout)
        for _ in range(_HANDFULS):
            yield (messages := self._client.consume(_HANDFUL, 0))
            if len(messages) < _HANDFUL:
                return

    def _fetched(self, messages: list[Any]) -> Fetched | None:
        """Of messages from one partition. An error of the whole client comes as a message from none."""
        partition, position = Partition(messages[0].topic(), messages[0].partition()), -1
        if any(map(Message.error, messages)):
            position = max(self._event(partition, message) for message in messages if message.error())
            messages = [message for message in messages if not message.error()]
        if offsets := _offsets(messages):
            position = max(position, offsets[-1] + 1)
        if position <= self._positions.get(partition, position):
            return None
        self._positions[partition] = position
        _, end = self._client.get_watermark_offsets(TopicPartition(*partition), cached=True)
        return Fetched(partition, list(map(Message.value, messages)), offsets, position, max(end, position))

    def _event(self, partition: Partition, message: Any) -> int:
        """The position that an event tells of, or -1. Errors wait until the records before them are out."""
        error = message.error()
        if error.code() == KafkaError._PARTITION_EOF:
            return int(message.offset())
        if error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
            self._is_shut_out = bool(self._group)  # the library asks for a group even where none is used
            return -1
        out_of_range = error.code() == KafkaError._AUTO_OFFSET_RESET
        self._errors.append(OutOfRange(partition) if out_of_range else KafkaFault(self._brokers, error.str()))
        return -1

    def seek(self, partition: Partition, offset: int) -> None:
        self.assign({partition: offset})  # the library's own seek cannot restart one that was out of range

    def pause(self, partitions: Collection[Partition]) -> None:
        self._client.pause(_native(partitions))

    def resume(self, partitions: Collection[Partition]) -> None:
        self._client.resume(_native(partitions))

    def bounds(self, partitions: Collection[Partition]) -> dict[Partition, range]:
        firsts, ends = self._edges(partitions, confluent_kafka.OFFSET_BEGINNING), self.ends(partitions)
        return {partition: range(firsts[partition], ends[partition]) for partition in partitions}

    def ends(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        return self._edges(partitions, confluent_kafka.OFFSET_END)

    def _edges(self, partitions: Collection[Partition], edge: int) -> dict[Partition, int]:
        """Asked for as a time, an edge takes one request to each broker, not one for each partition."""
        if len(offsets := self.offsets_at(partitions, edge)) < len(partitions):
            raise KafkaFault(self._brokers, "a partition has no offsets")
        return offsets

    def offsets_at(self, partitions: Collection[Partition], time: int) -> dict[Partition, int]:
        with self._explained():
            asked = _placed(dict.fromkeys(partitions, time))
            found = _checked(self._client.offsets_for_times(asked, self._timeout))
        return {Partition(at.topic, at.partition): at.offset for at in found if at.offset >= 0}

    def commit(self, offsets: Mapping[Partition, int]) -> None:
        with self._explained():
            _checked(self._client.commit(offsets=_placed(offsets), asynchronous=False))

    def close(self) -> None:
        self._client.close()


def _native(partitions: Collection[Partition]) -> list[TopicPartition]:
    return [TopicPartition(*partition) for partition in partitions]


def _placed(offsets: Mapping[Partition, int]) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in offsets.items()]


def _ours(partitions: list[TopicPartition]) -> list[Partition]:
    return sorted(Partition(partition.topic, partition.partition) for partition in partitions)


def _checked(partitions: list[TopicPartition]) -> list[TopicPartition]:
    for partition in partitions:
        if partition.error:
            raise KafkaException(partition.error)
    return partitions


def _offsets(messages: list[Any]) -> Sequence[int]:
    """Only compaction and transactions leave gaps, so the messages seldom have to be asked one by one."""
    whole = range(messages[0].offset(), messages[-1].offset() + 1) if messages else range(0)
    return whole if len(whole) == len(messages) else [message.offset() for message in messages]
