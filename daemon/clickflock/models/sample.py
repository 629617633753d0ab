"""The bounded sample that all families are fitted to."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from clickflock.batches import State
from clickflock.compiled import Bytes, Floats
from clickflock.models.coded import Coded

RECENT = 6_000
"""The latest sessions are all kept, so that a new kind of visit soon shows."""
LASTING = 14_000
"""Older sessions kept, so that the clusters do not follow day and night."""
LONGEST = 200
"""Page views kept of a session."""
_SPARE_PARTS, _SPARE_VIEWS = 64, 1_000_000


class Sample:
    """Each session draws an exponential lifetime, and those with the most left are kept.

    So a session's chance to be here halves with every half-life. Batches are thinned many at a time, and
    what is kept does not depend on when that happens.
    """

    def __init__(self) -> None:
        self.parts: tuple[Coded, ...] = ()
        self._expiries: list[Floats] = []
        self._now = 0.0
        self._spare_views = 0

    def add(self, batch: Coded, half_lives: float, rng: Generator) -> None:
        """`half_lives` have passed since the last batch."""
        self._now += half_lives * float(np.log(2))
        self.parts += (batch,)
        self._expiries.append(self._now + rng.standard_exponential(len(batch)))
        self._spare_views += len(batch.codes)
        if len(self.parts) > _SPARE_PARTS or self._spare_views > _SPARE_VIEWS:
            self.sessions()

    def sessions(self) -> Coded:
        """Oldest first. There must have been a batch."""
        if self._spare_views:
            expiries = np.concatenate(self._expiries)
            older = expiries[:-RECENT]
            bar = np.partition(older, -LASTING)[-LASTING] if len(older) > LASTING else 0.0
            kept = expiries >= max(bar, self._now)
            kept[-RECENT:] = True
            pieces = np.split(kept, np.cumsum([len(part) for part in self.parts[:-1]], dtype=np.int64))
            thinned = [part.take(rows, LONGEST) for part, rows in zip(self.parts, pieces, strict=True)]
            self.parts = (Coded.joined(thinned),)
            self._expiries, self._spare_views = [expiries[kept]], 0
        return self.parts[0]

    def recode(self, codes: Bytes, width: int) -> None:
        """`codes` are the new categories of the pages of `sessions()`."""
        old = self.sessions()
        self.parts = (Coded(old.offsets, codes, old.pages, old.weights, width),)

    def state(self) -> State:
        if not self.parts:
            return {}
        return {"sessions": self.sessions().state(), "expiries": self._expiries[0], "now": self._now}

    def restore(self, state: State) -> None:
        if state:
            self.parts, self._expiries = (Coded.restored(state["sessions"]),), [state["expiries"]]
            self._now = state["now"]


def latest(parts: Sequence[Coded]) -> Coded:
    """The last RECENT sessions of a sample's `parts`."""
    joined = Coded.joined(parts)
    return joined.take(np.arange(len(joined))[-RECENT:], LONGEST)
