import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clickflock.models.fuzzy import means
from clickflock.models.fuzzy.memberships import separations
from tests.support.centres import coded, fit, planted_groups

METHODS = ["least-medians", "medoids", "means"]
JUNK = {
    "crawls": lambda rng, width: rng.integers(width, size=rng.integers(20, 60)),
    "strays": lambda rng, width: rng.integers(width, size=rng.integers(1, 12)),
    "hammering": lambda rng, width: np.full(rng.integers(20, 200), rng.integers(width)),
}


def rand_index(sessions, truth, junk=(), seed=0, **settings):
    model = fit("fuzzy", coded([*sessions, *junk]), truth.max() + 1, seed, **settings)
    return adjusted_rand_score(truth, model.assess(coded(sessions)).labels)


@pytest.mark.parametrize("features", ["categories", "pages"])
@pytest.mark.parametrize("values", ["shares", "counts"])
@pytest.mark.parametrize("method", METHODS)
def test_planted_groups_are_recovered(method, values, features):
    sessions, truth = planted_groups(np.random.default_rng(0), 900, 6)
    assert rand_index(sessions, truth, method=method, values=values, features=features) > 0.95


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("junk", JUNK)
@pytest.mark.parametrize("settings", [{}, {"values": "counts", "fuzziness": 2}], ids=["default", "paper"])
def test_least_medians_keeps_nine_tenths_of_its_rand_index_with_a_junk_session_for_every_four(
    settings, junk, seed
):
    rng = np.random.default_rng(seed)
    sessions, truth = planted_groups(rng, 1200, 6)
    outliers = [JUNK[junk](rng, 36).tolist() for _ in range(300)]
    clean = rand_index(sessions, truth, seed=seed, **settings)
    assert rand_index(sessions, truth, outliers, seed, **settings) >= 0.9 * clean > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_a_weight_counts_as_that_many_sessions(method):
    sessions, _ = planted_groups(np.random.default_rng(1), 60, 3)
    pooled, repeated = coded(sessions, weights=[3] * 60), coded(sessions * 3)
    one, other = fit("fuzzy", pooled, 3, method=method), fit("fuzzy", repeated, 3, method=method)
    assert one.score(pooled) == pytest.approx(other.score(repeated))


@pytest.mark.parametrize("method", METHODS)
def test_sessions_with_equal_shares_give_one_centre_however_many_are_asked_for(method):
    assert len(fit("fuzzy", coded([[0, 1], [1, 0], [0, 0, 1, 1]] * 9), 4, method=method)) == 1


def test_a_session_of_no_weight_teaches_nothing_but_gets_an_answer():
    sample = coded([[0]] * 50 + [[0, 1, 2, 3]] * 10)
    model = fit("fuzzy", sample, 2, session_low=1)
    assert [model.typical(k) for k in range(len(model))] == [[0, 1, 2, 3]]
    assert model.memberships(coded([[0]])).tolist() == [[1]]


def test_means_that_would_run_together_are_held_apart(monkeypatch):
    monkeypatch.setattr(means, "TOLERANCE", 0)
    sessions = np.random.default_rng(0).integers(30, size=(500, 6)).tolist()
    model = fit("fuzzy", coded(sessions), 5, method="means", fuzziness=2)
    free, vectors = model.table, model.vectors(coded(sessions))
    for _ in range(100):
        free, _ = means.step(vectors, free, 2)
    assert separations(free, vectors.rows.scale).min() < 1e-9
    assert model.score(coded(sessions))["least_centre_distance"] > 0.01


@pytest.mark.parametrize("features", ["categories", "pages"])
@pytest.mark.parametrize("method", METHODS)
def test_a_refresh_follows_each_cluster_to_where_its_sessions_have_moved(method, features):
    rng = np.random.default_rng(0)
    model = fit("fuzzy", coded([[0, 1]] * 30 + [[4, 5]] * 20, width=9), 2, method=method, features=features)
    before = model.assess(coded([[0], [4]], width=9)).labels
    model = model.refined(coded([[1, 2, 2]] * 20 + [[5, 6, 6]] * 30, width=9), rng)
    assert model.assess(coded([[2], [6]], width=9)).labels.tolist() == before.tolist()


@pytest.mark.parametrize("method", METHODS)
def test_clusters_keep_their_sessions_when_categories_are_renumbered_and_split(method):
    sessions, _ = planted_groups(np.random.default_rng(0), 600, 4)
    after = coded(sessions)
    before = coded([[11 - page // 2 for page in session] for session in sessions])
    before.pages = after.pages
    model = fit("fuzzy", before, 4, method=method)
    recoded = model.recoded(before, after, np.full(before.width, -1))
    assert (recoded.assess(after).labels == model.assess(before).labels).mean() > 0.97
