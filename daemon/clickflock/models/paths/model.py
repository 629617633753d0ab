"""ISODATA on access paths, behind the interface that the life cycle drives."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from clickflock.batches import State
from clickflock.compiled import Floats, Ints
from clickflock.models import interests
from clickflock.models.coded import Coded
from clickflock.models.contract import LABELS_ONLY, NONE, Assessment, Model
from clickflock.models.features import Features
from clickflock.models.interests import Interests
from clickflock.models.paths.isodata import Isodata
from clickflock.models.paths.nearest import END, place, steps_of
from clickflock.models.paths.tree import ROOT, Tree
from clickflock.settings import Settings
from clickflock.settings.centres import PathSettings
from clickflock.site.categories import Categories

LABEL_CHARGE = 0.1
"""Less than for `fuzzy`: one step says little about the rest of a visit, and the ways taken are the point."""
STEADINESS = 0.02
"""A refresh keeps a centre unless another saves this fraction more."""
SHARE_BAND = 1.3
"""A refresh keeps a share that is within this factor, so that noise does not move tied sessions."""
ENTRY_SHARE = 0.01
"""Of the sessions, for a first step to begin with a cluster. The search may add rarer ones."""
CROWDED = 20
"""With this many clusters, a new one must outweigh one of them, so that places stay free for new kinds."""
SPARE_BRANCHES = 12
CONTINUATIONS = 5
_UNSAID = -2


@dataclass(frozen=True, eq=False)
class PathModel(Model):
    settings: PathSettings
    features: Features
    centres: Ints
    """[cluster, step]"""
    shares: Floats
    """Roughly, each cluster's share of the sample. It breaks ties."""
    interests: Interests
    total: float
    """The weight of the last whole sample."""
    prefixes: Ints
    """[prefix, step]: that sample's common beginnings, commonest first, padded with _UNSAID."""
    prefix_weights: Floats

    @property
    def by_pages(self) -> bool:  # type: ignore[override]
        return self.settings.features == "pages"

    @classmethod
    def blank(cls, settings: Settings, sample: Coded, rng: Generator) -> Self:
        none, empty = np.empty((0, settings.paths.horizon), np.int64), np.empty(0)
        features = Features.of(sample, settings.paths.features == "pages")
        unknown = Interests.blank(LABEL_CHARGE)
        return cls(settings.paths, features, none, empty, unknown, 0, none, empty)._following(sample)

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def least(self) -> float:
        """The weight of the smallest cluster."""
        return max(self.settings.least_sessions, self.settings.least_share * self.total)

    def fitted(self, sample: Coded, count: int, rng: Generator, thorough: bool = False) -> Self:
        if not (thorough or count == 1 or self.interests.might_part(sample.total)):
            return self.take(NONE)
        run = self.isodata(sample, self.centres[:0])
        if thorough or count == 1:
            if not thorough and len(self) >= CROWDED:
                run.least = max(run.least, float(self.shares.min()) * self.total)
            run.grow(count)
            if thorough:
                run.fill(count)
                run.settle(count)
            return self._of(run.tree.paths(run.trails), run.sizes(), sample)
        # The heaviest branch need not be the one that leads elsewhere, so a large cluster tries more.
        run.grow(count + int(SPARE_BRANCHES * sample.total / self.total))
        fit = self._of(run.tree.paths(run.trails), run.sizes(), sample)
        if len(fit) > count:
            kept = [min(group) for group in fit.interests.groups()[:count]]
            fit = self._of(fit.centres[kept], fit.shares[kept] * self.total, sample)
        return fit if fit.interests.apart(self.interests) else self.take(NONE)

    def guessed(self, sample: Coded, most: int, rng: Generator) -> Self:
        """A centre for each of the commonest first steps, leaving a sixth of the places free."""
        tree, _ = Tree.of(self.paths(sample), sample.weights)
        entries = np.flatnonzero(
            (tree.depth == 1) & (tree.weight >= max(self.least, ENTRY_SHARE * self.total))
        )
        entries = entries[np.argsort(-tree.weight[entries], kind="stable")[: most - most // 6]]
        if not len(entries):
            return self.fitted(sample, 1, rng)
        centres = tree.paths(np.array([tree.trail(node, self.settings.horizon) for node in entries.tolist()]))
        return self._of(centres, tree.weight[entries], sample)

    def refined(self, sample: Coded, rng: Generator) -> Self:
        if self.features.pages is None:
            return self._following(sample)
        steps = self.centres[(self.centres != END) & (self.centres != self.features.other)]
        return self._over(Features.of(sample, True, self.features.pages[steps]))._following(sample)

    def take(self, clusters: Ints) -> Self:
        centres, shares = self.centres[clusters], self.shares[clusters]
        return replace(self, centres=centres, shares=shares, interests=self.interests.take(clusters))

    def joined(self, other: Self) -> Self:
        other = other._over(self.features)
        return replace(
            self,
            centres=np.vstack((self.centres, other.centres)),
            shares=np.concatenate((self.shares, other.shares)),
            interests=self.interests.joined(other.interests),
        )

    def recoded(self, before: Coded, after: Coded, moved: Ints) -> Self:
        if self.by_pages:
            return self
        centres = _renamed(self.centres, np.where(moved < 0, after.width - 1, moved))
        # A category may have split, so a centre is found again among the sessions that were its alone.
        for k, own in enumerate(self.memberships(before).T == 1):
            members = after.take(own)
            if members.total:
                paths = steps_of(members.offsets, members.codes.astype(np.int64), self.settings.horizon)
                tree, _ = Tree.of(paths, members.weights)
                centres[k] = tree.paths(tree.trail(ROOT, self.settings.horizon))
        return replace(self, features=Features(after.width), centres=centres)._following(after)

    def assess(self, batch: Coded) -> Assessment:
        items = self.features.encode(batch)
        return self.interests.assess(batch, items, self._placed(batch.offsets, items)[0])

    def price(self, affected: float, total: float) -> float:
        return interests.price(affected, total)

    def memberships(self, batch: Coded, open: bool = False) -> Floats:
        memberships = np.zeros((len(batch.weights), len(self.centres)))
        self._placed(batch.offsets, self.features.encode(batch), open, memberships)
        return memberships

    def score(self, batch: Coded) -> dict[str, float]:
        if not batch.total:
            return {}
        _, distances = self._placed(batch.offsets, self.features.encode(batch))
        spread = float((distances * batch.weights).sum() / batch.total)
        return {"spread": spread, **interests.scores(self.assess(batch), batch.weights)}

    def gaps(self, sample: Coded) -> Floats:
        """One centre cannot stand for two that begin differently."""
        return np.where(self.centres[:, :1] == self.centres[:, 0], self.interests.gaps(), np.inf)

    def typical(self, cluster: int) -> list[int] | None:
        return None if self.by_pages else [step for step in self.centres[cluster].tolist() if step != END]

    def parameters(self, cluster: int, categories: Categories) -> dict[str, Any]:
        said = self.prefixes != _UNSAID
        agreeing = np.cumprod(self.prefixes[:, None] == self.centres, axis=2).sum(axis=2)
        nearest = (agreeing + self.shares / (2 * self.shares.max())).argmax(axis=1)
        beyond = said.sum(axis=1) - agreeing[:, cluster]
        departing = np.flatnonzero((beyond == 1) & (agreeing[:, cluster] > 0) & (nearest == cluster))
        shares = self.prefix_weights / self.total
        return {
            "centre": self._shown(self.centres[cluster], categories),
            "followed_by": shares[beyond == 0].tolist(),
            "continuations": [
                {**self._shown(self.prefixes[row], categories), "share": float(shares[row])}
                for row in departing[:CONTINUATIONS]
            ],
        }

    def state(self) -> State:
        arrays = {name: getattr(self, name) for name in ("centres", "shares", "prefixes", "prefix_weights")}
        return arrays | {
            "settings": self.settings.model_dump(mode="json"),
            "features": self.features.state(),
            "interests": self.interests.state(),
            "total": self.total,
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(
            PathSettings(**state["settings"]),
            Features.restored(state["features"]),
            np.array(state["centres"]),
            np.array(state["shares"]),
            Interests.restored(state["interests"]),
            state["total"],
            np.array(state["prefixes"]),
            np.array(state["prefix_weights"]),
        )

    def paths(self, batch: Coded) -> Ints:
        return steps_of(batch.offsets, self.features.encode(batch), self.settings.horizon)

    def isodata(self, sample: Coded, centres: Ints) -> Isodata:
        """A run on this sample that starts from these centres, whether anybody walked them or not."""
        weights = np.concatenate((np.zeros(len(centres)), sample.weights))
        tree, trails = Tree.of(np.vstack((centres, self.paths(sample))), weights)
        return Isodata(tree, trails[: len(centres)], self.least)

    def _of(self, centres: Ints, sizes: Floats, sample: Coded) -> Self:
        """These clusters, largest first, of these sessions."""
        order = np.argsort(-sizes, kind="stable")
        model = replace(self, centres=centres[order], shares=sizes[order] / self.total)
        return replace(model, interests=model._interests(sample))

    def _following(self, sample: Coded) -> Self:
        """The same clusters, recentred on a whole sample and described by it."""
        model = replace(self, total=sample.total)
        run = model.isodata(sample, self.centres)
        run.recentre(STEADINESS)
        shares = np.maximum(run.sizes(), 1) / sample.total
        steady = (shares < self.shares * SHARE_BAND) & (self.shares < shares * SHARE_BAND)
        prefixes, weights = _common_prefixes(run.tree, model.least, self.settings.horizon)
        model = replace(
            model,
            centres=run.tree.paths(run.trails),
            shares=np.where(steady, self.shares, shares),
            prefixes=prefixes,
            prefix_weights=weights,
        )
        return replace(model, interests=model._interests(sample))

    def _interests(self, sample: Coded) -> Interests:
        items = self.features.encode(sample)
        labels, _ = self._placed(sample.offsets, items)
        return self.interests.surveyed(sample, items, labels, (self.features.width, len(self)))

    def _placed(
        self, offsets: Ints, items: Ints, open: bool = False, memberships: Floats = LABELS_ONLY
    ) -> tuple[Ints, Floats]:
        labels, distances = np.empty(len(offsets) - 1, np.int64), np.empty(len(offsets) - 1)
        place(offsets, items, self.centres, self.shares, open, labels, distances, memberships)
        return labels, distances

    def _over(self, features: Features) -> Self:
        if not self.by_pages or features is self.features:
            return self
        places = self.features.places_in(features)
        carried = self.interests.carried(places, features.width)
        return replace(self, features=features, centres=_renamed(self.centres, places), interests=carried)

    def _shown(self, path: Ints, categories: Categories) -> dict[str, Any]:
        names = [self.features.name(step, categories) for step in path.tolist() if step >= 0]
        return {"path": [name or categories.names[categories.other] for name in names], "ends": END in path}


def _renamed(centres: Ints, places: Ints) -> Ints:
    return np.where(centres == END, END, places[centres])


def _common_prefixes(tree: Tree, least: float, horizon: int) -> tuple[Ints, Floats]:
    nodes = np.flatnonzero(tree.weight >= least)[1:]
    nodes = nodes[np.argsort(-tree.weight[nodes], kind="stable")]
    prefixes, weights = np.full((len(nodes), horizon), _UNSAID), tree.weight[nodes]
    rows = np.arange(len(nodes))
    while len(nodes):
        prefixes[rows, tree.depth[nodes] - 1] = tree.step[nodes]
        deeper = tree.depth[nodes] > 1
        rows, nodes = rows[deeper], tree.parent[nodes[deeper]]
    return prefixes, weights
