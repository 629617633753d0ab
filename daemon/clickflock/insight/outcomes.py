"""What a group of sessions came to."""

import math

import numpy as np

from clickflock.compiled import Bools, Floats, Ints
from clickflock.insight.records import record
from clickflock.insight.sample import Sample

_Z = 1.96


@record
class Conversion:
    goal: str
    rate: float
    """The share of sessions that viewed one of the goal's pages."""
    low: float
    high: float
    """`low` to `high` is a 95% interval."""


@record
class Outcomes:
    sampled: int
    """The sessions that these figures rest on. They are weighted so that recent ones count most."""
    mean_length: float
    """Page views in a session."""
    median_seconds: float | None
    """From the first view to the last, in sessions of more than one. Null without any, or without times."""
    bounce_rate: float
    """The share of sessions with one page view."""
    error_rate: float
    """The share of sessions that were answered 4xx or 5xx at least once."""
    conversions: list[Conversion]


def outcomes(sample: Sample, rows: Ints, weights: Floats) -> Outcomes:
    """For one or more of a sample's sessions, whose weights sum to 1."""
    sessions, lengths = sample.sessions.rows, sample.marks["length"][rows]
    timed = (lengths > 1) & (sessions["end"][rows] > 0)
    seconds = (sessions["end"][rows] - sessions["start"][rows])[timed] / 1000
    return Outcomes(
        sampled=len(rows),
        mean_length=float((weights * lengths).sum()),
        median_seconds=_median(seconds, weights[timed]) if timed.any() else None,
        bounce_rate=_rate(lengths == 1, weights),
        error_rate=_rate(sessions["errors"][rows] > 0, weights),
        conversions=[
            _conversion(goal, sample.reached(index)[rows], weights) for index, goal in enumerate(sample.goals)
        ],
    )


def _rate(hits: Bools, weights: Floats) -> float:
    return min(float(weights[hits].sum()), 1.0)


def _median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, method="inverted_cdf", weights=weights))


def _conversion(goal: str, reached: Bools, weights: Floats) -> Conversion:
    """Wilson's interval, at the size of an even sample that would vary as much as this weighted one."""
    rate = _rate(reached, weights)
    if reached.any() and not reached.all() and 0 < rate < 1:
        size = rate * (1 - rate) / float(((weights * (reached - rate)) ** 2).sum())
    else:
        size = 1 / float((weights**2).sum())
    pull = _Z**2 / size
    middle = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Conversion(goal, rate, max(min(middle - reach, rate), 0.0), min(max(middle + reach, rate), 1.0))
