"""Says which clusters of a new model carry on those of an old one, by the sessions that they share."""

from typing import NamedTuple

import numpy as np

from clickflock.compiled import Floats, Ints

EVENTS = ("birth", "split", "merge", "retirement")
_SAME = 0.4
"""The share of the smaller of two clusters that the other must hold for an id to pass between them."""
_MOSTLY = 0.6


class Succession(NamedTuple):
    """Clusters by index; -1 is none."""

    forebears: Ints
    """[new]. The old cluster whose id it keeps."""
    parents: Ints
    """[new]. The old cluster that it split from. With no forebear either, it was born."""
    heirs: Ints
    """[old]. The new cluster that it merged into. If it is nobody's forebear either, it was retired."""
    unchanged: Ints
    """The new clusters that have all of a forebear, which nothing split from."""


def succession(old: Ints, new: Ints, old_count: int, new_count: int) -> Succession:
    """From both models' labels for the same sessions, oldest first.

    The heavier side of a split or merge keeps the id. Old sessions weigh most in that, so a new kind of visit
    cannot take the id of the cluster that it first fell into.
    """
    if not old_count or not new_count:
        none = np.full(new_count, -1)
        return Succession(none, none, np.full(old_count, -1), none[:0])
    age = np.linspace(1, 0, len(old), endpoint=False)

    def table(weights: Floats) -> Floats:
        cells = np.bincount((old + 1) * (new_count + 1) + new + 1, weights, (old_count + 1) * (new_count + 1))
        return cells.reshape(old_count + 1, new_count + 1).astype(np.float64)

    by_age, evenly = table(age**2), table(np.ones(len(old)))
    forebears = _matched(by_age)
    shared, olds, news = evenly[1:, 1:], evenly[1:].sum(1), evenly[:, 1:].sum(0)
    newcomer = by_age[:, 1:].sum(0) < 0.05 * news
    parents = np.where((shared.max(0) > _MOSTLY * news) & ~newcomer, shared.argmax(0), -1)
    departed = olds < 0.002 * len(old)
    heirs = np.where((shared.max(1) > _MOSTLY * olds) & ~departed, shared.argmax(1), -1)
    divided = parents[(forebears < 0) & (parents >= 0)]
    return Succession(
        forebears, parents, heirs, np.flatnonzero((forebears >= 0) & ~np.isin(forebears, divided))
    )


def _matched(table: Floats) -> Ints:
    """Pair rows with columns, the largest overlaps first. Row and column 0 hold the unassigned."""
    shared = table[1:, 1:]
    smaller = np.minimum(table[1:].sum(1)[:, None], table[:, 1:].sum(0))
    open_pairs = np.where(shared >= _SAME * smaller, shared, 0)
    forebears = np.full(shared.shape[1], -1)
    while open_pairs.any():
        old, new = np.unravel_index(open_pairs.argmax(), open_pairs.shape)
        forebears[new] = old
        open_pairs[old], open_pairs[:, new] = 0, 0
    return forebears
