"""The topics of a group of workers, and the charter that binds a state to them."""

import secrets
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Self

from clickflock.errors import UserError
from clickflock.runner.feed import earliest_time
from clickflock.settings import Settings
from clickflock.sources.kafka.client import Admin, Cluster, Consumer, KafkaFault, Partition
from clickflock.state.charter import Charter, Kind, agree_on, read_charter
from clickflock.state.snapshots import Snapshots

_LEAST_SHARDS = 4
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


def join_state(cluster: Cluster, topics: Topics, settings: Settings) -> tuple[Charter, bytes, int]:
    """The group's charter and visitor key, and the log's number of partitions. What is missing is made."""
    root = Snapshots(settings.state, write=False)
    url, charter = root.store.url, read_charter(root.store)
    if charter:
        _check(charter, url, topics, settings)
    elif root.listing():
        raise UserError(
            f"{url} holds the state of `run` or `replay`; give the workers a --state of their own"
        )
    key = root.visitor_key(settings.secret("visitor_key"), record=True)
    with closing(cluster.admin()) as admin:
        if not (inputs := len(admin.partitions(topics.log))):
            raise UserError(f"Kafka has no topic {topics.log}; check its name")
        wanted = charter.shards if charter else settings.worker.shards
        shards = wanted or len(admin.partitions(topics.hits)) or max(inputs, _LEAST_SHARDS)
        _provide(cluster, admin, topics, shards, settings.kafka.timeout)
        if not charter:
            shards = wanted or min(shards, len(admin.partitions(topics.hits)))
        _require_partitions(admin, topics.hits, shards)
    if not charter:
        with closing(cluster.consumer()) as consumer:
            charter = agree_on(root.store, _proposal(consumer, topics, inputs, shards, settings))
        _check(charter, url, topics, settings)
    return charter, key, inputs


def _check(charter: Charter, url: str, topics: Topics, settings: Settings) -> None:
    if charter.group != topics.group:
        raise UserError(
            f"{url} belongs to the group {charter.group}, not {topics.group};"
            " check the topic and kafka.group, or pass another --state"
        )
    if settings.worker.shards not in (None, charter.shards):
        raise UserError(
            f"{url} has {charter.shards} shards, which cannot change; unset worker.shards,"
            " or pass another --state and kafka.group"
        )


def _provide(cluster: Cluster, admin: Admin, topics: Topics, shards: int, timeout: float) -> None:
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


def _require_partitions(admin: Admin, topic: str, shards: int) -> None:
    if (count := len(admin.partitions(topic))) < shards:
        raise UserError(
            f"the topic {topic} has {count} partitions, and needs one for each of {shards} shards; add them"
            f" with {_TOOL} --alter --topic {topic} --partitions {shards}"
        )


def _proposal(consumer: Consumer, topics: Topics, inputs: int, shards: int, settings: Settings) -> Charter:
    """The internal topics are read from their ends, since an earlier state may have used them."""
    counts, start = {topics.log: inputs, topics.hits: shards, topics.sessions: 1}, settings.source.start
    not_before, starts = earliest_time(settings), {}
    for topic, kind in topics.kinds.items():
        partitions = [Partition(topic, number) for number in range(counts[topic])]
        from_start = kind == "input" and start == "start"
        at = {p: held.start if from_start else held.stop for p, held in consumer.bounds(partitions).items()}
        if kind == "input" and not_before:
            at |= consumer.offsets_at(partitions, max(not_before, 0))
        starts[kind] = [at[partition] for partition in partitions]
    return Charter(
        id=secrets.randbits(63), group=topics.group, shards=shards, not_before=not_before, starts=starts
    )
