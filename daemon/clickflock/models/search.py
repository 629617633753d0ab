"""Finds how many clusters there are: moves are fitted to one half of a sample and judged on the other."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from clickflock.compiled import Floats
from clickflock.models.coded import Coded
from clickflock.models.contract import Assessment, Model

_ROUNDS = 16
_SIGNIFICANT = 2.5
"""Standard errors by which a gain must exceed 0."""
_LEAST_SHARE = 0.005
"""Of the sessions, for a new cluster."""
_LEAST_UNRELATED_SHARE = 0.02
"""For one that needs no gain."""
_FADED_SHARE = 0.001
"""A cluster with less is retired at any cost."""
_WORST = 0.1
"""The share of sessions, the worst explained, that a birth starts from."""


class Move(NamedTuple):
    removed: tuple[int, ...]
    added: Model | None
    gain: float
    """The fall in summed loss on unseen sessions."""
    error: float
    """The standard error of the gain."""
    price: float
    share: float
    """That of the smallest added cluster."""

    def pays(self, caution: float) -> bool:
        least = max(self.price + caution * self.error, _SIGNIFICANT * self.error)
        return self.gain > least and self.share >= _LEAST_SHARE


def applied(model: Model, removed: tuple[int, ...], added: list[Model | None]) -> Model:
    model = model.take(np.array([k for k in range(len(model)) if k not in removed], np.int64))
    for part in added:
        model = model if part is None else model.joined(part)
    return model


@dataclass(frozen=True)
class Trial:
    """A model fitted to `train`, and the moves open to it."""

    model: Model
    train: Coded
    test: Coded
    rng: Generator

    @cached_property
    def _seen(self) -> Assessment:
        return self.model.assess(self.test)

    @cached_property
    def _claims(self) -> Floats:
        return np.ascontiguousarray(self.model.claims(self.train).T)

    @cached_property
    def shares(self) -> Floats:
        """Over both halves, so that a rare cluster is not missed by chance."""
        sizes = self.test.by_label(self._seen.labels, len(self.model))
        sizes += self.train.by_label(self.model.assess(self.train).labels, len(self.model))
        return sizes / (self.train.total + self.test.total)

    def _members(self, claims: Floats) -> Coded:
        return self.train.weighted(self.train.weights * claims).take(claims > 0.05)

    def _fitted(self, members: Coded, count: int) -> Model | None:
        part = self.model.fitted(members, count, self.rng) if len(members) >= count else None
        return part if part is not None and len(part) == count else None

    def judged(self, removed: tuple[int, ...], added: Model | None) -> Move:
        model, test, before = applied(self.model, removed, [added]), self.test, self._seen
        after, kept = model.assess(test), len(self.model) - len(removed)
        gains, affected = before.losses - after.losses, after.labels >= kept
        for cluster in removed:
            affected |= before.labels == cluster
        price = self.model.price(test.sum(before.sizes * affected), test.sum(before.sizes))
        share = test.by_label(after.labels, len(model))[kept:].min(initial=test.total) / test.total
        return Move(removed, added, test.sum(gains), sqrt(test.sum(gains * gains)), price, share)

    def splits(self, cluster: int, caution: float) -> Iterator[Move]:
        """The cluster's best way to split, if any is worth making."""
        members = self._members(self._claims[cluster])
        if len(members) and (parts := self.model.apart(cluster, members)) is not None:
            move = self.judged((cluster,), parts)
            if move.gain > -max(move.price, move.error) and move.share >= _LEAST_UNRELATED_SHARE:
                yield move
                return
        if (halves := self._fitted(members, 2)) is not None and (
            move := self.judged((cluster,), halves)
        ).pays(caution):
            yield move

    def births(self, caution: float) -> Iterator[Move]:
        seen = self.model.assess(self.train)
        order = np.argsort(-seen.losses / np.maximum(seen.sizes, 1e-9))
        before = np.cumsum(self.train.weights[order]) - self.train.weights[order]
        claims = np.zeros(len(order))
        claims[order[before < _WORST * self.train.total]] = 1
        claims[seen.labels < 0] = 1
        if (seed := self._fitted(self._members(claims), 1)) is not None:
            born = self._fitted(self._members(self.model.joined(seed).claims(self.train)[:, -1]), 1)
            if (move := self.judged((), seed if born is None else born)).pays(caution):
                yield move

    def merges(self) -> Iterator[Move]:
        """Of the clusters that are nearest to each other."""
        gaps = self.model.gaps(self.train) + np.diag(np.full(len(self.model), np.inf))
        pairs = {(min(a, b), max(a, b)) for a, b in enumerate(gaps.argmin(1).tolist()) if gaps[a, b] < np.inf}
        for a, b in sorted(pairs, key=lambda pair: (gaps[pair], pair))[: 2 + len(self.model) // 4]:
            if (merged := self._fitted(self._members(self._claims[a] + self._claims[b]), 1)) is not None:
                yield self.judged((a, b), merged)

    def retirements(self) -> Iterator[Move]:
        """Of the two smallest clusters."""
        for cluster in np.argsort(self.shares, kind="stable")[: min(2, len(self.model) - 1)].tolist():
            yield self.judged((cluster,), None)


@dataclass(frozen=True)
class Search:
    train: Coded
    test: Coded
    rng: Generator
    most: int
    exact: bool
    """Keep the number of clusters: one can only come if another goes."""
    caution: float
    """Standard errors that count against every move, since people rely on the clusters they have seen."""

    def improved(self, model: Model) -> Model | None:
        """The model after every move that pays, fitted to `train`; None if no move does."""
        start = model = model.refined(self.train, self.rng)
        whole: set[int] = set()
        for _ in range(_ROUNDS):
            moves = self._chosen(Trial(model, self.train, self.test, self.rng), whole)
            if not moves:
                break
            removed = tuple(cluster for move in moves for cluster in move.removed)
            kept = (cluster for cluster in range(len(model)) if cluster not in removed)
            whole = {index for index, cluster in enumerate(kept) if cluster in whole}
            model = applied(model, removed, [move.added for move in moves]).refined(self.train, self.rng)
        return None if model is start else model

    def _chosen(self, trial: Trial, whole: set[int]) -> list[Move]:
        """Moves that touch different clusters, so that all can be made at once."""
        growing, shrinking = self._growing(trial, whole), self._shrinking(trial)
        if self.exact:
            return self._swap(growing, shrinking)
        faded = np.flatnonzero(trial.shares < min(_FADED_SHARE, trial.shares.max())).tolist()
        moves = [Move((cluster,), None, 0, 0, 0, 0) for cluster in faded]
        for move in shrinking:
            if (
                self._cost(move) < move.price / 2
                and _free(move, moves)
                and _count_after(trial.model, moves) > 1
            ):
                moves.append(move)
        for move in growing:
            if _free(move, moves) and _count_after(trial.model, moves) < self.most:
                moves.append(move)
        return moves or self._swap(growing, shrinking)

    def _cost(self, move: Move) -> float:
        return self.caution * move.error - move.gain

    def _growing(self, trial: Trial, whole: set[int]) -> list[Move]:
        """`whole` gathers the clusters that would not split, which are not tried again."""
        large = [k for k in np.flatnonzero(trial.shares >= 2 * _LEAST_SHARE).tolist() if k not in whole]
        splits = [move for k in large for move in trial.splits(k, self.caution)]
        whole.update(set(large) - {move.removed[0] for move in splits})
        splits.sort(key=lambda move: -move.gain)
        # A birth may have found the same sessions as a split, so only one of the two kinds of move is made.
        births = [move for move in trial.births(self.caution) if not splits or move.gain > splits[0].gain]
        return births or splits

    def _shrinking(self, trial: Trial) -> list[Move]:
        if trial.model.note or len(trial.model) == 1:
            return []  # plain clusters were never meant to earn their price
        return sorted((*trial.merges(), *trial.retirements()), key=self._cost)

    def _swap(self, growing: list[Move], shrinking: list[Move]) -> list[Move]:
        """With no room, a cluster comes at the cost of one that is worth much less."""
        moves: list[Move] = []
        for grow in growing:
            for shrink in shrinking:
                cost = max(self._cost(shrink), 0)
                worth = grow.gain - self.caution * grow.error > (1 + self.caution) * cost + grow.price / 2
                if worth and _free(grow, [shrink, *moves]) and _free(shrink, moves):
                    moves += [grow, shrink]
                    break
        return moves

    def beats(self, model: Model, rival: Model, margin: float) -> bool:
        """Whether a model's loss per size on the unseen half is lower by the margin, and not by chance."""
        ours, theirs = model.assess(self.test), rival.assess(self.test)
        gains = theirs.losses - ours.losses
        noise = _SIGNIFICANT * sqrt(self.test.sum(gains * gains))
        return self.test.sum(gains) > max(margin * self.test.sum(ours.sizes), noise)


def _free(move: Move, made: list[Move]) -> bool:
    return not any(cluster in other.removed for other in made for cluster in move.removed)


def _count_after(model: Model, moves: list[Move]) -> int:
    return len(model) + sum((0 if m.added is None else len(m.added)) - len(m.removed) for m in moves)
