"""`score`: fresh sessions against stored models."""

from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np

from clickflock.batches import Sessions, State
from clickflock.errors import UserError
from clickflock.exports.opening import open_export
from clickflock.models.published import Published
from clickflock.runner.feed import Progress, new_cutter, read_sessions, refuse_own_output
from clickflock.runner.stored import open_stored
from clickflock.settings import Settings

MAX_VIEWS = 5_000_000
"""Page views that the validity scores are worked out on. Past that, they use an even sample."""


class EvenSample:
    """Every session, then every second, every fourth and so on, as it takes to stay within a size."""

    def __init__(self, views: int) -> None:
        self._parts: list[Sessions] = []
        self._most, self._views, self._seen, self._step = views, 0, 0, 1

    def add(self, sessions: Sessions) -> None:
        self._parts.append(sessions if self._step == 1 else sessions[-self._seen % self._step :: self._step])
        self._seen += len(sessions)
        self._views += len(self._parts[-1].pages)
        if self._views > self._most:
            self._parts, self._step = [self.sessions()[::2]], 2 * self._step
            self._views = len(self._parts[0].pages)

    def sessions(self) -> Sessions:
        return Sessions.joined(self._parts)


def score_sources(specs: list[str], given: Settings, progress: Progress | None = None) -> State:
    refuse_own_output(specs, given)
    stored = open_stored(given, needs_key=True)
    settings, published = stored.settings, _chosen(stored.modeller.published, stored.settings)
    cutter = new_cutter(settings, stored.key)
    if cutter.sequences and stored.cutter.sequences:
        cutter.sequences.names = stored.cutter.sequences.names
    cutter.intake.cleaner.adopt_routes(stored.cutter.intake.cleaner)
    sample, members = EvenSample(MAX_VIEWS), {name: Counter[int]() for name in published.models}
    with ExitStack() as opened:
        if target := settings.export.sessions:
            export = opened.enter_context(closing(open_export(settings, False, None, resumable=False)))
        for sessions in read_sessions(specs, settings, cutter, progress):
            labelled = published.label(sessions)
            sample.add(sessions)
            for name, counts in members.items():
                ids, sizes = np.unique(labelled.labels(name), return_counts=True)
                counts.update(dict(zip(ids.tolist(), sizes.tolist(), strict=True)))
            if target:
                export.write(labelled)
    sessions = sample.sessions()
    models = {
        name: {
            "clusters": len(model.ids),
            **model.score(sessions),
            "members": _members(published, name, members[name]),
        }
        for name, model in published.models.items()
    }
    return cutter.totals().model_dump() | {"models": models}


def _chosen(published: Published, settings: Settings) -> Published:
    if published.warming_up:
        raise UserError("the state has no clusters yet; replay more of the log into it first")
    if missing := set(settings.models.enabled) - set(published.models):
        raise UserError(f"the state has no {missing.pop()} model; choose from {', '.join(published.models)}")
    return replace(published, models={name: published.models[name] for name in settings.models.enabled})


def _members(published: Published, name: str, counts: Counter[int]) -> list[State]:
    model = published.models[name]
    members = [
        {"id": id, "name": n, "sessions": counts[id]} for id, n in zip(model.ids, model.names, strict=True)
    ]
    return sorted(members, key=lambda cluster: -counts[cluster["id"]])
