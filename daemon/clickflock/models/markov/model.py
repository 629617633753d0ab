"""The mixture as a model family."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from clickflock.batches import State
from clickflock.compiled import Float32s, Floats, Ints
from clickflock.models.coded import Coded
from clickflock.models.contract import Assessment, Model
from clickflock.models.markov import fitting, reading, regions
from clickflock.models.markov.chains import ANY, Chains, Site, Strength, padded
from clickflock.settings import Settings
from clickflock.site.categories import Categories

_PRICE = 0.02
"""Bits a step. Smaller gains can be real, yet they cut one kind of visit into two that nobody could name."""
_RECENCY = 3
"""The nth session weighs n to this power: early counts came from a worse model, and must give way."""
_SHARES_AFTER_CHANGE = 4_000.0
"""Few sessions, so that a new cluster's share soon catches up with its traffic."""
_SCORE_MEMORY = 20_000
_ENTRY_CLUSTERS, _ENTRY_SHARE = 12, 0.015
_ENTRY_NOTE = (
    "Grouped by entry page, since grouping by navigation would predict unseen visits little better. "
    "That is usual for a site with few visits, or short ones."
)


@dataclass(frozen=True)
class Markov(Model):
    streams: ClassVar[bool] = True

    chains: Chains
    fixed_first: bool
    note: str | None = None
    age: float = 0.0
    """Sessions learned from."""
    share_weight: float = _SHARES_AFTER_CHANGE
    """The sessions that the shares stand for."""
    running: tuple[float, ...] = (0.0, 0.0, 0.0)
    """Decayed sums over batches, each scored before it was learned: steps, bits and a single chain's bits."""

    @classmethod
    def blank(cls, settings: Settings, sample: Coded, rng: Generator) -> Self:
        site = Site.of(sample, settings.markov.order)
        chains = Chains(
            site, Strength(), padded(np.zeros((len(site.counts), 0))), np.zeros(0), np.zeros(0, np.int64)
        )
        return cls(chains, settings.markov.fixed_first, age=sample.total)

    def __len__(self) -> int:
        return len(self.chains)

    def fitted(self, sample: Coded, count: int, rng: Generator, thorough: bool = False) -> Self:
        sample = sample.distinct() if thorough else sample
        count = min(count, len(sample))
        entries = fitting.tied_entries(sample, count) if self.fixed_first else np.full(count, ANY)
        if thorough:
            return replace(self, chains=fitting.thorough(self.chains, sample, entries, rng))
        return replace(self, chains=fitting.quick(self.chains, sample, entries, rng, 2, 12))

    def refined(self, sample: Coded, rng: Generator) -> Self:
        chains = fitting.tuned(self.chains.on(sample), sample, rng)
        return replace(self, chains=chains.converged(sample, 15)[0], age=sample.total)

    def plain(self, sample: Coded, most: int) -> Self | None:
        firsts = fitting.first_counts(sample)
        common = np.argsort(-firsts, kind="stable")[: min(most, _ENTRY_CLUSTERS) - 1]
        common = common[firsts[common] >= max(5, _ENTRY_SHARE * sample.total)]
        common = common[common != sample.width - 1]
        if not self.chains.site.order or not len(common):
            return None
        chains = fitting.by_entry(self.chains.on(sample), sample, common)
        return replace(self, chains=chains, fixed_first=True, note=_ENTRY_NOTE) if len(chains) > 1 else None

    def take(self, clusters: Ints) -> Self:
        return replace(self, chains=self.chains.take(clusters))

    def joined(self, other: Self) -> Self:
        return replace(self, chains=self.chains.joined(other.chains))

    def inheriting(self, old: Self, clusters: Ints, old_clusters: Ints) -> Self:
        if old.chains.site.sessions <= self.chains.site.sessions:
            return replace(self, running=old.running, share_weight=_SHARES_AFTER_CHANGE)
        counts = self.chains.counts.copy()
        counts[:, clusters] = old.chains.counts[:, old_clusters]
        if old.chains.site.order:
            # First pages come from the sample, or a cluster would go on claiming sessions that it lost.
            firsts = slice(-old.chains.site.symbols, None)
            recent = self.chains.counts[firsts, clusters]
            counts[firsts, clusters] = recent * (counts[firsts, clusters].sum(0) / (recent.sum(0) + 1e-9))
        chains = replace(self.chains, counts=counts, site=old.chains.site)
        return replace(
            self, chains=chains, age=old.age, running=old.running, share_weight=_SHARES_AFTER_CHANGE
        )

    def recoded(self, before: Coded, after: Coded, moved: Ints) -> Self:
        entries = np.append(moved, ANY)[self.chains.entries]
        chains = replace(self.chains.on(after), entries=entries).assigned(after, self.memberships(before))
        return replace(self, chains=chains, age=after.total)

    def learned(self, batch: Coded, keep: float) -> Self:
        """Stepwise EM: the batch's expected counts are added to the faded ones."""
        old, age = self.chains, self.age + batch.total
        keep *= (self.age / age) ** _RECENCY
        counts = np.zeros_like(old.counts)
        bits = old.bits(batch, counts)
        seen = Site(old.site.width, old.site.order, np.einsum("ck->c", counts).astype(np.float64))
        scores = float(seen.counts.sum()), bits, self._single_bits(seen)
        shares = old.shares * (keep * self.share_weight / old.shares.sum()) + old.sessions_in(counts)
        counts += old.counts * np.float32(keep)
        site = Site(seen.width, seen.order, seen.counts + keep * old.site.counts)
        fade = min(keep, 0.5 ** (batch.total / _SCORE_MEMORY))
        running = tuple(fade * past + new for past, new in zip(self.running, scores, strict=True))
        chains = Chains(site, old.strength, counts, shares / shares.sum(), old.entries)
        return replace(self, chains=chains, age=age, running=running, share_weight=float(shares.sum()))

    def _single_bits(self, seen: Site) -> float:
        return -float((seen.counts * np.log2(self.chains.site.chain)).sum())

    def assess(self, batch: Coded) -> Assessment:
        bits, memberships = self.chains.expected(batch)
        return Assessment(memberships.argmax(1), bits, (batch.lengths + 1).astype(np.float64))

    def price(self, affected: float, total: float) -> float:
        """The first splits among many kinds gain little for all that they touch, hence the limit."""
        return _PRICE * min(affected, total / 4)

    def memberships(self, batch: Coded, open: bool = False) -> Floats:
        return self.chains.expected(batch, not open).memberships[:, : len(self)].astype(np.float64)

    def answered(self, batch: Coded, open: bool, names: tuple[str, ...]) -> tuple[Floats, list[State]]:
        """`next` takes the session as still open; `surprise_bits` is for each step that it has made."""
        so_far = self.chains.expected(batch, closed=False)
        bits, memberships = so_far if open else self.chains.expected(batch)
        extras, offsets, order, count = [], batch.offsets.tolist(), self.chains.site.order, len(self)
        for i, surprise in enumerate(bits.tolist()):
            odds = self._next[batch.codes[offsets[i + 1] - 1] * order] @ so_far.memberships[i, :count]
            steps = offsets[i + 1] - offsets[i] + (not open)
            extras.append({"next": reading.likeliest(odds, names), "surprise_bits": max(surprise, 0) / steps})
        return memberships[:, :count].astype(np.float64), extras

    def claims(self, sample: Coded) -> Floats:
        return self.memberships(sample)

    def gaps(self, sample: Coded) -> Floats:
        """Chains that share no categories would merge for free, into one that nobody could read."""
        return np.where(regions.overlaps(self.chains) < 0.2, np.inf, super().gaps(sample))

    def apart(self, cluster: int, members: Coded) -> Self | None:
        if self.fixed_first:
            return self._new_entry(members) if self.chains.entries[cluster] == ANY else None
        counts = regions.parted(self.chains, cluster)
        if counts is None:
            return None
        return replace(self, chains=self.chains.take(np.array([cluster, cluster])).counted(padded(counts)))

    def _new_entry(self, members: Coded) -> Self | None:
        """Part an entry page that has become common from the others that have no cluster of their own."""
        firsts = fitting.first_counts(members)[:-1]
        if not len(firsts) or firsts.max() < max(10, 3 * _ENTRY_SHARE * self.chains.site.sessions):
            return None
        chains = fitting.by_entry(self.chains, members, np.array([firsts.argmax()]))
        return replace(self, chains=chains) if len(chains) == 2 else None

    def score(self, batch: Coded) -> dict[str, float]:
        single = self._single_bits(Site.of(batch, self.chains.site.order))
        return _per_step(batch.sum(batch.lengths + 1), self.chains.bits(batch), single)

    def validity(self, recent: Coded) -> dict[str, float]:
        return _per_step(*self.running) or self.score(recent)

    @cached_property
    def _next(self) -> Float32s:
        """[source, target, cluster]"""
        steps = np.exp2(self.chains.table[:, : len(self)])
        return steps.reshape(-1, self.chains.site.symbols, len(self))

    def title(self, cluster: int) -> str | None:
        untied = np.flatnonzero(self.chains.entries == ANY).tolist()
        return "other entry pages" if untied == [cluster] and len(self) > 1 else None

    def parameters(self, cluster: int, categories: Categories) -> dict[str, Any]:
        return reading.parameters(self.chains, cluster, categories.names)

    def state(self) -> State:
        chains, site = self.chains, self.chains.site
        return {
            "site": {"width": site.width, "order": site.order, "counts": site.counts},
            "strength": list(chains.strength),
            "counts": np.ascontiguousarray(chains.counts[:, : len(self)]),
            "shares": chains.shares,
            "entries": chains.entries,
            "fixed_first": self.fixed_first,
            "note": self.note,
            "age": self.age,
            "share_weight": self.share_weight,
            "running": list(self.running),
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        site, counts = Site(**state["site"]), padded(state["counts"])
        chains = Chains(site, Strength(*state["strength"]), counts, state["shares"], state["entries"])
        plain = {name: state[name] for name in ("fixed_first", "note", "age", "share_weight")}
        return cls(chains, running=tuple(state["running"]), **plain)


def _per_step(steps: float, bits: float, single: float) -> dict[str, float]:
    return {"bits_per_step": bits / steps, "single_chain_bits_per_step": single / steps} if steps else {}
