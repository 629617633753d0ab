"""Judges whether centres stand for different kinds of visit, by what their members view.

Distance cannot judge that: it always falls with one more centre, about as much for half a kind as for a
new one. So a page view costs the bits that name it given its session's cluster, plus a fraction of the bits
that name the cluster. A split then pays only if that fraction of what it asks is told back about the pages.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Floats, Ints, kernel
from clickflock.models.coded import Coded
from clickflock.models.contract import Assessment
from clickflock.models.features import carried

LABEL_CHARGE = 0.45
UNASSIGNED_BITS = 4.0
"""What a view in no cluster pays beyond the site's bits: about the label charge of the smallest cluster."""
FULL_VIEWS = 4
"""A shorter session says less about what goes with what, and counts in proportion."""
PRIOR_SESSIONS = 2.0


def price(affected: float, total: float) -> float:
    """The bits that one more cluster must save."""
    return 0.04 * affected + 0.015 * total + 5


@dataclass(frozen=True)
class Interests:
    """What the members of each cluster view. The catch-all is left out."""

    views: Floats
    """[feature, cluster]. A session adds at most 1, spread over its page views."""
    site: Floats
    """[feature]. The same for all sessions, assigned or not."""

    @classmethod
    def of(cls, sample: Coded, items: Ints, labels: Ints, width: int, clusters: int) -> Self:
        views = np.zeros((width, clusters + 1))
        _add_views(sample.offsets, items, sample.weights, labels, views)
        views[-1] = 0
        return cls(views[:, :-1], views.sum(axis=1))

    def take(self, clusters: Ints) -> "Interests":
        return Interests(self.views[:, clusters], self.site)

    def joined(self, other: "Interests") -> "Interests":
        return Interests(np.hstack((self.views, other.views)), self.site)

    def carried(self, places: Ints, width: int) -> "Interests":
        return Interests(carried(self.views, places, width), carried(self.site, places, width))

    def assess(self, batch: Coded, items: Ints, labels: Ints) -> Assessment:
        losses, sizes = np.empty(len(labels)), np.empty(len(labels))
        _charge(batch.offsets, items, labels, self._bits, losses, sizes)
        return Assessment(labels, losses, sizes)

    def gaps(self) -> Floats:
        """[cluster, cluster]. One less the Bhattacharyya overlap of what two clusters view."""
        roots = np.sqrt(self.views / (self.views.sum(axis=0) + 1e-12))
        gaps: Floats = 1 - np.einsum("fj,fk->jk", roots, roots)
        return gaps

    def shares(self, cluster: int) -> Floats:
        """How a cluster's views divide among the features."""
        shares: Floats = self.views[:, cluster] / (self.views[:, cluster].sum() or 1)
        return shares

    def state(self) -> State:
        return {"views": np.ascontiguousarray(self.views), "site": self.site}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(np.array(state["views"]), np.array(state["site"]))

    @cached_property
    def _bits(self) -> Floats:
        """[feature, cluster], and a last column for the unassigned."""
        total = self.site.sum() + 1
        site = (self.site + 1 / len(self.site)) / total
        masses = np.ascontiguousarray(self.views).sum(axis=0) + PRIOR_SESSIONS
        bits = np.empty((len(site), len(masses) + 1))
        bits[:, :-1] = -np.log2((self.views + PRIOR_SESSIONS * site[:, None]) / masses)
        bits[:, :-1] -= LABEL_CHARGE * np.log2(np.minimum(masses / total, 1))
        bits[:, -1] = UNASSIGNED_BITS - np.log2(site)
        np.minimum(bits, bits[:, -1:], out=bits)
        bits[-1] = 0
        return bits


def scores(assessment: Assessment, weights: Floats) -> dict[str, float]:
    """The share of sessions in no cluster, and the bits that the number of clusters is chosen by."""
    unassigned = {"unassigned": float(weights[assessment.labels < 0].sum() / weights.sum())}
    size = (assessment.sizes * weights).sum()
    return unassigned | ({"bits_per_view": float((assessment.losses * weights).sum() / size)} if size else {})


@kernel
def _add_views(offsets: Ints, items: Ints, weights: Floats, labels: Ints, views: Floats) -> None:
    for i in range(len(labels)):
        weight = weights[i] / max(offsets[i + 1] - offsets[i], FULL_VIEWS)
        for item in items[offsets[i] : offsets[i + 1]]:
            views[item, labels[i]] += weight


@kernel
def _charge(offsets: Ints, items: Ints, labels: Ints, bits: Floats, losses: Floats, sizes: Floats) -> None:
    for i in range(len(labels)):
        loss, known = 0.0, 0
        for item in items[offsets[i] : offsets[i + 1]]:
            loss += bits[item, labels[i]]
            known += item < len(bits) - 1
        weight = 1 / max(offsets[i + 1] - offsets[i], FULL_VIEWS)
        losses[i], sizes[i] = loss * weight, known * weight
