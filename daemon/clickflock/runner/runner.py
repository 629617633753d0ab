"""`run` and `replay`: one source, through the pipeline, into snapshots and an export."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import partial
from typing import Self

import structlog

from clickflock.batches import Sessions, State
from clickflock.errors import UserError
from clickflock.exports.export import Export
from clickflock.exports.opening import open_export
from clickflock.models.published import Labelled
from clickflock.pipeline.modeller import Modeller
from clickflock.runner.background import Background
from clickflock.runner.feed import Feed, Progress, new_cutter, refuse_own_output
from clickflock.settings import Settings
from clickflock.sources.opening import open_sources
from clickflock.state.charter import read_charter
from clickflock.state.snapshots import Snapshots
from clickflock.state.writer import Writer

_HANDFUL = 2 << 20
"""Bytes of sessions for the learner at a time. It runs faster while its code stays in the cache."""
_HAND_OVER_EVERY, _CHORES_EVERY = 0.25, 1.0

log = structlog.get_logger()


class Runner(ExitStack):
    """The calling thread reads and cuts sessions, a second learns and exports, a third stores snapshots."""

    def __init__(self, specs: list[str], settings: Settings, follow: bool) -> None:
        super().__init__()
        self.settings, self._specs, self._follow = settings, specs, follow
        self.stop = threading.Event()
        self.modeller = Modeller(settings)
        self.state_url: str | None = None
        self.writer: Writer | None = None
        self.export: Export | None = None
        self.snapshot_at = time.monotonic() + settings.state.snapshot_every
        self._closed: list[Sessions] = []
        self._handed_at = self._chores_at = 0.0
        self._capturing = False
        self._warned: set[str] = set()

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            self._open(opened)
            self.push(opened.pop_all())
        return self

    def _open(self, opened: ExitStack) -> None:
        settings, state, key = self.settings, State(), None
        if settings.state.url:
            snapshots = opened.enter_context(closing(Snapshots(settings.state, write=True)))
            if read_charter(snapshots.store):
                raise UserError(
                    f"{snapshots.store.url} is the state of a group of workers; pass another --state"
                )
            key, state = snapshots.visitor_key(settings.secret("visitor_key")), snapshots.load() or {}
            self.state_url = snapshots.store.url
        self.cutter = new_cutter(settings, key)
        if state:
            self.cutter.restore(state.pop("cutter"))
            self.modeller.restore(state.pop("modeller"))
        else:
            self.snapshot_at = 0  # so that a crash cannot move the start that `--from` chose
        refuse_own_output(self._specs, settings)
        source = open_sources(self._specs, settings, self._follow, state.get("source"))
        self.feed = Feed(opened.enter_context(closing(source)), self.cutter, self._follow)
        if settings.export.sessions:
            self.export = opened.enter_context(
                closing(open_export(settings, self._follow, state.get("export")))
            )
        if settings.state.url:
            self.writer = opened.enter_context(closing(Writer(snapshots)))
        self.learning = opened.enter_context(closing(Background("learning")))

    def run(self, progress: Progress | None = None) -> None:
        """Read until the input ends or `stop` is set, and then store a snapshot."""
        while not (self.feed.ended or self.stop.is_set()):
            if self.export and self.export.backlogged:
                self.stop.wait(_HAND_OVER_EVERY)
            else:
                self._take(self.feed.step())
            if progress and self.feed.caught_up:
                progress.close()
            elif progress:
                progress(self.feed.source.health)
            self._keep_state()
            self._stepped()
            if self._follow and time.monotonic() > self._chores_at:
                self._do_chores()
        if self.writer:
            self._snapshot()
            self.learning.drain()
            self.writer.flush()
            self._commit(self.writer)
        else:
            self._hand_over()
        self.learning.drain()

    def _stepped(self) -> None:
        """Called after each chunk, and each wait for one."""

    def finish(self) -> None:
        """Close and learn what is open. The stored state keeps it open, for a later run to continue."""
        self._take(self.cutter.finish())
        self._hand_over()
        self._learn(self.modeller.finish)
        self.learning.drain()

    def _take(self, batches: Iterable[Sessions]) -> None:
        for sessions in filter(len, batches):
            self._closed.append(sessions)
            if sum(part.rows.nbytes + part.pages.nbytes for part in self._closed) >= _HANDFUL:
                self._hand_over()
        if time.monotonic() - self._handed_at > _HAND_OVER_EVERY:
            self._hand_over()

    def _hand_over(self) -> None:
        if self._closed:
            sessions, self._closed = Sessions.joined(self._closed), []
            if self._follow:
                self.cutter.sessionizer.remember(sessions)
            self._learn(partial(self.modeller.learn, sessions))
        self._handed_at = time.monotonic()

    def _learn(self, work: Callable[[], list[Labelled]]) -> None:
        def job() -> None:
            for labelled in work():
                if self.export:
                    self.export.write(labelled)

        self.learning.post(job)

    def _do_chores(self) -> None:
        self._chores_at = time.monotonic() + _CHORES_EVERY
        self.learning.check()
        if self.feed.caught_up and not self.learning.busy:
            self._learn(self.modeller.hurry)
        for warning in set(self.cutter.totals().warnings) - self._warned:
            self._warned.add(warning)
            log.warning(warning)

    def _keep_state(self) -> None:
        if writer := self.writer:
            if writer.superseded:
                writer.flush()  # raises, naming the cause
            self._commit(writer)
            is_free = not (self._capturing or writer.busy or self.cutter.intake.parser.pending)
            if is_free and time.monotonic() >= self.snapshot_at:
                self._snapshot()

    def _commit(self, writer: Writer) -> None:
        if stored := writer.stored():
            self.feed.source.committed(stored["source"])
            if self.export:
                self.learning.post(partial(self.export.committed, stored["export"]))

    def _snapshot(self) -> None:
        """Capture this thread's state now, and the learner's once it has had the same sessions."""
        self._hand_over()
        self._capturing, self.snapshot_at = True, time.monotonic() + self.settings.state.snapshot_every
        state = {"source": self.feed.source.state(), "cutter": self.cutter.state()}
        self.learning.post(partial(self._complete, state, self.cutter.totals().model_dump()))

    def _complete(self, state: State, summary: State) -> None:
        assert self.writer is not None
        state |= {"settings": self.settings.lasting(), "modeller": self.modeller.state()}
        state["export"] = self.export.state() if self.export else None
        summary["clusters"] = {name: len(model.ids) for name, model in self.modeller.published.models.items()}
        self.writer.submit(state, summary, self.export.sync if self.export else None)
        self._capturing = False
