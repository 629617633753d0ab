"""How a session's membership moves, page by page."""

import numpy as np

from clickflock.batches import Sessions, offsets_of
from clickflock.insight.findings import Insight
from clickflock.insight.records import record
from clickflock.models.published import Published

_STEPS, _EXAMPLES, _CANDIDATES, _GOOD_LENGTH = 30, 12, 30, 7


@record
class Step:
    category: str
    memberships: dict[str, dict[int, float]]
    """By model and cluster id, had the session been looked up after this page. Under 0.1% is left out."""


@record
class Trace:
    page_views: int
    steps: list[Step]
    """For the latest 30 page views."""


def trace(session: Sessions, published: Published) -> Trace:
    """`session` holds one."""
    lengths = np.arange(1, len(session.pages) + 1)[-_STEPS:]
    pages = np.concatenate([session.pages[:length] for length in lengths])
    prefixes = Sessions.untimed(offsets_of(lengths), pages, session.book)
    codes = published.categories.encode(session.pages[-_STEPS:], session.book).tolist()
    steps = [Step(published.categories.names[code], {}) for code in codes]
    for name, model in published.models.items():
        for step, row in zip(steps, model.memberships(prefixes, open=True).tolist(), strict=True):
            step.memberships[name] = {
                id: part for id, part in zip(model.ids, row, strict=True) if part >= 1e-3
            }
    return Trace(len(session.pages), steps)


def example_traces(insight: Insight) -> list[Trace]:
    """Of a real session, neither very short nor very long, from each large cluster of the first model."""
    sessions, grouping = insight.sample.sessions, next(iter(insight.models.values()))
    traces = []
    for group in sorted(grouping.clusters.values(), key=lambda group: -len(group.rows))[:_EXAMPLES]:
        if len(rows := group.drawn(_CANDIDATES)):
            row = rows[np.abs(sessions.lengths[rows] - _GOOD_LENGTH).argmin()]
            traces.append(trace(sessions[row : row + 1], insight.published))
    return traces
