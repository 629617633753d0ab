"""The sample at one moment, in the forms that fits and reviews need. The families share the work."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.random import Generator

from clickflock.batches import State
from clickflock.compiled import Bools
from clickflock.models.coded import Coded
from clickflock.models.contract import Model
from clickflock.models.sample import LONGEST

_FEW = 8_000
"""Sessions enough to place centres and to name clusters."""
_LATELY = 2_000
_NOVEL = 5
"""How many times more a category must be viewed lately than in the older half of the sample."""
_NEWCOMERS = 0.05
"""The least share of the latest sessions that makes new pages a new kind of visit."""


@dataclass(frozen=True)
class Occasion:
    sample: Coded
    """Oldest first."""
    categories: tuple[str, ...]
    when: State
    """Goes into the lineage."""
    random: Callable[[], Generator]
    """Starts the same stream each time, so that no family's result depends on another's being enabled."""
    first_batch: Coded | None = None
    """If it is larger than the sample, a model that learns from the whole stream starts from it."""
    _pooled: dict[tuple[bool, bool], Coded] = field(default_factory=dict, init=False)

    @cached_property
    def few(self) -> Coded:
        """A random part of the sample, or all of a small one."""
        count = len(self.sample)
        return self.sample if count <= _FEW else self.sample.take(self.random().random(count) < _FEW / count)

    def sessions(self, streams: bool) -> Coded:
        """Those that a family is fitted to. Chains have far more to estimate than centres."""
        return (self.first_batch or self.sample) if streams else self.few

    def pooled(self, model: Model) -> Coded:
        """Its `sessions`, with equal ones as one."""
        key = model.streams, model.by_pages
        if key not in self._pooled:
            pooled = self.sessions(model.streams).distinct(model.by_pages)
            # Kernels run about twice as fast when the processor can guess how long each session is.
            order = np.argsort(np.minimum(pooled.lengths, LONGEST).astype(np.uint8), kind="stable")
            self._pooled[key] = pooled.take(order, LONGEST)
        return self._pooled[key]

    def newcomers(self) -> Bools | None:
        """[session of the sample]. Those that keep to categories that are new, if they have become common."""
        sample = self.sample
        if len(sample) < 2 * _LATELY:
            return None
        older, lately = (
            sample.codes[: sample.offsets[len(sample) // 2]],
            sample.codes[sample.offsets[-_LATELY] :],
        )
        before, now = (np.bincount(codes, minlength=sample.width) / len(codes) for codes in (older, lately))
        novel = now > _NOVEL * before
        if now[novel].sum() < _NEWCOMERS / 2:
            return None
        newcomers: Bools = 2 * np.add.reduceat(novel[sample.codes] * 1, sample.offsets[:-1]) > sample.lengths
        return newcomers if newcomers[-_LATELY:].mean() >= _NEWCOMERS else None
