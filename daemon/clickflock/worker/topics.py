"""The topics of a group of workers, and their creation."""

import time
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Self

from clickflock.errors import UserError
from clickflock.settings import Settings
from clickflock.sources.kafka.client import Admin, Cluster, KafkaFault
from clickflock.state.charter import Kind

_TOOL = "kafka-topics.sh --bootstrap-server BROKER"
_WEEK = {"cleanup.policy": "delete", "retention.ms": str(7 * 86_400_000)}
_HOUR = {"cleanup.policy": "delete", "retention.ms": "3600000", "segment.ms": "600000"}


@dataclass(frozen=True)
class Topics:
    group: str
    log: str
    hits: str
    sessions: str
    models: str
    notices: str

    @classmethod
    def of(cls, log: str, settings: Settings) -> Self:
        stem = f"{settings.kafka.group}-{log}"
        return cls(
            f"{stem}-workers", log, *(f"{stem}-{n}" for n in ("hits", "sessions", "models", "notices"))
        )

    @property
    def kinds(self) -> dict[str, Kind]:
        """The topics that the group shares out, and what the owner of a partition of each is."""
        return {self.log: "input", self.hits: "shard", self.sessions: "learner"}


def provide(cluster: Cluster, admin: Admin, topics: Topics, shards: int, timeout: float) -> None:
    """Create the missing topics through the admin API or, failing that, by using them."""
    wanted = {topics.hits: (shards, _WEEK), topics.sessions: (1, _WEEK)}
    wanted |= {topics.models: (1, _HOUR), topics.notices: (1, _HOUR)}

    def missing() -> list[str]:
        return [topic for topic in wanted if not admin.partitions(topic)]

    cause = "they did not appear"
    try:
        for topic in missing():
            admin.create_topic(topic, *wanted[topic])
    except KafkaFault as fault:
        cause = str(fault).partition(";")[0]
        with suppress(KafkaFault), closing(cluster.producer()) as producer:
            for topic in missing():
                producer.send(topic, b"", b"first use")
            producer.flush(timeout)
    deadline = time.monotonic() + timeout
    while absent := missing():
        if time.monotonic() > deadline:
            listed = "".join(f"\n  {_creation(topic, *wanted[topic])}" for topic in absent)
            raise UserError(f"cannot create the workers' topics ({cause}); create them with:{listed}")
        time.sleep(0.2)


def _creation(topic: str, partitions: int, config: dict[str, str]) -> str:
    options = " ".join(f"--config {name}={value}" for name, value in config.items())
    return f"{_TOOL} --create --topic {topic} --partitions {partitions} {options}"


def require_partitions(admin: Admin, topic: str, shards: int) -> None:
    if (count := len(admin.partitions(topic))) < shards:
        raise UserError(
            f"the topic {topic} has {count} partitions, and needs one for each of {shards} shards; add them"
            f" with {_TOOL} --alter --topic {topic} --partitions {shards}"
        )
