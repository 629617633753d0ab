import doctest
import re
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from clickflock import SessionClusters, estimators
from clickflock.errors import UserError
from tests.support import needs
from tests.support.daemon import as_json

MODELS = ["markov", "fuzzy", "paths"]


def visits(count, kinds=3, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(kinds, size=count)
    pages = [["start", *rng.choice(list("abc"), rng.integers(3, 8))] for _ in truth]
    return [[f"/s{kind}/{page}" for page in own] for kind, own in zip(truth, pages, strict=True)], truth


@pytest.mark.parametrize("model", MODELS)
def test_fit_finds_the_kinds_and_the_two_predictions_agree(model):
    sessions, truth = visits(900)
    kinds = SessionClusters(model).fit(sessions)
    assert adjusted_rand_score(truth, kinds.labels_) == 1
    memberships = kinds.predict_proba(sessions)
    assert memberships.sum(axis=1) == pytest.approx(1)
    assert (
        np.array(kinds.cluster_ids_)[memberships.argmax(axis=1)].tolist() == kinds.predict(sessions).tolist()
    )
    assert [cluster["id"] for cluster in kinds.clusters_] == kinds.cluster_ids_
    assert kinds.validity(sessions)
    assert kinds.predict([]).shape == (0,)


@pytest.mark.parametrize("model", MODELS)
def test_partial_fit_keeps_the_ids_and_gives_a_new_kind_another(model):
    old, _ = visits(600)
    kinds = SessionClusters(model).partial_fit(old)
    before = kinds.predict(old)
    for seed in range(1, 5):
        kinds.partial_fit(visits(600, kinds=4, seed=seed)[0])
    assert kinds.predict(old).tolist() == before.tolist()
    assert kinds.predict([["/s3/start", "/s3/a", "/s3/b"]])[0] not in (-1, *before)


def test_fit_starts_afresh_and_a_clone_gives_the_same_result():
    sessions, _ = visits(300)
    kinds = SessionClusters("fuzzy", 2, settings={"fuzzy.method": "means"})
    kinds.fit(visits(300, kinds=5)[0]).fit(sessions)
    assert kinds.clusters_ == clone(kinds).fit(sessions).clusters_
    assert kinds.clusters_[0]["parameters"]["method"] == "means"
    assert len(kinds.set_params(n_clusters=3).fit(sessions).cluster_ids_) == 3


def test_urls_are_folded_as_a_log_is_and_tokens_are_left_alone():
    urls = [[f"https://shop.example/order/{1000 + i}?token={i}"] for i in range(60)]
    assert SessionClusters("fuzzy").fit(urls).clusters_[0]["parameters"]["medoid"] == ["/order/:id"]
    tokens = SessionClusters("fuzzy").fit(np.array([[1001, 1002], [2001, 2002]] * 30))
    assert {tuple(c["parameters"]["medoid"]) for c in tokens.clusters_} == {
        ("1001", "1002"),
        ("2001", "2002"),
    }


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: SessionClusters().predict([["/"]]), "call fit"),
        (lambda: SessionClusters().fit([]), "no sessions"),
        (lambda: SessionClusters().fit([["/"], []]), "session 1 is not a list of pages"),
        (lambda: SessionClusters().fit(["/", "/a"]), "session 0 is not a list of pages"),
        (lambda: SessionClusters("k-means").fit([["/"]]), "'markov', 'fuzzy' or 'paths'"),
        (
            lambda: SessionClusters(settings={"fuzzy.metod": "means"}).fit([["/"]]),
            "did you mean fuzzy.method",
        ),
    ],
)
def test_bad_input_is_explained(attempt, message):
    with pytest.raises(UserError, match=message):
        attempt()


def test_a_loaded_state_has_the_clusters_of_the_replay_that_saved_it(tmp_path):
    summary = as_json("replay", needs.data("nasa-1995.log.gz"), "--state", tmp_path, "--models", "fuzzy")
    kinds = SessionClusters.load(tmp_path, "fuzzy")
    assert len(kinds.cluster_ids_) == summary["models"]["fuzzy"]["clusters"]
    (id,) = kinds.predict([["http://www.example.com/software/winvn/winvn.html?from=news"]])
    assert "winvn" in kinds.clusters_[kinds.cluster_ids_.index(id)]["name"]
    with pytest.raises(UserError, match="choose from fuzzy"):
        SessionClusters.load(tmp_path, "paths")


def test_the_examples_run():
    assert doctest.testmod(estimators) == (0, 3)
    names = {}
    exec(re.findall(r"```python\n(.*?)```", (needs.ROOT / "docs/python.md").read_text(), re.S)[0], names)
    assert len(names["kinds"].cluster_ids_) >= 3


def test_importing_the_package_does_not_import_numpy():
    subprocess.run(
        [sys.executable, "-c", "import clickflock, sys; assert 'numpy' not in sys.modules"], check=True
    )


@pytest.mark.parametrize("settings", [{"models.max_clusters": 2}, {"models": {"max_clusters": 2}}])
def test_settings_of_the_models_apply_beside_the_parameters(settings):
    kinds = SessionClusters("fuzzy", random_state=None, settings=settings).fit(visits(600)[0])
    assert len(kinds.cluster_ids_) == 2
