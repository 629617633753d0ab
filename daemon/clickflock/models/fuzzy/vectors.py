"""Sessions as weighted sparse vectors, each distinct one held once."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clickflock.batches import ragged_take
from clickflock.compiled import Floats, Ints, inline, kernel
from clickflock.compiled.hashing import stirred
from clickflock.compiled.tables import locate, new_table
from clickflock.models.coded import Coded
from clickflock.settings.centres import FuzzySettings, Weighting


def ramp(x: Floats, curve: Weighting, low: float, high: float) -> Floats:
    """Weights that rise from 0 at `low` to 1 at `high`, in a line or an S; or all ones."""
    if curve == "none":
        return np.ones(len(x))
    z = np.clip((x - low) / (high - low), 0, 1)
    return z if curve == "linear" else np.where(z <= 0.5, 2 * z * z, 1 - 2 * (1 - z) ** 2)


class Rows(NamedTuple):
    """A sparse matrix: row i has values[offsets[i]:offsets[i + 1]] at as many `features`."""

    offsets: Ints
    features: Ints
    values: Floats
    scale: Floats
    """Each feature's factor in a distance: its weight for counts, and 1 for shares, which hold it."""


@dataclass(frozen=True, slots=True)
class Vectors:
    rows: Rows
    weights: Floats
    """Of each row: the weights of the sessions that have it, summed. An empty row weighs 0."""
    of_session: Ints
    """Each session's row. Rows are in order of first appearance."""

    def __len__(self) -> int:
        return len(self.weights)

    @classmethod
    def of(cls, batch: Coded, items: Ints, page_weights: Floats, settings: FuzzySettings) -> "Vectors":
        shares = settings.values == "shares"
        scale = np.ones(len(page_weights)) if shares else page_weights
        rows = Rows(np.zeros(len(batch) + 1, np.int64), np.empty_like(items), np.empty(len(items)), scale)
        of_session, factors = np.empty(len(batch), np.int64), np.empty(len(batch))
        tally, table = np.zeros(len(page_weights), np.int64), new_table(len(batch))
        n = _gather(batch.offsets, items, page_weights, shares, tally, table, rows, of_session, factors)
        offsets = rows.offsets[: n + 1]
        held = (offsets[1:] - offsets[:-1]).astype(np.float64)
        weights = ramp(held, settings.weighting, settings.session_low, settings.session_high)
        weights *= np.bincount(of_session, factors * batch.weights, n) * (held > 0)
        used = offsets[-1]
        return cls(Rows(offsets, rows.features[:used], rows.values[:used], scale), weights, of_session)

    def dense(self, which: Ints) -> Floats:
        """Some rows as the columns of a [feature, centre] table."""
        offsets, items = ragged_take(self.rows.offsets, which)
        table = np.zeros((len(self.rows.scale), len(which)))
        columns = np.repeat(np.arange(len(which)), offsets[1:] - offsets[:-1])
        table[self.rows.features[items], columns] = self.rows.values[items]
        return table

    def sessions_of(self, which: Ints) -> Ints:
        """The first session that has each of these rows."""
        return np.searchsorted(np.maximum.accumulate(self.of_session), which)


@inline
def write_row(items: Ints, page_weights: Floats, shares: bool, tally: Ints, rows: Rows, row: int) -> float:
    """Write one session as `row`, and return the factor of its weight.

    Shares are u * s / sum(u * s), and their factor is the mean of u over the session's page views.
    `tally` must be zero, and is left with the session's counts.
    """
    stop = rows.offsets[row]
    mass = 0.0
    for item in items:
        mass += page_weights[item]
        if page_weights[item] > 0:
            rows.features[stop] = item
            stop += tally[item] == 0
            tally[item] += 1
    rows.offsets[row + 1] = stop
    for at in range(rows.offsets[row], stop):
        item = rows.features[at]
        rows.values[at] = tally[item] * page_weights[item] / mass if shares else tally[item]
    return mass / len(items) if shares else 1.0


@kernel
def _gather(
    offsets: Ints,
    items: Ints,
    page_weights: Floats,
    shares: bool,
    tally: Ints,
    table: Ints,
    rows: Rows,
    of_session: Ints,
    factors: Floats,
) -> int:
    """Write each session as a new row, and keep the row if its hash is new. Return the number kept."""
    n = 0
    for i in range(len(of_session)):
        factors[i] = write_row(items[offsets[i] : offsets[i + 1]], page_weights, shares, tally, rows, n)
        held = rows.features[rows.offsets[n] : rows.offsets[n + 1]]
        divisor = 0 if shares else 1
        for item in held:
            if divisor != 1:
                divisor = math.gcd(divisor, tally[item])
        key = 0
        for item in held:
            count = tally[item] if divisor == 1 else tally[item] // divisor
            key += stirred(count << 32 | item)
            tally[item] = 0
        slot = locate(table, key or 1)
        if table[slot, 0] == 0:
            table[slot, 0], table[slot, 1] = key or 1, n
            n += 1
        of_session[i] = table[slot, 1]
    return n
