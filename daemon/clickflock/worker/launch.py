"""Puts a worker together and runs it."""

import secrets
import socket
import threading
import time
from contextlib import ExitStack, closing

from clickflock.errors import UserError
from clickflock.runner.daemon import answering
from clickflock.serve.app import make_app
from clickflock.serve.server import bind
from clickflock.settings import Settings
from clickflock.sources.kafka.client import Address, Cluster
from clickflock.state.snapshots import Snapshots
from clickflock.worker import peers
from clickflock.worker.beat import Beat
from clickflock.worker.directory import Directory
from clickflock.worker.inputs import Input
from clickflock.worker.joining import join_state
from clickflock.worker.listener import Listener
from clickflock.worker.member import Member
from clickflock.worker.notices import Introduction, terms_of
from clickflock.worker.outbox import Outbox
from clickflock.worker.role import Context
from clickflock.worker.roles import Roles
from clickflock.worker.service import Worker
from clickflock.worker.shelf import Shelf
from clickflock.worker.topics import Topics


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
        app = make_app(worker, peers.router(worker))
        with answering(app, port, settings, Snapshots(settings.state, write=False).store.url):
            Member(cluster, context, roles, listener).run(stop)


def _join(cluster: Cluster, topic: str, settings: Settings, url: str) -> Context:
    topics, now = Topics.of(topic, settings), time.time()
    charter, key, inputs = join_state(cluster, topics, settings)
    own = Introduction(
        id=secrets.token_hex(4), url=url, started=now, sent=now, terms=terms_of(settings, charter)
    )
    outbox = Outbox(cluster, settings.kafka.timeout)
    directory = Directory(own, key, settings.kafka.session_timeout)
    shelf, beat = Shelf(settings), Beat(settings.kafka)
    return Context(settings, topics, charter, key, inputs, outbox, directory, shelf, beat)


def advertised(settings: Settings, port: int) -> str:
    """The URL at which the other workers reach this one."""
    host = settings.serve.address[0]
    given = settings.worker.advertise or (socket.gethostname() if host in ("0.0.0.0", "::") else host)
    if given.count(":") > 1 and not given.startswith("["):
        given = f"[{given}]"
    return f"http://{given}" if ":" in given.rpartition("]")[2] else f"http://{given}:{port}"
