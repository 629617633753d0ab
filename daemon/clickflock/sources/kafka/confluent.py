"""The client interface on confluent-kafka, which wraps librdkafka."""

import logging
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import Commit, Fetched, KafkaFault, Member, OutOfRange, Partition

_RECORDS = 10_000
"""In one poll, at most."""

# It logs every attempt to reconnect; callers report a fault once.
_SILENT = logging.Logger("librdkafka", logging.CRITICAL + 1)


class _Client:
    def __init__(self, kind: Any, brokers: str, settings: KafkaSettings, options: dict[str, Any]) -> None:
        self._brokers, self._timeout = brokers, settings.timeout
        self._last_error = ""
        config = {
            "bootstrap.servers": brokers,
            "client.id": "clickflock",
            "reconnect.backoff.max.ms": 2000,
            "security.protocol": settings.security_protocol,
            "ssl.ca.location": settings.ca_file,
            "ssl.certificate.location": settings.cert_file,
            "ssl.key.location": settings.key_file,
            "sasl.mechanism": settings.username and settings.sasl_mechanism,
            "sasl.username": settings.username,
            "sasl.password": settings.password and settings.password.get_secret_value(),
            "log_level": 0,
            "logger": _SILENT,
            "error_cb": self._note,
            **options,
        }
        with self._explained():
            self._client = kind({name: value for name, value in config.items() if value is not None})

    def _note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = error.str()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            cause, self._last_error = self._last_error or error.args[0].str(), ""
            raise KafkaFault(self._brokers, cause) from None


class Consumer(_Client):
    def __init__(self, brokers: str, settings: KafkaSettings, group: str | None) -> None:
        session_ms = int(settings.session_timeout * 1000)
        options = {
            "group.id": group or settings.group,  # required, though unused without a subscription or commit
            "session.timeout.ms": session_ms,
            "heartbeat.interval.ms": session_ms // 6,
            "enable.auto.commit": False,
            "auto.offset.reset": "error",
            "enable.partition.eof": True,
            "isolation.level": "read_committed",
            "check.crcs": True,
            "queued.max.messages.kbytes": 32 << 10,
            "fetch.queue.backoff.ms": 10,
        }
        super().__init__(confluent_kafka.Consumer, brokers, settings, options)
        self._topics: set[str] = set()
        self._positions: dict[Partition, int] = {}
        self._errors: list[Exception] = []
        self._rebalanced = False

    def assign(self, offsets: Mapping[Partition, int]) -> None:
        self._topics.update(partition.topic for partition in offsets)
        self._positions.update(offsets)
        self._errors.clear()
        with self._explained():
            self._client.assign([TopicPartition(*key, offset) for key, offset in self._positions.items()])

    def subscribe(self, topics: list[str], member: Member) -> None:
        def assigned(client: Any, given: list[TopicPartition]) -> None:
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
        self._rebalanced = False
        with self._explained():
            # `consume` would wait out its timeout for a full batch.
            messages = self._client.consume(_RECORDS, 0) or self._client.consume(1, timeout)
            if self._rebalanced:
                return []  # every partition is sought anew
            topics = groupby(messages, Message.topic) if len(self._topics) > 1 else [(None, messages)]
            runs = (list(run) for _, some in topics for _, run in groupby(some, Message.partition))
            return [fetched for run in runs if (fetched := self._fetched(run))]

    def _fetched(self, messages: list[Any]) -> Fetched | None:
        partition, position = Partition(messages[0].topic(), messages[0].partition()), -1
        if any(map(Message.error, messages)):
            position = max(self._event(partition, message) for message in messages if message.error())
            messages = [message for message in messages if not message.error()]
        if messages:
            position = max(position, messages[-1].offset() + 1)
        if position <= self._positions[partition]:
            return None
        self._positions[partition] = position
        _, end = self._client.get_watermark_offsets(TopicPartition(*partition), cached=True)
        values = list(map(Message.value, messages))
        return Fetched(partition, values, partial(_offsets, messages), position, max(end, position))

    def _event(self, partition: Partition, message: Any) -> int:
        """The position that an event tells of, or -1. Errors wait until the records before them are out."""
        error = message.error()
        if error.code() == KafkaError._PARTITION_EOF:
            return int(message.offset())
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
        # These two times ask for the first and the end offsets, with one request to each broker.
        firsts = self.offsets_at(partitions, confluent_kafka.OFFSET_BEGINNING)
        ends = self.offsets_at(partitions, confluent_kafka.OFFSET_END)
        if not len(firsts) == len(ends) == len(partitions):
            raise KafkaFault(self._brokers, "a partition has no offsets")
        return {partition: range(firsts[partition], ends[partition]) for partition in partitions}

    def offsets_at(self, partitions: Collection[Partition], time: int) -> dict[Partition, int]:
        with self._explained():
            asked = [TopicPartition(*partition, time) for partition in partitions]
            found = _checked(self._client.offsets_for_times(asked, self._timeout))
        return {Partition(at.topic, at.partition): at.offset for at in found if at.offset >= 0}

    def commit(self, commits: Mapping[Partition, Commit]) -> None:
        offsets = [TopicPartition(*partition, *commit) for partition, commit in commits.items()]
        with self._explained():
            _checked(self._client.commit(offsets=offsets, asynchronous=False))

    def committed(self, partitions: Collection[Partition]) -> dict[Partition, Commit]:
        with self._explained():
            found = _checked(self._client.committed(_native(partitions), self._timeout))
        found = [at for at in found if at.offset >= 0]
        return {Partition(at.topic, at.partition): Commit(at.offset, at.metadata or "") for at in found}

    def close(self) -> None:
        self._client.close()


class Producer(_Client):
    def __init__(self, brokers: str, settings: KafkaSettings) -> None:
        options = {
            "enable.idempotence": True,
            "compression.type": "lz4",
            "partitioner": "murmur2_random",
            "delivery.report.only.error": True,
            "on_delivery": self._failed,
        }
        super().__init__(confluent_kafka.Producer, brokers, settings, options)
        self._failure: str | None = None

    def _failed(self, error: KafkaError | None, _: Message) -> None:
        if error:
            self._failure = error.str()

    def send(
        self, topic: str, value: bytes | None, key: bytes | None = None, partition: int | None = None
    ) -> None:
        deadline = time.monotonic() + self._timeout
        while time.monotonic() < deadline:
            try:
                with self._explained():
                    self._client.produce(topic, value, key, -1 if partition is None else partition)
                return
            except BufferError:
                self._client.poll(0.02)
        raise KafkaFault(self._brokers, self._last_error or "records are not being accepted")

    def flush(self, timeout: float) -> None:
        with self._explained():
            waiting = self._client.flush(timeout)
        failure, self._failure = self._failure, None
        if failure or waiting:
            raise KafkaFault(self._brokers, failure or self._last_error or "records were not acknowledged")

    def close(self) -> None:
        self._client.purge()
        self._client.flush(0)


class Admin(_Client):
    def __init__(self, brokers: str, settings: KafkaSettings) -> None:
        super().__init__(AdminClient, brokers, settings, {"allow.auto.create.topics": False})

    def partitions(self, topic: str) -> list[Partition]:
        with self._explained():
            try:
                found = self._client.list_topics(topic, self._timeout).topics[topic]
            finally:
                self._client.poll(0)  # delivers the cause of a failure to connect
            self._last_error = ""
            if found.error and found.error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise KafkaException(found.error)
        return [Partition(topic, number) for number in range(len(found.partitions))]

    def create_topic(self, topic: str, partitions: int, config: Mapping[str, str]) -> None:
        wanted = [NewTopic(topic, partitions, config=dict(config))]
        with self._explained():
            error = self._client.create_topics(wanted, request_timeout=self._timeout)[topic].exception()
            if error and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise error

    def close(self) -> None:
        del self._client


def _native(partitions: Collection[Partition]) -> list[TopicPartition]:
    return [TopicPartition(*partition) for partition in partitions]


def _ours(partitions: list[TopicPartition]) -> list[Partition]:
    return sorted(Partition(partition.topic, partition.partition) for partition in partitions)


def _checked(partitions: list[TopicPartition]) -> list[TopicPartition]:
    for partition in partitions:
        if partition.error:
            raise KafkaException(partition.error)
    return partitions


def _offsets(messages: list[Any]) -> list[int]:
    return [message.offset() for message in messages]
