"""Distances from sparse vectors to dense centres, and the memberships that follow from them."""

from typing import NamedTuple

import numpy as np

from clickflock.compiled import Floats, Ints, allocating_kernel, inline, kernel
from clickflock.models.fuzzy.vectors import Rows, write_row

ROUNDING = 1e-12
"""A distance under this fraction of the two vectors' norms is 0."""
_OUT_OF_REACH = 1e100


class Centres(NamedTuple):
    table: Floats
    """[feature, centre]"""
    norms: Floats
    """Each centre's distance from the zero vector."""
    squared: bool
    """True for E2 = sum u (s - v)^2, False for E1 = sum u |s - v|."""

    @classmethod
    def of(cls, table: Floats, scale: Floats, squared: bool) -> "Centres":
        table = np.ascontiguousarray(table)
        norms = np.einsum("f,fk->k", scale, table * table if squared else table)
        # A centre whose pages have all lost their weight would otherwise be near to everything.
        norms[norms == 0] = _OUT_OF_REACH
        return cls(table, norms, squared)


class Partition(NamedTuple):
    """How vectors divide among centres. One that overlaps no centre has label -1 and no membership."""

    labels: Ints
    memberships: Floats
    """[vector, centre]"""
    pulls: Floats
    """Memberships to the power q."""
    losses: Floats
    """sum_j m_ij^q d_ij. The unassigned pay it too, or a fit would gain by leaving sessions out."""


def distances(rows: Rows, centres: Centres) -> Floats:
    """[vector, centre]"""
    out = np.empty((len(rows.offsets) - 1, len(centres.norms)))
    _all_distances(rows, centres, out)
    return out


def partition(rows: Rows, centres: Centres, q: float) -> Partition:
    n, k = len(rows.offsets) - 1, len(centres.norms)
    parts = Partition(np.empty(n, np.int64), np.empty((n, k)), np.empty((n, k)), np.empty(n))
    _partition(rows, centres, q, parts)
    return parts


def separations(table: Floats, scale: Floats) -> Floats:
    """[centre, centre]: E2, and infinity on the diagonal."""
    products = np.einsum("fj,fk->jk", table * scale[:, None], table)
    norms = products.diagonal()
    gaps: Floats = np.maximum(norms[:, None] + norms - 2 * products, 0)
    np.fill_diagonal(gaps, np.inf)
    return gaps


@inline
def measure(rows: Rows, i: int, centres: Centres, out: Floats) -> int:
    """Fill `out` with row i's distances. Return the nearest centre, or -1 if the row overlaps none.

    Both distances are |s| + |v| - 2 * (a sum over the features of s alone).
    """
    table, norms, squared = centres
    for k in range(len(out)):
        out[k] = 0
    norm = 0.0
    for at in range(rows.offsets[i], rows.offsets[i + 1]):
        column, value = table[rows.features[at]], rows.values[at]
        scale = rows.scale[rows.features[at]]
        if squared:
            norm += scale * value * value
            for k in range(len(out)):
                out[k] += scale * value * column[k]
        else:
            norm += scale * value
            for k in range(len(out)):
                out[k] += scale * min(value, column[k])
    overlaps = 0
    for k in range(len(out)):
        overlaps += out[k] > 0
        distance = norm + norms[k] - 2 * out[k]
        out[k] = distance if distance > ROUNDING * (norm + norms[k]) else 0
    nearest, least = -1, np.inf
    for k in range(len(out) if overlaps else 0):
        # Rounding must not break a tie, which goes to the older centre.
        if out[k] < least:
            nearest, least = k, out[k] * (1 - ROUNDING)
    return nearest


@inline
def share_out(values: Floats, q: float, pulls: Floats) -> float:
    """Turn distances into memberships, fill `pulls` with their q-th powers, and return sum m^q d.

    With r = (least d) / d, which cannot overflow: m = r^(1/(q-1)) / total, and m^q = m r total^(1-q).
    """
    least = np.inf
    for k in range(len(values)):
        least = min(least, values[k])
    for k in range(len(values)):
        values[k] = pulls[k] = least / values[k] if values[k] > 0 else 1.0
    last, power = 1.0, 1.0
    for k in range(0 if q == 2 else len(values)):
        # Centres that a session does not overlap are mostly equally far, and powers are dear.
        if values[k] != last:
            last, power = values[k], values[k] ** (1 / (q - 1))
        values[k] = power
    total = 0.0
    for k in range(len(values)):
        total += values[k]
    shrink: float = 1 / total if q == 2 else total ** (1 - q)
    for k in range(len(values)):
        values[k] *= 1 / total
        pulls[k] *= values[k] * shrink
    return least * shrink


@kernel
def _all_distances(rows: Rows, centres: Centres, out: Floats) -> None:
    for i in range(len(out)):
        measure(rows, i, centres, out[i])


@kernel
def _partition(rows: Rows, centres: Centres, q: float, parts: Partition) -> None:
    for i in range(len(parts.labels)):
        memberships, pulls = parts.memberships[i], parts.pulls[i]
        parts.labels[i] = measure(rows, i, centres, memberships)
        parts.losses[i] = share_out(memberships, q, pulls)
        for k in range(len(pulls) if parts.labels[i] < 0 else 0):
            memberships[k] = pulls[k] = 0


@allocating_kernel
def place(
    offsets: Ints,
    items: Ints,
    page_weights: Floats,
    scale: Floats,
    shares: bool,
    table: Floats,
    norms: Floats,
    squared: bool,
    q: float,
    memberships: Floats,
) -> Ints:
    """The labels of sessions. Fills `memberships`, which must be zero, unless it has no rows.

    The arguments are flat because tuples would triple the cost of a look-up.
    """
    labels = np.empty(len(offsets) - 1, np.int64)
    tally = np.zeros(len(scale), np.int64)
    rows = Rows(np.zeros(2, np.int64), np.empty(len(scale) + 1, np.int64), np.empty(len(scale)), scale)
    values, pulls = np.empty(len(norms)), np.empty(len(norms))
    for i in range(len(labels)):
        write_row(items[offsets[i] : offsets[i + 1]], page_weights, shares, tally, rows, 0)
        for at in range(rows.offsets[1]):
            tally[rows.features[at]] = 0
        labels[i] = measure(rows, 0, Centres(table, norms, squared), values)
        if len(memberships) and labels[i] >= 0:
            for k in range(len(values)):
                values[k] = max(values[k], values[labels[i]])  # so that a tie is exact here too
            share_out(values, q, pulls)
            for k in range(len(values)):
                memberships[i, k] = values[k]
    return labels
