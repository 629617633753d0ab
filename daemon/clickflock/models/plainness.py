"""Chooses between the clusters that the search found and a family's plain ones.

On few or short sessions the search finds clusters that predict a little better, but that differ from one
sample to the next and that nobody can name.
"""

from math import sqrt

import numpy as np

from clickflock.models.coded import Coded
from clickflock.models.contract import Model
from clickflock.models.search import Search

_CLEAR = 0.02
"""Bits a step by which one model must beat another."""
_ONE_PAGE = 0.3
"""As much more as that if every visit were one page long, when its entry is all that is known of it."""
_SMALL = 5_000
"""Sessions. With more, less is asked for."""


def found_or_plain(search: Search, single: Model, found: Model | None) -> Model | None:
    """`found` if it is convincing or there are no plain clusters; else those, after any moves that pay."""
    plain, test = single.plain(search.train, search.most), search.test
    if plain is None:
        return found
    plain = plain.refined(search.train, search.rng)
    if found is not None and not search.beats(plain, found, _CLEAR):
        doubt = test.sum(test.lengths == 1) / test.total * min(1, sqrt(_SMALL / (2 * test.total)))
        single = single.refined(search.train, search.rng)
        if search.beats(found, single, _CLEAR + _ONE_PAGE * doubt) or _unrelated(found, test):
            return found
    return search.improved(plain) or plain


def _unrelated(model: Model, sample: Coded) -> bool:
    """Whether the clusters are separate worlds of some size each, which a single cluster predicts as well."""
    gaps = model.gaps(sample)[np.triu_indices(len(model), 1)]
    largest = sample.by_label(model.assess(sample).labels, len(model)).max()
    return bool(np.isinf(gaps).all() and largest < 0.75 * sample.total)
