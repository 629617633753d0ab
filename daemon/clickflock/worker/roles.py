"""The roles that a worker holds, kept in step with the partitions that the group assigns it."""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

import structlog

from clickflock.errors import UserError
from clickflock.pipeline.totals import Totals, summed
from clickflock.sources.kafka.client import Partition
from clickflock.worker.inputs import Input
from clickflock.worker.learning import Learning
from clickflock.worker.role import Context, Role
from clickflock.worker.shards import ShardOwner

R = TypeVar("R", bound=Role)
_TYPES: dict[str, type[Role]] = {role.kind: role for role in (Input, ShardOwner, Learning)}
_AT_ONCE = 8

log = structlog.get_logger()


class Roles:
    """The worker's loop changes it; any thread may read `held` and call `of`, `get` and `own_totals`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.held: dict[Partition, Role] = {}
        """Replaced, never changed."""
        self.faults: dict[Partition, str] = {}
        """Why an assigned partition has no role yet."""
        self._assigned: list[Partition] = []
        self._parked: dict[Partition, Role] = {}
        self._counted, self._counting = Totals(), threading.Lock()

    def of(self, kind: type[R]) -> list[R]:
        return [role for role in self.held.values() if isinstance(role, kind)]

    def get(self, kind: type[R], partition: Partition) -> R | None:
        return role if isinstance(role := self.held.get(partition), kind) else None

    @property
    def vacant(self) -> list[Partition]:
        return [partition for partition in self._assigned if partition not in self.held]

    def assign(self, partitions: Iterable[Partition]) -> None:
        """A parked role goes on if nobody has had it in between. Topics may have partitions to spare."""
        context = self._context
        counts = {context.topics.hits: context.charter.shards, context.topics.sessions: 1}
        self._assigned = [p for p in partitions if p.number < counts.get(p.topic, p.number + 1)]
        context.inputs = max([context.inputs, *(n + 1 for t, n in self._assigned if t == context.topics.log)])
        log.info("assigned", roles=[f"{context.topics.kinds[topic]}/{n}" for topic, n in self._assigned])
        parked = list(self._parked.values())
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            stays = list(pool.map(self._stays, parked))
        self.drop([role for role, kept in zip(parked, stays, strict=True) if not kept])
        with self._counting:
            self.held, self._parked = self._parked, {}
        self.fill()

    def _stays(self, role: Role) -> bool:
        with suppress(UserError):
            return role.partition in self._assigned and role.is_still_ours()
        return False

    def fill(self) -> list[Role]:
        """Open the vacant roles from their snapshots, and return those that did open."""
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            opened = [role for role in pool.map(self._open, self.vacant) if role]
        self.held = self.held | {role.partition: role for role in opened}
        return opened

    def _open(self, partition: Partition) -> Role | None:
        kind = self._context.topics.kinds[partition.topic]
        try:
            role = _TYPES[kind](self._context, partition)
        except UserError as error:
            if partition not in self.faults:
                log.error(
                    "cannot take over; trying again", role=kind, number=partition.number, cause=str(error)
                )
            self.faults[partition] = str(error)
            return None
        self.faults.pop(partition, None)
        return role

    def save(self) -> None:
        """Store what has changed, and wait for that. Raises KafkaFault."""
        roles = self.held.values()
        for role in roles:
            role.tick()
        self._context.outbox.flush()
        for role in roles:
            if role.is_unsaved:
                role.snapshot()
        for role in roles:
            # The writer has logged why, and the next owner starts from an earlier snapshot.
            with suppress(UserError):
                role.flush()

    def park(self) -> None:
        """Give up all partitions, but keep their roles at hand: a rebalance gives many of them back."""
        self.drop([role for role in self.held.values() if not role.keeps_over_a_rebalance])
        with self._counting:
            self._parked, self.held = self._parked | self.held, {}
        self._assigned, self.faults = [], {}

    def drop(self, roles: list[Role] | None = None) -> None:
        """Close some roles, or all, without a snapshot."""
        with self._counting:
            roles = [*self.held.values(), *self._parked.values()] if roles is None else roles
            self._counted = self._with(roles)
            self.held = {partition: role for partition, role in self.held.items() if role not in roles}
            self._parked = {partition: role for partition, role in self._parked.items() if role not in roles}
        for role in roles:
            role.close()

    def _with(self, roles: list[Role]) -> Totals:
        return summed([self._counted, *(role.totals() for role in roles)], [role.inherited for role in roles])

    def own_totals(self) -> Totals:
        with self._counting:
            totals = self._with([*self.held.values(), *self._parked.values()])
            open_now = sum(role.totals().open_sessions for role in self.of(ShardOwner))
        return totals.model_copy(update={"open_sessions": open_now, "warnings": []})
