"""What every family must do, seen through the learner."""

import json

import numpy as np
import pytest

from clickflock.batches import Sessions
from clickflock.models.published import Published
from clickflock.models.sample import LASTING, LONGEST, RECENT
from tests.support.learning import arrays_of, fed, frozen, learner_of, through_a_snapshot
from tests.support.planted import Planted

VARIANTS = {
    "markov": {},
    "markov order 0": {"order": 0},
    "markov fixed first": {"fixed_first": True},
    "fuzzy": {},
    "fuzzy means": {"method": "means"},
    "fuzzy pages": {"features": "pages"},
    "paths": {},
    "paths pages": {"features": "pages"},
}
SITE = Planted.sectioned(4)
SESSIONS, UNSEEN = SITE.draw(27_000, seed=1)[0], SITE.draw(500, seed=2)[0]


class Family:
    def __init__(self, variant):
        self.name, self.own = variant.split()[0], VARIANTS[variant]

    def learner(self, **models):
        return learner_of(self.name, {self.name: self.own}, **models)

    def fitted(self, sessions, **models):
        learner = self.learner(**models)
        fed(learner, Sessions.of(sessions) if isinstance(sessions, list) else sessions)
        return learner.published

    def check(self, published, sessions):
        """Every way of asking gives well-formed answers that agree."""
        model = published.models[self.name]
        assert len(set(model.names)) == len(set(model.ids)) == len(model.ids) > 0
        json.dumps([*map(model.describe, model.ids), model.validity, model.score(sessions)], allow_nan=False)
        for open in (False, True):
            memberships, labels = (
                model.memberships(sessions, open),
                published.label(sessions, open).labels(self.name),
            )
            answers = published.answer(sessions, open)
            json.dumps(answers, allow_nan=False)
            assert (memberships >= 0).all()
            np.testing.assert_allclose(memberships.sum(1), labels >= 0, atol=1e-5)
            assert [answer["models"][self.name]["cluster"] or -1 for answer in answers] == labels.tolist()


@pytest.fixture(params=VARIANTS)
def family(request):
    return Family(request.param)


def test_a_seed_fixes_the_result_however_the_sessions_arrive(family):
    whole, pieces = family.learner(), family.learner()
    assert fed(whole, SESSIONS) == fed(pieces, SESSIONS, piece=777)
    assert frozen(whole.state()) == frozen(pieces.state())


@pytest.mark.parametrize("cut", [5_000, 23_100])
def test_state_survives_a_round_trip(family, cut):
    unbroken, first, second = family.learner(), family.learner(), family.learner()
    expected = fed(unbroken, SESSIONS)
    labels = fed(first, SESSIONS[:cut], finish=False)
    second.restore(through_a_snapshot(first.state()))
    assert labels + fed(second, SESSIONS[cut:]) == expected
    assert frozen(second.published.state()) == frozen(unbroken.published.state())


def test_a_published_model_answers_alike_after_shipping(family):
    published = family.fitted(SESSIONS[:2000])
    shipped = Published.restored(through_a_snapshot(published.state()))
    assert shipped.answer(UNSEEN, open=True) == published.answer(UNSEEN, open=True)
    ours, theirs = published.models[family.name], shipped.models[family.name]
    assert (ours.validity, ours.describe(1)) == (theirs.validity, theirs.describe(1))


def test_answering_changes_nothing_and_learning_changes_no_published_model(family):
    learner = family.learner()
    fed(learner, SESSIONS[:21_000], finish=False)
    state, published = frozen(learner.state()), learner.published
    family.check(published, UNSEEN)
    assert frozen(learner.state()) == state
    before = published.answer(UNSEEN, open=False)
    fed(learner, SESSIONS[21_000:])
    assert published.answer(UNSEEN, open=False) == before


def test_memory_is_bounded(family):
    learner, sizes = family.learner(), []
    for seed in range(3):
        fed(learner, SITE.draw(60_000, seed)[0])
        sizes.append(sum(array.nbytes for array in arrays_of(learner.state())))
    sample = learner.state()["sample"]["sessions"]
    assert len(sample["weights"]) <= RECENT + LASTING and np.diff(sample["offsets"]).max() <= LONGEST
    assert sizes[2] < 1.1 * sizes[0]


@pytest.mark.parametrize("clusters", ["auto", 5])
def test_identical_sessions_make_one_cluster(family, clusters):
    published = family.fitted([["a", "b"]] * 300, clusters=clusters)
    assert published.models[family.name].ids == (1,)
    family.check(published, Sessions.of([["a", "b"], ["b"]]))


def test_one_page_sessions_are_told_apart(family):
    published = family.fitted([["a"], ["b"], ["c"]] * 100, clusters=3)
    sessions = Sessions.of([["a"], ["b"], ["c"]])
    family.check(published, sessions)
    assert sorted(published.label(sessions).labels(family.name)) == [1, 2, 3]


def test_fewer_distinct_sessions_than_clusters_give_one_each(family):
    sessions = [["a", "a"], ["b", "c"], ["d"]]
    published = family.fitted(sessions * 20, clusters=10)
    family.check(published, Sessions.of(sessions))
    assert len(published.models[family.name].ids) == 3


def test_a_given_number_of_clusters_is_exact_on_a_few_dozen_sessions(family):
    published = family.fitted(SESSIONS[:60], clusters=4)
    assert len(published.models[family.name].ids) == 4
    family.check(published, UNSEEN)


def test_unseen_pages_get_an_answer(family):
    family.check(family.fitted(SESSIONS[:1000]), Sessions.of([["new"], ["/p1", "new", "newer"]]))


def test_a_huge_session_is_learned_and_answered(family):
    huge = Sessions.of([["/p0", "/p1", "/p2"] * 20_000], first_visitor=7)
    family.check(family.fitted(Sessions.joined([SESSIONS[:20_500], huge, SESSIONS[:100]])), huge)


def test_no_sessions_get_no_answers(family):
    published, none = family.fitted(SESSIONS[:200]), Sessions.of([])
    assert published.answer(none, open=True) == [] and published.models[family.name].score(none) == {}
    assert len(published.label(none).labels(family.name)) == 0


def test_while_warming_up_no_cluster_fits(family):
    published = family.fitted(SESSIONS[:10])
    (answer,) = published.answer(UNSEEN[:1], open=True)
    assert answer["warming_up"] and answer["models"][family.name]["cluster"] is None
    assert set(published.label(UNSEEN).labels(family.name)) == {-1}
