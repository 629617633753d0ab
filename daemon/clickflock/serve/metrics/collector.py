"""Builds the series of the table at each scrape, so that nothing outlives what it describes."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.metrics_core import Metric as Family
from prometheus_client.registry import Collector

from clickflock.serve.metrics.scrape import Scrape
from clickflock.serve.metrics.table import OWN, SHARED, Metric
from clickflock.serve.metrics.timing import BOUNDS, Latencies
from clickflock.serve.service import Service

Labels = tuple[str, ...]


class ServiceCollector(Collector):
    def __init__(self, service: Service, latencies: Latencies) -> None:
        self._service, self._latencies = service, latencies
        # A state's totals step back to the last snapshot after a crash. Prometheus would take that for a
        # reset and count the whole total again, so a process counts from where it started.
        first = Scrape(service, latencies)
        self._start = {metric.name: _values(metric, first) for metric in OWN if metric.kind == "counter"}

    def collect(self) -> Iterator[Family]:
        scrape = Scrape(self._service, self._latencies)
        for metric in (*OWN, *SHARED):
            if values := _values(metric, scrape):
                yield _family(metric, values, self._start.get(metric.name, {}))


def _values(metric: Metric, scrape: Scrape) -> dict[Labels, Any]:
    """Without those that are undefined."""
    return {
        tuple(map(str, labels)): value
        for *labels, value in metric.read(scrape)
        if metric.kind == "histogram" or (value is not None and math.isfinite(value))
    }


def _family(metric: Metric, values: dict[Labels, Any], start: dict[Labels, float]) -> Family:
    name, names = f"clickflock_{metric.name}", metric.labels.split()
    if metric.kind == "histogram":
        histogram = HistogramMetricFamily(name, metric.help, labels=names)
        for labels, (*counts, seconds) in values.items():
            buckets = zip((*map(str, BOUNDS), "+Inf"), accumulate(counts), strict=True)
            histogram.add_metric(labels, list(buckets), seconds)
        return histogram
    family = (CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily)(
        name, metric.help, labels=names
    )
    for labels, value in values.items():
        family.add_metric(labels, max(value - start[labels], 0) if labels in start else value)
    return family
