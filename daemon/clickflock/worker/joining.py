"""The charter that binds a state to a group's topics. The first worker writes it; the others check it."""

import secrets
from contextlib import closing

from clickflock.errors import UserError
from clickflock.runner.feed import earliest_time
from clickflock.settings import Settings
from clickflock.sources.kafka.client import Cluster, Consumer, Partition
from clickflock.state.charter import Charter, agree_on, read_charter
from clickflock.state.snapshots import Snapshots
from clickflock.worker.topics import Topics, provide, require_partitions

_LEAST_SHARDS = 4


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
        provide(cluster, admin, topics, shards, settings.kafka.timeout)
        if not charter:
            shards = wanted or min(shards, len(admin.partitions(topics.hits)))
        require_partitions(admin, topics.hits, shards)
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
