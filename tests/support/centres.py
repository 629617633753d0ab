"""Sessions for the tests of `fuzzy` and `paths`, and the formulas of both, written naively."""

import itertools

import numpy as np

from clickflock.batches import offsets_of
from clickflock.models.coded import Coded
from clickflock.models.contract import family
from clickflock.settings import Settings


def coded(sessions, width=None, weights=None):
    """Lists of categories. Category c holds the one page c + 1, and the catch-all is left unused."""
    items = np.array(list(itertools.chain.from_iterable(sessions)), np.int64)
    weights = np.ones(len(sessions)) if weights is None else np.array(weights, float)
    offsets = offsets_of([len(session) for session in sessions])
    return Coded(offsets, items.astype(np.uint8), items + 1, weights, width or int(items.max()) + 2)


def fit(name, sample, count, seed=0, **settings):
    rng = np.random.default_rng(seed)
    blank = family(name).blank(Settings(**{name: settings}), sample, rng)
    return blank.fitted(sample, count, rng, thorough=True)


def random_sessions(rng, sessions, categories, longest=7):
    odds = rng.dirichlet(np.ones(categories))
    return [rng.choice(categories, rng.integers(1, longest + 1), p=odds).tolist() for _ in range(sessions)]


def planted_groups(rng, sessions, groups, own=6):
    """Sessions that mostly view their group's own categories, and their groups."""
    truth = rng.integers(groups, size=sessions)
    made = []
    for group in truth:
        pages = group * own + rng.integers(own, size=rng.integers(4, 12))
        made.append(
            np.where(rng.random(len(pages)) < 0.1, rng.integers(groups * own, size=len(pages)), pages)
        )
    return [pages.tolist() for pages in made], truth


def rise(x, curve, low, high):
    z = min(max((x - low) / (high - low), 0), 1)
    return {"none": 1, "linear": z, "s-curve": 2 * z**2 if z <= 0.5 else 1 - 2 * (1 - z) ** 2}[curve]


def dense(sessions, width, settings):
    """A vector s and a weight w for each session, and the factor u of each feature in a distance."""
    counts = np.array([np.bincount(session, minlength=width) for session in sessions], float)
    curve = settings.weighting
    u = np.array([rise(x, curve, settings.page_low, settings.page_high) for x in (counts > 0).sum(axis=0)])
    u[-1] = 0
    held = (counts * u > 0).sum(axis=1)
    w = np.array([rise(x, curve, settings.session_low, settings.session_high) if x else 0 for x in held])
    if settings.values == "counts":
        return counts * (u > 0), w, u
    weighted = counts / counts.sum(axis=1, keepdims=True) * u
    mass = weighted.sum(axis=1)
    return weighted / np.where(mass > 0, mass, 1)[:, None], w * mass, np.ones(width)


def distance(s, v, u, power):
    return float((u * np.abs(s - v) ** power).sum())


def memberships(vectors, centres, u, power, q):
    rows = []
    for s in vectors:
        d = np.array([distance(s, v, u, power) for v in centres])
        if not any((s * v * u).any() for v in centres):
            rows.append(0 * d)
        elif d.min() < 1e-12:
            rows.append((d < 1e-12) / (d < 1e-12).sum())
        else:
            rows.append(d ** (-1 / (q - 1)) / (d ** (-1 / (q - 1))).sum())
    return np.array(rows)


def median(values, weights):
    return min(v for v in values if weights[values <= v].sum() >= weights.sum() / 2 - 1e-9)


def validity(vectors, w, centres, u, m, q):
    w = w * (m.sum(axis=1) > 0)
    rows, clusters, middle = range(len(vectors)), range(len(centres)), np.mean(centres, axis=0)
    pairs = list(itertools.combinations(clusters, 2))
    errors = [
        sum(w[i] * m[i, j] ** q * distance(vectors[i], centres[j], u, 2) for i in rows) for j in clusters
    ]
    offsets = [distance(v, middle, u, 2) for v in centres]
    gap = min(distance(centres[j], centres[k], u, 2) for j, k in pairs)
    pulled = sum(w[i] * m[i, j] ** q * offsets[j] for i in rows for j in clusters)
    t1 = np.mean(offsets) / sum(errors[j] / (w @ m[:, j]) for j in clusters)
    shared = [np.minimum(m[:, j], m[:, k]) for j, k in pairs]
    t2 = sum(w @ x**2 / (w @ x) for x in shared) / (w @ m.max(axis=1) ** 2 / (w @ m.max(axis=1)))
    return {
        "error_index": sum(errors) / w.sum(),
        "xie_beni": sum(errors) / (w.sum() * gap),
        "fukuyama_sugeno": (sum(errors) - pulled) / w.sum(),
        "zahid_sc": t1 - t2,
        "least_centre_distance": gap**0.5,
    }


def padded(session, horizon):
    return [*session, *[-1] * horizon][:horizon]


def path_distance(session, centre, open=False):
    path = session[: len(centre)] if open else padded(session, len(centre))
    return next((2.0**-p for p, step in enumerate(path) if step != centre[p]), 0.0)


def total_path_distance(sessions, centres):
    return sum(min(path_distance(session, centre) for centre in centres) for session in sessions)
