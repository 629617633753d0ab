"""The two halves of EM, shared by batch fits, online learning and look-ups.

With n categories, symbol n is both the start and the end. A step from a to b is the cell a * stride + b,
where stride is n + 1, or 0 at order 0, which forgets a. Tables are float32 [cell, cluster], and the clusters
are padded to a multiple of LANES. Logarithms are to base 2.
"""

from typing import Any

from clickflock.compiled import Bytes, Float32s, Floats, Ints, inline, kernel
from clickflock.models.markov.lanes import (
    LANES,
    add,
    divide,
    exp2,
    largest,
    load,
    log2,
    maximum,
    multiply,
    spread,
    store,
    subtract,
    total,
)

NEVER = -1e9
"""The logarithm of an impossible thing: no session is long enough to make up for it."""


@inline
def _softmax(scores: Float32s, row: int) -> float:
    """Turn a row of log weights into shares of their sum, and return the log of that sum."""
    best, mass = spread(2 * NEVER), spread(0)
    for k in range(0, scores.shape[1], LANES):
        best = maximum(best, load(scores, row, k))
    peak = largest(best)
    for k in range(0, scores.shape[1], LANES):
        odds = exp2(subtract(load(scores, row, k), spread(peak)))
        store(scores, row, k, odds)
        mass = add(mass, odds)
    scale = total(mass)
    for k in range(0, scores.shape[1], LANES):
        store(scores, row, k, multiply(load(scores, row, k), spread(1 / scale)))
    return float(peak + largest(log2(spread(scale))))


@inline
def _add_to(table: Float32s, row: int, k: int, lanes: Any) -> None:
    store(table, row, k, add(load(table, row, k), lanes))


@kernel
def expect(
    offsets: Ints,
    codes: Bytes,
    weights: Floats,
    edge: int,
    stride: int,
    closed: bool,
    table: Float32s,
    log_shares: Float32s,
    bits: Floats,
    memberships: Float32s,
    counts: Float32s,
) -> None:
    """For each session x: bits = -log sum_k share_k p_k(x), and the memberships share_k p_k(x) / that sum.

    `edge` is the start and end symbol. `memberships` has a row for each session, or one row as scratch space.
    Unless `counts` is empty, weight times membership is added to it at each of the session's cells.
    """
    for i in range(len(weights)):
        start, stop, row = offsets[i], offsets[i + 1], min(i, len(memberships) - 1)
        for k in range(0, table.shape[1], LANES):
            score, last = load(log_shares, 0, k), edge
            for at in range(start, stop):
                score = add(score, load(table, last * stride + codes[at], k))
                last = codes[at]
            if closed:
                score = add(score, load(table, last * stride + edge, k))
            store(memberships, row, k, score)
        bits[i] = -_softmax(memberships, row)
        for k in range(0, counts.shape[1] if len(counts) else 0, LANES):
            gain, last = multiply(load(memberships, row, k), spread(weights[i])), edge
            for at in range(start, stop):
                _add_to(counts, last * stride + codes[at], k, gain)
                last = codes[at]
            _add_to(counts, last * stride + edge, k, gain)


@kernel
def reassign(
    offsets: Ints,
    codes: Bytes,
    weights: Floats,
    edge: int,
    stride: int,
    prior: Float32s,
    barred: Float32s,
    memberships: Float32s,
    counts: Float32s,
    sums: Float32s,
) -> float:
    """A round of EM that judges each session by the counts of the others, and updates them as it goes.

    `counts` are those that `memberships` give. sums[a] is their sum over targets with the prior's, the same
    for every a at order 0, and the last row of `sums` holds the clusters' sessions. barred[first category] is
    added to the log weights. Returns the summed bits, up to a constant.
    """
    bits, nothing, sizes, order = 0.0, spread(0), len(sums) - 1, min(stride, 1)
    for i in range(len(weights)):
        start, stop, one = offsets[i], offsets[i + 1], min(weights[i], 1.0)
        for k in range(0, counts.shape[1], LANES):
            own = multiply(load(memberships, i, k), spread(one))
            score = add(
                load(barred, codes[start], k),
                log2(maximum(subtract(load(sums, sizes, k), own), spread(1e-3))),
            )
            last = edge
            for at in range(start, stop + 1):
                code = codes[at] if at < stop else edge
                cell = last * stride + code
                count = add(maximum(subtract(load(counts, cell, k), own), nothing), load(prior, cell, k))
                mass = maximum(subtract(load(sums, last * order, k), own), count)
                score, last = add(score, log2(divide(count, mass))), code
            store(memberships, len(weights), k, score)
        bits -= weights[i] * _softmax(memberships, len(weights))
        for k in range(0, counts.shape[1], LANES):
            now = load(memberships, len(weights), k)
            change, last = multiply(subtract(now, load(memberships, i, k)), spread(weights[i])), edge
            store(memberships, i, k, now)
            _add_to(sums, sizes, k, change)
            for at in range(start, stop + 1):
                code = codes[at] if at < stop else edge
                _add_to(counts, last * stride + code, k, change)
                _add_to(sums, last * order, k, change)
                last = code
    return bits


@kernel
def lean(counts: Float32s, chain: Floats, habit: float, symbols: int, prior: Float32s) -> None:
    """prior[a, b] = chain[a, b] + habit * the share of the cluster's steps that lead to b."""
    for k in range(0, counts.shape[1], LANES):
        mass = spread(1)
        for b in range(symbols):
            arrivals = spread(0)
            for cell in range(b, len(counts), symbols):
                arrivals = add(arrivals, load(counts, cell, k))
            store(prior, b, k, arrivals)
            mass = add(mass, arrivals)
        for b in range(symbols):
            own = multiply(load(prior, b, k), divide(spread(habit), mass))
            for cell in range(b, len(counts), symbols):
                store(prior, cell, k, add(own, spread(chain[cell])))


@kernel
def normalise(counts: Float32s, symbols: int, table: Float32s) -> None:
    """Turn a positive prior into log((counts[a, b] + prior[a, b]) / the sum of that over b), in place."""
    for first in range(0, len(counts), symbols):
        for k in range(0, counts.shape[1], LANES):
            mass = spread(0)
            for cell in range(first, first + symbols):
                _add_to(table, cell, k, load(counts, cell, k))
                mass = add(mass, load(table, cell, k))
            log_mass = log2(mass)
            for cell in range(first, first + symbols):
                store(table, cell, k, subtract(log2(load(table, cell, k)), log_mass))


@kernel
def tally(offsets: Ints, codes: Bytes, weights: Floats, edge: int, stride: int, counts: Floats) -> None:
    """Add each closed session's weight to counts[cell] at each of its steps."""
    for i in range(len(weights)):
        last = edge
        for at in range(offsets[i], offsets[i + 1]):
            counts[last * stride + codes[at]] += weights[i]
            last = codes[at]
        counts[last * stride + edge] += weights[i]
