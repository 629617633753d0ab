"""Batch fits over a range of cluster counts, scored on sessions that they did not see."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

import numpy as np

from clickflock.batches import Sessions
from clickflock.errors import UserError
from clickflock.models.coded import Coded
from clickflock.models.contract import Model, family
from clickflock.models.fuzzy.model import FuzzyModel
from clickflock.models.sample import LONGEST
from clickflock.settings import Settings
from clickflock.settings.centres import Method, Weighting
from clickflock.site.categories import Categories
from clickflock.site.map import SiteMap

CHAINS: dict[str, dict[str, Any]] = {
    "first-order": {"order": 1, "fixed_first": False},
    "order-0": {"order": 0, "fixed_first": False},
    "fixed-first": {"order": 1, "fixed_first": True},
}
METHODS, WEIGHTINGS = get_args(Method), get_args(Weighting)
JUDGED_BY = {"markov": "bits_per_step", "fuzzy": "bits_per_view", "paths": "bits_per_view"}
HELD_OUT = 5
"""One session in this many is scored and not fitted."""
LEAST_SESSIONS = 2 * HELD_OUT

NEAR_ENOUGH = 0.005
"""The fewest clusters whose bits are within this fraction of the best are recommended."""

Row = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """A random sample of a site's human sessions, in two parts."""

    training: Coded
    held_out: Coded
    categories: Categories

    @classmethod
    def of(cls, batches: Iterable[Sessions], settings: Settings, most: int) -> Self:
        sessions = _sampled(batches, most, settings.models.seed)
        if len(sessions) < LEAST_SESSIONS:
            raise UserError(
                f"a sweep needs {LEAST_SESSIONS} sessions by people, and the input holds {len(sessions)}; "
                "`clickflock replay` shows what was dropped and why"
            )
        site = SiteMap(settings.site, settings.reads_sequences)
        site.observe(sessions)
        site.revise(sessions.pages)
        categories = site.categories
        coded = Coded.of(sessions, categories.encode(sessions.pages, sessions.book), len(categories))
        held = np.arange(len(coded)) % HELD_OUT == 0
        return cls(coded.take(~held, LONGEST).distinct(by_pages=True), coded.take(held), categories)


@dataclass(frozen=True)
class Variant:
    """One family with one choice of method."""

    model: str
    method: str
    weighting: str | None
    settings: Settings

    def fit(self, sample: Coded, counts: Iterable[int]) -> Iterator[Model]:
        """A model for each count. Each has a random stream of its own, whatever else is in the range."""
        seed = self.settings.models.seed
        blank = family(self.model).blank(self.settings, sample, np.random.default_rng(seed))
        for count in counts:
            yield blank.fitted(sample, count, np.random.default_rng([seed, count]), thorough=True)

    def rows(self, trial: Trial, counts: Sequence[int]) -> Iterator[Row]:
        """`clusters` is the count that was asked for, and `found` the count that the sessions bore."""
        for count, model in zip(counts, self.fit(trial.training, counts), strict=True):
            # Weights shrink the fuzzy scores by themselves, which would decide any comparison of weightings.
            judged = model.unweighted() if isinstance(model, FuzzyModel) else model
            row = {"model": self.model, "method": self.method, "weighting": self.weighting, "clusters": count}
            yield row | {"found": len(model)} | (judged.score(trial.held_out) if len(model) else {})


def variants(
    settings: Settings,
    chains: Sequence[str] = (),
    methods: Sequence[str] = (),
    weightings: Sequence[str] = (),
) -> list[Variant]:
    """Every combination for the enabled families. Where none is named, the settings say which."""
    markov, fuzzy = settings.markov, settings.fuzzy
    usual = "order-0" if markov.order == 0 else "fixed-first" if markov.fixed_first else "first-order"
    found = [Variant("markov", name, None, _with(settings, "markov", CHAINS[name])) for name in chains]
    found = found or [Variant("markov", usual, None, settings)]
    found += [
        Variant("fuzzy", method, curve, _with(settings, "fuzzy", {"method": method, "weighting": curve}))
        for method in methods or [fuzzy.method]
        for curve in weightings or [fuzzy.weighting]
    ]
    found.append(Variant("paths", "isodata", None, settings))
    return [variant for variant in found if variant.model in settings.models.enabled]


def recommended(rows: Sequence[Row]) -> dict[str, Row]:
    """For each family, the row with the fewest clusters that does about as well as any.

    `more_may_help` says that the best score was at the top of the range.
    """
    chosen = {}
    for model, score in JUDGED_BY.items():
        scored = [row for row in rows if row["model"] == model and score in row]
        if scored:
            bar = min(row[score] for row in scored) * (1 + NEAR_ENOUGH)
            row = min(
                (row for row in scored if row[score] <= bar), key=lambda row: (row["found"], row[score])
            )
            chosen[model] = row | {"more_may_help": row["found"] == max(row["clusters"] for row in scored)}
    return chosen


def _with(settings: Settings, section: str, changes: dict[str, Any]) -> Settings:
    return settings.model_copy(update={section: getattr(settings, section).model_copy(update=changes)})


def _sampled(batches: Iterable[Sessions], most: int, seed: int) -> Sessions:
    """Up to `most` human sessions in random order, whatever the batches' sizes."""
    rng = np.random.default_rng(seed)
    parts, tickets, bar, waiting = [], [np.empty(0)], 1.0, 0
    for batch in batches:
        people = np.flatnonzero(batch.rows["robot"] == 0)
        drawn = rng.random(len(people))
        part = batch[people[drawn < bar]]
        parts.append(replace(part, book=part.book.only(part.keys())))
        tickets.append(drawn[drawn < bar])
        waiting += len(part)
        if waiting > 2 * most:
            pooled = np.concatenate(tickets)
            kept = np.argsort(pooled)[:most]
            parts, tickets = [Sessions.joined(parts)[kept]], [pooled[kept]]
            bar, waiting = pooled[kept[-1]], most
    return Sessions.joined(parts)[np.argsort(np.concatenate(tickets))[:most]]
