"""What a model family implements to get the life cycle: ids, names, a cluster count, forgetting.

A family is a module `clickflock.models.NAME` whose `MODEL` is a subclass of `Model`. The life cycle builds
its moves from the methods below, and keeps those that lower `assess().losses` on unseen sessions:

    split j        take(the others).joined(fitted(members of j, 2))
    merge i, j     take(the others).joined(fitted(members of both, 1))
    birth          joined(fitted(the worst explained sessions, 1))
    retire j       take(the others)
"""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.random import Generator

from clickflock.batches import State
from clickflock.compiled import Floats, Ints
from clickflock.models.coded import Coded
from clickflock.settings import Settings
from clickflock.site.categories import Categories

NONE = np.empty(0, np.int64)
"""To `take` no clusters, or no sessions."""
LABELS_ONLY = np.empty((0, 0))
"""In place of the memberships that a kernel would fill."""


class Assessment(NamedTuple):
    """How a model sees closed sessions: an entry for each, whatever its weight in the batch."""

    labels: Ints
    """The index of the best cluster, or -1 if none fits."""
    losses: Floats
    """Finite, and lower for a better fit. An unassigned session costs no less than it would as a member."""
    sizes: Floats
    """What losses are counted per: the steps of a chain, the weight of a vector, or 1."""


class Model(ABC):
    """Clusters 0 to len - 1. Immutable, so any thread may read it; it knows nothing of ids or names.

    A `sample` is never empty, holds at most some 20,000 sessions of bounded length, and is already decayed:
    its weights are multiplicities. A `batch` may be empty, and may hold huge sessions and unseen pages.
    """

    streams: ClassVar[bool] = False
    """True if `learned` keeps the model current. Otherwise each review calls `refined` on the sample."""

    by_pages: bool = False
    """True if the model reads `Coded.pages`, so that sessions with equal categories must not be pooled."""

    note: str | None = None
    """A remark that a reader of the clusters should see."""

    @classmethod
    @abstractmethod
    def blank(cls, settings: Settings, sample: Coded, rng: Generator) -> Self:
        """A model of no clusters, with what all clusters share: settings, page weights, a prior."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def fitted(self, sample: Coded, count: int, rng: Generator, thorough: bool = False) -> Self:
        """`count` new clusters for these sessions alone, in this model's space, without its own clusters.

        Fewer, even none, if the sessions cannot tell that many apart. A proposal (one or two clusters, for
        a part of the sample) should take under a millisecond; a `thorough` fit is made once.
        """

    @abstractmethod
    def refined(self, sample: Coded, rng: Generator) -> Self:
        """The same clusters in the same order, moved from where they are to fit the sample."""

    @abstractmethod
    def take(self, clusters: Ints) -> Self:
        """These clusters, perhaps none, in this order."""

    @abstractmethod
    def joined(self, other: Self) -> Self:
        """This model's clusters and then the other's, which was derived from this one or an ancestor."""

    @abstractmethod
    def recoded(self, before: Coded, after: Coded, moved: Ints) -> Self:
        """The same clusters in the same order, over new categories.

        `before` and `after` are one sample coded both ways. Old category c is now `moved[c]`, or -1 if its
        name is gone.
        """

    @abstractmethod
    def assess(self, batch: Coded) -> Assessment:
        """Only called on a model with clusters, as are all the methods below."""

    @abstractmethod
    def price(self, affected: float, total: float) -> float:
        """The fall in summed loss that one more cluster must bring. A merge may cost half as much.

        The arguments are summed sizes: of the sessions that the move touches, and of all that it is tried on.
        """

    @abstractmethod
    def memberships(self, batch: Coded, open: bool = False) -> Floats:
        """[session, cluster]. A row sums to 1, or is all 0 if no cluster fits. This serves look-ups."""

    @abstractmethod
    def score(self, batch: Coded) -> dict[str, float]:
        """The family's validity scores on closed sessions. A score that is undefined is left out."""

    @abstractmethod
    def parameters(self, cluster: int, categories: Categories) -> dict[str, Any]:
        """What is particular to the family, ready for JSON. Show pages only by `categories.page_name`."""

    @abstractmethod
    def state(self) -> State:
        """Everything, its settings included."""

    @classmethod
    @abstractmethod
    def restored(cls, state: State) -> Self: ...

    def guessed(self, sample: Coded, most: int, rng: Generator) -> Self:
        """Up to `most` clusters, perhaps none, for the search to start from when their number is free."""
        return self.fitted(sample, 1, rng)

    def learned(self, batch: Coded, keep: float) -> Self:
        """The model after a mini-batch, with the past weighed by `keep`."""
        return self

    def validity(self, recent: Coded) -> dict[str, float]:
        """The running scores. Only computed when somebody asks."""
        return self.score(recent)

    def gaps(self, sample: Coded) -> Floats:
        """[cluster, cluster]. Merges are tried from the least gap up, and never at an infinite one."""
        memberships = self.memberships(sample)
        overlap = memberships.T @ (memberships * sample.weights[:, None])
        norms = np.sqrt(np.diag(overlap)) + 1e-12
        gaps: Floats = 1 - overlap / np.outer(norms, norms)
        return gaps

    def claims(self, sample: Coded) -> Floats:
        """[session, cluster]. How much of each session goes into refitting the cluster."""
        claims: Floats = (self.assess(sample).labels[:, None] == np.arange(len(self))) * 1.0
        return claims

    def apart(self, cluster: int, members: Coded) -> Self | None:
        """Two clusters, if this one holds behaviours so unrelated that they should part even for no gain."""
        return None

    def inheriting(self, old: Self, clusters: Ints, old_clusters: Ints) -> Self:
        """This model, with what an earlier one had learned from the stream about the same clusters."""
        return self

    def plain(self, sample: Coded, most: int) -> Self | None:
        """Up to `most` steady, readable clusters with a `note`, to show if the search finds none better."""
        return None

    def typical(self, cluster: int) -> list[int] | None:
        """The categories of a session that stands for the cluster. By default one is found in the sample."""
        return None

    def title(self, cluster: int) -> str | None:
        """A name for a cluster that is better known by its role than by what its sessions view."""
        return None

    def answered(self, batch: Coded, open: bool, names: tuple[str, ...]) -> tuple[Floats, list[State]]:
        """The memberships, and any more keys for each session's answer. `names` are the categories'."""
        return self.memberships(batch, open), []


def family(name: str) -> type[Model]:
    model: type[Model] = import_module(f"clickflock.models.{name}").MODEL
    return model
