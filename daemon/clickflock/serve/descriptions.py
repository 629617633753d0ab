"""The bodies of the routes that describe the site and its clusters. A report holds the same."""

from typing import Any, Literal

from pydantic import Field

from clickflock.insight.behaviour import Behaviour, Difference, differences
from clickflock.insight.findings import Example, Insight
from clickflock.insight.outcomes import Outcomes
from clickflock.insight.sources import Sources
from clickflock.models.roster import MAX_NAME
from clickflock.serve.answers import Body

_IN_LIST, _IN_DETAIL = (12, 24), (24, 60)
"""Example sessions, and the page views shown of each."""


class Site(Body):
    categories: list[str]
    goals: list[str]
    timed: bool
    """False for ready-made sequences, which have no times, errors or referrers."""
    outcomes: Outcomes | None
    """Null until a session has been learned."""
    sources: Sources
    behaviour: Behaviour


class Event(Body):
    event: Literal["birth", "split", "merge", "retirement"]
    cluster: int
    other: int | None
    """The cluster that a split came from, or that a merge went into."""
    time: float | None
    """Event time, in seconds since the epoch. Null for sequences."""
    sessions: int
    """Sessions learned by then."""


class Cluster(Body):
    id: int
    name: str
    generated_name: str | None
    share: float
    """Of recent sessions."""
    typical_path: list[str]
    outcomes: Outcomes | None
    """Null if none of the sampled sessions is in the cluster."""
    examples: list[Example]
    """Real recent sessions, drawn at random."""


class Clusters(Body):
    version: int
    note: str | None
    validity: dict[str, float | None]
    clusters: list[Cluster]
    """Largest first. Their shares sum to less than 1 if some sessions fit none."""
    lineage: list[Event]
    """The latest events, oldest first."""


class ClusterDetail(Cluster):
    behaviour: Behaviour
    sources: Sources
    differences: list[Difference]
    """What sets it apart from all other sessions, or from the cluster given as `against`."""
    lineage: list[Event]
    parameters: dict[str, Any]
    """What is particular to the model: a chain, a medoid and centre, or a centre path."""


class Rename(Body):
    name: str | None = Field(max_length=MAX_NAME)
    """Null or a blank brings the generated name back."""


def site(insight: Insight) -> Site:
    everyone = insight.site
    return Site(
        categories=list(insight.published.categories.names),
        goals=list(insight.sample.goals),
        timed=insight.sample.timed,
        outcomes=everyone.outcomes,
        sources=everyone.sources,
        behaviour=everyone.behaviour,
    )


def clusters(insight: Insight, name: str) -> Clusters:
    model = insight.published.models[name]
    every = [_cluster(insight, name, id, _IN_LIST) for id in model.ids]
    return Clusters(
        version=model.version,
        note=model.note,
        validity=model.validity,
        clusters=sorted(every, key=lambda cluster: -cluster.share),
        lineage=list(map(_event, model.lineage)),
    )


def cluster_detail(insight: Insight, name: str, id: int, against: int | None = None) -> ClusterDetail:
    grouping, described = insight.models[name], insight.published.models[name].describe(id)
    group, others = (
        grouping.clusters[id],
        grouping.outside(id) if against is None else grouping.clusters[against],
    )
    return ClusterDetail(
        **dict(_cluster(insight, name, id, _IN_DETAIL)),
        behaviour=group.behaviour,
        sources=group.sources,
        differences=differences(group.behaviour, others.behaviour) if len(others.rows) else [],
        lineage=list(map(_event, described["lineage"])),
        parameters=described["parameters"],
    )


def _cluster(insight: Insight, name: str, id: int, examples: tuple[int, int]) -> Cluster:
    model, group = insight.published.models[name], insight.models[name].clusters[id]
    index = model.ids.index(id)
    known = model.roster.clusters[index]
    return Cluster(
        id=id,
        name=known.name,
        generated_name=known.generated_name,
        share=model.shares[index],
        typical_path=known.typical_path,
        outcomes=group.outcomes,
        examples=group.examples(*examples),
    )


def _event(event: dict[str, Any]) -> Event:
    return Event(**event | {"time": event["time"] and event["time"] / 1000})
