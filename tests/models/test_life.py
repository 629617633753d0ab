"""The number of clusters, their ids and their history, as traffic stays or changes."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clickflock.batches import Sessions
from clickflock.models.lineage import succession
from clickflock.models.roster import MAX_LINEAGE, Roster
from tests.support.learning import fed, learner_of
from tests.support.planted import Planted

ALL = ("markov", "fuzzy", "paths")
SHAPES = {
    "shared pages": Planted.random,
    "many pages": lambda kinds: Planted.random(kinds, pages=63, concentration=0.1),
    "sections": Planted.sectioned,
    "nearly closed sections": lambda kinds: Planted.sectioned(kinds, stray=0.02),
    "closed sections": lambda kinds: Planted.sectioned(kinds, stray=0),
}


def without_the_last(site):
    return np.append(site.shares[:-1], 0)


def with_a_sixth_of_the_last(site):
    return np.append(5 * site.shares[:-1] / site.shares[:-1].sum(), 1)


@pytest.mark.parametrize("kinds", [3, 7, 12])
@pytest.mark.parametrize("shape", SHAPES)
def test_planted_kinds_are_counted_and_recovered(shape, kinds):
    site, learner = SHAPES[shape](kinds), learner_of()
    learner.learn(site.draw(30_000, seed=1)[0])
    unseen, truth, best = site.draw(5_000, seed=2)
    assert len(learner.published.models["markov"].ids) == kinds
    found = adjusted_rand_score(truth, learner.published.label(unseen).labels("markov"))
    assert found > adjusted_rand_score(truth, best) - 0.03


@pytest.mark.parametrize(
    ("shape", "family"),
    [("shared pages", "markov"), ("closed sections", "markov"), *(("sections", family) for family in ALL)],
)
@pytest.mark.parametrize("before", [20_000, 91_000])
def test_a_new_kind_gets_a_new_id_and_the_others_keep_theirs(shape, family, before):
    site, learner = SHAPES[shape](5), learner_of(family)
    learner.learn(site.draw(before, 1, without_the_last(site))[0])
    old = learner.published
    learner.learn(site.draw(10_000, 2, with_a_sixth_of_the_last(site))[0])
    unseen, truth, best = site.draw(6_000, 3, with_a_sixth_of_the_last(site))
    was, now = (published.label(unseen).labels(family) for published in (old, learner.published))
    assert np.mean(now[best == 4] > max(old.models[family].ids)) > 0.8
    assert np.mean(now[truth != 4] == was[truth != 4]) >= 0.95


def test_steady_traffic_changes_no_id_however_often_it_is_reviewed():
    site, learner = Planted.sectioned(5), learner_of(ALL)
    learner.learn(site.draw(20_000)[0])
    first = learner.published
    for seed in range(1, 60):
        learner.learn(site.draw(1_900, seed)[0])
        learner.hurry()
    for name, model in learner.published.models.items():
        assert model.version > first.models[name].version + 3
        assert set(model.ids) == set(first.models[name].ids)


@pytest.mark.parametrize("family", ALL)
def test_a_kind_that_vanishes_is_retired_and_its_id_is_not_used_again(family):
    site, learner = Planted.sectioned(4, stray=0), learner_of(family)
    learner.learn(site.draw(20_000)[0])
    gone = site.draw(500, 1, [0, 0, 0, 1])[0]
    ids = set(learner.published.label(gone).labels(family).tolist()) - {-1}
    learner.learn(site.draw(260_000, 2, without_the_last(site))[0])
    model = learner.published.models[family]
    assert ids and not ids & set(model.ids)
    assert ids <= {event["cluster"] for event in model.lineage if event["event"] in ("retirement", "merge")}
    learner.learn(site.draw(20_000, 3)[0])
    back = set(learner.published.label(gone).labels(family).tolist()) - {-1}
    assert back and not back & ids


def test_kinds_that_grow_alike_are_merged():
    site, learner = Planted.random(3), learner_of()
    learner.learn(site.draw(20_000)[0])
    site.steps[2] = site.steps[1]
    for seed in range(1, 120):
        learner.learn(site.draw(1_900, seed)[0])
        learner.hurry()
    assert len(learner.published.models["markov"].ids) == 2


def test_a_given_number_of_clusters_holds_through_a_change_of_traffic():
    site, learner = Planted.random(5), learner_of(ALL, clusters=6)
    for seed, shares in enumerate((without_the_last(site), with_a_sixth_of_the_last(site))):
        for batch in learner.learn(site.draw(30_000, seed, shares)[0]):
            assert {len(model.ids) for model in batch.published.models.values()} == {6}


def test_auto_keeps_to_the_most_clusters_allowed():
    learner = learner_of(ALL, max_clusters=4)
    fed(learner, Planted.sectioned(9).draw(8_000)[0])
    assert {len(model.ids) for model in learner.published.models.values()} == {4}


def test_three_hundred_sessions_give_a_few_clusters():
    learner = learner_of(ALL)
    fed(learner, Planted.sectioned(3).draw(300)[0])
    assert all(2 <= len(model.ids) <= 12 for model in learner.published.models.values())


def test_a_site_of_one_page_visits_is_grouped_by_entry_page_and_says_so():
    learner = learner_of()
    fed(learner, Sessions.of([["a"]] * 500 + [["b"]] * 60 + [["a", "b"]] * 40 + [["c"], ["c", "a"]] * 25))
    model = learner.published.models["markov"]
    assert "entry page" in model.note
    assert [model.describe(id)["parameters"]["fixed_first"] for id in model.ids] == ["a", "b", "c"]


def test_the_heavier_side_of_a_split_or_merge_keeps_the_id():
    old, new = np.tile([0, 0, 0, 1, 1, 2], 50), np.tile([2, 1, 1, 0, 0, 0], 50)
    first = Roster().succeeded(succession(old, old, 0, 3), {})
    roster = first.succeeded(succession(old, new, 3, 3), {})
    assert roster.ids == (2, 1, 4)
    assert roster.lineage[3:] == (
        {"event": "split", "cluster": 4, "other": 1},
        {"event": "merge", "cluster": 3, "other": 2},
    )


def test_a_newcomer_cannot_take_the_id_of_the_cluster_that_it_fell_into():
    old, new = np.zeros(300, int), np.repeat([0, 1], [140, 160])
    assert succession(old, new, 1, 2).forebears.tolist() == [0, -1]


def test_the_lineage_is_bounded_but_its_totals_are_not():
    roster, unassigned = Roster(), np.full(5, -1)
    for _ in range(MAX_LINEAGE):
        roster = roster.succeeded(succession(unassigned, unassigned, len(roster.ids), 2), {})
    assert len(roster.lineage) == MAX_LINEAGE and roster.events["birth"] == max(roster.ids) == 2 * MAX_LINEAGE
