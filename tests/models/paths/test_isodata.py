import itertools
from collections import Counter

import numpy as np
import pytest

from tests.support.centres import coded, fit, padded, path_distance, random_sessions, total_path_distance


def walks(seed, sessions=400):
    return random_sessions(np.random.default_rng(seed), sessions, 4, longest=6)


@pytest.mark.parametrize("horizon", [1, 3, 8])
@pytest.mark.parametrize("open", [False, True])
def test_the_nearest_centres_divide_a_session_by_their_shares(open, horizon):
    model = fit("paths", coded(walks(0), width=6), 9, horizon=horizon)
    sessions = [*walks(1, 200), [4, 0]]
    d = np.array([[path_distance(s, c, open) for c in model.centres.tolist()] for s in sessions])
    nearest = (d == d.min(axis=1, keepdims=True)) * (d < 1) * model.shares
    expected = nearest / np.maximum(nearest.sum(axis=1, keepdims=True), 1e-99)
    assert model.memberships(coded(sessions), open) == pytest.approx(expected)
    assert not expected[-1].any()
    if not open:
        labels = np.where(expected.any(axis=1), expected.argmax(axis=1), -1)
        assert model.assess(coded(sessions)).labels.tolist() == labels.tolist()


@pytest.mark.parametrize("horizon", [2, 8])
def test_spread_and_the_savings_in_the_tree_both_give_the_total_distance(horizon):
    sessions = walks(2)
    sample = coded(sessions)
    model = fit("paths", sample, 6, horizon=horizon)
    total = total_path_distance(sessions, model.centres.tolist())
    assert model.score(sample)["spread"] == pytest.approx(total / len(sessions))
    run = model.isodata(sample, model.centres)
    assert len(sessions) - run.tree.saving[run.passing > 0].sum() == pytest.approx(total)
    without = [total_path_distance(sessions, np.delete(model.centres, k, 0).tolist()) for k in range(6)]
    assert run.costs() == pytest.approx(np.array(without) - total)


def test_a_centre_takes_the_commonest_step_of_those_who_followed_it_so_far():
    sessions = walks(3)
    (centre,) = fit("paths", coded(sessions), 1).centres.tolist()
    followers = [padded(session, 8) for session in sessions]
    for p, step in enumerate(centre):
        counts = Counter(path[p] for path in followers)
        assert counts[step] == max(counts.values())
        followers = [path for path in followers if path[p] == step]


def test_a_centre_is_a_path_that_somebody_walked():
    sessions = [[0, 1, 5]] * 8 + [[0, 2, 4]] * 7 + [[0, 3, 4]] * 7
    assert fit("paths", coded(sessions), 1, horizon=4).centres.tolist() == [[0, 1, 5, -1]]


@pytest.mark.parametrize("seed", range(5))
def test_a_fit_is_within_three_percent_of_the_best_set_of_centres(seed):
    sessions = random_sessions(np.random.default_rng(seed), 120, 3, longest=3)
    model = fit("paths", coded(sessions), 3, horizon=2, least_sessions=1)
    walked = sorted({tuple(padded(session, 2)) for session in sessions})
    best = min(total_path_distance(sessions, centres) for centres in itertools.combinations(walked, 3))
    assert total_path_distance(sessions, model.centres.tolist()) <= best * 1.03


@pytest.mark.parametrize("seed", range(10))
def test_from_random_centres_it_settles_with_no_small_or_repeated_cluster(seed):
    rng, sample = np.random.default_rng(seed), coded(walks(seed))
    model = fit("paths", sample, 1)
    count = int(rng.integers(2, 60))
    run = model.isodata(sample, model.paths(sample)[rng.choice(len(sample), 40)])
    assert run.settle(count) < 20
    assert len(np.unique(run.trails, axis=0)) == len(run.trails) <= count
    assert run.sizes().min() >= 5
    assert run.settle(count) == 1


def test_a_small_cluster_is_dissolved_and_a_heavy_branch_split_off():
    sample = coded([[0, 1]] * 30 + [[0, 2]] * 20 + [[3]] * 4)
    model = fit("paths", sample, 1, horizon=2)
    run = model.isodata(sample, np.array([[0, 1], [3, -1]]))
    run.settle(2)
    assert run.tree.paths(run.trails).tolist() == [[0, 1], [0, 2]]


def test_the_cheapest_centre_is_merged_away_to_make_room_for_a_birth():
    sample = coded([[0, 1]] * 30 + [[0, 2]] * 20 + [[3]] * 15)
    run = fit("paths", sample, 1, horizon=2).isodata(sample, np.array([[0, 1], [0, 2]]))
    run.settle(2)
    assert run.tree.paths(run.trails).tolist() == [[0, 1], [3, -1]]


def test_a_given_count_is_met_even_if_clusters_must_be_small():
    sample = coded([[0, 1]] * 20 + [[0, 2]] * 2 + [[3], [4]])
    assert [len(fit("paths", sample, count)) for count in (2, 4, 9)] == [2, 4, 4]
