"""One look at the service, in the shapes that the table of metrics reads."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from clickflock.models.published import PublishedModel
from clickflock.serve.metrics.timing import Latencies
from clickflock.serve.service import Service

Rows = Iterable[tuple[Any, ...]]
"""Each row is a series: its labels' values, and then its own, which is None where it is undefined."""


class Scrape:
    def __init__(self, service: Service, latencies: Latencies) -> None:
        self.settings, self.status, self.published = service.settings, service.status(), service.published
        self.latencies = [(*labels, list(row)) for labels, row in list(latencies.items())]

    def models(self, value: Callable[[PublishedModel], float | None]) -> Rows:
        return ((name, value(model)) for name, model in self.published.models.items())

    def clusters(self, values: Callable[[PublishedModel], Iterable[object]]) -> Rows:
        for name, model in self.published.models.items():
            yield from ((name, *pair) for pair in zip(model.ids, values(model), strict=True))


def counts(counted: Mapping[str, int], known: Iterable[str | None]) -> Rows:
    """With a 0 for what has not happened yet, since Prometheus cannot see a series' first rise."""
    return (dict.fromkeys(filter(None, known), 0) | dict(counted)).items()
