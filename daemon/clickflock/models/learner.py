"""Learns the site map and every enabled model from closed sessions."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from clickflock.batches import Sessions, State
from clickflock.errors import UserError
from clickflock.models.aging import Aging
from clickflock.models.coded import Coded
from clickflock.models.contract import Model
from clickflock.models.holding import Holding
from clickflock.models.life import Life
from clickflock.models.occasion import Occasion
from clickflock.models.published import Labelled, Published, PublishedModel, people
from clickflock.models.roster import Roster
from clickflock.models.sample import Sample, latest
from clickflock.settings import Settings
from clickflock.site.map import SiteMap

WARM_UP = 20_000
"""People's sessions in the first batch. A model fitted to fewer is refitted when they have doubled."""
_LONGEST_WARM_UP = 100_000
"""Above 24 clusters it grows to this, or they would settle on the quirks of too few sessions."""
BATCH = 2_000
ENOUGH = 50
"""Sessions for a first fit."""
_PROBE = 400
_UNTIMED_HALF_LIFE = 20_000
"""Sessions, for the sample and the shares when there is no clock."""


class Learner:
    """Call it from one thread at a time; any thread may read `published`.

    Unless `hurry` is called, the result depends on the sessions and the settings alone.
    """

    def __init__(self, settings: Settings, literal: bool) -> None:
        self._settings = settings
        self.site = SiteMap(settings.site, literal)
        self._holding, self._sample = Holding(), Sample()
        self._lives: dict[str, Life] = {name: Life(name, settings) for name in settings.models.enabled}
        self._next_ids: dict[str, int] = {}
        """Outlive a family that is switched off, so that its ids are never reused."""
        count = 0 if settings.models.clusters == "auto" else settings.models.clusters
        self._warm_up = min(WARM_UP + 5_000 * max(count - 24, 0), _LONGEST_WARM_UP)
        self._seen = 0
        """People's sessions learned."""
        self._fitted_at = 0
        self._is_busy = False
        """A batch has filled since the last `hurry`, so the usual wait between reviews soon passes."""
        self._aging = Aging(settings.models.half_life, _UNTIMED_HALF_LIFE)
        self._publish()

    def learn(self, sessions: Sessions) -> list[Labelled]:
        """Take closed sessions in closing order, and return the batches that they complete."""
        batches, done = [], 0
        while done < len(sessions):
            wanted = BATCH if self._fitted_at else self._warm_up - self._seen
            taken, full = self._holding.fill(sessions[done : done + 4 * wanted], wanted)
            done += taken
            if full:
                batches.append(self._learn_held(ENOUGH))
                self._is_busy = True
        return batches

    def hurry(self) -> list[Labelled]:
        """Learn what is held without waiting for a full batch, since the log is live and time is to spare."""
        is_slow, self._is_busy = not self._is_busy, False
        return [self._learn_held(ENOUGH, is_slow)] if len(self._holding) else []

    def finish(self) -> list[Labelled]:
        """The input has ended: learn what is held. A given number of clusters is fitted to however few."""
        enough = ENOUGH if self._settings.models.clusters == "auto" else 1
        if len(self._holding):
            return [self._learn_held(enough)]
        if not self._fitted_at and self._seen >= enough:
            self._fit()
            self._publish()
        return []

    def rename(self, model: str, id: int, name: str | None) -> None:
        """Give a cluster a name that sticks. None brings the generated one back."""
        if model not in self._lives:
            raise UserError(f"no model {model!r} is running; choose from {', '.join(self._lives)}")
        life = self._lives[model]
        life.roster = life.roster.renamed(id, name)
        life.version += 1
        self._publish()

    def _learn_held(self, enough: int, is_slow: bool = False) -> Labelled:
        sessions = self._holding.release()
        humans = people(sessions)
        if not len(humans):
            return self.published.label(sessions)
        self.site.observe(humans)
        if self.site.stale:
            self._revise_site()
        categories = self.site.categories
        codes = categories.encode(sessions.pages, sessions.book)
        own = codes if humans is sessions else codes[np.repeat(sessions.rows["robot"] == 0, sessions.lengths)]
        batch = Coded.of(humans, own, len(categories))
        self._learn_batch(batch, self._aging.half_lives(humans))
        if self._seen >= enough and self._fitted_at < WARM_UP and self._seen >= 2 * self._fitted_at:
            self._fit(batch if len(batch) > WARM_UP else None)
        elif due := [life for life in self._lives.values() if self._fitted_at and life.due(is_slow)]:
            occasion = self._occasion()
            for life in due:
                life.review(occasion)
        self._publish()
        return Labelled(sessions, codes, self.published)

    def _learn_batch(self, batch: Coded, half_lives: float) -> None:
        self._seen += len(batch)
        rng, keep = self._random(0), 0.5**half_lives
        self._sample.add(batch, half_lives, rng)
        probe = batch if len(batch) <= 2 * _PROBE else batch.take(rng.integers(len(batch), size=_PROBE))
        for life in self._lives.values():
            life.learn(batch, probe, keep if self._aging.time else 1.0, keep)

    def _fit(self, first_batch: Coded | None = None) -> None:
        self._fitted_at, occasion = self._seen, replace(self._occasion(), first_batch=first_batch)
        for life in self._lives.values():
            life.fit(occasion)

    def _revise_site(self) -> None:
        before = self._sample.sessions() if self._sample.parts else None
        old = self.site.categories.names
        if self.site.revise(np.zeros(0, np.int64) if before is None else before.pages) and before is not None:
            new = self.site.categories
            self._sample.recode(new.encode(before.pages, self.site.book), len(new))
            moved = np.array([new.names.index(name) if name in new.names else -1 for name in old])
            occasion = self._occasion()
            for life in self._lives.values():
                life.recode(before, moved, occasion)

    def _random(self, purpose: int) -> Generator:
        """Randomness follows from the seed and the place in the stream, so it has no state to save."""
        return np.random.default_rng([self._settings.models.seed, self._seen, purpose])

    def _occasion(self) -> Occasion:
        when = {"time": self._aging.time or None, "sessions": self._seen}
        return Occasion(self._sample.sessions(), self.site.categories.names, when, partial(self._random, 1))

    def _publish(self) -> None:
        categories, parts = self.site.categories, self._sample.parts

        def measure(model: Model) -> dict[str, float]:
            return model.validity(latest(parts))

        models = {
            name: PublishedModel(life.model, categories, life.roster, life.sizes, life.version, measure)
            for name, life in self._lives.items()
        }
        self.published = Published(categories, models)

    def state(self) -> State:
        return {
            "site": self.site.state(),
            "held": self._holding.state(),
            "sample": self._sample.state(),
            "models": {name: life.state() for name, life in self._lives.items()},
            "next_ids": self._next_ids | {name: life.roster.next_id for name, life in self._lives.items()},
            "progress": [self._seen, self._fitted_at, self._aging.time],
        }

    def restore(self, state: State) -> None:
        """A family that is new, or whose settings changed, is fitted to the stored sample at once."""
        self.site.restore(state["site"])
        self._holding.restore(state["held"])
        self._sample.restore(state["sample"])
        self._seen, self._fitted_at, self._aging.time = state["progress"]
        self._next_ids, outdated = dict(state["next_ids"]), []
        for name, life in self._lives.items():
            life.roster = Roster(next_id=self._next_ids.get(name, 1))
            if not (name in state["models"] and life.restore(state["models"][name])):
                outdated.append(life)
        if self.site.stale and self._seen:
            self._revise_site()
        for life in outdated if self._fitted_at else ():
            life.fit(self._occasion())
        self._publish()
