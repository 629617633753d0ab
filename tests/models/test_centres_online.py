"""`fuzzy` and `paths` under the learner, with default settings."""

import json

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from clickflock.batches import Sessions
from clickflock.models.learner import Learner
from clickflock.settings import Settings
from tests.support.planted import Planted

OWN = 4
FAMILIES = [
    ("fuzzy", {}),
    ("fuzzy", {"method": "medoids"}),
    ("fuzzy", {"method": "means"}),
    ("fuzzy", {"features": "pages"}),
    ("paths", {}),
    ("paths", {"features": "pages"}),
]
each_family = pytest.mark.parametrize(("name", "settings"), FAMILIES, ids=str)


def planted(kinds, seed=0, stray=0.1):
    """Each kind has a section of the site, and lands on its first page."""
    mixture = Planted.sectioned(kinds, seed, OWN, stray)
    mixture.steps[:, -1] = np.eye(kinds * OWN + 1)[np.arange(kinds) * OWN]
    return mixture


def learner_of(name, settings, sessions, literal=True):
    learner = Learner(Settings(models={"enabled": name}, **{name: settings}), literal)
    learner.learn(sessions)
    learner.finish()
    return learner


@each_family
@pytest.mark.parametrize("kinds", [3, 7, 12])
def test_the_number_of_well_separated_kinds_is_found(name, settings, kinds):
    mixture = planted(kinds)
    published = learner_of(name, settings, mixture.draw(10_000)[0]).published
    unseen, truth, _ = mixture.draw(3000, seed=1)
    assert len(published.models[name].ids) == kinds
    assert adjusted_rand_score(truth, published.label(unseen).labels(name)) > 0.95


@each_family
@pytest.mark.parametrize("stray", [0, 0.1])
def test_a_new_kind_has_its_own_id_within_ten_thousand_sessions_and_the_others_keep_theirs(
    name, settings, stray
):
    mixture = planted(6, stray=stray)
    learner = learner_of(name, settings, mixture.draw(60_000, shares=[1] * 5 + [0])[0])
    unseen, truth, _ = mixture.draw(3000, seed=1, shares=[1] * 6)
    old_ids, before = learner.published.models[name].ids, learner.published.label(unseen).labels(name)
    learner.learn(mixture.draw(10_000, seed=2, shares=[1] * 6)[0])
    after = learner.published.label(unseen).labels(name)
    (new_id,) = set(learner.published.models[name].ids) - set(old_ids)
    assert (after[truth == 5] == new_id).mean() > 0.9
    assert (after == before)[truth < 5].mean() >= 0.95


@each_family
def test_ids_do_not_churn_on_steady_traffic(name, settings):
    mixture = planted(8, seed=1)
    learner = learner_of(name, settings, mixture.draw(20_000)[0])
    unseen = mixture.draw(3000, seed=1)[0]
    first = learner.published
    learner.learn(mixture.draw(200_000, seed=2)[0])
    assert learner.published.models[name].lineage == first.models[name].lineage
    assert (learner.published.label(unseen).labels(name) == first.label(unseen).labels(name)).mean() > 0.97


def test_paths_parts_kinds_that_land_on_one_page_and_shows_where_the_rest_go():
    ways = [["/", "/shop", "/cart"]] * 5 + [["/", "/docs", "/api"]] * 4 + [["/", "/shop", "/shop", "/cart"]]
    model = learner_of("paths", {}, Sessions.of(ways * 100), literal=False).published.models["paths"]
    shop, docs = (model.describe(id)["parameters"] for id in model.ids)
    assert docs["centre"] == {"path": ["/", "/docs", "/api"], "ends": True}
    assert shop["followed_by"] == pytest.approx([1, 0.6, 0.5, 0.5])
    assert shop["continuations"] == [
        {"path": ["/", "/shop", "/shop"], "ends": False, "share": pytest.approx(0.1)}
    ]
    assert docs["continuations"] == []


@each_family
def test_a_page_that_one_visitor_asked_for_is_never_shown(name, settings):
    sessions = Sessions.of([["/inbox", "/inbox/secret-plan", "/inbox/secret-plan"]] * 200 + [["/inbox"]] * 40)
    sessions.rows["visitor"][:200] = 1
    model = learner_of(name, settings, sessions, literal=False).published.models[name]
    shown = json.dumps([model.describe(id) for id in model.ids])
    assert "/inbox" in shown
    assert "secret" not in shown
