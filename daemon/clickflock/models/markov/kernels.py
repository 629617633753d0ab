"""The two halves of EM, shared by batch fits, online learning and look-ups.

With n categories, symbol n is both the start and the end. A step from a to b is the cell a * stride + b,
where stride is n + 1, or 0 at order 0, which forgets a. Tables are float32 [cell, cluster], and the clusters
are padded to a multiple of LANES. Logarithms are to base 2.
"""

import math

from clickflock.compiled import Bytes, Float32s, Floats, Ints, kernel
from clickflock.models.markov.lanes import (
    LANES,
    add,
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
    columns = table.shape[1]
    for i in range(len(weights)):
        start, stop, row = offsets[i], offsets[i + 1], min(i, len(memberships) - 1)
        best = spread(2 * NEVER)
        for k in range(0, columns, LANES):
            score, last = load(log_shares, 0, k), edge
            for at in range(start, stop):
                score = add(score, load(table, last * stride + codes[at], k))
                last = codes[at]
            if closed:
                score = add(score, load(table, last * stride + edge, k))
            store(memberships, row, k, score)
            best = maximum(best, score)
        peak, mass = largest(best), spread(0)
        for k in range(0, columns, LANES):
            odds = exp2(subtract(load(memberships, row, k), spread(peak)))
            store(memberships, row, k, odds)
            mass = add(mass, odds)
        scale = total(mass)
        bits[i] = -peak - math.log2(scale)
        for k in range(0, columns, LANES):
            membership = multiply(load(memberships, row, k), spread(1 / scale))
            store(memberships, row, k, membership)
            if len(counts):
                gain, last = multiply(membership, spread(weights[i])), edge
                for at in range(start, stop + 1):
                    code = codes[at] if at < stop else edge
                    store(counts, last * stride + code, k, add(load(counts, last * stride + code, k), gain))
                    last = code


@kernel
def normalise(counts: Float32s, prior: Floats, symbols: int, table: Float32s) -> None:
    """table[a, b] = log((counts[a, b] + prior[a, b]) / the sum of that over b). The prior is positive."""
    for first in range(0, len(counts), symbols):
        for k in range(0, counts.shape[1], LANES):
            mass = spread(0)
            for cell in range(first, first + symbols):
                mass = add(mass, add(load(counts, cell, k), spread(prior[cell])))
            log_mass = log2(mass)
            for cell in range(first, first + symbols):
                store(
                    table, cell, k, subtract(log2(add(load(counts, cell, k), spread(prior[cell]))), log_mass)
                )


@kernel
def tally(offsets: Ints, codes: Bytes, weights: Floats, edge: int, stride: int, counts: Floats) -> None:
    """Add each closed session's weight to counts[cell] at each of its steps."""
    for i in range(len(weights)):
        last = edge
        for at in range(offsets[i], offsets[i + 1]):
            counts[last * stride + codes[at]] += weights[i]
            last = codes[at]
        counts[last * stride + edge] += weights[i]
