"""The life cycle of one model, whatever its family."""

import numpy as np
from numpy.random import Generator

from clickflock.batches import State
from clickflock.compiled import Floats, Ints
from clickflock.models.coded import Coded
from clickflock.models.contract import Assessment, Model, family
from clickflock.models.lineage import succession
from clickflock.models.occasion import Occasion
from clickflock.models.plainness import found_or_plain
from clickflock.models.profiles import profiles
from clickflock.models.roster import Roster
from clickflock.models.search import Search, applied
from clickflock.models.watch import Watch
from clickflock.settings import Settings


class Life:
    """A model with its roster. The learner says when to learn, fit and review."""

    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self._settings = name, settings
        self.model: Model | None = None
        self.roster = Roster()
        self.sizes: Floats = np.zeros(1)
        """Decayed sessions: the unassigned, and then each cluster's."""
        self._floors: Floats = np.zeros(1)
        """The shares below which they are fading: a quarter of those at the last review."""
        self.version = 0
        self.watch = Watch()

    def learn(self, batch: Coded, probe: Coded, keep: float, keep_sizes: float) -> None:
        """`probe` is a random part of the batch."""
        self.watch.count(len(batch))
        if self.model is None:
            return
        seen = self.model.assess(probe)
        self.watch.observe(seen, len(self.model))
        self.sizes = keep_sizes * self.sizes + self._sizes(seen.labels) * (len(batch) / len(probe))
        if self.model.streams:
            self.model = self.model.learned(batch, keep)
            self.version += 1

    def due(self, is_slow: bool) -> bool:
        """Look sooner if a cluster is fading, or if the log is live and its sessions come slowly."""
        fading = (self.sizes < self._floors * self.sizes.sum())[1:].any()
        return self.watch.due(eager=bool(is_slow or fading or self.model is None))

    def fit(self, occasion: Occasion) -> None:
        """Start afresh from the sample. Clusters that come out as before keep their ids."""
        rng, wanted = occasion.random(), self._settings.models.clusters
        self.watch.fitted()
        kind = family(self.name)
        blank = kind.blank(self._settings, occasion.sessions(kind.streams), rng)
        sample = occasion.pooled(blank)
        if wanted == "auto":
            model = blank.guessed(sample, self._settings.models.max_clusters, rng)
        else:
            model = blank.fitted(sample, wanted, rng, thorough=True)
        if not len(model):
            return
        if search := self._search(sample, rng, caution=0):
            found = search.improved(model)
            if wanted == "auto":
                found = found_or_plain(search, model, found)
            model = model if found is None else found.refined(sample, rng)
        self._adopt(model, occasion, inherit=False)

    def review(self, occasion: Occasion) -> None:
        """Make the moves that pay, and bring the names up to date."""
        model, wanted = self.model, self._settings.models.clusters
        if model is None or (wanted != "auto" and len(model) != wanted):
            self.fit(occasion)
            return
        rng, sample = occasion.random(), occasion.pooled(model)
        search = self._search(sample, rng, caution=2)
        room = wanted == "auto" and len(model) < self._settings.models.max_clusters
        found = _with_newcomers(model, occasion, rng) if room and model.streams else None
        if search:
            found = search.improved(found or model) or found
        if found is None:
            self._describe(model if model.streams else model.refined(sample, rng), occasion)
        else:
            self._adopt(found.refined(sample, rng), occasion, inherit=True)
        self._floors = self.sizes / (4 * self.sizes.sum())
        self.watch.reviewed(changed=found is not None)

    def recode(self, before: Coded, moved: Ints, occasion: Occasion) -> None:
        if self.model is not None:
            seen = self._describe(self.model.recoded(before, occasion.sample, moved), occasion)
            self.watch.expect(seen, len(self.model))
            self.watch.alarmed = True

    def _search(self, sample: Coded, rng: Generator, caution: float) -> Search | None:
        train, test = sample.halves(rng)
        settings = self._settings.models
        exact = settings.clusters != "auto"
        return (
            Search(train, test, rng, settings.max_clusters, exact, caution)
            if len(train) and len(test)
            else None
        )

    def _adopt(self, model: Model, occasion: Occasion, inherit: bool) -> None:
        old, sample = self.model, occasion.sample
        labels = model.assess(sample).labels
        sizes = sample.by_label(labels, len(model))
        count = np.count_nonzero(sizes) if self._settings.models.clusters == "auto" else len(model)
        # Largest first, so that new ids are given in that order.
        order = np.argsort(-sizes, kind="stable")
        model, labels = model.take(order[: max(count, 1)]), np.append(np.argsort(order), -1)[labels]
        before = labels if old is None else old.assess(sample).labels
        change = succession(before, labels, len(self.roster.clusters), len(model))
        if inherit and old is not None:
            model = model.inheriting(old, change.unchanged, change.forebears[change.unchanged])
        self.roster = self.roster.succeeded(change, occasion.when)
        seen = self._describe(model, occasion)
        self.sizes = self._sizes(labels)
        self._floors = self.sizes / (4 * self.sizes.sum())
        self.watch.expect(seen, len(model))

    def _describe(self, model: Model, occasion: Occasion) -> Assessment:
        seen = model.assess(occasion.few)
        described = profiles(occasion.few, seen.labels, len(model))
        self.model, self.roster = model, self.roster.described(model, described, occasion.categories)
        self.version += 1
        return seen

    def _sizes(self, labels: Ints) -> Floats:
        return np.bincount(labels + 1, minlength=len(self.roster.clusters) + 1).astype(np.float64)

    def _shaping_settings(self) -> State:
        models = self._settings.models
        count = [models.clusters, models.max_clusters if models.clusters == "auto" else None]
        return {"clusters": count, "family": getattr(self._settings, self.name).model_dump(mode="json")}

    def state(self) -> State:
        return {
            "settings": self._shaping_settings(),
            "model": None if self.model is None else self.model.state(),
            "roster": self.roster.state(),
            "sizes": self.sizes,
            "floors": self._floors,
            "version": self.version,
            "watch": self.watch.state(),
        }

    def restore(self, state: State) -> bool:
        """Returns False if the model was made under other settings, and must be fitted again."""
        self.model = state["model"] and family(self.name).restored(state["model"])
        self.roster, self.watch = Roster.restored(state["roster"]), Watch.restored(state["watch"])
        self.sizes, self._floors, self.version = state["sizes"], state["floors"], state["version"]
        return bool(state["settings"] == self._shaping_settings())


def _with_newcomers(model: Model, occasion: Occasion, rng: Generator) -> Model | None:
    """The model with a cluster for the visits to new pages, unless they have their own already.

    A model that learns from the stream makes room for new pages in the clusters that it has, and then
    predicts them so well that no move would pay.
    """
    newcomers = occasion.newcomers()
    if newcomers is None:
        return None
    sample = occasion.sample
    hosts = model.assess(sample).labels
    guests = sample.weighted(newcomers.astype(np.float64)).by_label(hosts, len(model))
    if guests[2 * guests > sample.by_label(hosts, len(model))].sum() > guests.sum() / 2:
        return None
    labels = np.where(newcomers, len(model), hosts)
    parts = [model.fitted(sample.take(labels == k), 1, rng) for k in np.unique(labels[labels >= 0])]
    return applied(model, tuple(range(len(model))), [*parts])
