"""Paths, and the centres nearest to them.

A path is a row of `horizon` steps, padded with END. Two paths that share their first p steps are 2^-p
apart, and 0 if they share all.
"""

import numpy as np

from clickflock.compiled import Floats, Ints, brief_kernel

END = -1


def steps_of(offsets: Ints, items: Ints, horizon: int) -> Ints:
    """[session, step]"""
    at = offsets[:-1, None] + np.arange(horizon)
    return np.where(at < offsets[1:, None], items.take(at, mode="clip"), END)


@brief_kernel
def place(
    offsets: Ints,
    items: Ints,
    centres: Ints,
    shares: Floats,
    open: bool,
    labels: Ints,
    distances: Floats,
    memberships: Floats,
) -> None:
    """Fill in each session's label and distance; and its memberships, unless that array has no rows.

    Equally near centres divide the membership by their `shares`. An open session is compared only as far as
    it has got. One that begins like no centre has label -1 and no membership.
    """
    for i in range(len(labels)):
        start, length = offsets[i], offsets[i + 1] - offsets[i]
        reach = min(centres.shape[1], length + (not open))
        label, longest, total = -1, 0, 0.0
        for k in range(len(centres)):
            if centres[k, 0] != items[start]:
                continue
            p = 1
            while p < reach and centres[k, p] == (items[start + p] if p < length else END):
                p += 1
            if p > longest:
                label, longest, total = k, p, 0.0
            if p == longest:
                label = k if shares[k] > shares[label] else label
                total += shares[k]
            if len(memberships):
                memberships[i, k] = p
        labels[i], distances[i] = label, 0.0 if longest == reach else 1 / (1 << longest)
        for k in range(len(centres) if len(memberships) and label >= 0 else 0):
            memberships[i, k] = shares[k] / total if memberships[i, k] == longest else 0
