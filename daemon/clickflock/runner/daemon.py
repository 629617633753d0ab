"""`run`: a runner that follows its sources and answers over HTTP."""

import gc
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import structlog
from starlette.types import ASGIApp

from clickflock.insight.findings import Insight
from clickflock.insight.live import Live
from clickflock.models.published import Published
from clickflock.runner.feed import Progress
from clickflock.runner.pulse import Pulse
from clickflock.runner.rehearsal import rehearse
from clickflock.runner.runner import Runner
from clickflock.serve.app import make_app
from clickflock.serve.server import bind, serving, url_of
from clickflock.serve.service import Unavailable
from clickflock.serve.status import SnapshotStatus, Status, summary_of
from clickflock.sessions.cleaner import Cleaner
from clickflock.sessions.sessionizer import Found
from clickflock.settings import Settings


@contextmanager
def answering(app: ASGIApp, listener: socket.socket, settings: Settings, state: str | None) -> Iterator[None]:
    """Serve, once the kernels are loaded."""
    rehearse(settings)
    with serving(app, listener):
        structlog.get_logger().info("serving", url=url_of(listener), state=state)
        # A request should not wait long for the interpreter, nor for a scan of every module.
        sys.setswitchinterval(0.0002)
        gc.freeze()
        yield


class Daemon(Runner):
    """The `Service` of a single process."""

    def __init__(self, specs: list[str], settings: Settings) -> None:
        super().__init__(specs, settings, follow=True)
        self._started = time.time()
        self._pulse = Pulse(self.modeller)

    def serve(self, progress: Progress | None = None) -> None:
        """Open the state and the sources, and work until `stop` is set."""
        settings = self.settings
        with bind(settings) as listener, self, answering(make_app(self), listener, settings, self.state_url):
            self.run(progress)

    def _stepped(self) -> None:
        self._pulse.take(self.cutter.sessionizer, self.feed.caught_up, self.learning)

    @property
    def insight(self) -> Insight:
        return self.modeller.insight

    @property
    def live(self) -> Live:
        return self._pulse.watch.live

    @property
    def published(self) -> Published:
        return self.modeller.published

    @property
    def cleaner(self) -> Cleaner:
        return self.cutter.intake.cleaner

    async def look_up(self, visitor: int, start: int = 0) -> Found | None:
        if not self.feed.caught_up:
            raise Unavailable("still catching up with the log")
        sessionizer = self.cutter.sessionizer
        return sessionizer.find(visitor, start) if start else sessionizer.current(visitor)

    def status(self) -> Status:
        sources, writer, export = self.feed.source.health(), self.writer, self.export
        faults = [*(source.fault for source in sources), writer and writer.fault, export and export.fault]
        snapshot = None
        if writer:
            age = time.time() - (writer.last_success or self._started)
            snapshot = SnapshotStatus(age_seconds=age, failures=writer.failures, fault=writer.fault)
        return Status(
            **dict(summary_of(self.cutter.totals(), self.published)),
            caught_up=self.feed.caught_up,
            event_time=self.cutter.sessionizer.now / 1000 or None,
            sources=sources,
            snapshot=snapshot,
            faults=[fault for fault in faults if fault],
        )

    def rename(self, model: str, cluster: int, name: str | None) -> None:
        self.learning.ask(partial(self.modeller.learner.rename, model, cluster, name)).result()
        self.snapshot_at = 0
