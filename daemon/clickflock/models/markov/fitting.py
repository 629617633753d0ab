"""Batch fits: where EM starts, and how strong the prior is."""

from dataclasses import replace
from functools import reduce

import numpy as np
from numpy.random import Generator

from clickflock.compiled import Float32s, Floats, Ints
from clickflock.models.coded import Coded
from clickflock.models.markov.chains import ANY, Chains, Site, Strength, padded
from clickflock.models.markov.regions import slowest_direction

_WEAKEST, _STRONGEST = 0.3, 100.0
_STARTS = 20


def first_counts(sample: Coded) -> Floats:
    """[category]. The weight of the sessions that begin there."""
    return sample.by_label(sample.codes[sample.offsets[:-1]].astype(np.int64), sample.width)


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


def by_entry(base: Chains, sample: Coded, firsts: Ints) -> Chains:
    """A cluster tied to each of these first categories, and one for any others."""
    members = sample.codes[sample.offsets[:-1], None] == firsts
    entries, others = firsts, ~members.any(1)
    if others.any():
        members, entries = np.column_stack((members, others)), np.append(firsts, ANY)
    return _unfitted(base, entries).assigned(sample, members * 1.0)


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
    """A fit with a tuned prior, run to convergence."""
    if entries.max() > ANY:
        chains = quick(base, sample, entries, rng, _STARTS, 8)
    else:
        chains = _grown(base, sample, len(entries), rng)
    return _occupied(tuned(chains, sample, rng).converged(sample, 100)[0], sample)


def _grown(base: Chains, sample: Coded, count: int, rng: Generator) -> Chains:
    """Split the clusters that gain most by it, a third of them at a time, until there are enough.

    This finds better optima than the best of many random starts, and the same ones more often.
    """
    chains = quick(base, sample, np.full(1, ANY), rng, 1, 0)
    while len(chains) < count:
        splits = [
            _split(chains, sample, claims, rng)
            for claims in chains.expected(sample).memberships.T[: len(chains)]
        ]
        order = np.argsort([-gain for gain, _ in splits], kind="stable")
        chosen, rest = np.split(order, [min(count - len(chains), max(1, len(chains) // 3))])
        chains = reduce(Chains.joined, (splits[k][1] for k in chosen), chains.take(rest))
        chains = chains.converged(sample, 10)[0]
    return chains


def _split(base: Chains, sample: Coded, claims: Float32s, rng: Generator) -> tuple[float, Chains]:
    """The bits saved by giving a cluster's sessions two chains, and those chains."""
    members = sample.weighted(sample.weights * claims).take(claims >= min(0.05, claims.max()))
    one, two = (quick(base, members, np.full(count, ANY), rng, 3, 15) for count in (1, 2))
    gain = one.converged(members, 1)[1] - two.converged(members, 1)[1]
    return gain if len(members) > 1 else -np.inf, two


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
