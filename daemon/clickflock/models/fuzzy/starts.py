"""First centres: sessions picked greedily from a bounded pool, and then swapped, as in PAM."""

import numpy as np
from numpy.random import Generator

from clickflock.compiled import Floats, Ints, inline, numeric_kernel
from clickflock.models.fuzzy.medoids import weighted_median
from clickflock.models.fuzzy.memberships import ROUNDING, Centres, distances
from clickflock.models.fuzzy.vectors import Vectors

LEAST_GAIN = 1e-4
"""The fraction of the total distance that a swap must save."""


def drawn(weights: Floats, count: int, rng: Generator) -> Ints:
    """Up to `count` distinct rows, each drawn in proportion to its weight."""
    rows = np.flatnonzero(weights > 0)
    if len(rows) > count:
        keys = rng.standard_exponential(len(rows)) / weights[rows]
        rows = rows[keys <= np.partition(keys, count - 1)[count - 1]][:count]
    return rows


def swapped(vectors: Vectors, count: int, rng: Generator, rounds: int, trimmed: bool) -> Ints:
    """Up to `count` rows with a low total Manhattan distance from every session to the nearest of them.

    Each round draws a pool by weight times distance. If `trimmed`, no session counts as farther than two
    ordinary sessions with nothing in common are, so outliers neither fill the pool nor attract a centre;
    and all with nothing in common are that far, or by counts a tiny session would be near to every other.
    """
    rows = vectors.rows
    owners = np.repeat(np.arange(len(vectors)), rows.offsets[1:] - rows.offsets[:-1])
    norms = np.bincount(owners, rows.values * rows.scale[rows.features], len(vectors)).astype(np.float64)
    cap = 2 * (1.5 * weighted_median(norms, vectors.weights) if trimmed else norms.max())
    medoids, nearest = np.empty(0, np.int64), np.ones(len(vectors))
    for _ in range(rounds):
        fresh = drawn(vectors.weights * nearest, 24 + 4 * count, rng)
        if not len(fresh):
            break
        pool = np.concatenate((medoids, fresh))
        matrix = distances(rows, Centres.of(vectors.dense(pool), rows.scale, squared=False))
        if trimmed and norms.max() > 1 + ROUNDING:
            matrix[matrix >= np.add.outer(norms, norms[pool]) * (1 - ROUNDING)] = cap
        chosen, changes = np.arange(count), np.empty((count + 1, len(pool)))
        medoids = pool[chosen[: _swap(matrix, vectors.weights, cap, len(medoids), chosen, changes, nearest)]]
    return medoids


@inline
def _tabulate(
    matrix: Floats, weights: Floats, cap: float, chosen: Ints, changes: Floats, nearest: Floats
) -> float:
    """Return the total distance. Adding c changes it by changes[-1, c]; dropping j then, by changes[j, c]."""
    for j in range(len(changes)):
        for c in range(changes.shape[1]):
            changes[j, c] = 0
    total, adding = 0.0, changes[-1]
    for i in range(len(weights)):
        row, weight = matrix[i], weights[i]
        first, second, label = cap, cap, 0
        for j in range(len(chosen)):
            distance = row[chosen[j]]
            label = j if distance < first else label
            first, second = min(first, distance), min(second, max(first, distance))
        nearest[i] = first
        total += weight * first
        dropping = changes[label]
        for c in range(len(row)):
            adding[c] += weight * min(row[c] - first, 0.0)
        for c in range(len(row)):
            dropping[c] += weight * (min(row[c], second) - min(row[c], first))
    return total


@numeric_kernel
def _swap(
    matrix: Floats, weights: Floats, cap: float, size: int, chosen: Ints, changes: Floats, nearest: Floats
) -> int:
    """Fill `chosen`, which holds `size` columns so far, then swap while that pays. Return its new size."""
    while True:
        total = _tabulate(matrix, weights, cap, chosen[:size], changes, nearest)
        filling = size < len(chosen)
        best, slot, column = 0.0 if filling else -LEAST_GAIN * total, -1, -1
        for j in range(size if filling else 0, size + filling):
            for c in range(changes.shape[1]):
                change = changes[-1, c] + (0.0 if filling else changes[j, c])
                if change < best:
                    best, slot, column = change, j, c
        if slot < 0:
            return size
        chosen[slot] = column
        size += filling
