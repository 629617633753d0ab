"""The mixture's parameters, and EM on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clickflock.compiled import Float32s, Floats, Ints
from clickflock.models.coded import Coded
from clickflock.models.markov.kernels import NEVER, expect, lean, normalise, reassign, tally
from clickflock.models.markov.lanes import LANES

ANY = -1
"""The entry of a cluster that is tied to no first category. It takes those that no cluster is tied to."""

_START_STRENGTH = 3.0
"""The most pseudo-counts on first pages: a cluster sees one in every session, so it needs little help."""
_TOLERANCE = 1e-4
_NO_COUNTS = np.empty((0, LANES), np.float32)


@dataclass(frozen=True)
class Site:
    """The single chain of all sessions, which each cluster's prior leans on."""

    width: int
    order: int
    counts: Floats
    """[cell]"""

    @property
    def symbols(self) -> int:
        return self.width + 1

    @property
    def stride(self) -> int:
        return self.symbols * self.order

    @property
    def sessions(self) -> float:
        return float(self.counts[self.width :: self.symbols].sum())

    @classmethod
    def of(cls, sample: Coded, order: int) -> "Site":
        symbols = sample.width + 1
        counts = np.zeros(symbols * symbols**order)
        tally(sample.offsets, sample.codes, sample.weights, sample.width, symbols * order, counts)
        return cls(sample.width, order, counts)

    @cached_property
    def chain(self) -> Floats:
        """[cell]. The probability of each step, smoothed towards how common its target is."""
        rows = self.counts.reshape(-1, self.symbols)
        targets = rows.sum(0) + 1
        rows = rows + targets * (np.sqrt(self.symbols) / targets.sum())
        if self.order:
            rows[-1, -1] = 1e-9  # no session is empty
        chain: Floats = (rows / rows.sum(1, keepdims=True)).ravel()
        return chain


class Strength(NamedTuple):
    """The prior, as pseudo-counts on each row of a cluster's chain."""

    site: float = 9.0
    """Spread as that row of the site's chain."""
    habit: float = 3.0
    """Spread as all of the cluster's own steps, so that a visit that strays is expected back."""


class Expected(NamedTuple):
    bits: Floats
    """[session]"""
    memberships: Float32s
    """[session, column]"""


def padded(*counts: Float32s | Floats) -> Float32s:
    """One or more [cell, cluster], side by side, as the kernels' [cell, column]."""
    clusters = sum(part.shape[1] for part in counts)
    wide = np.zeros((len(counts[0]), max(1, -(-clusters // LANES)) * LANES), np.float32)
    np.concatenate(counts, axis=1, out=wide[:, :clusters])
    return wide


@dataclass(frozen=True)
class Chains:
    """Expected counts for each cluster, and what turns them into probabilities."""

    site: Site
    strength: Strength
    counts: Float32s
    """[cell, column]"""
    shares: Floats
    """[cluster], up to a factor."""
    entries: Ints
    """[cluster]. The first category that it is tied to, or ANY."""

    def __len__(self) -> int:
        return len(self.shares)

    def _prior(self, counts: Float32s) -> Float32s:
        """[cell, column]"""
        site, prior = self.site, np.empty_like(counts)
        chain = site.chain * self.strength.site
        if site.order:
            chain[-site.symbols :] *= min(1, _START_STRENGTH / self.strength.site)
        lean(counts, chain, self.strength.habit, site.symbols, prior)
        return prior

    @property
    def _barred(self) -> Float32s:
        """[first category, column]. NEVER where the column takes no such session, else 0."""
        barred = np.full((self.site.width, self.counts.shape[1]), NEVER, np.float32)
        barred[:, : len(self)] = 0
        if self.entries.max() > ANY:
            allowed, free = np.arange(len(barred))[:, None] == self.entries, self.entries == ANY
            allowed[~allowed.any(1)] = free if free.any() else True
            barred[:, : len(self)] = NEVER * ~allowed
        return barred

    @cached_property
    def table(self) -> Float32s:
        """[cell, column]. The logarithm of each step's probability."""
        table = self._prior(self.counts)
        normalise(self.counts, self.site.symbols, table)
        if self.entries.max() > ANY:
            firsts = table[-self.site.symbols : -1]
            firsts += self._barred
            firsts -= np.log2(np.exp2(firsts).sum(0) + 1e-30)
        return table

    @cached_property
    def log_shares(self) -> Float32s:
        """[1, column]"""
        logs = np.full((1, self.counts.shape[1]), 1.5 * NEVER, np.float32)
        shares = self.shares + 1e-9
        logs[0, : len(self)] = np.log2(shares / shares.sum())
        return logs

    def expected(self, batch: Coded, closed: bool = True) -> Expected:
        memberships = np.empty((len(batch), self.counts.shape[1]), np.float32)
        return Expected(self._expect(batch, closed, memberships, _NO_COUNTS), memberships)

    def bits(self, batch: Coded, counts: Float32s = _NO_COUNTS) -> float:
        """The summed bits of closed sessions. Their expected counts are added to `counts`, if given."""
        scratch = np.empty((1, self.counts.shape[1]), np.float32)
        return batch.sum(self._expect(batch, True, scratch, counts))

    def _expect(self, batch: Coded, closed: bool, memberships: Float32s, counts: Float32s) -> Floats:
        bits, site = np.empty(len(batch)), self.site
        sessions = batch.offsets, batch.codes, batch.weights
        expect(
            *sessions, site.width, site.stride, closed, self.table, self.log_shares, bits, memberships, counts
        )
        return bits

    def sessions_in(self, counts: Float32s) -> Floats:
        """[cluster]. Every session ends once."""
        sessions: Floats = counts[self.site.width :: self.site.symbols, : len(self)].sum(0, np.float64)
        return sessions

    def counted(self, counts: Float32s) -> "Chains":
        """The M-step. Shares are of the site's sessions, so chains fitted to a part of it can be joined."""
        shares = self.sessions_in(counts) / self.site.sessions
        return Chains(self.site, self.strength, counts, shares, self.entries)

    def assigned(self, sample: Coded, memberships: Floats | Float32s) -> "Chains":
        """The M-step for given memberships, [session, cluster]."""
        columns = [
            Site.of(sample.weighted(sample.weights * m), self.site.order).counts for m in memberships.T
        ]
        return self.counted(padded(np.column_stack(columns)))

    def converged(self, sample: Coded, most: int) -> tuple["Chains", float]:
        """Batch EM, until the bits fall by under 0.01% or for `most` more rounds. Also the last round's bits.

        After the first round, sessions are judged without their own counts. Otherwise a session's rare steps
        hold it in whichever cluster it first fell into, and the fit gets worse the longer it runs.
        """
        site, barred, counts = self.site, self._barred, np.zeros_like(self.counts)
        memberships = np.empty((len(sample) + 1, counts.shape[1]), np.float32)
        self._expect(sample, True, memberships, counts)
        prior = self._prior(counts)
        rows = np.einsum("abk->ak", (counts + prior).reshape(-1, site.symbols, counts.shape[1]))
        sums = np.vstack((rows, counts[site.width :: site.symbols].sum(0)))
        sessions, bits = (sample.offsets, sample.codes, sample.weights, site.width, site.stride), np.inf
        constant = sample.total * np.log2(sample.total)
        for _ in range(most):
            last, bits = bits, constant + reassign(*sessions, prior, barred, memberships, counts, sums)
            if abs(last - bits) <= _TOLERANCE * bits:
                break
        return self.counted(np.maximum(counts, 0, out=counts)), bits

    def take(self, clusters: Ints) -> "Chains":
        counts = padded(self.counts[:, clusters])
        return Chains(self.site, self.strength, counts, self.shares[clusters], self.entries[clusters])

    def joined(self, other: "Chains") -> "Chains":
        counts = padded(self.counts[:, : len(self)], other.counts[:, : len(other)])
        shares, entries = np.append(self.shares, other.shares), np.append(self.entries, other.entries)
        return Chains(self.site, self.strength, counts, shares, entries)

    def on(self, sample: Coded) -> "Chains":
        """With the prior of another sample."""
        return replace(self, site=Site.of(sample, self.site.order))

    def probabilities(self, cluster: int) -> Floats:
        """[source, target]; a single source at order 0."""
        steps: Floats = np.exp2(self.table[:, cluster], dtype=np.float64).reshape(-1, self.site.symbols)
        return steps
