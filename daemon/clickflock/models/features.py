"""What a centre is made of: categories, or the commonest pages of a sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Floats, Ints, kernel
from clickflock.compiled.tables import table_of, values_of
from clickflock.models.coded import Coded
from clickflock.site.categories import Categories

MOST_PAGES = 8192


@dataclass(frozen=True)
class Features:
    """Features 0 to width - 1. The last is the catch-all."""

    width: int
    pages: Ints | None = None
    """The key of each feature but the last; None if the features are categories."""

    @classmethod
    def of(cls, sample: Coded, by_pages: bool, keeping: Ints | None = None) -> Self:
        """The sample's categories, or else the pages that most sessions hold and those in `keeping`."""
        if not by_pages:
            return cls(sample.width)
        keys, items = np.unique(sample.pages, return_inverse=True)
        commonest = np.argsort(-holders(sample, items, len(keys)), kind="stable")[:MOST_PAGES]
        pages = np.union1d(keys[commonest], keys[:0] if keeping is None else keeping)
        return cls(len(pages) + 1, pages)

    @property
    def other(self) -> int:
        return self.width - 1

    def encode(self, batch: Coded) -> Ints:
        """The feature of each page view."""
        if self.pages is None:
            return batch.codes.astype(np.int64)
        return values_of(self._index, batch.pages, self.other)

    def places_in(self, new: "Features") -> Ints:
        """Where each of these features is in a later set. A page that it lacks is its catch-all."""
        if self.pages is None:
            return np.arange(self.width)
        return np.append(values_of(new._index, self.pages, new.other), new.other)

    def name(self, feature: int, categories: Categories) -> str | None:
        """None for a page that must not be shown."""
        if self.pages is None:
            return categories.names[feature]
        if feature == self.other:
            return categories.names[categories.other]
        return categories.page_name(int(self.pages[feature]))

    def state(self) -> State:
        return {"width": self.width, "pages": self.pages}

    @classmethod
    def restored(cls, state: State) -> Self:
        return cls(state["width"], None if state["pages"] is None else np.array(state["pages"]))

    @cached_property
    def _index(self) -> Ints:
        assert self.pages is not None
        return table_of(self.pages, np.arange(len(self.pages)))


def carried(table: Floats, places: Ints, width: int) -> Floats:
    """A table with a row for each feature, once feature f has become places[f]. The catch-all's is zero."""
    moved = np.zeros((width, *table.shape[1:]))
    moved[places] = table
    moved[-1] = 0
    return moved


def holders(sample: Coded, items: Ints, width: int) -> Floats:
    """The number of sessions that hold each item."""
    counts = np.zeros(width)
    _count_holders(sample.offsets, items, sample.weights, np.full(width, -1), counts)
    return counts


@kernel
def _count_holders(offsets: Ints, items: Ints, weights: Floats, last_holder: Ints, counts: Floats) -> None:
    for i in range(len(weights)):
        for item in items[offsets[i] : offsets[i + 1]]:
            counts[item] += weights[i] * (last_holder[item] != i)
            last_holder[item] = i
