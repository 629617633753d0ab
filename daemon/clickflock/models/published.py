"""What readers see of the models. Nothing here changes once it is built, so any thread may use it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from clickflock.batches import Sessions, State
from clickflock.compiled import Bytes, Floats, Ints
from clickflock.models.coded import Coded
from clickflock.models.contract import Model, family
from clickflock.models.roster import Roster
from clickflock.site.categories import Categories


def coded(sessions: Sessions, categories: Categories) -> Coded:
    return Coded.of(sessions, categories.encode(sessions.pages, sessions.book), len(categories))


def people(sessions: Sessions) -> Sessions:
    robots = sessions.rows["robot"] != 0
    return sessions[~robots] if robots.any() else sessions


@dataclass(frozen=True)
class PublishedModel:
    """`ids`, `names`, `shares` and the columns of `memberships` are in the same order."""

    model: Model | None
    """None while warming up."""
    categories: Categories
    roster: Roster
    sizes: Floats
    version: int
    measure: Callable[[Model], dict[str, float]]
    """Works out the running validity."""

    @property
    def ids(self) -> tuple[int, ...]:
        return self.roster.ids

    @property
    def names(self) -> tuple[str, ...]:
        return self.roster.names

    @cached_property
    def shares(self) -> tuple[float, ...]:
        """Of recent sessions. They sum to less than 1 if some sessions fit no cluster."""
        return tuple((self.sizes[1:] / max(self.sizes.sum(), 1e-9)).tolist())

    @property
    def note(self) -> str | None:
        return None if self.model is None else self.model.note

    @property
    def lineage(self) -> tuple[State, ...]:
        """Oldest first; each has `event`, `cluster`, `other`, `time` (ms or None) and `sessions` learned."""
        return self.roster.lineage

    @property
    def events(self) -> dict[str, int]:
        """Totals of `birth`, `split`, `merge` and `retirement`."""
        return self.roster.events

    @cached_property
    def validity(self) -> dict[str, float]:
        return {} if self.model is None else self.measure(self.model)

    def describe(self, id: int) -> dict[str, Any]:
        """Ready for JSON. Raises KeyError for an id that is not among `ids`."""
        if self.model is None or id not in self.ids:
            raise KeyError(id)
        index = self.ids.index(id)
        cluster = self.roster.clusters[index]
        return {
            "id": id,
            "name": cluster.name,
            "generated_name": cluster.generated_name,
            "share": self.shares[index],
            "typical_path": cluster.typical_path,
            "mean_length": cluster.mean_length,
            "one_page_share": cluster.one_page_share,
            "lineage": [event for event in self.lineage if id in (event["cluster"], event["other"])],
            "parameters": self.model.parameters(index, self.categories),
        }

    def score(self, sessions: Sessions) -> dict[str, float]:
        """The validity scores on closed sessions, without the robots."""
        batch = coded(people(sessions), self.categories)
        return {} if self.model is None or not len(batch) else self.model.score(batch)

    def memberships(self, sessions: Sessions, open: bool = False) -> Floats:
        """[session, cluster]. A row sums to 1, or is all 0 if no cluster fits."""
        if self.model is None:
            return np.zeros((len(sessions), 0))
        return self.model.memberships(coded(sessions, self.categories), open)

    def labels(self, batch: Coded, open: bool) -> Ints:
        if self.model is None:
            return np.full(len(batch), -1)
        memberships = self.model.memberships(batch, open)
        return np.where(memberships.any(1), np.array(self.ids)[memberships.argmax(1)], -1)

    def answers(self, batch: Coded, open: bool) -> list[State]:
        if self.model is None:
            return [self._answer([]) for _ in range(len(batch))]
        memberships, extras = self.model.answered(batch, open, self.categories.names)
        answers = [self._answer(row) for row in memberships.tolist()]
        for answer, extra in zip(answers, extras, strict=False):
            answer.update(extra)
        return answers

    def _answer(self, memberships: list[float]) -> State:
        roster, top = self.roster, max(memberships, default=0)
        best = memberships.index(top) if top else None
        return {
            "cluster": None if best is None else roster.ids[best],
            "name": None if best is None else roster.names[best],
            "memberships": dict(zip(roster.keys, memberships, strict=True)),
            "version": self.version,
        }

    def state(self) -> State:
        return {
            "model": None if self.model is None else self.model.state(),
            "roster": self.roster.state(),
            "sizes": self.sizes,
            "version": self.version,
            "validity": self.validity,
        }

    @classmethod
    def restored(cls, name: str, categories: Categories, state: State) -> Self:
        model = state["model"] and family(name).restored(state["model"])
        roster, validity = Roster.restored(state["roster"]), state["validity"]
        return cls(model, categories, roster, state["sizes"], state["version"], lambda _: validity)


@dataclass(frozen=True)
class Published:
    categories: Categories
    models: dict[str, PublishedModel]
    """Every enabled family."""

    @cached_property
    def warming_up(self) -> bool:
        return all(published.model is None for published in self.models.values())

    def label(self, sessions: Sessions, open: bool = False) -> "Labelled":
        return Labelled(sessions, self.categories.encode(sessions.pages, sessions.book), self, open)

    def answer(self, sessions: Sessions, open: bool) -> list[State]:
        """What every model says of each session, ready for JSON."""
        batch, names = coded(sessions, self.categories), self.categories.names
        viewed, offsets = [names[code] for code in batch.codes.tolist()], batch.offsets.tolist()
        said = [(name, model.answers(batch, open)) for name, model in self.models.items()]
        return [
            {
                "categories": viewed[offsets[i] : offsets[i + 1]],
                "warming_up": self.warming_up,
                "models": {name: answers[i] for name, answers in said},
            }
            for i in range(len(batch))
        ]

    def state(self) -> State:
        models = {name: model.state() for name, model in self.models.items()}
        return {"categories": self.categories.state(), "order": list(models), "models": models}

    @classmethod
    def restored(cls, state: State) -> Self:
        categories, models = Categories.restored(state["categories"]), state["models"]
        return cls(
            categories,
            {name: PublishedModel.restored(name, categories, models[name]) for name in state["order"]},
        )


@dataclass(frozen=True)
class Labelled:
    """Sessions with the models that go with them."""

    sessions: Sessions
    categories: Bytes
    """The category of each page view: an index into `published.categories.names`."""
    published: Published
    open: bool = False
    _labels: dict[str, Ints] = field(default_factory=dict, repr=False)

    def labels(self, name: str) -> Ints:
        """Each session's cluster id in one model; -1 for a robot or if no cluster fits."""
        if name not in self._labels:
            batch = Coded.of(self.sessions, self.categories, len(self.published.categories))
            labels = self.published.models[name].labels(batch, self.open)
            self._labels[name] = np.where(self.sessions.rows["robot"] != 0, -1, labels)
        return self._labels[name]
