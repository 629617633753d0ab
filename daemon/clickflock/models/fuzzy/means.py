"""Fuzzy c-means: a centre is the mean of all sessions, weighted by w m^q."""

import numpy as np

from clickflock.compiled import Bools, Floats, kernel
from clickflock.models.fuzzy.memberships import Centres, measure, separations, share_out
from clickflock.models.fuzzy.vectors import Rows, Vectors
from clickflock.settings.centres import FuzzySettings

ITERATIONS = 100
TOLERANCE = 0.01
"""The centres rest when none moves this far along any feature."""
_OF_ERROR, _OF_NORM = 0.1, 0.3
"""Two centres coincide when E2 between them is under these fractions of the mean error and of their norms."""


def step(vectors: Vectors, table: Floats, q: float) -> tuple[Floats, float]:
    """The next [feature, centre] table, and the objective of this one. A centre without pull stays."""
    sums, totals = np.zeros(table.shape), np.zeros(table.shape[1])
    centres = Centres.of(table, vectors.rows.scale, squared=True)
    loss = _add_pulls(vectors.rows, vectors.weights, centres, q, np.empty((2, len(totals))), sums, totals)
    return np.divide(sums, totals, out=table.copy(), where=totals > 0), loss


def settle(vectors: Vectors, start: Floats, settings: FuzzySettings) -> tuple[Floats, float]:
    """Step until the centres rest. Also returns the last objective.

    On sparse data, means drift together into the middle. One that meets another goes back, and stays.
    """
    table, loss, pinned = start, np.inf, np.zeros(start.shape[1], np.bool_)
    for _ in range(ITERATIONS):
        moved, loss = step(vectors, table, settings.fuzziness)
        error = loss / (vectors.weights.sum() or 1)
        while True:
            moved[:, pinned] = start[:, pinned]
            strays = np.flatnonzero(_coinciding(moved, vectors.rows.scale, error) & ~pinned)
            if not len(strays):
                break
            pinned[strays[-1]] = True
        table, shift = moved, np.abs(moved - table).max()
        if shift < TOLERANCE:
            break
    return table, loss


def _coinciding(table: Floats, scale: Floats, error: float) -> Bools:
    norms = Centres.of(table, scale, squared=True).norms
    bar = np.minimum(_OF_ERROR * error, _OF_NORM * np.minimum.outer(norms, norms))
    near: Bools = (separations(table, scale) < bar).sum(axis=1) > 0
    return near


@kernel
def _add_pulls(
    rows: Rows, weights: Floats, centres: Centres, q: float, scratch: Floats, sums: Floats, totals: Floats
) -> float:
    loss = 0.0
    values, pulls = scratch[0], scratch[1]
    for i in range(len(weights)):
        label = measure(rows, i, centres, values)
        loss += weights[i] * share_out(values, q, pulls)
        if label < 0:
            continue
        for k in range(len(totals)):
            totals[k] += weights[i] * pulls[k]
        for at in range(rows.offsets[i], rows.offsets[i + 1]):
            column, value = sums[rows.features[at]], weights[i] * rows.values[at]
            for k in range(len(totals)):
                column[k] += value * pulls[k]
    return loss
