"""The validity scores of a fuzzy partition."""

import numpy as np

from clickflock.compiled import Floats
from clickflock.models.fuzzy.memberships import Centres, distances, partition, separations
from clickflock.models.fuzzy.vectors import Vectors


def validity(vectors: Vectors, centres: Centres, q: float) -> dict[str, float]:
    """Scores over the assigned sessions. Those that are sums are given per session, by weight.

    Memberships come from the method's own distance, and every score from E2.
    """
    rows, table = vectors.rows, centres.table
    parts = partition(rows, centres, q)
    weights = vectors.weights * (parts.labels >= 0)
    n = weights.sum()
    squares = distances(rows, Centres.of(table, rows.scale, squared=True))
    errors = np.einsum("i,ij,ij->j", weights, parts.pulls, squares)
    offsets = np.einsum("f,fj->j", rows.scale, (table - table.mean(axis=1, keepdims=True)) ** 2)
    gap = separations(table, rows.scale).min()
    with np.errstate(all="ignore"):
        sizes = np.einsum("i,ij->j", weights, parts.memberships)
        compactness = (errors[sizes > 0] / sizes[sizes > 0]).sum()
        scores = {
            "error_index": errors.sum() / n,
            "fukuyama_sugeno": (errors.sum() - np.einsum("i,ij,j->", weights, parts.pulls, offsets)) / n,
        }
        if len(offsets) > 1:
            scores["xie_beni"] = errors.sum() / (n * gap)
            scores["zahid_sc"] = offsets.mean() / compactness - _overlap(parts.memberships, weights)
            scores["least_centre_distance"] = np.sqrt(gap)
    return {name: float(score) for name, score in scores.items() if np.isfinite(score)}


def _overlap(memberships: Floats, weights: Floats) -> float:
    """Zahid's T2: how much pairs of clusters share, against how firmly sessions belong to one."""
    shared = 0.0
    for j in range(1, memberships.shape[1]):
        shared += _self_weighted_means(np.minimum(memberships[:, :j], memberships[:, j, None]), weights).sum()
    return float(shared / _self_weighted_means(memberships.max(axis=1, keepdims=True), weights)[0])


def _self_weighted_means(columns: Floats, weights: Floats) -> Floats:
    """sum w x^2 / sum w x for each column, or 0 if it is all 0."""
    sums = np.einsum("i,ij->j", weights, columns)
    means: Floats = np.einsum("i,ij,ij->j", weights, columns, columns) / np.where(sums > 0, sums, 1)
    return means
