"""What kafka-python needs to be a dependable member of a group."""

import threading
import time
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import kafka
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.structs import TopicPartition

from clickflock.sources.kafka.client import Partition


class Rebalances(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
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


class Ranges(RangePartitionAssignor):  # type: ignore[misc]
    """Lets the other members ask for their partitions before the leader hands them in.

    librdkafka's server refuses a member that asks later, which starts another rebalance.
    """

    @classmethod
    def assign(cls, cluster: Any, members: Any) -> Any:
        time.sleep(0.2 if len(members) > 1 else 0)
        return super().assign(cluster, members)


def see_join_through(consumer: Any) -> threading.Thread | None:
    """The library drops a join that ends between two polls and joins again, so groups would never settle."""
    coordinator = consumer._coordinator
    if coordinator.rejoining:
        # A leader that joins because the topics have changed forgets, halfway through, that it has to.
        coordinator.request_rejoin()
    if not consumer.subscription() or not coordinator.need_rejoin():
        return None

    def join() -> None:
        with suppress(Exception):  # the next poll meets the same fault
            coordinator.ensure_active_group()

    thread = threading.Thread(target=join, name="kafka", daemon=True)
    thread.start()
    return thread
