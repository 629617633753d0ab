"""The past, as the present clusters see it. A merge or a split therefore leaves no step in it."""

from itertools import pairwise
from typing import Literal

import numpy as np

from clickflock.compiled import Floats, Ints
from clickflock.insight.records import record
from clickflock.insight.sample import Sample
from clickflock.models.coded import Coded
from clickflock.models.contract import Model

_PERIODS, _ENOUGH, _WANTED = 36, 20, 200
"""The most periods, and the sampled sessions that one needs and should have on average."""
_FEWEST = 8
"""Periods that a trend needs."""
_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 10_080)


@record
class Period:
    start: float
    end: float
    sessions: float
    """An estimate of the people's sessions that ended in it."""
    shares: dict[int, float]
    """By cluster id."""
    validity: dict[str, float]
    """The present model's scores on the period's sessions."""


@record
class History:
    axis: Literal["time", "sessions"]
    """Periods are in seconds since the epoch or, for sequences, in sessions read."""
    periods: list[Period]
    """Oldest first. One with too few sampled sessions is left out."""
    trends: dict[int, float]
    """By cluster id: its share in the last quarter of the periods less its share before.

    0 if that is within the noise. Empty while there are fewer than eight periods.
    """


def history(sample: Sample, batch: Coded, model: Model, ids: tuple[int, ...], labels: Ints) -> History:
    """`batch` is the sample in the model's categories, and `labels` are indices into `ids`."""
    places = sample.sessions.rows["end"] / 1000 if sample.timed else sample.marks["ordinal"] * 1.0
    # Sessions kept for a goal's sake reach further back than the others, and would have the far past alone.
    batch, even = batch.weighted(sample.counts), sample.even
    periods = []
    for start, end in pairwise(_edges(np.sort(places[even]), sample.timed)):
        rows = np.flatnonzero(even & (places >= start) & (places < end))
        if len(rows) >= _ENOUGH:
            part = batch.take(rows)
            shares = (part.by_label(labels[rows], len(ids)) / part.total).tolist()
            periods.append(
                Period(start, end, part.total, dict(zip(ids, shares, strict=True)), model.score(part))
            )
    trends = {id: _trend(periods, id) for id in ids} if len(periods) >= _FEWEST else {}
    return History("time" if sample.timed else "sessions", periods, trends)


def _trend(periods: list[Period], id: int) -> float:
    """The noise is how much the share varies from period to period, so day and night are no trend."""
    shares, sizes = np.array([(period.shares[id], period.sessions) for period in periods]).T
    cut = len(periods) - len(periods) // 4
    before = np.average(shares[:cut], weights=sizes[:cut])
    change = float(np.average(shares[cut:], weights=sizes[cut:]) - before)
    scatter = np.sqrt(np.average((shares[:cut] - before) ** 2, weights=sizes[:cut]))
    chance = np.sqrt(max(before, 0.01) / sizes[cut:].sum())
    return change if abs(change) > max(2.5 * scatter, 3 * chance, 0.01) else 0.0


def _edges(places: Floats, timed: bool) -> list[float]:
    """Round, equal steps over sorted places, without the thin tail of old sessions."""
    if not len(places):
        return []
    first, last = float(places[len(places) // 100]), float(places[-1])
    least = (last - first + 1) / np.clip(len(places) // _WANTED, 6, _PERIODS)
    unit = 60 * next((n for n in _MINUTES if 60 * n >= least), _MINUTES[-1]) if timed else 10
    step = float(np.ceil(least / unit) * unit)
    return [step * index for index in range(int(first // step), int(last // step) + 2)]
