"""The life cycle of one model, whatever its family."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from clickflock.batches import State
from clickflock.compiled import Floats, Ints
from clickflock.models.coded import Coded
from clickflock.models.contract import Assessment, Model, family
from clickflock.models.lineage import succession
from clickflock.models.profiles import profiles
from clickflock.models.roster import Roster
from clickflock.models.sample import LONGEST
from clickflock.models.search import Search
from clickflock.models.watch import Watch
from clickflock.settings import Settings

_CLEAR, _ONE_PAGE = 0.02, 0.5
"""Bits a step by which one model must beat another: always, and more if every visit were one page long."""


@dataclass(frozen=True)
class Occasion:
    """What the families share when they are fitted or reviewed."""

    sample: Coded
    categories: tuple[str, ...]
    when: State
    """Goes into the lineage."""
    random: Callable[[], Generator]
    """Starts the same stream each time, so that no family's result depends on another's being enabled."""
    first_batch: Coded | None = None
    """If it is larger than the sample, a model that learns from the whole stream starts from it."""

    @cached_property
    def _by_categories(self) -> Coded:
        return _by_length(self.sample.distinct())

    def sessions(self, model: Model | type[Model]) -> Coded:
        return self.first_batch if model.streams and self.first_batch is not None else self.sample

    def pooled(self, model: Model) -> Coded:
        """Its sessions, with equal ones as one."""
        if model.by_pages or self.sessions(model) is not self.sample:
            return _by_length(self.sessions(model).distinct(model.by_pages))
        return self._by_categories


class Life:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name, self._settings = name, settings
        self.model: Model | None = None
        self.roster = Roster()
        self.sizes: Floats = np.zeros(1)
        """Decayed sessions: the unassigned, and then each cluster's."""
        self.version = 0
        self.watch = Watch()

    def learn(self, batch: Coded, probe: Coded, keep: float, keep_sizes: float) -> None:
        """`probe` is a random part of the batch."""
        if self.model is None:
            return
        seen = self.model.assess(probe)
        self.watch.observe(len(batch), seen, len(self.model))
        self.sizes = keep_sizes * self.sizes + self._sizes(seen) * (len(batch) / len(probe))
        if self.model.streams:
            self.model = self.model.learned(batch, keep)
            self.version += 1

    def fit(self, occasion: Occasion) -> None:
        """Start afresh from the sample. Clusters that come out as before keep their ids."""
        rng, wanted = occasion.random(), self._settings.models.clusters
        kind = family(self.name)
        blank = kind.blank(self._settings, occasion.sessions(kind), rng)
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
                found = self._or_plain(search, model, found)
            model = model if found is None else found.refined(sample, rng)
        self._adopt(model, occasion, inherit=False)
        self.watch.fitted()

    def _or_plain(self, search: Search, single: Model, found: Model | None) -> Model | None:
        """The family's plain clusters, if it has any, unless those that were found are convincing."""
        plain = single.plain(search.train, search.most)
        if plain is None:
            return found
        plain = plain.refined(search.train, search.rng)
        if found is not None and not search.beats(plain, found, _CLEAR):
            # Of a one-page visit only the entry is known, so the more there are, the more must be gained.
            margin = _CLEAR + _ONE_PAGE * (search.test.sum(search.test.lengths == 1) / search.test.total) ** 2
            single = single.refined(search.train, search.rng)
            if search.beats(found, single, margin) or _unrelated(found, search.test):
                return found
        return search.improved(plain) or plain

    def review(self, occasion: Occasion) -> None:
        """Make the moves that pay, and bring the names up to date."""
        model, wanted = self.model, self._settings.models.clusters
        if model is None or (wanted != "auto" and len(model) != wanted):
            self.fit(occasion)
            return
        rng, sample = occasion.random(), occasion.pooled(model)
        search = self._search(sample, rng, caution=2)
        found = search.improved(model) if search else None
        if found is None:
            self._describe(model if model.streams else model.refined(sample, rng), occasion)
        else:
            self._adopt(found.refined(sample, rng), occasion, inherit=True)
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
        sizes = sample.by_label(model.assess(sample).labels, len(model))
        count = np.count_nonzero(sizes) if self._settings.models.clusters == "auto" else len(model)
        # Largest first, so that new ids are given in that order.
        model = model.take(np.argsort(-sizes, kind="stable")[: max(count, 1)])
        labels = model.assess(sample).labels
        before = labels if old is None else old.assess(sample).labels
        change = succession(before, labels, len(self.roster.clusters), len(model))
        if inherit and old is not None:
            model = model.inheriting(old, change.unchanged, change.forebears[change.unchanged])
        self.roster = self.roster.succeeded(change, occasion.when)
        seen = self._describe(model, occasion)
        self.sizes = self._sizes(seen)
        self.watch.expect(seen, len(model))

    def _describe(self, model: Model, occasion: Occasion) -> Assessment:
        seen = model.assess(occasion.sample)
        described = profiles(occasion.sample, seen.labels, len(model))
        self.model, self.roster = model, self.roster.described(model, described, occasion.categories)
        self.version += 1
        return seen

    def _sizes(self, seen: Assessment) -> Floats:
        return np.bincount(seen.labels + 1, minlength=len(self.roster.clusters) + 1).astype(np.float64)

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
            "version": self.version,
            "watch": self.watch.state(),
        }

    def restore(self, state: State) -> bool:
        """Returns False if the model was made under other settings, and must be fitted again."""
        self.model = state["model"] and family(self.name).restored(state["model"])
        self.roster, self.watch = Roster.restored(state["roster"]), Watch.restored(state["watch"])
        self.sizes, self.version = state["sizes"], state["version"]
        return bool(state["settings"] == self._shaping_settings())


def _by_length(sample: Coded) -> Coded:
    """Kernels run about twice as fast when the processor can guess how long each session is."""
    return sample.take(np.argsort(sample.lengths.astype(np.uint8), kind="stable"), LONGEST)


def _unrelated(model: Model, sample: Coded) -> bool:
    """Whether the clusters are separate worlds of some size each, which a single cluster predicts as well."""
    gaps = model.gaps(sample)[np.triu_indices(len(model), 1)]
    largest = sample.by_label(model.assess(sample).labels, len(model)).max()
    return bool(np.isinf(gaps).all() and largest < 0.75 * sample.total)
