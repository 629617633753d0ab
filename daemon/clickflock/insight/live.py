"""The present: the sessions that are active now, scored as open ones.

This follows the process and not the input alone, so it is in no snapshot.
"""

from collections import deque
from dataclasses import field, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from clickflock.batches import Sessions, State, session_id
from clickflock.insight.records import record
from clickflock.insight.shift import THRESHOLD, Change, largest_change
from clickflock.models.published import Published, coded, people

_MINUTE = 60_000
WINDOW, EVERY, MOST = 5 * _MINUTE, _MINUTE // 4, 2_000
"""Give `observe` up to MOST of the sessions with a view in the last WINDOW, once in EVERY of event time."""
_SETTLED = 2 * _MINUTE
"""Younger sessions are not compared: a surge of traffic would show as a crowd of first pages."""
_EARLIER_WINDOWS, _EARLIER_SESSIONS, _LONGEST = 24, 400, 100
_LAG, _PATIENCE = 10 * _MINUTE, 60 * _MINUTE
"""How long a window waits to join the baseline, and how long a shift is kept out of it."""
_MOMENTS, _IDS = 240, 12


@record
class LiveModel:
    shares: dict[int, float]
    """Of the active sessions, by cluster id. Empty if there are none."""
    shift: float | None
    """1 or more if behaviour has changed. Null while there are too few sessions to tell."""
    change: Change | None
    """The measure that moved most."""


@record
class Moment:
    time: float = 0.0
    """Event time, in seconds since the epoch; 0 before the first reading."""
    sessions: int = 0
    """The people's sessions that were looked at: those active in the last five minutes, up to 2,000."""
    error_rate: float = 0.0
    """The share of them that were answered 4xx or 5xx."""
    models: dict[str, LiveModel] = field(default_factory=dict)


@record
class Live:
    now: Moment = field(default_factory=Moment)
    past: tuple[Moment, ...] = ()
    """Up to an hour of readings, oldest first, ending with `now`."""
    session_ids: tuple[str, ...] = ()
    """A few of the active sessions, the most recently seen first."""

    def state(self) -> State:
        state: State = _adapter().dump_python(self, mode="json")
        return state

    @classmethod
    def restored(cls, state: State) -> "Live":
        return _adapter().validate_python(state)


@cache
def _adapter() -> TypeAdapter[Live]:
    return TypeAdapter(Live)


class _Window(NamedTuple):
    time: int
    sessions: Sessions


class LiveWatch:
    """One thread calls its methods; any thread may read `live`.

    The baseline is the sessions of earlier windows, labelled afresh each time, so a change in the models
    is not taken for a change in the visitors.
    """

    def __init__(self) -> None:
        self.live = Live()
        self._earlier: deque[_Window] = deque(maxlen=_EARLIER_WINDOWS)
        self._shift_began = self._shifted_at = 0

    def observe(self, active: Sessions, now: int, published: Published) -> None:
        """Take a reading, and let it join the baseline unless it shows a shift that is still news."""
        active = people(active)
        parts = [_settled(active, now), *self._baseline(now)]
        models = _read(active, parts, published)
        errors = float((active.rows["errors"] > 0).sum() / max(len(active), 1))
        moment = Moment(now / 1000, len(active), errors, models)
        self.live = Live(moment, (*self.live.past[1 - _MOMENTS :], moment), _session_ids(active))
        if any((model.shift or 0) >= THRESHOLD for model in models.values()):
            self._note_shift(now)
        # A dip below the threshold is not the end of a shift.
        if now - self._shifted_at > _LAG or now - self._shift_began > _PATIENCE:
            self.remember(active, now)

    def _note_shift(self, now: int) -> None:
        if now - self._shifted_at > _LAG:
            self._shift_began = now
            while len(self._earlier) > 1 and now - self._earlier[-1].time < _LAG:
                self._earlier.pop()
        self._shifted_at = now

    def remember(self, active: Sessions, now: int) -> None:
        """Only add to the baseline, as when catching up with a log."""
        if not self._earlier or abs(now - self._earlier[-1].time) >= WINDOW:
            settled = _settled(people(active), now)
            if len(kept := settled[:: 1 + len(settled) // _EARLIER_SESSIONS]):
                self._earlier.append(_Window(now, replace(kept, book=kept.book.only(kept.keys()))))

    def _baseline(self, now: int) -> list[Sessions]:
        """The latest windows are left out if others will do, since a change may have begun in them."""
        apart = [window for window in self._earlier if now - window.time >= WINDOW]
        return [window.sessions for window in [w for w in apart if now - w.time >= _LAG] or apart[:1]]


def _settled(active: Sessions, now: int) -> Sessions:
    return active[(active.rows["start"] <= now - _SETTLED) & (active.lengths <= _LONGEST)]


def _read(active: Sessions, parts: list[Sessions], published: Published) -> dict[str, LiveModel]:
    """`parts` are the present window and then the earlier ones."""
    if not len(active):
        return {name: LiveModel({}, None, None) for name in published.models}
    present, compared = coded(active, published.categories), Sessions.joined(parts)
    batch, errors = coded(compared, published.categories), compared.rows["errors"] > 0
    windows, models = np.repeat(np.arange(len(parts)), [len(part) for part in parts]), {}
    for name, model in published.models.items():
        labels, change = model.labels(present, True), None
        if model.model is not None:
            clusters, assessment = model.labels(batch, True), model.model.assess(batch)
            change = largest_change(windows, clusters, errors, assessment, model.ids)
        shares = {id: float((labels == id).mean()) for id in model.ids}
        models[name] = LiveModel(shares, change.shift if change else None, change)
    return models


def _session_ids(active: Sessions) -> tuple[str, ...]:
    rows = active.rows[np.lexsort((-active.rows["end"], active.lengths < 3))[:_IDS]]
    return tuple(session_id(*row) for row in rows[["visitor", "start", "tag"]].tolist())
