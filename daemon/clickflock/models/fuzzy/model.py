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
from clickflock.models.contract import Assessment, Model
from clickflock.models.features import Features, carried, holders
from clickflock.models.fuzzy import means, medoids, starts
from clickflock.models.fuzzy.medoids import Objective
from clickflock.models.fuzzy.memberships import Centres, distances, place
from clickflock.models.fuzzy.validity import validity
from clickflock.models.fuzzy.vectors import Vectors, ramp
from clickflock.models.interests import Interests
from clickflock.settings import Settings
from clickflock.settings.centres import FuzzySettings
from clickflock.site.categories import Categories

LABEL_CHARGE = 0.35
SWAP_ROUNDS = 4
REFRESH_SESSIONS = 2000
PROPOSAL_SESSIONS = 250
"""For each cluster of a fit that is not thorough."""
STEADINESS = 0.1
"""A refresh keeps a medoid unless another is better by this fraction, so that noise moves no sessions."""
TOP_PAGES = 10
_NONE = np.empty(0, np.int64)
_LABELS_ONLY = np.empty((0, 0))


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
            settings.fuzzy, features, weights, table, sample.take(_NONE), Interests.blank(LABEL_CHARGE)
        )
        return model._surveyed(sample)

    def __len__(self) -> int:
        return len(self.medoids)

    def fitted(self, sample: Coded, count: int, rng: Generator, thorough: bool = False) -> Self:
        part = sample if thorough else _thinned(sample, PROPOSAL_SESSIONS * count, rng)
        vectors = self.vectors(part)
        if not vectors.weights.any():
            return self.take(_NONE)
        tries = self.settings.starts if thorough else 1
        fits = [self._fit_once(vectors, count, rng, SWAP_ROUNDS if thorough else 1) for _ in range(tries)]
        _, table, rows = min(fits, key=lambda fit: fit[0])
        fit = replace(self, table=table, medoids=part.take(vectors.sessions_of(rows)))._surveyed(sample)
        fit = replace(fit, interests=fit.interests.within(self.interests))
        return fit if thorough or fit.interests.apart else self.take(_NONE)

    def guessed(self, sample: Coded, most: int, rng: Generator) -> Self:
        """Fit too many centres, and give each group of them that views the same things one."""
        part = _thinned(sample, REFRESH_SESSIONS, rng)
        vectors = self.vectors(part)
        if not vectors.weights.any():
            return self.take(_NONE)
        rows = starts.swapped(vectors, most + most // 2, rng, rounds=1, trimmed=True)
        many = replace(self, table=vectors.dense(rows), medoids=part.take(vectors.sessions_of(rows)))
        many = many._surveyed(sample)
        labels, model = many.assess(sample).labels, self.take(_NONE)
        for group in many.interests.groups()[:most]:
            model = model.joined(self.fitted(sample.take(np.isin(labels, group)), 1, rng))
        return model._surveyed(sample) if len(model) else self.fitted(sample, 1, rng)

    def refined(self, sample: Coded, rng: Generator) -> Self:
        model = self._reweighted(sample)
        if not len(model):
            return model._surveyed(sample)
        # The medoids join the sample, with no weight, so that they can stay even if it has lost them.
        pooled = Coded.joined(
            [model.medoids.weighted(np.zeros(len(model))), _thinned(sample, REFRESH_SESSIONS, rng)]
        )
        vectors = model.vectors(pooled)
        if self.settings.method == "means":
            table, _ = means.settle(vectors, model.table, self.settings)
            rows = _nearest_rows(vectors, table)
        else:
            rows, _ = medoids.step(vectors, vectors.of_session[: len(model)], self.settings, STEADINESS)
            table = vectors.dense(rows)
        return replace(model, table=table, medoids=pooled.take(vectors.sessions_of(rows)))._surveyed(sample)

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
        table = vectors.dense(vectors.of_session)
        if self.settings.method == "means" and len(self):
            table, _ = means.settle(model.vectors(after), table, self.settings)
        return replace(model, table=table)._surveyed(after)

    def assess(self, batch: Coded) -> Assessment:
        items = self.features.encode(batch)
        return self.interests.assess(batch, items, place(batch.offsets, items, *self._placing, _LABELS_ONLY))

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

    def _fit_once(
        self, vectors: Vectors, count: int, rng: Generator, rounds: int
    ) -> tuple[Objective, Floats, Ints]:
        """The objective, the centres and the medoids' rows that one start leads to."""
        settings = self.settings
        if settings.start == "random":
            rows = starts.drawn(vectors.weights, count, rng)
        else:
            rows = starts.swapped(vectors, count, rng, rounds, trimmed=settings.method == "least-medians")
        if settings.method == "means":
            table, loss = means.settle(vectors, vectors.dense(rows), settings)
            return (loss, loss), table, _nearest_rows(vectors, table)
        rows, objective = medoids.settle(vectors, rows, settings)
        return objective, vectors.dense(rows), rows

    def _surveyed(self, sample: Coded) -> Self:
        items = self.features.encode(sample)
        labels = place(sample.offsets, items, *self._placing, _LABELS_ONLY)
        return replace(self, interests=self.interests.surveyed(sample, items, labels, self.table.shape))

    def _reweighted(self, sample: Coded) -> Self:
        """The same centres, with the features and page weights of this sample."""
        keeping = self.medoids.pages
        model = self._over(Features.of(sample, self.by_pages, keeping))
        weights = _page_weights(sample, model.features, self.settings)
        return replace(model, page_weights=weights)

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


def _thinned(sample: Coded, size: int, rng: Generator) -> Coded:
    """At most `size` sessions, taken at even steps of weight, that stand for the whole sample."""
    if len(sample) <= size:
        return sample
    step = sample.total / size
    counts = np.diff(np.floor(np.cumsum(sample.weights) / step + rng.random()), prepend=0)
    return sample.weighted(counts * step).take(counts > 0)


def _nearest_rows(vectors: Vectors, table: Floats) -> Ints:
    """The row that is nearest to each mean; an empty one only if there is no other."""
    squares = distances(vectors.rows, Centres.of(table, vectors.rows.scale, squared=True))
    squares[vectors.rows.offsets[1:] == vectors.rows.offsets[:-1]] = np.inf
    rows: Ints = squares.argmin(axis=0)
    return rows
