"""Finds chains that hold two behaviours: sets of categories with hardly a step between them.

EM is content with such a chain, since it predicts as well as two, but nobody can read it.
"""

import numpy as np

from clickflock.compiled import Bools, Float32s, Floats
from clickflock.models.markov.chains import Chains

_LINKED = 0.5
"""Expected steps that connect two categories."""
_LEAST_PART = 0.1
"""Of the cluster's sessions. Without a floor, every rarely seen category would be a behaviour."""
_LEAK = 0.06
"""The share of a region's moves between categories that may lead out of it."""
_FERRIES = 0.2
"""Moves in or out for each session that begins in a category, up to which it stands alone."""
_LEAST_MOVES = 100


def _steps(chains: Chains) -> Float32s:
    """[source, target, cluster]. Expected counts."""
    return chains.counts[:, : len(chains)].reshape(-1, chains.site.symbols, len(chains))


def overlaps(chains: Chains) -> Floats:
    """[cluster, cluster]. The share of page views that two clusters have in the same categories."""
    views = np.einsum("abk->bk", _steps(chains))[:-1].astype(np.float64) + 1e-12
    views /= views.sum(0)
    shared: Floats = np.minimum(views[:, :, None], views[:, None, :]).sum(0)
    return shared


def parted(chains: Chains, cluster: int) -> Floats | None:
    """[cell, 2]. A cluster's counts, by the region that each step leaves from; None if it has only one."""
    if not chains.site.order:
        return None
    steps = _steps(chains)[:, :, cluster].astype(np.float64)
    found = (cut(steps) for cut in (_component, _weakest_cut, _island))
    inside = next((region for region in found if region is not None), None)
    if inside is None:
        return None
    own = np.vstack((np.repeat(inside[:, None], len(steps), 1), np.append(inside, False)))
    return np.column_stack(((steps * own).ravel(), (steps * ~own).ravel()))


def _links(steps: Floats) -> Floats:
    """[category, category]. Steps either way. The start, the end and staying put link nothing."""
    links: Floats = steps[:-1, :-1] + steps[:-1, :-1].T
    np.fill_diagonal(links, 0)
    return links


def _component(steps: Floats) -> Bools | None:
    """The heaviest connected set of categories, if another is large too."""
    linked, part = _links(steps) >= _LINKED, np.arange(len(steps) - 1)
    while ((joined := np.where(linked, part, part[:, None]).min(1)) != part).any():
        part = joined
    sessions = np.bincount(part, steps[-1, :-1])
    several = np.count_nonzero(sessions > _LEAST_PART * sessions.sum()) > 1
    return part == sessions.argmax() if several else None


def _weakest_cut(steps: Floats) -> Bools | None:
    """One side of the cut along `slowest_direction` that leaks least, if it leaks little enough."""
    order = np.argsort(slowest_direction(steps), kind="stable")
    links, sessions = _links(steps)[order][:, order], steps[-1, order].cumsum()
    moves = links.sum(1).cumsum()
    crossing = moves - links.cumsum(0).cumsum(1).diagonal()
    lighter = np.minimum(moves, moves[-1] - moves)
    large = (np.minimum(sessions, sessions[-1] - sessions) > _LEAST_PART * sessions[-1]) & (
        lighter >= _LEAST_MOVES
    )
    leaks = np.where(large, crossing / np.maximum(lighter, 1), 1)
    return np.argsort(order) <= leaks.argmin() if leaks.min() <= _LEAK else None


def _island(steps: Floats) -> Bools | None:
    """The largest category whose sessions hardly ever see another, if it is large but not nearly all."""
    firsts, total = steps[-1, :-1], steps[-1].sum()
    large = (np.minimum(firsts, total - firsts) > _LEAST_PART * total) & (firsts >= _LEAST_MOVES)
    islands = firsts * (large & (_links(steps).sum(1) <= _FERRIES * firsts))
    return np.arange(len(firsts)) == islands.argmax() if islands.any() else None


def slowest_direction(steps: Floats) -> Floats:
    """[category]. The contrast that a random walk is slowest to even out, by power iteration."""
    links = _links(steps)
    degrees = links.sum(1) + 1e-9
    # A little leaks out of every category, or two rare ones that only link to each other would win.
    walk = links / (degrees + 0.05 * degrees.mean())[:, None] + np.eye(len(links))
    side: Floats = np.cos(np.arange(len(links), dtype=np.float64) ** 2 + 1)
    weights = degrees / degrees.sum()
    for _ in range(4):
        walk = walk @ walk
    for _ in range(5):
        side = walk @ side
        side -= (side * weights).sum()
    return side
