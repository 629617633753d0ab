"""The fuzzy methods behind the interface that the life cycle drives."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from clickflock.batches import State
from clickflock.compiled import Floats, Ints
from clickflock.models import interests
from clickflock.models.coded import Coded
from clickflock.models.contract import LABELS_ONLY, NONE, Assessment, Model
from clickflock.models.features import Features, carried, holders
from clickflock.models.fuzzy.fitting import Fit, best_fit, refreshed, sketch, thinned
from clickflock.models.fuzzy.memberships import Centres, place
from clickflock.models.fuzzy.validity import validity
from clickflock.models.fuzzy.vectors import Vectors, ramp
from clickflock.models.interests import Interests
from clickflock.settings import Settings
from clickflock.settings.centres import FuzzySettings
from clickflock.site.categories import Categories

LABEL_CHARGE = 0.35
GUESS_SESSIONS, REFRESH_SESSIONS, PROPOSAL_SESSIONS = 4000, 1500, 250
"""Enough of a sample for each purpose; the last is for each cluster."""
TOP_PAGES = 10


@dataclass(frozen=True, eq=False)
class FuzzyModel(Model):
    settings: FuzzySettings
    features: Features
    page_weights: Floats
    table: Floats
    """The centres, as [feature, cluster]."""
    medoids: Coded
    """A session for each cluster: its centre, or for c-means the nearest to it."""
    interests: Interests

    @property
    def by_pages(self) -> bool:  # type: ignore[override]
        return self.settings.features == "pages"

    @classmethod
    def blank(cls, settings: Settings, sample: Coded, rng: Generator) -> Self:
        features = Features.of(sample, settings.fuzzy.features == "pages")
        weights, table = _page_weights(sample, features, settings.fuzzy), np.zeros((features.width, 0))
        model = cls(
            settings.fuzzy, features, weights, table, sample.take(NONE), Interests.blank(LABEL_CHARGE)
        )
        return model._surveyed(sample)

    def __len__(self) -> int:
        return len(self.medoids)

    def fitted(self, sample: Coded, count: int, rng: Generator, thorough: bool = False) -> Self:
        if thorough:
            vectors = self.vectors(sample)
            if not vectors.weights.any():
                return self.take(NONE)
            return self._at(best_fit(vectors, count, self.settings, rng), vectors, sample)._surveyed(sample)
        if count > 1 and not self.interests.might_part(sample.total):
            return self.take(NONE)
        part = thinned(sample, PROPOSAL_SESSIONS * count, rng)
        model = self._sketched(part, count, rng)
        if count > 1 and not model._surveyed(part).interests.apart(self.interests):
            return self.take(NONE)
        return (model._moved(part) if self.settings.method == "means" else model)._surveyed(sample)

    def guessed(self, sample: Coded, most: int, rng: Generator) -> Self:
        """Fit too many centres, and give each group of them that views the same things one."""
        part = thinned(sample, GUESS_SESSIONS, rng)
        many = self._sketched(thinned(part, REFRESH_SESSIONS, rng), most + most // 2, rng)._surveyed(part)
        labels, model = many.assess(part).labels, self.take(NONE)
        for group in many.interests.groups()[:most]:
            members = thinned(part.take(np.isin(labels, group)), PROPOSAL_SESSIONS, rng)
            model = model.joined(self._sketched(members, 1, rng))
        return model._moved(part)._surveyed(part) if len(model) else self.fitted(sample, 1, rng)

    def refined(self, sample: Coded, rng: Generator) -> Self:
        model = self._over(Features.of(sample, self.by_pages, keeping=self.medoids.pages))
        model = replace(model, page_weights=_page_weights(sample, model.features, self.settings))
        return model._moved(thinned(sample, REFRESH_SESSIONS, rng))._surveyed(sample)

    def take(self, clusters: Ints) -> Self:
        table, chosen = self.table[:, clusters], self.medoids.take(clusters)
        return replace(self, table=table, medoids=chosen, interests=self.interests.take(clusters))

    def joined(self, other: Self) -> Self:
        other = other._over(self.features)
        return replace(
            self,
            table=np.hstack((self.table, other.table)),
            medoids=Coded.joined([self.medoids, other.medoids]),
            interests=self.interests.joined(other.interests),
        )

    def recoded(self, before: Coded, after: Coded, moved: Ints) -> Self:
        # A category may have split, so a medoid's pages are looked up in the sample where it has them.
        codes = np.where(moved < 0, after.width - 1, moved).astype(np.uint8)[self.medoids.codes]
        known, first = np.unique(after.pages, return_index=True)
        at = np.searchsorted(known, self.medoids.pages).clip(max=len(known) - 1)
        codes = np.where(known[at] == self.medoids.pages, after.codes[first[at]], codes)
        model = replace(self, medoids=replace(self.medoids, codes=codes, width=after.width))
        if self.by_pages:
            return model
        features = Features(after.width)
        weights = _page_weights(after, features, self.settings)
        model = replace(model, features=features, page_weights=weights)
        vectors = model.vectors(model.medoids)
        return replace(model, table=vectors.dense(vectors.of_session))._moved(after)._surveyed(after)

    def assess(self, batch: Coded) -> Assessment:
        items = self.features.encode(batch)
        return self.interests.assess(batch, items, place(batch.offsets, items, *self._placing, LABELS_ONLY))

    def price(self, affected: float, total: float) -> float:
        return interests.price(affected, total)

    def memberships(self, batch: Coded, open: bool = False) -> Floats:
        memberships = np.zeros((len(batch.weights), self.table.shape[1]))
        place(batch.offsets, self.features.encode(batch), *self._placing, memberships)
        return memberships

    def score(self, batch: Coded) -> dict[str, float]:
        if not batch.total:
            return {}
        assessment = self.assess(batch)
        return {
            **validity(self.vectors(batch), self._centres, self.settings.fuzziness),
            **interests.scores(assessment, batch.weights),
        }

    def gaps(self, sample: Coded) -> Floats:
        return self.interests.gaps()

    def typical(self, cluster: int) -> list[int]:
        codes: list[int] = self.medoids.take(np.array([cluster])).codes.tolist()
        return codes

    def parameters(self, cluster: int, categories: Categories) -> dict[str, Any]:
        medoid = self.medoids.take(np.array([cluster]))
        kinds = [categories.names[code] for code in medoid.codes]
        pages = [categories.page_name(key) for key in medoid.pages.tolist()]
        return {
            "method": self.settings.method,
            "medoid": [page or kind for page, kind in zip(pages, kinds, strict=True)],
            "centre": self._largest(self.table[:, cluster], "value", categories),
            "top_pages": self._largest(self.interests.shares(cluster), "share", categories),
        }

    def state(self) -> State:
        return {
            "settings": self.settings.model_dump(mode="json"),
            "features": self.features.state(),
            "page_weights": self.page_weights,
            "table": np.ascontiguousarray(self.table),
            "medoids": self.medoids.state(),
            "interests": self.interests.state(),
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(
            FuzzySettings(**state["settings"]),
            Features.restored(state["features"]),
            np.array(state["page_weights"]),
            np.array(state["table"]),
            Coded.restored(state["medoids"]),
            Interests.restored(state["interests"]),
        )

    def unweighted(self) -> Self:
        """The same centres, with every page but the catch-all, and every session, weighing 1."""
        weights = np.append(np.ones(self.features.other), 0)
        return replace(
            self, settings=self.settings.model_copy(update={"weighting": "none"}), page_weights=weights
        )

    def vectors(self, batch: Coded) -> Vectors:
        return Vectors.of(batch, self.features.encode(batch), self.page_weights, self.settings)

    def _at(self, fit: Fit, vectors: Vectors, sessions: Coded) -> Self:
        """New centres, which are yet to be surveyed."""
        return replace(self, table=fit.table, medoids=sessions.take(vectors.sessions_of(fit.rows)))

    def _sketched(self, sample: Coded, count: int, rng: Generator) -> Self:
        vectors = self.vectors(sample)
        return (
            self._at(sketch(vectors, count, rng), vectors, sample)
            if vectors.weights.any()
            else self.take(NONE)
        )

    def _moved(self, sample: Coded) -> Self:
        if not len(self):
            return self
        # The medoids join the sample, with no weight, so that they can stay even if it has lost them.
        pooled = Coded.joined([self.medoids.weighted(np.zeros(len(self))), sample])
        vectors = self.vectors(pooled)
        fit = refreshed(vectors, Fit(self.table, vectors.of_session[: len(self)]), self.settings)
        return self._at(fit, vectors, pooled)

    def _surveyed(self, sample: Coded) -> Self:
        items = self.features.encode(sample)
        labels = place(sample.offsets, items, *self._placing, LABELS_ONLY)
        return replace(self, interests=self.interests.surveyed(sample, items, labels, self.table.shape))

    def _over(self, features: Features) -> Self:
        if not self.by_pages or features is self.features:
            return self
        places, width = self.features.places_in(features), features.width
        return replace(
            self,
            features=features,
            page_weights=carried(self.page_weights, places, width),
            table=carried(self.table, places, width),
            interests=self.interests.carried(places, width),
        )

    def _largest(self, values: Floats, key: str, categories: Categories) -> list[dict[str, Any]]:
        order = np.argsort(-values, kind="stable")[: min(TOP_PAGES, np.count_nonzero(values))].tolist()
        names = [self.features.name(feature, categories) for feature in order]
        return [{"page": name, key: float(values[f])} for f, name in zip(order, names, strict=True) if name]

    @cached_property
    def _scale(self) -> Floats:
        return np.ones(self.features.width) if self.settings.values == "shares" else self.page_weights

    @cached_property
    def _centres(self) -> Centres:
        return Centres.of(self.table, self._scale, self.settings.method == "means")

    @cached_property
    def _placing(self) -> tuple[Floats, Floats, bool, Floats, Floats, bool, float]:
        shares = self.settings.values == "shares"
        return self.page_weights, self._scale, shares, *self._centres, self.settings.fuzziness


def _page_weights(sample: Coded, features: Features, settings: FuzzySettings) -> Floats:
    support = holders(sample, features.encode(sample), features.width)
    weights = ramp(support, settings.weighting, settings.page_low, settings.page_high)
    weights[features.other] = 0
    return weights
