"""Fuzzy c-medoids and c-least-medians: a centre is one of the sessions."""

import numpy as np

from clickflock.compiled import Floats, Ints, allocating_kernel, inline, kernel
from clickflock.models.fuzzy.memberships import ROUNDING, Centres, Partition, measure, partition
from clickflock.models.fuzzy.vectors import Rows, Vectors
from clickflock.settings.centres import FuzzySettings

ITERATIONS = 100
CANDIDATES = 8
"""The members of a cluster, by highest membership, that are tried as its medoid."""

Objective = tuple[float, float]
"""The method's objective, and then the summed loss: on real sites the median is often 0, and ties."""


def weighted_median(values: Floats, weights: Floats) -> float:
    """The least value that has half of the weight at or below it."""
    return _median(values.copy(), weights.copy())


def step(
    vectors: Vectors, medoids: Ints, settings: FuzzySettings, margin: float = 0, candidates: int = CANDIDATES
) -> tuple[Ints, Objective]:
    """The next medoids, and the objective of these. A new one must be better by the fraction `margin`."""
    centres = Centres.of(vectors.dense(medoids), vectors.rows.scale, squared=False)
    parts = partition(vectors.rows, centres, settings.fuzziness)
    by_median = settings.method == "least-medians"
    total = float((parts.losses * vectors.weights).sum())
    objective = weighted_median(parts.losses, vectors.weights) if by_median else total
    moved = medoids.copy()
    _move(vectors.rows, vectors.weights, parts, by_median, 1 - margin - ROUNDING, candidates, moved)
    return moved, (objective, total)


def settle(vectors: Vectors, medoids: Ints, settings: FuzzySettings) -> tuple[Ints, Objective]:
    """Step until a set of medoids recurs, since least-medians can cycle, and return the best one."""
    seen: dict[tuple[int, ...], Objective] = {}
    while len(seen) < ITERATIONS and (key := tuple(medoids.tolist())) not in seen:
        medoids, seen[key] = step(vectors, medoids, settings)
    best = min(seen, key=seen.__getitem__)
    return np.array(best, np.int64), seen[best]


@kernel
def _median(values: Floats, weights: Floats) -> float:
    """Quickselect on weights. It reorders both arrays."""
    wanted = 0.0
    for weight in weights:
        wanted += weight * (0.5 - ROUNDING)
    start, stop, pivot = 0, len(values), 0.0
    while start < stop:
        pivot = values[(start + stop) // 2]
        low, below, equal = start, 0.0, 0.0
        for at in range(start, stop):
            value, weight = values[at], weights[at]
            values[at], weights[at] = values[low], weights[low]
            values[low], weights[low] = value, weight
            low += value < pivot
            below += weight * (value < pivot)
            equal += weight * (value == pivot)
        if below >= wanted and low > start:
            stop = low
        elif below + equal >= wanted:
            break
        else:
            wanted -= below + equal
            start, end, stop = low, stop, low
            for at in range(start, end):
                values[stop], weights[stop] = values[at], weights[at]
                stop += values[at] > pivot
    return pivot


@inline
def _shortlist(members: Ints, memberships: Floats, j: int, listed: Ints) -> int:
    """Put the members of highest membership after listed[0], the medoid. Return the length of the list."""
    size = 1
    for i in members:
        if i == listed[0]:
            continue
        at = size
        while at > 1 and memberships[listed[at - 1], j] < memberships[i, j]:
            if at < len(listed):
                listed[at] = listed[at - 1]
            at -= 1
        if at < len(listed):
            listed[at] = i
        size = min(size + 1, len(listed))
    return size


@inline
def _spread(rows: Rows, listed: Ints, centres: Centres, sign: float) -> None:
    """Add the listed rows to an empty table of centres, or with sign 0 clear them from it."""
    for c in range(len(listed)):
        centres.norms[c] = 0
        for at in range(rows.offsets[listed[c]], rows.offsets[listed[c] + 1]):
            centres.table[rows.features[at], c] = sign * rows.values[at]
            centres.norms[c] += rows.scale[rows.features[at]] * rows.values[at]


@allocating_kernel
def _move(
    rows: Rows, weights: Floats, parts: Partition, by_median: bool, bar: float, most: int, medoids: Ints
) -> None:
    """Move each medoid to the candidate v with the least cost, if that is under `bar` times its own.

    The cost is the median over the members, or the sum over all sessions, of m^q E1(s, v), weighted by w.
    """
    n = len(weights)
    members, listed = np.empty(n, np.int64), np.empty(most + 1, np.int64)
    centres = Centres(np.zeros((len(rows.scale), most + 1)), np.zeros(most + 1), False)
    costs, out, shuffled = np.empty((most + 1, n)), np.empty(most + 1), np.empty(n)
    for j in range(len(medoids)):
        count = 0
        for i in range(n):
            members[count] = i
            count += parts.labels[i] == j and weights[i] > 0
        listed[0] = medoids[j]
        size = _shortlist(members[:count], parts.memberships, j, listed)
        _spread(rows, listed[:size], centres, 1.0)
        judges = count if by_median else n
        for at in range(judges):
            i = members[at] if by_median else at
            measure(rows, i, centres, out[:size])
            for c in range(size):
                costs[c, at] = parts.pulls[i, j] * out[c]
        _spread(rows, listed[:size], centres, 0.0)
        least = np.inf
        for c in range(size):
            cost = 0.0
            for at in range(judges):
                shuffled[at] = weights[members[at] if by_median else at]
                cost += shuffled[at] * costs[c, at]
            if by_median:
                cost = _median(costs[c, :judges], shuffled[:judges])
            if cost < least:
                medoids[j], least = listed[c], cost * (1 - ROUNDING if c else bar)
