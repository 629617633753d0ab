"""Judges whether centres stand for different kinds of visit, by what their members view.

Distance cannot judge that: it always falls with one more centre, about as much for half a kind as for a
new one. So a page view costs the bits that name it given its session's cluster, plus a fraction of the bits
that name the cluster. A split then pays only if that fraction of what it asks is told back about the pages.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Floats, Ints, inline, kernel
from clickflock.models.coded import Coded
from clickflock.models.contract import Assessment
from clickflock.models.features import carried

UNASSIGNED_BITS = 4.0
"""What a view in no cluster pays beyond the site's bits: more than any cluster's charge."""
FULL_VIEWS = 4
"""A shorter session says less about what goes with what, and counts in proportion."""
PRIOR_SESSIONS = 2.0
_PRICE_AFFECTED, _PRICE_TOTAL, _PRICE_LEAST = 0.04, 0.015, 5.0
_FAR = 0.2
"""Bits a view. A merge that would cost more is not tried."""


def price(affected: float, total: float) -> float:
    """The bits that one more cluster must save."""
    return _PRICE_AFFECTED * affected + _PRICE_TOTAL * total + _PRICE_LEAST


@dataclass(frozen=True)
class Interests:
    """What the members of each cluster view. The catch-all is left out."""

    views: Floats
    """[feature, cluster]. A session adds at most 1, spread over its page views."""
    site: Floats
    """[feature]. The same for all sessions, assigned or not."""
    charge: float
    """The fraction of the bits that name its cluster that a view pays."""

    @classmethod
    def blank(cls, charge: float) -> Self:
        return cls(np.empty((0, 0)), np.empty(0), charge)

    def surveyed(self, sample: Coded, items: Ints, labels: Ints, shape: tuple[int, int]) -> Self:
        """The interests of newly labelled sessions. `shape` is the number of features and of clusters."""
        views = np.zeros((shape[0], shape[1] + 1))
        _add_views(sample.offsets, items, sample.weights, labels, views)
        views[-1] = 0
        return replace(self, views=views[:, :-1], site=views.sum(axis=1))

    def take(self, clusters: Ints) -> Self:
        return replace(self, views=self.views[:, clusters])

    def joined(self, other: Self) -> Self:
        """The other's clusters may be of a few sessions only, so its `site` is not kept."""
        return replace(self, views=np.hstack((self.views, other.views)))

    def carried(self, places: Ints, width: int) -> Self:
        return replace(self, views=carried(self.views, places, width), site=carried(self.site, places, width))

    def assess(self, batch: Coded, items: Ints, labels: Ints) -> Assessment:
        losses, sizes = np.empty(len(labels)), np.empty(len(labels))
        _charge(batch.offsets, items, labels, self._bits, losses, sizes)
        return Assessment(labels, losses, sizes)

    def gaps(self) -> Floats:
        """[cluster, cluster]. What merging two would cost a view; infinite if that is far too much."""
        views = self._viewed()
        gaps = np.array([self._rises(views, k) for k in range(len(views))])
        return np.where(gaps < _FAR, gaps, np.inf)

    def might_part(self, sessions: float) -> bool:
        """Whether so few sessions could pay for a split, which saves a view at most one bit."""
        return sessions * (1 - self.charge) > price(sessions, self.site.sum())

    def apart(self, whole: Self) -> bool:
        """Whether every two of these clusters would earn their price, on the sessions that made them."""
        views = self._viewed()
        pairs = np.add.outer(views.sum(axis=1), views.sum(axis=1)) + 1e-9
        bars = _PRICE_AFFECTED + price(0, whole.site.sum()) / pairs
        return all((self._rises(views, k) > bars[k]).all() for k in range(1, len(views)))

    def groups(self) -> list[list[int]]:
        """The clusters that remain, largest first, once all that are not worth telling apart are merged."""
        views, gaps = self._viewed(), self.gaps()
        groups = [[k] for k in range(len(views))]
        while len(gaps) and gaps.min() < _PRICE_AFFECTED:
            a, b = divmod(int(gaps.argmin()), len(gaps))
            views[a], views[b], groups[a], groups[b] = views[a] + views[b], 0, groups[a] + groups[b], []
            gaps[a] = gaps[:, a] = np.where([bool(group) for group in groups], self._rises(views, a), np.inf)
            gaps[b] = gaps[:, b] = np.inf
        sizes = views.sum(axis=1)
        worthy = sizes * UNASSIGNED_BITS > price(0, self.site.sum())
        return [groups[k] for k in np.argsort(-sizes, kind="stable") if worthy[k]]

    def shares(self, cluster: int) -> Floats:
        """How a cluster's views divide among the features."""
        shares: Floats = self.views[:, cluster] / (self.views[:, cluster].sum() or 1)
        return shares

    def state(self) -> State:
        return {"views": np.ascontiguousarray(self.views), "site": self.site, "charge": self.charge}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(np.array(state["views"]), np.array(state["site"]), state["charge"])

    def _rises(self, views: Floats, k: int) -> Floats:
        """The bits for each of their views that it would cost to merge cluster k with each other one."""
        rises = np.empty(len(views))
        _merge_costs(views, k, self.charge, rises)
        return rises

    def _viewed(self) -> Floats:
        """A new [cluster, feature] array, without the features that no cluster views."""
        return np.ascontiguousarray(self.views[self.views.any(axis=1)].T)

    @cached_property
    def _bits(self) -> Floats:
        """[feature, cluster], and a last column for the unassigned."""
        total = self.site.sum() + 1
        site = (self.site + 1 / len(self.site)) / total
        masses = np.ascontiguousarray(self.views).sum(axis=0) + PRIOR_SESSIONS
        bits = np.empty((len(site), len(masses) + 1))
        bits[:, :-1] = -np.log2((self.views + PRIOR_SESSIONS * site[:, None]) / masses)
        bits[:, :-1] -= self.charge * np.log2(np.minimum(masses / total, 1))
        bits[:, -1] = UNASSIGNED_BITS - np.log2(site)
        np.minimum(bits, bits[:, -1:], out=bits)
        bits[-1] = 0
        return bits


def scores(assessment: Assessment, weights: Floats) -> dict[str, float]:
    """The share of sessions in no cluster, and the bits that the number of clusters is chosen by."""
    unassigned = {"unassigned": float(weights[assessment.labels < 0].sum() / weights.sum())}
    size = (assessment.sizes * weights).sum()
    return unassigned | ({"bits_per_view": float((assessment.losses * weights).sum() / size)} if size else {})


@inline
def _pooling(a: float, b: float) -> float:
    """The bits that it takes to tell two masses apart."""
    return 0.0 if a == 0 or b == 0 else a * math.log2(1 + b / a) + b * math.log2(1 + a / b)


@kernel
def _merge_costs(views: Floats, k: int, charge: float, rises: Floats) -> None:
    """I(cluster; feature) - charge * H(cluster), within each pair."""
    for j in range(len(views)):
        ours, theirs, doubt = 0.0, 0.0, 0.0
        for f in range(views.shape[1]):
            ours, theirs = ours + views[k, f], theirs + views[j, f]
            doubt += _pooling(views[k, f], views[j, f])
        rises[j] = ((1 - charge) * _pooling(ours, theirs) - doubt) / (ours + theirs + 1e-9)
    rises[k] = np.inf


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
