"""Sessions as the models see them: categories and page keys, with a weight each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from clickflock.batches import Sessions, State, offsets_of
from clickflock.compiled import Bools, Bytes, Floats, Ints, kernel
from clickflock.compiled.hashing import stirred
from clickflock.compiled.tables import locate, new_table

_UNCUT = 1 << 62


@dataclass(slots=True)
class Coded:
    """Session i viewed codes[offsets[i]:offsets[i + 1]], at least one, and stands for weights[i] sessions.

    The arrays are contiguous and writable, as kernels want them, but nobody writes to them.
    """

    offsets: Ints
    codes: Bytes
    """The category of each page view, below `width`."""
    pages: Ints
    """The key of each page view's page."""
    weights: Floats
    width: int
    """The number of categories. The last is the catch-all."""

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    def sum(self, values: Floats | Ints | Bools) -> float:
        """The weighted sum of a value for each session. A dot product would vary with BLAS's thread count."""
        return float((self.weights * values).sum())

    def by_label(self, labels: Ints, count: int) -> Floats:
        """The weight of the sessions with each label from 0 to count - 1. Those with -1 are left out."""
        return np.bincount(labels + 1, self.weights, count + 1)[1:].astype(np.float64, copy=False)

    @classmethod
    def of(cls, sessions: Sessions, codes: Bytes, width: int) -> Self:
        return cls(sessions.offsets, codes, sessions.pages, np.ones(len(sessions)), width)

    def take(self, rows: Ints | Bools, longest: int = _UNCUT) -> "Coded":
        """Some of the sessions, each cut to its first `longest` views."""
        chosen = np.flatnonzero(rows) if rows.dtype == np.bool_ else np.ascontiguousarray(rows, np.int64)
        starts = self.offsets[chosen]
        offsets = offsets_of(np.minimum(self.offsets[chosen + 1] - starts, longest))
        codes, pages = np.empty(offsets[-1], np.uint8), np.empty(offsets[-1], np.int64)
        _gather(starts, offsets, self.codes, self.pages, codes, pages)
        return Coded(offsets, codes, pages, self.weights[chosen], self.width)

    def weighted(self, weights: Floats) -> "Coded":
        return Coded(self.offsets, self.codes, self.pages, weights, self.width)

    def distinct(self, by_pages: bool = False) -> "Coded":
        """The first of each set of sessions with the same categories (or pages), with the set's weight."""
        items = self.pages if by_pages else self.codes.astype(np.int64)
        weights = np.zeros(len(self))
        _pool(self.offsets, items, self.weights, new_table(len(self)), weights)
        return self.weighted(weights).take(weights > 0)

    def halves(self, rng: Generator) -> tuple["Coded", "Coded"]:
        """Each of the sessions that the weights stand for goes to one of two parts, on the toss of a coin."""
        first = self.weights * (rng.random(len(self)) < 0.5)
        many = np.flatnonzero(self.weights > 1)
        first[many] = rng.binomial(self.weights[many].astype(np.int64), 0.5)
        second = self.weights - first
        return self.weighted(first).take(first > 0), self.weighted(second).take(second > 0)

    @classmethod
    def joined(cls, parts: Sequence["Coded"]) -> "Coded":
        """One or more batches of the same width, end to end."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            offsets_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.codes for part in parts]),
            np.concatenate([part.pages for part in parts]),
            np.concatenate([part.weights for part in parts]),
            parts[0].width,
        )

    def state(self) -> State:
        return {name: getattr(self, name) for name in self.__slots__}

    @classmethod
    def restored(cls, state: State) -> Self:
        offsets, codes, pages, weights = (np.array(state[name]) for name in cls.__slots__[:-1])
        return cls(offsets, codes, pages, weights, state["width"])


@kernel
def _gather(
    starts: Ints, offsets: Ints, codes: Bytes, pages: Ints, new_codes: Bytes, new_pages: Ints
) -> None:
    for i in range(len(starts)):
        shift = starts[i] - offsets[i]
        for at in range(offsets[i], offsets[i + 1]):
            new_codes[at], new_pages[at] = codes[at + shift], pages[at + shift]


@kernel
def _pool(offsets: Ints, items: Ints, weights: Floats, table: Ints, pooled: Floats) -> None:
    """Add each session's weight to the first session whose items have the same 64-bit hash."""
    for i in range(len(weights)):
        key = offsets[i + 1] - offsets[i]
        for at in range(offsets[i], offsets[i + 1]):
            key = stirred(key + 1) ^ items[at]
        key = stirred(key) or 1
        row = locate(table, key)
        if table[row, 0] == 0:
            table[row, 0], table[row, 1] = key, i
        pooled[table[row, 1]] += weights[i]
