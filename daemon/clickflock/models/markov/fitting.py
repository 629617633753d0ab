"""Batch fits: where EM starts, and how strong the prior is."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from clickflock.compiled import Floats, Ints
from clickflock.models.coded import Coded
from clickflock.models.markov.chains import ANY, Chains, Site, Strength, padded
from clickflock.models.markov.regions import slowest_direction

_WEAKEST, _STRONGEST = 0.3, 100.0
_STARTS = 20


def first_counts(sample: Coded) -> Floats:
    """[category]. The weight of the sessions that begin there."""
    counts: Floats = np.bincount(sample.codes[sample.offsets[:-1]], sample.weights, sample.width) * 1.0
    return counts


def tied_entries(sample: Coded, count: int) -> Ints:
    """Share out clusters among first categories, by the root of their weights. One takes any left over."""
    firsts = first_counts(sample)
    quotients = firsts[:, None] / np.arange(1, count + 1) ** 2
    entries = np.argsort(-quotients.ravel(), kind="stable")[:count] // count
    if len(set(entries.tolist())) < np.count_nonzero(firsts):
        entries[-1] = ANY
    return entries


def _unfitted(base: Chains, entries: Ints) -> Chains:
    return replace(base, shares=np.ones(len(entries)), entries=entries)


def quick(base: Chains, sample: Coded, entries: Ints, rng: Generator, starts: int, rounds: int) -> Chains:
    """The best of some short runs of EM, each from perturbed copies of the sessions' one chain.

    A single chain already predicts kinds that keep to their own pages well, so EM is slow to part them from a
    random start. So the first start for two clusters favours two regions of the site.
    """
    pooled, base = Site.of(sample, base.site.order).counts, _unfitted(base, entries)
    if len(entries) == 1:
        return base.counted(padded(pooled[:, None]))
    used, symbols, fits = np.flatnonzero(pooled), base.site.symbols, []
    for start in range(starts):
        if start == 0 and len(entries) == 2 and base.site.order:
            left = np.append(
                np.where(slowest_direction(pooled.reshape(symbols, symbols)) > 0, 0.95, 0.05), 0.5
            )
            factors = np.column_stack((left, 1 - left))[used % symbols]
        else:
            factors = (rng.standard_exponential((symbols, len(entries))) + 0.2)[used % symbols]
            factors *= rng.random(factors.shape) + 0.2
        counts = padded(np.zeros((len(pooled), len(entries)), np.float32))
        counts[used, : len(entries)] = pooled[used, None] * factors
        fits.append(replace(base, counts=counts).converged(sample, rounds))
    return min(fits, key=lambda fit: fit[1])[0]


def by_entry(base: Chains, sample: Coded, firsts: Ints, tied: bool) -> Chains:
    """A cluster for the sessions that begin in each of these categories, and one for any others."""
    members = sample.codes[sample.offsets[:-1], None] == firsts
    entries, others = firsts, ~members.any(1)
    if others.any():
        members, entries = np.column_stack((members, others)), np.append(firsts, ANY)
    return _unfitted(base, entries if tied else np.full(len(entries), ANY)).assigned(sample, members * 1.0)


def tuned(chains: Chains, sample: Coded, rng: Generator) -> Chains:
    """With the prior strength, by factors of 3 from the present one, that best predicts held-out sessions."""
    train, test = sample.halves(rng)
    if len(chains) == 1 or not len(train) or not len(test):
        return chains
    fit = chains.on(train).converged(train, 2)[0]
    best, least = fit.strength, fit.bits(test)
    for name in Strength._fields:
        for factor in (3, 1 / 3):
            while _WEAKEST <= (value := getattr(best, name) * factor) <= _STRONGEST:
                tried = best._replace(**{name: value})
                if (bits := replace(fit, strength=tried).bits(test)) >= least:
                    break
                best, least = tried, bits
    return replace(chains, strength=best)


def thorough(base: Chains, sample: Coded, entries: Ints, rng: Generator) -> Chains:
    """The best of many starts, with a tuned prior, run to convergence.

    Random starts are unsteady on few sessions, so a start by first category wins unless it predicts held-out
    sessions clearly worse.
    """
    train, test = sample.halves(rng)
    if len(entries) == 1 or len(train) < len(entries) or not len(test):
        return _occupied(quick(base, sample, entries, rng, _STARTS, 30), sample)
    chains = tuned(quick(base.on(train), train, entries, rng, _STARTS, 8), train, rng)
    firsts = first_counts(train)
    if entries.max() == ANY and np.count_nonzero(firsts) >= len(entries) and base.site.order:
        commonest = np.argsort(-firsts, kind="stable")[: len(entries) - 1]
        steady = tuned(by_entry(chains, train, commonest, tied=False), train, rng).converged(train, 20)[0]
        chains = chains.converged(train, 20)[0]
        if steady.bits(test) < 1.005 * chains.bits(test):
            chains = steady
    chains = replace(chains, site=base.site).converged(sample, 10)[0]
    return _occupied(tuned(chains, sample, rng).converged(sample, 100)[0], sample)


def _occupied(chains: Chains, sample: Coded) -> Chains:
    """Give each cluster that is nobody's best a badly explained session, under a prior that lets it stay."""
    for _ in range(8):
        bits, memberships = chains.expected(sample)
        labels = memberships.argmax(1)
        sizes = np.bincount(labels, minlength=len(chains))
        if sizes.all() or chains.entries.max() > ANY:
            break
        empty = np.flatnonzero(sizes == 0).tolist()
        memberships = memberships[:, : len(chains)] * (sizes > 0)
        for session in np.argsort(-bits * sample.weights, kind="stable"):
            if empty and sizes[labels[session]] > 1:
                sizes[labels[session]] -= 1
                memberships[session] = np.arange(len(chains)) == empty.pop()
        weaker = Strength(chains.strength.site / 3, chains.strength.habit / 3)
        chains = replace(chains, strength=weaker).assigned(sample, memberships)
    return chains
