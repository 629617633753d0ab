"""A chain in words and shares, for people to read."""

from typing import Any

import numpy as np

from clickflock.batches import State
from clickflock.compiled import Float32s, Floats
from clickflock.models.markov.chains import ANY, Chains

_LEAST_SHOWN = 0.002
_NEXT = 5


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
        "prior": chains.strength._asdict(),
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
