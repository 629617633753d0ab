"""The fuzzy methods and ISODATA, beside scikit-fuzzy and FasterPAM. CPU time, one core.

- A c-means iteration: msnbc sessions as counts, no weights, 20 clusters, the mean of 10 iterations. Ours
  includes finding the distinct vectors; "no repeats" is the same work on sessions that all differ.
- c-medoids: the first 20,000 msnbc sessions as counts, no weights, 20 clusters, a whole default fit. The peer
  is FasterPAM with its distance matrix, at no more than that size. Loss is the summed Manhattan distance.
- Least-medians at the size of its paper: 319 sessions over 116 pages, 50 clusters, q = 2.
- Default settings, on nine planted kinds over 63 pages: the learner with one family, warm-up and site map
  included; and the memberships of one open session.
"""

import gzip
import itertools

import numpy as np

from clickflock.models.fuzzy import means
from tests.benchmarks.clocks import timed
from tests.benchmarks.rows import row
from tests.support import needs
from tests.support.centres import coded, fit, planted_groups
from tests.support.learning import learned
from tests.support.planted import Planted

ITERATIONS = 10
PLAIN = {"values": "counts", "weighting": "none"}


def msnbc(count):
    with gzip.open(needs.data("msnbc990928.seq.gz"), "rt") as lines:
        sessions = (line.split() for line in lines if line[0].isdigit())
        return [[int(page) - 1 for page in session] for session in itertools.islice(sessions, count)]


def counts_of(sample):
    counts = np.zeros((len(sample), sample.width - 1))
    np.add.at(counts, (np.repeat(np.arange(len(sample)), sample.lengths), sample.codes), 1)
    return counts


def c_means(case, sessions, q):
    from skfuzzy.cluster import cmeans

    sample = coded(sessions)
    model = fit("fuzzy", sample.take(np.arange(1000)), 20, method="means", **PLAIN)

    def iterate():
        vectors, table = model.vectors(sample), model.table
        for _ in range(ITERATIONS):
            table, _ = means.step(vectors, table, q)

    data = np.ascontiguousarray(counts_of(sample).T)
    theirs, _ = timed(lambda: cmeans(data, 20, q, error=0, maxiter=ITERATIONS, seed=0))
    case = f"c-means iteration, q = {q}, {len(sample):,} {case}"
    yield row(case, timed(iterate)[0] / ITERATIONS * 1e3, "ms")
    yield row(case, theirs / ITERATIONS * 1e3, "ms", "scikit-fuzzy")


def c_medoids(sessions):
    import kmedoids
    from scipy.spatial.distance import cdist

    sample = coded(sessions)
    counts = counts_of(sample)
    fit("fuzzy", sample.take(np.arange(100)), 2, method="medoids", **PLAIN)
    ours, model = timed(lambda: fit("fuzzy", sample, 20, method="medoids", **PLAIN))
    theirs, result = timed(
        lambda: kmedoids.fasterpam(cdist(counts, counts, "cityblock"), 20, random_state=0, n_cpu=1)
    )
    case = f"c-medoids, {len(sample):,} msnbc sessions"
    yield row(case, ours, "s")
    yield row(case, theirs, "s", "FasterPAM")
    loss = cdist(counts, model.table[:-1].T, "cityblock").min(axis=1).sum()
    yield row(f"{case}, loss", float(loss), "page views")
    yield row(f"{case}, loss", float(result.loss), "page views", "FasterPAM")


def least_medians():
    sample = coded(planted_groups(np.random.default_rng(0), 319, 29, own=4)[0])
    for start, starts in (("swaps", 3), ("random", 20)):
        options = {"values": "counts", "fuzziness": 2, "start": start, "starts": starts}
        seconds, model = timed(lambda options=options: fit("fuzzy", sample, 50, **options))
        case = f"least-medians, 319 x 116, {len(model)} clusters, {starts} starts by {start}"
        yield row(case, seconds, "s")


def answers(name):
    sample = coded(planted_groups(np.random.default_rng(0), 5000, 21, own=3)[0])
    model, session = fit(name, sample, 24), sample.take(np.array([0]))
    model.memberships(session, True)
    seconds, _ = timed(lambda: [model.memberships(session, True) for _ in range(10_000)])
    yield row(f"{name}: one open session, 24 clusters", seconds * 100, "µs")


def learning(name, count):
    sessions = Planted.sectioned(9, own=7, stray=0.05, leaving=0.14).draw(count)[0]
    learned(sessions[:2000], name)
    seconds, _ = timed(lambda: learned(sessions, name))
    yield row(f"{name}: learning {count:,} sessions", count / seconds, "sessions/CPU-s")


def run(scale: float) -> list[dict]:
    sessions = msnbc(max(int(100_000 * scale), 1000))
    unlike = np.random.default_rng(0).integers(17, size=(len(sessions), 16)).tolist()
    rows = []
    for q in (2.0, 1.3):
        rows += [*c_means("msnbc sessions", sessions, q), *c_means("sessions, no repeats", unlike, q)]
    rows += [*c_medoids(sessions[: min(len(sessions) // 5, 20_000)]), *least_medians()]
    for name in ("fuzzy", "paths"):
        rows += [*learning(name, int(400_000 * scale)), *answers(name)]
    return rows
