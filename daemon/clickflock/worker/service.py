"""What the routes need. Each worker answers for the whole group."""

from contextlib import suppress

from clickflock.insight.findings import Insight
from clickflock.insight.live import Live
from clickflock.models.published import Published
from clickflock.serve.service import Unavailable
from clickflock.serve.status import Status
from clickflock.sessions.cleaner import Cleaner
from clickflock.sessions.sessionizer import Found
from clickflock.sources.kafka.client import Partition
from clickflock.worker import peers
from clickflock.worker.inputs import Input
from clickflock.worker.learning import Learning
from clickflock.worker.notices import Stamp
from clickflock.worker.role import Context
from clickflock.worker.roles import Roles
from clickflock.worker.shards import ShardOwner
from clickflock.worker.status import group_status

_HANDING_OVER = "the workers are handing over or catching up"


class Worker:
    """The `Service` of a worker."""

    def __init__(self, context: Context, roles: Roles, brokers: str) -> None:
        self._context, self._roles, self._brokers = context, roles, brokers
        self.settings = context.settings
        self._cleaner, self._peers = Cleaner(self.settings, context.key), peers.Peers(self.settings)

    @property
    def published(self) -> Published:
        return self._context.shelf.published

    @property
    def insight(self) -> Insight:
        return self._context.shelf.insight

    @property
    def live(self) -> Live:
        return self._context.shelf.live

    @property
    def cleaner(self) -> Cleaner:
        """An input's, if there is one here: it knows which queries name pages."""
        cleaner = next((role.splitter.intake.cleaner for role in self._roles.of(Input)), self._cleaner)
        cleaner.has_agents |= self._context.directory.has_agents
        return cleaner

    def status(self) -> Status:
        return group_status(self._context, self._brokers, self._roles.own_totals())

    async def look_up(self, visitor: int, start: int = 0) -> Found | None:
        context = self._context
        if "published" not in context.shelf.stamps:
            raise Unavailable(_HANDING_OVER)
        number = visitor % context.charter.shards
        if Partition(context.topics.hits, number) in self._roles.held:
            return self.look_up_here(visitor, start)
        if url := context.directory.owner("shard", number):
            return await self._peers.look_up(url, visitor, start)
        raise Unavailable(_HANDING_OVER)

    def look_up_here(self, visitor: int, start: int) -> Found | None:
        context = self._context
        owner = self._roles.get(ShardOwner, Partition(context.topics.hits, visitor % context.charter.shards))
        if not (owner and owner.is_current):
            raise Unavailable(_HANDING_OVER)
        sessionizer = owner.shard.sessionizer
        return sessionizer.find(visitor, start) if start else sessionizer.current(visitor)

    def rename(self, model: str, cluster: int, name: str | None) -> None:
        rename = peers.Rename(model=model, cluster=cluster, name=name)
        url = self._context.directory.owner("learner", 0)
        stamp = self._peers.rename(url, rename) if url else self.rename_here(rename)
        self._context.shelf.wait_for("published", stamp, peers.RENAME_TIMEOUT)

    def rename_here(self, rename: peers.Rename) -> Stamp:
        for learner in self._roles.of(Learning):
            with suppress(TimeoutError):
                return learner.rename(rename.model, rename.cluster, rename.name).result(peers.RENAME_TIMEOUT)
        raise Unavailable(_HANDING_OVER)
