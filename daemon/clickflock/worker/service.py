"""`worker`: a member of the group that answers over HTTP for all of it."""

import secrets
import socket
import threading
import time
from contextlib import ExitStack, closing

from clickflock.errors import UserError
from clickflock.insight.findings import Insight
from clickflock.insight.live import Live
from clickflock.models.published import Published
from clickflock.runner.daemon import answering
from clickflock.serve.app import make_app
from clickflock.serve.server import bind
from clickflock.serve.service import Unavailable
from clickflock.serve.status import Status
from clickflock.sessions.cleaner import Cleaner
from clickflock.sessions.sessionizer import Found
from clickflock.settings import Settings
from clickflock.sources.kafka.client import Address, Cluster, Partition
from clickflock.state.snapshots import Snapshots
from clickflock.worker import peers
from clickflock.worker.directory import Directory
from clickflock.worker.inputs import Input
from clickflock.worker.learning import Learning
from clickflock.worker.listener import Listener
from clickflock.worker.member import Member
from clickflock.worker.notices import Introduction, Stamp, terms_of
from clickflock.worker.outbox import Outbox
from clickflock.worker.role import Context
from clickflock.worker.roles import Roles
from clickflock.worker.shards import ShardOwner
from clickflock.worker.shelf import Shelf
from clickflock.worker.status import group_status
from clickflock.worker.topics import Topics, join_state

_HANDING_OVER = "the workers are handing over or catching up"


def work(url: str, settings: Settings, stop: threading.Event) -> None:
    """Join the group, and work until `stop` is set."""
    if settings.state.url is None:
        raise UserError(
            "pass --state with the s3://, gs:// or az:// URL, or the folder, that all workers share"
        )
    if settings.reads_sequences:
        raise UserError("workers read logs; use `clickflock run` for sequences")
    address = Address.of(url)
    cluster = Cluster(address.brokers, settings.kafka)
    with ExitStack() as opened:
        port = opened.enter_context(bind(settings))
        context = _join(cluster, address.topic, settings, advertised(settings, port.getsockname()[1]))
        opened.callback(context.outbox.close)
        roles = Roles(context)
        listener = opened.enter_context(closing(Listener(cluster, context, lambda: roles.of(Input))))
        while not (listener.is_informed(0.2) or stop.is_set()):
            listener.check()
        context.directory.refuse_rivals()
        worker = Worker(context, roles, address.brokers)
        app = make_app(worker)
        app.include_router(peers.router(worker))
        with answering(app, port, settings, Snapshots(settings.state, write=False).store.url):
            Member(cluster, context, roles, listener).run(stop)


def _join(cluster: Cluster, topic: str, settings: Settings, url: str) -> Context:
    topics, now = Topics.of(topic, settings), time.time()
    charter, key, inputs = join_state(cluster, topics, settings)
    own = Introduction(
        id=secrets.token_hex(4), url=url, started=now, sent=now, terms=terms_of(settings, charter)
    )
    outbox, directory = (
        Outbox(cluster, settings.kafka.timeout),
        Directory(own, key, settings.kafka.session_timeout),
    )
    return Context(settings, topics, charter, key, inputs, outbox, directory, Shelf(settings))


def advertised(settings: Settings, port: int) -> str:
    """The URL at which the other workers reach this one."""
    host = settings.serve.address[0]
    given = settings.worker.advertise or (socket.gethostname() if host in ("0.0.0.0", "::") else host)
    if given.count(":") > 1 and not given.startswith("["):
        given = f"[{given}]"
    return f"http://{given}" if ":" in given.rpartition("]")[2] else f"http://{given}:{port}"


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
        rename, url = (
            peers.Rename(model=model, cluster=cluster, name=name),
            self._context.directory.owner("learner", 0),
        )
        stamp = self._peers.rename(url, rename) if url else self.rename_here(rename)
        self._context.shelf.wait_for("published", stamp, peers.RENAME_TIMEOUT)

    def rename_here(self, rename: peers.Rename) -> Stamp:
        try:
            for learner in self._roles.of(Learning):
                return learner.rename(rename.model, rename.cluster, rename.name).result(peers.RENAME_TIMEOUT)
        except TimeoutError:
            pass
        raise Unavailable(_HANDING_OVER)
