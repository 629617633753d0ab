"""The sample, read by the published models. Everything is worked out when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Floats, Ints
from clickflock.insight.behaviour import Behaviour, behaviour
from clickflock.insight.history import History, history
from clickflock.insight.outcomes import Outcomes, outcomes
from clickflock.insight.records import record
from clickflock.insight.sample import Sample
from clickflock.insight.sources import Origins, Sources
from clickflock.models.coded import Coded
from clickflock.models.published import Published, coded

_CHOICE = 25
"""Examples are drawn from this many times as many of a group's latest sessions."""


@record
class Example:
    categories: list[str]
    """Of its first page views."""
    page_views: int


@dataclass(frozen=True)
class Evidence:
    """What all groups share."""

    sample: Sample
    published: Published

    @cached_property
    def batch(self) -> Coded:
        return coded(self.sample.sessions, self.published.categories)

    @cached_property
    def origins(self) -> Origins:
        return Origins(self.sample.sessions)


@dataclass(frozen=True)
class Group:
    """Some of the sampled sessions; perhaps none."""

    evidence: Evidence
    rows: Ints

    @cached_property
    def _weights(self) -> Floats:
        weights = self.evidence.sample.weights[self.rows]
        return weights / (float(weights.sum()) or 1.0)

    @cached_property
    def outcomes(self) -> Outcomes | None:
        """None for an empty group."""
        return outcomes(self.evidence.sample, self.rows, self._weights) if len(self.rows) else None

    @cached_property
    def sources(self) -> Sources:
        return self.evidence.origins.of(self.rows, self._weights)

    @cached_property
    def behaviour(self) -> Behaviour:
        members = self.evidence.batch.take(self.rows).weighted(self._weights)
        whole = members.lengths == self.evidence.sample.marks["length"][self.rows]
        return behaviour(members, whole, self.evidence.published.categories.names)

    def drawn(self, count: int) -> Ints:
        """The rows of a fair draw of recent sessions, newest first. It changes little as others come."""
        sample = self.evidence.sample
        even = self.rows[sample.even[self.rows]]
        recent = (even if len(even) else self.rows)[-_CHOICE * count :]
        luck = sample.marks["expiry"][recent] - np.maximum(sample.marks["born"][recent], sample.bar)
        return np.sort(recent[np.argsort(-luck, kind="stable")[:count]])[::-1]

    def examples(self, count: int, longest: int) -> list[Example]:
        rows, names = self.drawn(count), self.evidence.published.categories.names
        shown, lengths = self.evidence.batch.take(rows, longest), self.evidence.sample.marks["length"][rows]
        return [
            Example([names[code] for code in codes.tolist()], length)
            for codes, length in zip(
                np.split(shown.codes, shown.offsets[1:-1]), lengths.tolist(), strict=False
            )
        ]


@dataclass(frozen=True)
class Grouping:
    """The sample as one model divides it."""

    evidence: Evidence
    name: str

    @cached_property
    def _labels(self) -> Ints:
        model, batch = self.evidence.published.models[self.name].model, self.evidence.batch
        return np.full(len(batch), -1) if model is None else model.assess(batch).labels

    @cached_property
    def clusters(self) -> dict[int, Group]:
        """By id."""
        ids = self.evidence.published.models[self.name].ids
        return {id: Group(self.evidence, np.flatnonzero(self._labels == at)) for at, id in enumerate(ids)}

    def outside(self, id: int) -> Group:
        index = self.evidence.published.models[self.name].ids.index(id)
        return Group(self.evidence, np.flatnonzero(self._labels != index))

    @cached_property
    def history(self) -> History:
        evidence, published = self.evidence, self.evidence.published.models[self.name]
        if published.model is None:
            return History("time", [], {})
        return history(evidence.sample, evidence.batch, published.model, published.ids, self._labels)


@dataclass(frozen=True)
class Insight:
    """Immutable, so any thread may use it."""

    sample: Sample
    published: Published

    @cached_property
    def site(self) -> Group:
        return Group(Evidence(self.sample, self.published), np.arange(len(self.sample.marks)))

    @cached_property
    def models(self) -> dict[str, Grouping]:
        return {name: Grouping(self.site.evidence, name) for name in self.published.models}

    def outcomes(self, model: str) -> dict[int, Outcomes]:
        """By cluster id. A cluster with no sampled session is left out."""
        return {id: group.outcomes for id, group in self.models[model].clusters.items() if group.outcomes}

    def state(self) -> State:
        return {"sample": self.sample.state(), "published": self.published.state()}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(Sample.restored(state["sample"]), Published.restored(state["published"]))
