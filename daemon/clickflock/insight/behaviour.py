"""Where a group of sessions goes, whatever the model that grouped them."""

import numpy as np

from clickflock.compiled import Bools, Floats, Ints
from clickflock.insight.records import record
from clickflock.models.coded import Coded

_LEAST_STEP, _LEAST_DIFFERENCE, _DIFFERENCES = 0.001, 0.03, 8


@record
class Transition:
    source: str
    target: str | None
    """Null for leaving the site."""
    joint: float
    """This step's share of all steps from a page."""


@record
class Behaviour:
    """Each map is by category, largest first."""

    views: dict[str, float]
    """Shares of the page views."""
    viewed: dict[str, float]
    """Shares of the sessions that view the category at all."""
    first: dict[str, float]
    """Shares of the sessions that begin there."""
    exits: dict[str, float]
    """Shares of the sessions that end there."""
    transitions: list[Transition]
    """Largest first, down to a thousandth of the steps."""


@record
class Difference:
    category: str
    here: float
    """The share of this cluster's sessions that view the category."""
    there: float
    """The same for the sessions that it is compared with."""


def behaviour(members: Coded, whole: Bools, names: tuple[str, ...]) -> Behaviour:
    """`whole` is false for a session whose end was cut off, and which so has no exit."""
    width, codes = members.width, members.codes.astype(np.int64)
    owners, lasts = np.repeat(np.arange(len(members)), members.lengths), members.offsets[1:] - 1
    weights, targets = members.weights[owners], np.roll(codes, -1)
    targets[lasts] = np.where(whole, width, width + 1)
    steps = _sums(codes * (width + 2) + targets, weights, width * (width + 2)).reshape(width, -1)
    seen = np.zeros((len(members), width), np.bool_)
    seen[owners, codes] = True
    viewers, viewed = np.nonzero(seen)

    def shares(amounts: Floats, total: float = 0) -> dict[str, float]:
        order, total = np.argsort(-amounts, kind="stable"), total or amounts.sum()
        return {names[at]: min(float(amounts[at] / total), 1.0) for at in order if amounts[at]}

    return Behaviour(
        views=shares(steps.sum(1)),
        viewed=shares(_sums(viewed, members.weights[viewers], width), members.total),
        first=shares(_sums(codes[members.offsets[:-1]], members.weights, width)),
        exits=shares(steps[:, width]),
        transitions=_transitions(steps[:, :-1], names),
    )


def _sums(bins: Ints, weights: Floats, count: int) -> Floats:
    return np.bincount(bins, weights, count).astype(np.float64, copy=False)


def _transitions(steps: Floats, names: tuple[str, ...]) -> list[Transition]:
    joint, targets = steps / (steps.sum() or 1), (*names, None)
    shown = [
        Transition(names[source], targets[target], float(joint[source, target]))
        for source, target in np.argwhere(joint >= _LEAST_STEP).tolist()
    ]
    return sorted(shown, key=lambda step: -step.joint)


def differences(here: Behaviour, there: Behaviour) -> list[Difference]:
    """The categories whose share of viewers differs most, either way."""
    every = [
        Difference(name, here.viewed.get(name, 0.0), there.viewed.get(name, 0.0))
        for name in here.viewed | there.viewed
    ]
    large = [found for found in every if abs(found.here - found.there) >= _LEAST_DIFFERENCE]
    return sorted(large, key=lambda found: -abs(found.here - found.there))[:_DIFFERENCES]
