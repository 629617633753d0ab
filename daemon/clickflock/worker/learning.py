"""The owner of the sessions topic learns the models, exports the sessions and publishes."""

import time
from concurrent.futures import Future
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from clickflock.batches import Sessions, State
from clickflock.models.learner import BATCH
from clickflock.pipeline.modeller import Modeller
from clickflock.runner.background import Background
from clickflock.runner.pulse import Pulse
from clickflock.shuffle.gatherer import Gatherer
from clickflock.sources.kafka.client import Fetched
from clickflock.worker.exporting import Exporting
from clickflock.worker.notices import Stamp
from clickflock.worker.publisher import Publisher
from clickflock.worker.role import Role

_HURRY_EVERY, _EMPTY_EVERY = 1.0, 10.0
"""Seconds, once all is caught up: between partial batches, and that a session may wait for its turn."""


class Learning(Role):
    """Fits run on a thread of their own. While that is busy, sessions wait in the gatherer, then in Kafka."""

    kind = "learner"

    def _open(self, state: State | None, opened: ExitStack) -> None:
        settings, charter = self.context.settings, self.context.charter
        self._gatherer, self._modeller = Gatherer(charter.id, charter.shards), Modeller(settings)
        if state:
            self._gatherer.restore(state["gatherer"])
            self._modeller.restore(state["modeller"])
        self._exporting = opened.enter_context(closing(Exporting(settings, state and state["exporting"])))
        self.keeps_over_a_rebalance = not settings.export.sessions  # the next owner needs the file
        self._wanted |= self._exporting.is_new
        self._thread = opened.enter_context(closing(Background("learning")))
        self._publisher, self._pulse = Publisher(self.context, self.sender), Pulse(self._modeller)
        self._hurried_at = self._emptied_at = time.monotonic()
        self._recent = 0

    def _take(self, fetched: Fetched) -> int:
        for record in fetched.values:
            self._gatherer.take(record)
        return 0

    @property
    def must_wait(self) -> bool:
        return self._gatherer.full

    @property
    def _is_live(self) -> bool:
        return self._gatherer.live and self.lag <= 4 * self.context.charter.shards

    def tick(self) -> None:
        self._thread.check()
        self._publisher.send()
        if self._thread.busy or self._exporting.backlogged:
            return
        live, now = self._is_live, time.monotonic()
        everything = live and now - self._emptied_at > _EMPTY_EVERY
        if everything or not live:
            self._emptied_at = now
        sessions, hurry = self._gatherer.release(everything), False
        self._recent += len(sessions or ())
        if now - self._hurried_at >= _HURRY_EVERY:
            hurry, self._hurried_at, self._recent = live and self._recent < BATCH // 2, now, 0
        self._pulse.take(self._gatherer, live, self._thread)
        self._thread.post(partial(self._learn, sessions, hurry))

    def _learn(self, sessions: Sessions | None, hurry: bool) -> None:
        modeller = self._modeller
        self._exporting.write(modeller.learn(sessions) if sessions else [])
        self._exporting.write(modeller.hurry() if hurry else [])
        self._publisher.offer(
            published=modeller.published, sample=modeller.insight.sample, live=self._pulse.watch.live
        )

    def rename(self, model: str, cluster: int, name: str | None) -> "Future[Stamp]":
        """Any thread may call this. Gives the stamp of the models that have the name."""

        def job() -> Stamp:
            self._modeller.learner.rename(model, cluster, name)
            self._publisher.offer(urgent=True, published=self._modeller.published)
            self._wanted = True
            return self.context.shelf.stamps["published"]

        return self._thread.ask(job)

    def _capture(self, head: State) -> None:
        self._thread.post(partial(self._complete, head, self._gatherer.state()))

    def _complete(self, head: State, gatherer: State) -> None:
        modeller, received = self._modeller, sum(count for _, count in gatherer["inbox"]["next"])
        stage = {"gatherer": gatherer, "modeller": modeller.state(), "exporting": self._exporting.state()}
        clusters = {name: len(model.ids) for name, model in modeller.published.models.items()}
        head |= {"settings": self.context.settings.lasting()}
        self._submit(head, stage, {"sessions": received, "clusters": clusters}, self._exporting.sync)

    def stored(self) -> State | None:
        if state := super().stored():
            self._thread.post(partial(self._exporting.committed, state["stage"]["exporting"]))
        return state

    def flush(self) -> None:
        self._thread.drain()
        super().flush()

    def _condition(self) -> dict[str, Any]:
        return {"caught_up": self._is_live, "faults": self._exporting.faults}
