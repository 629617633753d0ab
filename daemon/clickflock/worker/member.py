"""A worker's loop: one member of the consumer group, which reads whatever partitions it is assigned."""

import threading
import time
from collections.abc import Mapping
from contextlib import closing, suppress

import structlog

from clickflock.sources.kafka.client import Cluster, Consumer, KafkaFault, OutOfRange, Partition
from clickflock.sources.kafka.fetcher import LULL
from clickflock.worker.announcer import Announcer
from clickflock.worker.inputs import Input, pace
from clickflock.worker.listener import Listener
from clickflock.worker.role import Context
from clickflock.worker.roles import Roles

_RETRY = 2.0

log = structlog.get_logger()


class Member:
    """Whatever goes wrong, the remedy is the same: drop the role, and open it again from its snapshot."""

    def __init__(self, cluster: Cluster, context: Context, roles: Roles, listener: Listener) -> None:
        self._cluster, self._context, self._roles, self._listener = cluster, context, roles, listener
        self._assigned: list[Partition] = []
        self._paused: set[Partition] = set()
        self._fault: str | None = None
        self._announcer = Announcer(context, roles)
        self._retry_at = self._faulted_at = 0.0

    def run(self, stop: threading.Event) -> None:
        """Work until `stop` is set, then store every role and leave the group."""
        context = self._context
        with closing(self._cluster.consumer(context.topics.group)) as consumer:
            consumer.subscribe(list(context.topics.kinds), self)
            try:
                while not stop.is_set():
                    self._read(consumer)
                    self._tick(consumer)
                self._save()
                self._commit(consumer)
            finally:
                with suppress(KafkaFault):
                    self._announcer.announce([], leaving=True)
                    context.outbox.flush()
                self._roles.drop()

    def assigned(self, partitions: list[Partition]) -> Mapping[Partition, int]:
        self._assigned, self._paused = partitions, set()
        self._roles.assign(partitions)
        self._context.beat.quicken()
        self._listener.wake()
        positions = {partition: role.position for partition, role in self._roles.held.items()}
        return dict.fromkeys(partitions, 0) | positions

    def revoked(self, partitions: list[Partition]) -> None:
        self._save()
        self.lost(partitions)

    def lost(self, partitions: list[Partition]) -> None:
        self._assigned = []
        self._roles.park()

    def _save(self) -> None:
        try:
            self._roles.save()
        except KafkaFault as fault:
            self._start_over(fault)

    def _start_over(self, fault: KafkaFault) -> None:
        """What was sent since the last snapshots may not have arrived."""
        self._report(fault)
        self._roles.drop()
        self._retry_at = time.monotonic() + _RETRY

    def _report(self, fault: KafkaFault) -> None:
        if not self._fault:
            log.error("cannot use Kafka; trying again", cause=str(fault))
        self._fault, self._faulted_at = str(fault), time.monotonic()

    def _read(self, consumer: Consumer) -> None:
        until = time.monotonic() + self._context.beat.left()
        while (left := until - time.monotonic()) > 0:
            try:
                self._poll(consumer, left)
            except KafkaFault as fault:
                self._report(fault)
                time.sleep(left)
            if not any(role.lag for role in self._roles.held.values()):
                time.sleep(max(min(LULL, until - time.monotonic()), 0))

    def _poll(self, consumer: Consumer, timeout: float) -> None:
        try:
            batches = consumer.poll(timeout)
        except OutOfRange as error:
            if role := self._roles.held.get(error.partition):
                role.bring_into(consumer.bounds([role.partition])[role.partition])
                consumer.seek(role.partition, role.position)
            return
        for fetched in batches:
            if role := self._roles.held.get(fetched.partition):
                role.take(fetched)

    def _tick(self, consumer: Consumer) -> None:
        context, roles = self._context, self._roles
        self._listener.check()
        context.directory.refuse_rivals()
        if superseded := [role for role in roles.held.values() if role.superseded]:
            # Either the group is about to say that they have moved, or a former owner's claim came late.
            roles.drop(superseded)
            self._retry_at = time.monotonic() + _RETRY
        try:
            self._send()
            self._announcer.announce([self._fault, self._listener.fault])
            self._commit(consumer)
            self._reopen(consumer)
        except KafkaFault as fault:
            self._start_over(fault)
        self._pace(consumer)

    def _send(self) -> None:
        outbox, roles = self._context.outbox, self._roles.held.values()
        # Flushing the last round's records bounds what the producer holds, and seldom has to wait.
        if outbox.flush() and self._fault and time.monotonic() - self._faulted_at > _RETRY:
            log.info("using Kafka again")
            self._fault = None
        for role in roles:
            role.tick()
        if due := [role for role in roles if role.is_due]:
            outbox.flush()
            for role in due:
                role.snapshot()

    def _commit(self, consumer: Consumer) -> None:
        """The snapshots have the say on offsets; the group's commits only follow them, for others to see."""
        stored = {partition: role.stored() for partition, role in self._roles.held.items()}
        if commits := {partition: state["position"] for partition, state in stored.items() if state}:
            with suppress(KafkaFault):
                consumer.commit(commits)

    def _reopen(self, consumer: Consumer) -> None:
        if self._roles.vacant and not self._listener.fault and time.monotonic() >= self._retry_at:
            for role in self._roles.fill():
                consumer.seek(role.partition, role.position)
            self._retry_at = time.monotonic() + _RETRY

    def _pace(self, consumer: Consumer) -> None:
        """Pause the partitions that have no role, or whose role must wait."""
        held = self._roles.held
        pace(self._roles.of(Input), self._context)
        paused = {p for p in self._assigned if p not in held or held[p].must_wait}
        if self._assigned and paused != self._paused:
            consumer.pause(paused - self._paused)
            consumer.resume(self._paused - paused)
            self._paused = paused
