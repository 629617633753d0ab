import numpy as np
import pytest

from clickflock.models.fuzzy import means, medoids, starts
from clickflock.models.fuzzy.memberships import Centres, distances, partition
from clickflock.models.fuzzy.vectors import ramp
from tests.support import centres as naive
from tests.support.centres import coded, fit, random_sessions

METHODS = ["least-medians", "medoids", "means"]


@pytest.fixture(
    params=[
        (values, weighting, q)
        for values in ("shares", "counts")
        for weighting, q in (("linear", 1.3), ("s-curve", 2), ("none", 1.7))
    ],
    ids=str,
)
def options(request):
    return dict(zip(("values", "weighting", "fuzziness"), request.param, strict=True))


def case(method, options, seed=0):
    """A fit on sessions with rare categories and repeats, beside the same sessions as dense vectors."""
    sessions = [*random_sessions(np.random.default_rng(seed), 70, 14), [14], [15, 15], [15], [16, 0]]
    sample = coded(sessions, width=17)
    model = fit("fuzzy", sample, 4, method=method, start="random", starts=1, **options)
    return sample, model, *naive.dense(sessions, 17, model.settings)


def test_weights_match_the_table_in_the_paper():
    x = np.arange(1.0, 8)
    assert ramp(x, "linear", 1, 6) == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1, 1])
    assert ramp(x, "s-curve", 1, 6) == pytest.approx([0, 0.08, 0.32, 0.68, 0.92, 1, 1])
    assert ramp(x, "none", 1, 6).tolist() == [1] * 7


def test_each_distinct_vector_is_held_once_with_the_weight_of_its_sessions(options):
    sample, model, s, w, _ = case("medoids", options)
    vectors = model.vectors(sample)
    assert pytest.approx(s) == vectors.dense(vectors.of_session).T
    assert len(vectors) == len(np.unique(s.round(9), axis=0)) < len(sample)
    assert vectors.weights == pytest.approx(np.bincount(vectors.of_session, w))


@pytest.mark.parametrize("method", METHODS)
def test_memberships_and_labels_follow_the_formula(method, options):
    sample, model, s, _, u = case(method, options)
    expected = naive.memberships(s, model.table.T, u, 1 + (method == "means"), options["fuzziness"])
    assert model.memberships(sample) == pytest.approx(expected)
    labels = np.where(expected.any(axis=1), expected.round(9).argmax(axis=1), -1)
    assert model.assess(sample).labels.tolist() == labels.tolist()
    assert -1 in labels


@pytest.mark.parametrize("method", METHODS)
def test_validity_scores_follow_their_formulas(method, options):
    sample, model, s, w, u = case(method, options)
    q = options["fuzziness"]
    m = naive.memberships(s, model.table.T, u, 1 + (method == "means"), q)
    expected = naive.validity(s, w, model.table.T, u, m, q)
    scores = model.score(sample)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_one_cluster_has_no_score_that_compares_centres():
    sample = coded(random_sessions(np.random.default_rng(0), 50, 5))
    scores = fit("fuzzy", sample, 1).score(sample)
    assert set(scores) == {"error_index", "fukuyama_sugeno", "unassigned", "bits_per_view"}


def test_a_mean_is_weighted_by_session_weight_and_membership(options):
    sample, model, s, w, u = case("means", options)
    q = options["fuzziness"]
    pulls = w[:, None] * naive.memberships(s, model.table.T, u, 2, q) ** q
    assert means.step(model.vectors(sample), model.table, q)[0] == pytest.approx(s.T @ pulls / pulls.sum(0))


@pytest.mark.parametrize("q", [1.3, 2])
def test_c_means_agrees_with_scikit_fuzzy(q):
    from skfuzzy.cluster import cmeans

    rng = np.random.default_rng(1)
    sessions, _ = naive.planted_groups(rng, 300, 4)
    sample = coded(sessions)
    model = fit("fuzzy", sample, 4, method="means", values="counts", weighting="none", fuzziness=q)
    counts = naive.dense(sessions, sample.width, model.settings)[0]
    table = rng.random((sample.width, 4)) * (model.page_weights > 0)[:, None]
    start = naive.memberships(counts, table.T, 1, 2, q)
    theirs, memberships, *_ = cmeans(counts.T, 4, q, error=0, maxiter=5, init=start.T)
    vectors = model.vectors(sample)
    for _ in range(5):
        table, _ = means.step(vectors, table, q)
    assert pytest.approx(theirs) == table.T
    ours = partition(vectors.rows, Centres.of(table, vectors.rows.scale, squared=True), q).memberships
    assert ours[vectors.of_session] == pytest.approx(memberships.T)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", ["least-medians", "medoids"])
def test_a_medoid_moves_to_the_member_of_least_cost(method, options, seed):
    sample, model, s, w, u = case(method, options, seed)
    vectors, q = model.vectors(sample), options["fuzziness"]
    rows = starts.drawn(vectors.weights, 4, np.random.default_rng(seed))
    m = naive.memberships(s, vectors.dense(rows).T, u, 1, q)
    moved, _ = medoids.step(vectors, rows, model.settings, candidates=len(vectors))
    for j, medoid in enumerate(vectors.dense(moved).T):
        members = (m.round(9).argmax(axis=1) == j) & m.any(axis=1) & (w > 0)

        def cost(v, j=j, members=members):
            terms = m[:, j] ** q * np.array([naive.distance(x, v, u, 1) for x in s])
            return w @ terms if method == "medoids" else naive.median(terms[members], w[members])

        assert cost(medoid) == pytest.approx(min(cost(v) for v in s[members]))


@pytest.mark.parametrize("method", ["least-medians", "medoids"])
def test_the_objective_is_the_median_or_the_sum_of_the_sessions_losses(method, options):
    sessions = [[0, *session] for session in random_sessions(np.random.default_rng(2), 60, 9)]
    sample = coded(sessions)
    model = fit("fuzzy", sample, 3, method=method, **options)
    s, w, u = naive.dense(sessions, sample.width, model.settings)
    m = naive.memberships(s, model.table.T, u, 1, options["fuzziness"])
    d = np.array([[naive.distance(x, v, u, 1) for v in model.table.T] for x in s])
    losses = (m ** options["fuzziness"] * d).sum(axis=1)
    rows = (vectors := model.vectors(sample)).of_session[np.abs(d).argmin(axis=0)]
    objective = medoids.step(vectors, rows, model.settings)[1][0]
    assert objective == pytest.approx(w @ losses if method == "medoids" else naive.median(losses, w))


def test_the_weighted_median_agrees_with_a_search():
    rng = np.random.default_rng(0)
    for _ in range(300):
        size = rng.integers(1, 30)
        values, weights = rng.integers(8, size=size) / 4, rng.integers(4, size=size) + np.eye(size)[0]
        assert medoids.weighted_median(values, weights) == naive.median(values, weights)


def test_no_single_swap_improves_a_start_whose_pool_held_every_session():
    sample = coded(random_sessions(np.random.default_rng(3), 36, 8))
    vectors = fit("fuzzy", sample, 1, values="counts").vectors(sample)
    matrix = distances(
        vectors.rows, Centres.of(vectors.dense(np.arange(len(vectors))), vectors.rows.scale, False)
    )
    chosen = starts.swapped(vectors, 4, np.random.default_rng(0), rounds=1, trimmed=False).tolist()
    swaps = [[*chosen[:j], row, *chosen[j + 1 :]] for j in range(4) for row in range(len(vectors))]
    losses = [vectors.weights @ matrix[:, rows].min(axis=1) for rows in [chosen, *swaps]]
    assert losses[0] <= min(losses) * (1 + starts.LEAST_GAIN)


def test_fuzziness_near_one_gives_hard_memberships_without_overflow():
    sessions, _ = naive.planted_groups(np.random.default_rng(0), 200, 3)
    memberships = fit("fuzzy", coded(sessions), 3, fuzziness=1.00001).memberships(coded(sessions))
    assert np.isfinite(memberships).all()
    assert np.median(memberships.max(axis=1)) == 1
