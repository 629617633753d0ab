"""What a chain says about behaviour: where it goes, and whether it is one behaviour at all."""

from typing import Any

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Float32s, Floats
from clickflock.models.markov.chains import ANY, Chains

_LINKED = 0.5
"""Expected steps between two categories that make them parts of one behaviour."""
_LEAST_PART = 0.1
_LEAST_SHOWN = 0.002
_NEXT = 5


def _steps(chains: Chains) -> Float32s:
    """[source, target, cluster]. Expected counts."""
    return chains.counts[:, : len(chains)].reshape(-1, chains.site.symbols, len(chains))


def overlaps(chains: Chains) -> Floats:
    """[cluster, cluster]. The share of page views that two clusters have in the same categories."""
    views = _steps(chains).sum(0, np.float64)[:-1] + 1e-12
    views /= views.sum(0)
    shared: Floats = np.minimum(views[:, :, None], views[:, None, :]).sum(0)
    return shared


def disconnected(chains: Chains, cluster: int) -> Floats | None:
    """[cell, 2]. The counts of a cluster's heaviest connected set of categories, and the rest of them.

    None unless a second such set also has a tenth of the sessions. Start, end and prior connect nothing.
    """
    site = chains.site
    if not site.order:
        return None
    steps = _steps(chains)[:, :, cluster].astype(np.float64)
    inner, firsts = steps[:-1, :-1], steps[-1, :-1]
    linked = (inner + inner.T >= _LINKED) | np.eye(site.width, dtype=bool)
    part = np.arange(site.width)
    while ((joined := np.where(linked, part, site.width).min(1)) != part).any():
        part = joined
    sessions = np.bincount(part, firsts)
    if np.count_nonzero(sessions > _LEAST_PART * sessions.sum()) < 2:
        return None
    inside = part == sessions.argmax()
    own = np.vstack((np.repeat(inside[:, None], site.symbols, 1), np.append(inside, False)))
    return np.column_stack(((steps * own).ravel(), (steps * ~own).ravel()))


def likeliest(odds: Float32s, names: tuple[str, ...]) -> list[State]:
    """The likeliest next categories, and leaving (None) whatever its rank."""
    ranked, chances, leaving = (-odds).argsort()[:_NEXT].tolist(), odds.tolist(), len(names)
    if leaving not in ranked:
        ranked.append(leaving)
    return [
        {"category": names[c] if c < leaving else None, "probability": min(chances[c], 1.0)} for c in ranked
    ]


def parameters(chains: Chains, cluster: int, names: tuple[str, ...]) -> dict[str, Any]:
    """Rare entries are left out. `joint` is a step's share of all steps from a page; None is leaving."""
    steps, targets = chains.probabilities(cluster), (*names, None)
    first = steps[-1, :-1] / steps[-1, :-1].sum()
    onward = np.broadcast_to(steps[: len(names)], (len(names), len(targets)))
    # The expected visits v to each category satisfy v = first + v T.
    visits = np.linalg.solve(np.eye(len(names)) - (1 - 1e-6) * onward[:, :-1].T, first)
    visits /= visits.sum()
    joint = visits[:, None] * onward
    entry = int(chains.entries[cluster])
    return {
        "order": chains.site.order,
        "prior_strength": chains.strength,
        "fixed_first": None if entry == ANY else names[entry],
        "first": {names[c]: float(first[c]) for (c,) in _shown(first)},
        "categories": {names[c]: float(visits[c]) for (c,) in _shown(visits)},
        "transitions": [
            {
                "from": names[a],
                "to": targets[b],
                "joint": float(joint[a, b]),
                "probability": float(onward[a, b]),
            }
            for a, b in _shown(joint)
        ],
    }


def _shown(shares: Floats) -> list[tuple[int, ...]]:
    """The indices of the shares worth showing, largest first."""
    return sorted(map(tuple, np.argwhere(shares >= _LEAST_SHOWN).tolist()), key=lambda at: -shares[at])
