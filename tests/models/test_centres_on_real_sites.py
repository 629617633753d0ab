import numpy as np
import pytest

from clickflock.models.learner import Learner
from clickflock.settings import Settings
from tests.support.centres import fit
from tests.support.trials import batches, reading, trial

each_site = pytest.mark.parametrize("site", ["msnbc", "Wikispeedia", "EPA"])
each_method = pytest.mark.parametrize("method", ["least-medians", "medoids", "means"])
APART = 0.05
"""Between vectors of shares, which are at most 1.41 apart."""


@each_site
@each_method
@pytest.mark.parametrize("count", [5, 20, 50])
def test_no_fuzzy_fit_has_coinciding_centres(site, method, count):
    model = fit("fuzzy", trial(site).training, count, method=method)
    assert len(model) == count
    assert model.score(trial(site).held_out)["least_centre_distance"] > APART


@each_site
@each_method
def test_nor_does_the_learner_end_with_any(site, method):
    settings = Settings(models={"enabled": "fuzzy"}, fuzzy={"method": method})
    learner = Learner(settings, reading(site).reads_sequences)
    for sessions in batches(site):
        learner.learn(sessions)
    learner.finish()
    model = learner.published.models["fuzzy"]
    assert len(model.ids) >= 5
    assert model.validity["least_centre_distance"] > APART


@each_site
@pytest.mark.parametrize("features", ["categories", "pages"])
@pytest.mark.parametrize("count", [5, 12, 50])
def test_isodata_settles_from_random_centres(site, features, count):
    sample = trial(site).training
    model = fit("paths", sample, count, features=features)
    start = np.random.default_rng(0).permutation(model.paths(sample))[:count]
    run = model.isodata(sample, start)
    assert run.settle(count) < 30
    assert run.settle(count) == 1
    assert len(run.trails) >= min(count, 12)
