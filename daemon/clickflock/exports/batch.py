"""Labelled sessions on their way out, cut loose from the models that labelled them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise, starmap
from typing import TYPE_CHECKING, Self

import numpy as np

from clickflock.batches import Sessions, State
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
        """One batch from some with the same models. Their categories may differ."""
        parts = [part for part in parts if part.views] or parts[:1]
        codes: dict[str, int] = defaultdict(count().__next__)
        recodings = [np.array([codes[name] for name in part.names], np.int32) for part in parts]
        return cls(
            Sessions.joined([part.sessions for part in parts]),
            np.concatenate([new.take(part.categories) for part, new in zip(parts, recodings, strict=True)]),
            list(codes),
            {name: np.concatenate([part.clusters[name] for part in parts]) for name in parts[0].clusters},
        )

    def pieces(self, views: int) -> Iterator["Batch"]:
        """The same sessions, about this many page views at a time."""
        cuts = np.searchsorted(self.sessions.offsets, range(0, self.views, views)).tolist()
        return starmap(self.between, pairwise(sorted({*cuts, len(self.sessions)})))

    def between(self, start: int, stop: int) -> "Batch":
        clusters = {name: ids[start:stop] for name, ids in self.clusters.items()}
        categories = self.categories[self.sessions.offsets[start] : self.sessions.offsets[stop]]
        return Batch(self.sessions[start:stop], categories, self.names, clusters)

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
