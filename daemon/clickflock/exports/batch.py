"""Labelled sessions on their way out, cut loose from the models that labelled them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np

from clickflock.batches import Sessions, State, offsets_of
from clickflock.compiled import Int32s, Ints

if TYPE_CHECKING:
    from clickflock.models.published import Labelled


@dataclass(frozen=True, slots=True)
class Batch:
    sessions: Sessions
    categories: Int32s
    """For each page view, an index into `names`."""
    names: list[str]
    clusters: dict[str, Ints]
    """For each model, each session's cluster id, or -1."""

    @property
    def views(self) -> int:
        return len(self.categories)

    @classmethod
    def of(cls, labelled: "Labelled") -> Self:
        published = labelled.published
        clusters = {name: labelled.labels(name).astype(np.int64) for name in published.models}
        categories = labelled.categories.astype(np.int32)
        return cls(labelled.sessions, categories, list(published.categories.names), clusters)

    @classmethod
    def empty(cls, models: Sequence[str]) -> "Batch":
        return cls(Sessions.of([]), np.zeros(0, np.int32), [], {}).with_models(models)

    def with_models(self, models: Sequence[str]) -> "Batch":
        """With the labels of just these models, in this order."""
        none = np.full(len(self.sessions), -1)
        return replace(self, clusters={name: self.clusters.get(name, none) for name in models})

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> Self:
        """One batch from some with the same models. Each keeps its own names of categories."""
        firsts = offsets_of([len(part.names) for part in parts]).tolist()
        return cls(
            Sessions.joined([part.sessions for part in parts]),
            np.concatenate([part.categories + first for part, first in zip(parts, firsts, strict=False)]),
            [name for part in parts for name in part.names],
            {name: np.concatenate([part.clusters[name] for part in parts]) for name in parts[0].clusters},
        )

    def pieces(self, views: int) -> Iterator["Batch"]:
        """The same sessions, about this many page views at a time."""
        offsets = self.sessions.offsets
        cuts = np.searchsorted(offsets, range(0, self.views, views)).tolist()
        for start, stop in pairwise(sorted({*cuts, len(self.sessions)})):
            clusters = {name: ids[start:stop] for name, ids in self.clusters.items()}
            categories = self.categories[offsets[start] : offsets[stop]]
            yield Batch(self.sessions[start:stop], categories, self.names, clusters)

    def state(self) -> State:
        return {
            "sessions": self.sessions.state(),
            "categories": self.categories,
            "names": self.names,
            "clusters": self.clusters,
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        sessions = Sessions.restored(state["sessions"])
        return cls(sessions, state["categories"], state["names"], state["clusters"])
