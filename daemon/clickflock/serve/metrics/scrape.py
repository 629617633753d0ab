"""One look at the service, in the shapes that the table of metrics reads."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

from clickflock.insight.outcomes import Outcomes
from clickflock.models.published import PublishedModel
from clickflock.serve.metrics.timing import Latencies
from clickflock.serve.service import Service
from clickflock.serve.status import WorkerStatus

Rows = Iterable[tuple[Any, ...]]
"""Each row is a series: its labels' values, and then its own, which is None where it is undefined."""


class Scrape:
    def __init__(self, service: Service, latencies: Latencies) -> None:
        self._service = service
        self.settings, self.published, self.live = service.settings, service.published, service.live.now
        self.status = service.status()
        self.own = self.status.worker.own if self.status.worker else self.status
        self.latencies = [(*labels, list(row)) for labels, row in list(latencies.items())]

    def worker(self, value: Callable[[WorkerStatus], int]) -> Rows:
        return [(value(self.status.worker),)] if self.status.worker else []

    def models(self, value: Callable[[PublishedModel], float | None]) -> Rows:
        return ((name, value(model)) for name, model in self.published.models.items())

    def clusters(self, values: Callable[[PublishedModel], Iterable[object]]) -> Rows:
        for name, model in self.published.models.items():
            yield from ((name, *pair) for pair in zip(model.ids, values(model), strict=True))

    @cached_property
    def outcomes(self) -> list[tuple[str, int, Outcomes]]:
        insight = self._service.insight
        return self._of_present_clusters({name: insight.outcomes(name) for name in insight.models})

    def live_shares(self) -> Rows:
        return self._of_present_clusters({name: model.shares for name, model in self.live.models.items()})

    def changes(self) -> Rows:
        for name, model in self.live.models.items():
            if change := model.change:
                cause = name, change.measure, change.cluster or ""
                yield from ((*cause, "usual", change.usual), (*cause, "now", change.now))

    def _of_present_clusters(self, values: Mapping[str, Mapping[int, Any]]) -> list[tuple[str, int, Any]]:
        """A reading can be a little older than the models."""
        return [
            (name, id, values[name][id])
            for name, model in self.published.models.items()
            for id in model.ids
            if id in values.get(name, ())
        ]


def counts(counted: Mapping[str, int], known: Iterable[str | None]) -> Rows:
    """With a 0 for what has not happened yet, since Prometheus cannot see a series' first rise."""
    return (dict.fromkeys(filter(None, known), 0) | dict(counted)).items()
