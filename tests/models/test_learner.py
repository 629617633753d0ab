"""Batching, robots, clocks, names and changed settings."""

from dataclasses import replace

import numpy as np
import pytest

from clickflock.batches import Sessions
from clickflock.errors import UserError
from clickflock.models import holding
from clickflock.models.learner import BATCH, ENOUGH, WARM_UP
from tests.support.learning import fed, frozen, learner_of, through_a_snapshot
from tests.support.planted import Planted

SITE = Planted.sectioned(4)
SESSIONS = SITE.draw(30_000)[0]
DAY, START = 86_400_000, 1_700_000_000_000


def with_column(sessions, name, values):
    rows = sessions.rows.copy()
    rows[name] = values
    return replace(sessions, rows=rows)


def fitted(*args, **options):
    learner = learner_of(*args, **options)
    fed(learner, SESSIONS[:3000])
    return learner


def continued(learner, *args, **options):
    other = learner_of(*args, **options)
    other.restore(through_a_snapshot(learner.state()))
    return other


def test_every_session_comes_back_once_and_in_order():
    learner = learner_of()
    batches = learner.learn(SESSIONS[:25_000]) + learner.finish()
    assert [len(batch.sessions) for batch in batches] == [WARM_UP, BATCH, BATCH, 1000]
    assert np.array_equal(
        Sessions.joined([batch.sessions for batch in batches]).pages, SESSIONS[:25_000].pages
    )
    assert learner.finish() == learner.hurry() == []


def test_robots_come_back_unlabelled_and_teach_nothing():
    robots = with_column(Sessions.of([["/wp-login"] * 3] * 1000), "robot", 1)
    clean, mixed = learner_of(), learner_of()
    expected = fed(clean, SESSIONS[:23_000])
    labels = fed(mixed, Sessions.joined([SESSIONS[:21_000], robots, SESSIONS[21_000:23_000]]))
    assert labels == expected[:21_000] + [(-1,)] * 1000 + expected[21_000:]
    assert frozen(mixed.published.state()) == frozen(clean.published.state())


@pytest.mark.parametrize(("limit", "most"), [("MAX_SESSIONS", 300), ("MAX_VIEWS", 900)])
def test_what_is_held_is_bounded_even_if_all_are_robots(monkeypatch, limit, most):
    monkeypatch.setattr(holding, limit, most)
    learner, robots = learner_of(), with_column(Sessions.of([["a"] * 3] * 1000), "robot", 1)
    assert [len(batch.sessions) for batch in learner.learn(robots)] == [300] * 3
    assert learner.published.warming_up


def test_a_live_trickle_is_released_at_once_and_ends_with_the_right_clusters():
    learner = learner_of()
    for at in range(0, 4000, 10):
        assert learner.learn(SESSIONS[at : at + 10]) == []
        (batch,) = learner.hurry()
        assert len(batch.sessions) == 10 and batch.published.warming_up == (at + 10 < ENOUGH)
    assert len(learner.published.models["markov"].ids) == 4


def test_old_traffic_fades_by_the_logs_clock():
    def share_of_the_old(days):
        learner = learner_of()
        learner.learn(with_column(SITE.draw(20_000, 1, [1, 1, 0, 0])[0], "end", START))
        later = SITE.draw(10_000, 2, [0, 1, 0, 0])[0]
        learner.learn(with_column(later, "end", START + np.linspace(0, days * DAY, len(later))))
        return min(learner.published.models["markov"].shares)

    assert share_of_the_old(days=0.1) == pytest.approx(1 / 3, abs=0.03)
    assert share_of_the_old(days=28) == pytest.approx(0.136, abs=0.02)


def test_a_wild_clock_wipes_nothing_and_stops_nothing():
    learner = learner_of()
    learner.learn(with_column(SESSIONS[:20_000], "end", START))
    before = learner.published.models["markov"]
    for at, days in enumerate([400, -400, 900, 0] * 5):
        learner.learn(with_column(SESSIONS[at : at + 1], "end", START + days * DAY))
        assert len(learner.hurry()) == 1
    assert learner.published.models["markov"].shares == pytest.approx(before.shares, abs=0.002)
    assert len(learner.learn(with_column(SESSIONS[:4000], "end", START - 300 * DAY))) == 2


def test_a_given_name_sticks_until_it_is_taken_back():
    learner = fitted()
    generated = learner.published.models["markov"].describe(2)["name"]
    learner.rename("markov", 2, "  Buyers\n")
    learner = continued(learner)
    fed(learner, SESSIONS)
    assert learner.published.models["markov"].describe(2)["name"] == "Buyers"
    learner.rename("markov", 2, None)
    assert learner.published.models["markov"].describe(2)["name"] == generated


@pytest.mark.parametrize(
    ("model", "id", "name", "cause"),
    [
        ("fuzzy", 1, "x", "no model"),
        ("markov", 99, "x", "no cluster 99"),
        ("markov", 1, "x" * 81, "at most 80"),
        ("markov", 1, "\x1b[31m", "printable"),
        ("markov", 1, "Buyers", "cluster 2 has that name"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(model, id, name, cause):
    learner = fitted()
    learner.rename("markov", 2, "Buyers")
    with pytest.raises(UserError, match=cause):
        learner.rename(model, id, name)


def test_a_changed_number_of_clusters_applies_at_once_and_keeps_ids():
    learner = fitted()
    model = continued(learner, clusters=5).published.models["markov"]
    assert sorted(model.ids) == [1, 2, 3, 4, 5]


def test_a_changed_order_applies_at_once():
    model = continued(fitted(), "markov", {"markov": {"order": 0}}).published.models["markov"]
    assert model.describe(model.ids[0])["parameters"]["order"] == 0


def test_a_family_switched_off_and_on_again_reuses_no_id():
    other = continued(fitted(), "paths")
    assert list(other.published.models) == ["paths"] and other.published.models["paths"].ids
    assert min(continued(other).published.models["markov"].ids) == 5


def test_clusters_keep_their_ids_when_the_categories_change():
    learner = fitted(("markov", "fuzzy", "paths"))
    before = learner.published
    after = continued(learner, ("markov", "fuzzy", "paths"), {"site": {"categories": 15}}).published
    assert len(after.categories) == 15 < len(before.categories)
    for name in after.models:
        assert np.mean(after.label(SESSIONS).labels(name) == before.label(SESSIONS).labels(name)) > 0.85
