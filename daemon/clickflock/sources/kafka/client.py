"""What clickflock needs of a Kafka client library. Keys and values are raw bytes."""

import importlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from clickflock.errors import UserError
from clickflock.settings.sources import KafkaSettings

_BROKER = r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?"


class Address(NamedTuple):
    brokers: str
    """`HOST:PORT`, or several with commas between."""
    topic: str

    @classmethod
    def of(cls, url: str) -> "Address":
        match = re.fullmatch(rf"kafka://({_BROKER}(?:,{_BROKER})*)/([A-Za-z0-9._-]{{1,249}})/?", url)
        if not match:  # the URL is not quoted, as it may hold a password
            raise UserError(
                "a Kafka URL is kafka://HOST:PORT/TOPIC, with commas between brokers;"
                " credentials go in the settings kafka.username and kafka.password"
            )
        return cls(match[1], match[2])

    def __str__(self) -> str:
        return f"kafka://{self.brokers}/{self.topic}"


class Partition(NamedTuple):
    topic: str
    number: int


@dataclass(frozen=True, slots=True)
class Fetched:
    """The next records of one partition; none if only the position moved, as over a transaction's marker."""

    partition: Partition
    values: list[bytes | None]
    offsets: Sequence[int]
    position: int
    """The offset to go on from."""
    end: int
    """The partition's end offset, as last heard."""


class KafkaFault(UserError):
    """The brokers refused or did not answer. Trying again may work."""

    def __init__(self, brokers: str, cause: object) -> None:
        advice = "check that the brokers are up, and the kafka settings for TLS and logging in"
        if re.search("authorization ?failed", str(cause), re.IGNORECASE):
            advice = "the brokers' ACLs must allow it; the manual's page on sources lists the rights"
        super().__init__(f"Kafka at {brokers}: {cause}; {advice}")


class OutOfRange(Exception):
    """A partition has no record at its position, and gives none until it is sought to one that it has."""

    def __init__(self, partition: Partition) -> None:
        self.partition = partition


class Member(Protocol):
    """Told of rebalances, from within `poll`. Each takes away all partitions, then assigns anew."""

    def assigned(self, partitions: list[Partition]) -> Mapping[Partition, int]:
        """The offset at which to begin each partition. None of them is paused."""

    def revoked(self, partitions: list[Partition]) -> None:
        """The next owner may have begun already, and a commit may fail."""

    def lost(self, partitions: list[Partition]) -> None:
        """The group gave up on this member."""


class Consumer(Protocol):
    """For one thread. It reads no aborted transaction, and never commits or resets an offset by itself."""

    def assign(self, offsets: Mapping[Partition, int]) -> None:
        """Read these partitions too, outside any group."""

    def subscribe(self, topics: list[str], member: Member) -> None:
        """Read the partitions that the group assigns."""

    def poll(self, timeout: float) -> list[Fetched]:
        """Raises OutOfRange or KafkaFault. An outage raises nothing here; `bounds` notices it."""

    def seek(self, partition: Partition, offset: int) -> None: ...

    def pause(self, partitions: Collection[Partition]) -> None: ...

    def resume(self, partitions: Collection[Partition]) -> None: ...

    def bounds(self, partitions: Collection[Partition]) -> dict[Partition, range]:
        """The offsets that the brokers hold."""

    def ends(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        """Where `bounds` stop, for half the requests."""

    def offsets_at(self, partitions: Collection[Partition], time: int) -> dict[Partition, int]:
        """The first offset stamped at or after a time in milliseconds, for partitions that have one."""

    def commit(self, offsets: Mapping[Partition, int]) -> None:
        """Tell the group of the next record to read in each partition."""

    def close(self) -> None: ...


class Producer(Protocol):
    """For one thread. Records of one partition arrive in order. A key picks the partition as in Java."""

    def send(
        self, topic: str, value: bytes | None, key: bytes | None = None, partition: int | None = None
    ) -> None:
        """Queue a record. Raises KafkaFault if that is not possible within `kafka.timeout`."""

    def flush(self, timeout: float) -> None:
        """Raises KafkaFault unless all that was sent since the last flush is acknowledged by all replicas.

        After a fault, any of those records may yet arrive.
        """

    def close(self) -> None:
        """Give up on what is not flushed."""


class Admin(Protocol):
    def partitions(self, topic: str) -> list[Partition]:
        """In order; none if there is no such topic."""

    def create_topic(self, topic: str, partitions: int, config: Mapping[str, str]) -> None:
        """With the brokers' default replication. A topic that exists is left as it is."""

    def close(self) -> None: ...


def heartbeat_ms(settings: KafkaSettings) -> int:
    """Members hear of a rebalance at their next heartbeat, so a long timeout must not space those out."""
    return int(1000 * min(settings.session_timeout / 6, 1))


class Cluster:
    """Makes clients. That, and each of their calls to the brokers, ends within about `kafka.timeout`."""

    def __init__(self, brokers: str, settings: KafkaSettings) -> None:
        self._brokers, self._settings = brokers, settings
        module = settings.client.replace("-", "_")
        try:
            self._library = importlib.import_module(f"clickflock.sources.kafka.{module}")
        except ModuleNotFoundError as error:
            if error.name != "confluent_kafka":
                raise
            raise UserError("kafka.client=confluent needs: pip install 'clickflock[confluent]'") from None

    def consumer(self, group: str | None = None) -> Consumer:
        """A group is needed to subscribe and to commit."""
        consumer: Consumer = self._library.Consumer(self._brokers, self._settings, group)
        return consumer

    def producer(self) -> Producer:
        producer: Producer = self._library.Producer(self._brokers, self._settings)
        return producer

    def admin(self) -> Admin:
        admin: Admin = self._library.Admin(self._brokers, self._settings)
        return admin
