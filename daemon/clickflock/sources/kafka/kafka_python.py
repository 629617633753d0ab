"""The client interface on kafka-python."""

import logging
import re
import threading
import time
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import kafka
from kafka import errors
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.net.compat import KafkaNetClient
from kafka.structs import OffsetAndMetadata, TopicPartition

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import Commit, Fetched, KafkaFault, Member, OutOfRange, Partition
from clickflock.sources.kafka.unpacking import speed_up, unpacked

_TIMEOUT = re.compile(r"timed? ?out", re.IGNORECASE)


class _Causes(logging.Handler):
    """The library logs every attempt to connect, and only there says why it failed. This keeps the last."""

    last = ""

    def emit(self, record: logging.LogRecord) -> None:
        cause = re.match(r"Bootstrap connection to \S+ failed: (.*) \(backoff", record.getMessage())
        # The deadline may cut the last attempt short, which says less than an earlier refusal.
        if cause and not (_Causes.last and _TIMEOUT.search(cause[1])):
            _Causes.last = cause[1]


logging.getLogger("kafka").addHandler(_Causes(logging.WARNING))
logging.getLogger("kafka").propagate = False


class _Client:
    def __init__(self, kind: Any, brokers: str, settings: KafkaSettings, **options: Any) -> None:
        self._brokers = brokers
        self._timeout_ms = int(settings.timeout * 1000)
        _Causes.last = ""
        options |= {
            "bootstrap_servers": brokers.split(","),
            "client_id": "clickflock",
            "request_timeout_ms": self._timeout_ms,
            "reconnect_backoff_max_ms": 2000,
            "security_protocol": settings.security_protocol,
            "ssl_cafile": settings.ca_file,
            "ssl_certfile": settings.cert_file,
            "ssl_keyfile": settings.key_file,
            "sasl_mechanism": settings.sasl_mechanism if settings.username else None,
            "sasl_plain_username": settings.username,
            "sasl_plain_password": settings.password and settings.password.get_secret_value(),
        }
        # A server that garbles its answer to the newest greeting, as librdkafka's does, gets an older one.
        with suppress(KafkaFault):
            self._connect(kind, bootstrap_timeout_ms=500, **options)
            return
        older = (2, 3) if "Unable to decode" in _Causes.last else None
        self._connect(kind, bootstrap_timeout_ms=self._timeout_ms, api_version=older, **options)

    def _connect(self, kind: Any, **options: Any) -> None:
        with ExitStack() as unused:  # a client that fails to connect leaves its I/O thread running

            def network(**config: Any) -> Any:
                return unused.enter_context(closing(KafkaNetClient(**config)))

            try:
                self._client = kind(kafka_client=network, **options)
            except (errors.KafkaError, OSError) as error:
                earlier = _TIMEOUT.search(repr(error)) and _Causes.last
                raise KafkaFault(self._brokers, earlier or error) from None
            unused.pop_all()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (errors.KafkaError, OSError) as error:
            raise KafkaFault(self._brokers, error) from None


class _Rebalances(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    """The library tells of rebalances on its I/O thread, which must not block; `poll` passes them on."""

    def __init__(self) -> None:
        self.events: deque[tuple[str, list[Partition]]] = deque()

    def _note(self, event: str, partitions: Collection[TopicPartition]) -> None:
        self.events.append((event, sorted(Partition(*partition) for partition in partitions)))

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._note("assigned", assigned)

    def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        self._note("revoked", revoked)

    def on_partitions_lost(self, lost: Collection[TopicPartition]) -> None:
        self._note("lost", lost)


class _Ranges(RangePartitionAssignor):  # type: ignore[misc]
    """Lets the other members ask for their partitions before the leader hands them in.

    librdkafka's server refuses a member that asks later, which starts another rebalance.
    """

    @classmethod
    def assign(cls, cluster: Any, members: Any) -> Any:
        time.sleep(0.2 if len(members) > 1 else 0)
        return super().assign(cluster, members)


class Consumer(_Client):
    def __init__(self, brokers: str, settings: KafkaSettings, group: str | None) -> None:
        session_ms = int(settings.session_timeout * 1000)
        super().__init__(
            kafka.KafkaConsumer,
            brokers,
            settings,
            group_id=group,
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=session_ms // 6,
            partition_assignment_strategy=[_Ranges],
            enable_auto_commit=False,
            auto_offset_reset="none",
            allow_auto_create_topics=False,
            isolation_level="read_committed",
            fetch_max_bytes=4 << 20,
            max_poll_records=1000,
            metrics_enabled=False,
        )
        speed_up(self._client)
        self._rebalances = _Rebalances()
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
        self._joining = self._see_join_through()
        return fetched

    def _see_join_through(self) -> threading.Thread | None:
        """The library drops a join that ends between two polls and joins again, so groups never settle."""
        coordinator = self._client._coordinator
        if not self._client.subscription() or not coordinator.need_rejoin():
            return None

        def join() -> None:
            with suppress(Exception):  # the next poll meets the same fault
                coordinator.ensure_active_group()

        thread = threading.Thread(target=join, name="kafka", daemon=True)
        thread.start()
        return thread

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
            except (errors.IllegalStateError, KeyError):
                return []  # a rebalance has just begun
            offsets, values = unpacked(records.get(native, []))
            position = max(position or 0, offsets[-1] + 1 if offsets else before)
            if position != before:
                self._positions[partition] = position
                fetched.append(Fetched(partition, values, offsets.copy, position, end or position))
        return fetched

    def _rebalance(self) -> None:
        while self._rebalances.events:
            event, partitions = self._rebalances.events.popleft()
            self._positions = {}
            if event == "assigned":
                offsets = self._member.assigned(partitions)
                with suppress(ValueError, errors.IllegalStateError, KeyError):  # taken away again since
                    self.resume(partitions)
                for partition in partitions:
                    self.seek(partition, offsets[partition])
            elif partitions:
                (self._member.lost if event == "lost" else self._member.revoked)(partitions)

    def seek(self, partition: Partition, offset: int) -> None:
        with suppress(ValueError, errors.IllegalStateError, KeyError):  # a rebalance has taken it away
            self._client.seek(TopicPartition(*partition), offset)
            self._positions[partition] = offset

    def pause(self, partitions: Collection[Partition]) -> None:
        self._client.pause(*self._client.assignment().intersection(_native(partitions)))

    def resume(self, partitions: Collection[Partition]) -> None:
        self._client.resume(*self._client.assignment().intersection(_native(partitions)))

    def bounds(self, partitions: Collection[Partition]) -> dict[Partition, range]:
        deadline = time.monotonic() + self._timeout_ms / 1000
        while time.monotonic() < deadline:
            with self._explained(), suppress(KeyError):  # of a partition whose leader it has yet to learn
                firsts = self._client.beginning_offsets(_native(partitions), self._timeout_ms)
                ends = self._client.end_offsets(_native(partitions), self._timeout_ms)
                return {partition: range(firsts[partition], ends[partition]) for partition in partitions}
            time.sleep(0.1)
        raise KafkaFault(self._brokers, "a partition has no leader")

    def offsets_at(self, partitions: Collection[Partition], time: int) -> dict[Partition, int]:
        with self._explained():
            found = self._client.offsets_for_times(dict.fromkeys(_native(partitions), time), self._timeout_ms)
        return {Partition(*partition): at.offset for partition, at in found.items() if at}

    def commit(self, commits: Mapping[Partition, Commit]) -> None:
        offsets = {TopicPartition(*key): OffsetAndMetadata(*commit, -1) for key, commit in commits.items()}
        with self._explained():
            self._client.commit(offsets, self._timeout_ms)

    def committed(self, partitions: Collection[Partition]) -> dict[Partition, Commit]:
        with self._explained():
            found = {key: self._client.committed(key, True, self._timeout_ms) for key in _native(partitions)}
        return {Partition(*key): Commit(at.offset, at.metadata or "") for key, at in found.items() if at}

    def close(self) -> None:
        with suppress(errors.KafkaError):
            self._client.close(autocommit=False, timeout_ms=1000)


class Producer(_Client):
    def __init__(self, brokers: str, settings: KafkaSettings) -> None:
        super().__init__(
            kafka.KafkaProducer,
            brokers,
            settings,
            acks="all",
            linger_ms=5,
            batch_size=1 << 18,
            compression_type="lz4",
            max_block_ms=int(settings.timeout * 1000),
            metrics_enabled=False,
        )
        self._unacknowledged: deque[Any] = deque()

    def send(
        self, topic: str, value: bytes | None, key: bytes | None = None, partition: int | None = None
    ) -> None:
        waiting = self._unacknowledged
        while waiting and waiting[0].succeeded():
            waiting.popleft()
        with self._explained():
            waiting.append(self._client.send(topic, value, key, partition=partition))

    def flush(self, timeout: float) -> None:
        waiting, self._unacknowledged = self._unacknowledged, deque()
        with self._explained():
            self._client.flush(timeout)
            for future in waiting:
                future.get(0)

    def close(self) -> None:
        self._client.flush = lambda timeout: None  # or an outage would fail the close, and leave its thread
        self._client.close(timeout=0)


class Admin(_Client):
    def __init__(self, brokers: str, settings: KafkaSettings) -> None:
        super().__init__(kafka.KafkaAdminClient, brokers, settings)

    def partitions(self, topic: str) -> list[Partition]:
        with self._explained():
            [found] = self._client.describe_topics([topic])
            error = errors.for_code(found["error_code"])
            if error not in (errors.NoError, errors.UnknownTopicOrPartitionError):
                raise error(topic)
        return [Partition(topic, number) for number in range(len(found["partitions"]))]

    def create_topic(self, topic: str, partitions: int, config: Mapping[str, str]) -> None:
        options = {"num_partitions": partitions, "configs": dict(config)}
        with self._explained(), suppress(errors.TopicAlreadyExistsError):
            self._client.create_topics({topic: options}, wait_for_metadata=True)

    def close(self) -> None:
        self._client.close()


def _native(partitions: Collection[Partition]) -> list[TopicPartition]:
    return [TopicPartition(*partition) for partition in partitions]
