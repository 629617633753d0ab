"""Every metric: what `/metrics` is built from, and docs/metrics.md too."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Literal, NamedTuple

from clickflock.batches import CLOSINGS, ROBOTS
from clickflock.serve.metrics.scrape import Rows, Scrape, counts
from clickflock.sessions.screening import DROPS


class Metric(NamedTuple):
    name: str
    """After `clickflock_`."""
    labels: str
    help: str
    read: Callable[[Scrape], Rows]

    @property
    def kind(self) -> Literal["counter", "gauge", "histogram"]:
        if self.name.endswith("_total"):
            return "counter"
        return "histogram" if self.name.startswith("http_") else "gauge"


def _score(name: str, key: str, help: str) -> Metric:
    return Metric(name, "model", help, lambda s: s.models(lambda model: model.validity.get(key)))


def _outcome(name: str, key: str, help: str) -> Metric:
    return Metric(name, "model cluster", help, lambda s: ((*at, getattr(o, key)) for *at, o in s.outcomes))


# fmt: off
OWN = (
    Metric("build_info", "version", "Always 1.", lambda s: [(version("clickflock"), 1)]),
    Metric("caught_up", "", "1 once all that was in the sources at the start has been read.",
           lambda s: [(s.status.caught_up,)]),
    Metric("faults", "", "How many of the sources, the snapshots and the export are failing now.",
           lambda s: [(len(s.status.faults),)]),
    Metric("warnings", "", "Warnings about the set-up, whose text is in /v1/status.",
           lambda s: [(len(s.status.warnings),)]),
    Metric("lines_total", "outcome", "Lines read. The outcome is page_view, or the reason for the drop.",
           lambda s: counts({"page_view": s.own.page_views} | s.own.dropped,
                            (*DROPS, "unparsed", "too_long"))),
    Metric("late_hits_total", "", "Hits that came more than the lateness out of order. They are still used.",
           lambda s: [(s.own.late,)]),
    Metric("event_time_seconds", "", "The log's clock, since the epoch.", lambda s: [(s.status.event_time,)]),
    Metric("source_lag", "source unit", "Bytes or records that are there and not yet read.",
           lambda s: ((source.name, source.unit, source.lag) for source in s.status.sources)),
    Metric("source_failing", "source", "1 while the source cannot be read.",
           lambda s: ((source.name, bool(source.fault)) for source in s.status.sources)),
    Metric("source_lost_total", "source unit", "Bytes or records that were gone before they could be read.",
           lambda s: ((source.name, source.unit, source.lost) for source in s.status.sources)),
    Metric("open_sessions", "", "Sessions that are not closed yet.", lambda s: [(s.own.open_sessions,)]),
    Metric("sessions_closed_total", "", "Closed sessions, robots' too.", lambda s: [(s.own.sessions,)]),
    Metric("session_closings_total", "cause", "Closed sessions by cause. Any but timeout is a limit.",
           lambda s: counts(s.own.closed_by, CLOSINGS)),
    Metric("robot_sessions_total", "sign", "Closed sessions that behaved like robots.",
           lambda s: counts(s.own.robots, ROBOTS)),
    Metric("snapshot_age_seconds", "", "Since a snapshot was last stored or, before that, since the start.",
           lambda s: [(s.status.snapshot and s.status.snapshot.age_seconds,)]),
    Metric("snapshot_interval_seconds", "", "The setting state.snapshot_every.",
           lambda s: [(s.settings.state.snapshot_every,)]),
    Metric("snapshot_failures_total", "", "Failed attempts to store a snapshot.",
           lambda s: [(s.status.snapshot and s.status.snapshot.failures,)]),
    Metric("worker_inputs", "", "The log's partitions that this worker parses.",
           lambda s: s.worker(lambda w: len(w.inputs))),
    Metric("worker_shards", "", "The shards whose sessions this worker keeps.",
           lambda s: s.worker(lambda w: len(w.shards))),
    Metric("worker_learner", "", "1 on the worker that learns.", lambda s: s.worker(lambda w: w.learner)),
    Metric("http_request_duration_seconds", "route code",
           "Time to answer. The route is its template, or other for a refused or unknown one.",
           lambda s: s.latencies),
)
"""What a process says of its own work. Its counters start at 0 with it."""

SHARED = (
    Metric("warming_up", "", "1 until there have been enough sessions to find clusters.",
           lambda s: [(s.published.warming_up,)]),
    Metric("model_clusters", "model", "The number of clusters.", lambda s: s.models(lambda m: len(m.ids))),
    Metric("model_version", "model", "Rises whenever the model changes.",
           lambda s: s.models(lambda m: m.version)),
    Metric("model_events_total", "model event", "Births, splits, merges and retirements of clusters.",
           lambda s: ((name, *row) for name, m in s.published.models.items() for row in m.events.items())),
    Metric("cluster_info", "model cluster name", "Always 1. It gives the name for a cluster's id.",
           lambda s: ((*row, 1) for row in s.clusters(lambda m: m.names))),
    Metric("cluster_share_ratio", "model cluster", "The share of closed sessions, the older counting less.",
           lambda s: s.clusters(lambda m: m.shares)),
    _outcome("cluster_mean_page_views", "mean_length", "The mean length of a session."),
    _outcome("cluster_median_duration_seconds", "median_seconds", "First view to last, without bounces."),
    _outcome("cluster_bounce_ratio", "bounce_rate", "The share of sessions with one page view."),
    _outcome("cluster_error_ratio", "error_rate", "The share of sessions that were answered 4xx or 5xx."),
    Metric("cluster_conversion_ratio", "model cluster goal", "The share that viewed a page of the goal.",
           lambda s: ((name, id, c.goal, c.rate) for name, id, o in s.outcomes for c in o.conversions)),
    Metric("cluster_live_share_ratio", "model cluster", "The share of the active sessions.",
           Scrape.live_shares),
    Metric("live_sessions", "", "People's sessions with a view in the last five minutes, up to 2,000.",
           lambda s: [(s.live.sessions,)]),
    Metric("live_error_ratio", "", "The share of the active sessions that were answered 4xx or 5xx.",
           lambda s: [(s.live.error_rate,)]),
    Metric("shift", "model", "Drift of the active sessions from earlier ones. From 1, it is large and sure.",
           lambda s: ((name, model.shift) for name, model in s.live.models.items())),
    Metric("shift_cause", "model measure cluster when",
           "The measure that moved most (share, error_rate or misfit): its usual value, and now.",
           Scrape.changes),
    _score("step_surprise", "bits_per_step", "markov: running bits to predict a step. Lower is better."),
    _score("single_chain_surprise", "single_chain_bits_per_step", "markov: the same for one chain."),
    _score("view_surprise", "bits_per_view", "fuzzy, paths: bits to name a page view, given its cluster."),
    _score("unassigned_ratio", "unassigned", "fuzzy, paths: the share of recent sessions in no cluster."),
    _score("fuzzy_error_index", "error_index", "The error index, per session. Lower is better."),
    _score("fuzzy_fukuyama_sugeno", "fukuyama_sugeno", "Fukuyama-Sugeno, per session. Lower is better."),
    _score("fuzzy_xie_beni", "xie_beni", "Xie-Beni. Lower is better."),
    _score("fuzzy_zahid_sc", "zahid_sc", "Zahid's SC. Higher is better."),
    _score("path_spread", "spread", "The mean distance from a session to its centre path."),
)
"""What follows from the published model, and so is the same on every worker."""
# fmt: on
