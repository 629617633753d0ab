"""What the learner has published, as every worker serves it."""

import threading
from typing import Any

from clickflock.batches import State
from clickflock.insight.findings import Insight
from clickflock.insight.live import Live
from clickflock.insight.sample import Sample
from clickflock.models.published import Published
from clickflock.pipeline.modeller import Modeller
from clickflock.settings import Settings
from clickflock.worker.notices import Stamp

_TYPES: dict[str, Any] = {"published": Published, "sample": Sample, "live": Live}


class Shelf:
    """Any thread may use it. An item is only ever replaced by one with a later stamp."""

    def __init__(self, settings: Settings) -> None:
        self._insight = Modeller(settings).insight
        self.published, self.sample, self.live = self._insight.published, self._insight.sample, Live()
        self.stamps: dict[str, Stamp] = {}
        self._changed = threading.Condition()

    @property
    def insight(self) -> Insight:
        insight, sample, published = self._insight, self.sample, self.published
        if insight.sample is not sample or insight.published is not published:
            insight = self._insight = Insight(sample, published)
        return insight

    def lacks(self, name: str, stamp: Stamp) -> bool:
        return self.stamps.get(name, (0, 0)) < stamp

    def put(self, name: str, stamp: Stamp, item: object) -> None:
        with self._changed:
            if self.lacks(name, stamp):
                setattr(self, name, item)
                self.stamps = self.stamps | {name: stamp}
                self._changed.notify_all()

    def message(self, name: str) -> State:
        with self._changed:
            item, stamp = getattr(self, name), self.stamps[name]
        return {"name": name, "stamp": stamp, "item": item.state()}

    def receive(self, message: State) -> None:
        name, stamp = message["name"], tuple(message["stamp"])
        if self.lacks(name, stamp):
            self.put(name, stamp, _TYPES[name].restored(message["item"]))

    def wait_for(self, name: str, stamp: Stamp, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self.lacks(name, stamp), timeout)
