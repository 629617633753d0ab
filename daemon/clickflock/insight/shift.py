"""How far the sessions of the last minutes are from those of earlier windows.

Each measure's change is divided by the least change that matters, and its z-score by the least that is
sure. The smaller of the two is its shift, so a shift of 1 means a change that is both large and no accident.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from clickflock.compiled import Bools, Floats, Ints
from clickflock.insight.records import record
from clickflock.models.contract import Assessment

THRESHOLD = 1.0
_SURE = 5.0
_ENOUGH = 20
"""Sessions, now and before."""
_SHARE, _ERRORS, _CLUSTER_ERRORS, _MISFIT = 0.15, 0.05, 0.25, 0.2
"""The least changes that matter: in shares of sessions, but for misfit in parts of its usual value."""


@record
class Change:
    shift: float
    measure: Literal["share", "error_rate", "misfit"]
    """Misfit is the model's loss: for `markov`, bits per step."""
    cluster: int | None
    """Null for all sessions or, with `share`, for those that fit no cluster."""
    usual: float
    now: float


def largest_change(
    windows: Ints, clusters: Ints, errors: Bools, assessment: Assessment, ids: tuple[int, ...]
) -> Change | None:
    """Each session has a window, 0 being the present one, and a cluster id or -1. None if too few."""
    if min((windows == 0).sum(), (windows > 0).sum()) < _ENOUGH:
        return None
    misfit = assessment.losses / np.maximum(assessment.sizes, 1e-9)
    changes = [*_rate_changes(windows, clusters, errors, ids), _misfit_change(windows, misfit)]
    return max(changes, key=lambda change: change.shift)


def _rate_changes(windows: Ints, clusters: Ints, errors: Bools, ids: tuple[int, ...]) -> Iterator[Change]:
    sizes = np.bincount(windows)

    def count(chosen: Bools) -> Ints:
        return np.bincount(windows[chosen], minlength=len(sizes))

    yield _rate_change("error_rate", None, count(errors), sizes, _ERRORS)
    yield _rate_change("share", None, count(clusters < 0), sizes, _SHARE)
    for id in ids:
        members = count(clusters == id)
        yield _rate_change("share", id, members, sizes, _SHARE)
        if min(members[0], members[1:].sum()) >= _ENOUGH:
            yield _rate_change("error_rate", id, count(errors & (clusters == id)), members, _CLUSTER_ERRORS)


def _rate_change(
    measure: Literal["share", "error_rate"], cluster: int | None, hits: Ints, sizes: Ints, least: float
) -> Change:
    """On the scale 2 asin √p, a rate among n sessions has the variance 1/n, whatever the rate."""

    def angle(hits: Ints, sizes: Ints) -> Floats:
        # The added fractions keep that true of rates near 0 and 1.
        angles: Floats = 2 * np.arcsin(np.sqrt((hits + 0.375) / (sizes + 0.75)))
        return angles

    angles, before = angle(hits, sizes), angle(hits[1:].sum(), sizes[1:].sum())
    now, usual = float(hits[0] / sizes[0]), float(hits[1:].sum() / sizes[1:].sum())
    sureness = _sureness(angles, float(before), sizes, 1.0)
    return Change(min(abs(now - usual) / least, sureness), measure, cluster, usual, now)


def _misfit_change(windows: Ints, misfit: Floats) -> Change:
    sizes = np.bincount(windows)
    means = np.bincount(windows, misfit) / np.maximum(sizes, 1)
    now, usual = float(means[0]), float(misfit[windows > 0].mean())
    variance = max(float(misfit[windows == 0].var()), float(misfit[windows > 0].var()), 1e-6)
    size = abs(now - usual) / (_MISFIT * max(usual, 0.5))
    return Change(min(size, _sureness(means * 1.0, usual, sizes, variance)), "misfit", None, usual, now)


def _sureness(values: Floats, usual: float, sizes: Ints, variance: float) -> float:
    """The z-score of values[0], over the least that is sure. `variance` is that of one session.

    Real visits come in bursts, so the noise includes how much the earlier windows differ beyond chance.
    """
    earlier, total = sizes[1:], sizes[1:].sum()
    scatter = float((earlier * (values[1:] - usual) ** 2).sum())
    bursts = max(scatter - variance * (np.count_nonzero(earlier) - 1), 0) / total
    return float(abs(values[0] - usual) / np.sqrt(variance * (1 / sizes[0] + 1 / total) + bursts) / _SURE)
