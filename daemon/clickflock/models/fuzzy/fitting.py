"""Fits and refreshes centres, by whichever method the settings name."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from clickflock.compiled import Floats, Ints
from clickflock.models.coded import Coded
from clickflock.models.fuzzy import means, medoids, starts
from clickflock.models.fuzzy.memberships import Centres, distances
from clickflock.models.fuzzy.vectors import Vectors
from clickflock.settings.centres import FuzzySettings

SWAP_ROUNDS = 4
STEADINESS = 0.1
"""A refresh keeps a medoid unless another is better by this fraction, so that noise moves no sessions."""


class Fit(NamedTuple):
    table: Floats
    """The centres, as [feature, cluster]."""
    rows: Ints
    """The vector that is each centre, or for c-means is nearest to it."""


def best_fit(vectors: Vectors, count: int, settings: FuzzySettings, rng: Generator) -> Fit:
    tried = (
        _settled(vectors, _start(vectors, count, settings, rng), settings) for _ in range(settings.starts)
    )
    return min(tried, key=lambda pair: pair[1])[0]


def sketch(vectors: Vectors, count: int, rng: Generator) -> Fit:
    """Well spread sessions, quickly. Any method can go on from them."""
    rows = starts.swapped(vectors, count, rng, rounds=1, trimmed=True)
    return Fit(vectors.dense(rows), rows)


def refreshed(vectors: Vectors, fit: Fit, settings: FuzzySettings) -> Fit:
    if settings.method == "means":
        return _of_means(vectors, means.settle(vectors, fit.table, settings)[0])
    rows, _ = medoids.step(vectors, fit.rows, settings, STEADINESS)
    return Fit(vectors.dense(rows), rows)


def thinned(sample: Coded, size: int, rng: Generator) -> Coded:
    """At most `size` sessions, taken at even steps of weight, that stand for the whole sample."""
    if len(sample) <= size:
        return sample
    step = sample.total / size
    marks = (np.arange(size) + rng.random()) * step
    counts = np.bincount(np.searchsorted(np.cumsum(sample.weights)[:-1], marks), minlength=len(sample))
    return sample.weighted(counts * np.float64(step)).take(counts > 0)


def _start(vectors: Vectors, count: int, settings: FuzzySettings, rng: Generator) -> Ints:
    if settings.start == "random":
        return starts.drawn(vectors.weights, count, rng)
    return starts.swapped(vectors, count, rng, SWAP_ROUNDS, trimmed=settings.method == "least-medians")


def _settled(vectors: Vectors, rows: Ints, settings: FuzzySettings) -> tuple[Fit, medoids.Objective]:
    if settings.method == "means":
        table, loss = means.settle(vectors, vectors.dense(rows), settings)
        return _of_means(vectors, table), (loss, loss)
    rows, objective = medoids.settle(vectors, rows, settings)
    return Fit(vectors.dense(rows), rows), objective


def _of_means(vectors: Vectors, table: Floats) -> Fit:
    squares = distances(vectors.rows, Centres.of(table, vectors.rows.scale, squared=True))
    squares[vectors.rows.offsets[1:] == vectors.rows.offsets[:-1]] = np.inf
    return Fit(table, squares.argmin(axis=0))
