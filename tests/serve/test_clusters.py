import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from clickflock.insight.findings import Insight
from clickflock.serve import clusters, descriptions
from tests.support.daemon import Daemon
from tests.support.needs import eventually
from tests.support.shop import GOALS, Shop, ShopLog

AGENT = "Mozilla/5.0 (X11) Firefox/136.0"
MODELS = ["markov", "fuzzy", "paths"]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clusters")
    log = ShopLog(folder / "access.log", past=600)
    for client in ("192.0.2.1", "192.0.2.2"):
        log.visit(client, "/plants", "/plants/my-secret-wish", referrer="https://private.example/")
    log.extend(6600)
    log.visit("192.0.2.9", "/", "/search", "/plants/fern", "/cart", agent=AGENT)
    with Daemon("run", log.path, "--state", folder / "state", "--set", f"goals={','.join(GOALS)}") as daemon:
        daemon.wait_for_clusters()
        eventually(lambda: daemon.get("/v1/site")["outcomes"])
        yield daemon


def listed(daemon, model="markov"):
    return daemon.get(f"/v1/models/{model}/clusters")["clusters"]


def test_every_model_lists_its_clusters_largest_first_with_outcomes_and_examples(daemon):
    models, categories = daemon.get("/v1/models")["models"], daemon.get("/v1/site")["categories"]
    assert list(models) == MODELS
    for name, model in models.items():
        found = listed(daemon, name)
        shares = [cluster["share"] for cluster in found]
        assert len(found) == model["clusters"] > 3
        assert shares == sorted(shares, reverse=True) and 0.9 < sum(shares) < 1.0001
        assert [goal["goal"] for goal in found[0]["outcomes"]["conversions"]] == GOALS
        assert {step for example in found[0]["examples"] for step in example["categories"]} < set(categories)


@pytest.mark.parametrize(
    ("model", "key"), [("markov", "transitions"), ("fuzzy", "medoid"), ("paths", "centre")]
)
def test_a_detail_has_the_models_own_parameters_and_the_clusters_lineage(daemon, model, key):
    id = listed(daemon, model)[0]["id"]
    detail = daemon.get(f"/v1/models/{model}/clusters/{id}")
    assert detail["parameters"][key]
    assert detail["lineage"][0]["cluster"] == id and 1.7e9 < detail["lineage"][0]["time"] < 1.8e9
    assert sum(detail["behaviour"]["first"].values()) == pytest.approx(1)


def test_a_cluster_is_compared_with_the_rest_or_with_another(daemon):
    first, second = (f"/v1/models/markov/clusters/{cluster['id']}" for cluster in listed(daemon)[:2])
    other = daemon.get(second)
    apart = daemon.get(first, against=other["id"])["differences"]
    assert apart and apart != daemon.get(first)["differences"]
    for found in apart:
        assert found["there"] == pytest.approx(
            other["behaviour"]["viewed"].get(found["category"], 0), abs=0.02
        )


def test_what_two_visitors_asked_for_or_came_from_is_in_no_answer(daemon):
    paths = ["/v1/site", "/v1/traces", "/v1/live"]
    for model in MODELS:
        paths += [f"/v1/models/{model}/clusters/{cluster['id']}" for cluster in listed(daemon, model)]
    everything = json.dumps([daemon.get(path) for path in paths])
    assert "/plants/fern" in everything and "search.example" in everything
    assert "secret" not in everything and "private.example" not in everything


def test_a_new_name_shows_at_once_and_null_brings_the_generated_one_back(daemon):
    cluster = listed(daemon)[0]
    path = f"/v1/models/markov/clusters/{cluster['id']}"
    assert daemon.http.patch(path, json={"name": " Käufer  🛒 "}).json()["name"] == "Käufer 🛒"
    assert listed(daemon)[0]["name"] == "Käufer 🛒"
    assert daemon.http.patch(path, json={"name": None}).json()["name"] == cluster["generated_name"]


@pytest.mark.parametrize(
    "body", [{}, {"name": "x" * 81}, {"name": 3}, {"name": "a\x1b[2J"}, {"name": "\ud800"}]
)
def test_a_bad_name_is_refused(daemon, body):
    cluster = listed(daemon)[0]
    headers = {"Content-Type": "application/json"}
    path = f"/v1/models/markov/clusters/{cluster['id']}"
    assert daemon.http.patch(path, content=json.dumps(body), headers=headers).status_code == 422
    assert listed(daemon)[0]["name"] == cluster["name"]


def test_a_404_says_what_there_is(daemon):
    for path in ("nope/clusters", "nope/history", "nope/clusters/1"):
        answer = daemon.http.get(f"/v1/models/{path}")
        assert answer.status_code == 404 and "markov, fuzzy, paths" in answer.json()["detail"]
    id = listed(daemon)[0]["id"]
    for answer in (
        daemon.http.get("/v1/models/markov/clusters/999"),
        daemon.http.get(f"/v1/models/markov/clusters/{id}?against=999"),
        daemon.http.patch("/v1/models/markov/clusters/999", json={"name": "a"}),
    ):
        reason, _, ids = answer.json()["detail"].partition("; markov has ")
        assert (answer.status_code, reason) == (404, "there is no cluster 999")
        assert str(id) in ids.split(", ")


def test_a_trace_agrees_with_classifying_each_beginning_of_the_session(daemon):
    session = daemon.get("/v1/session", client="192.0.2.9", user_agent=AGENT)
    steps, pages = (
        daemon.get(f"/v1/sessions/{session['id']}/trace")["steps"],
        ["/", "/search", "/plants/fern", "/cart"],
    )
    assert [step["category"] for step in steps] == session["categories"]
    for length, step in enumerate(steps, 1):
        said = daemon.http.post("/v1/classify", json={"pages": pages[:length]}).json()["models"]
        for model in MODELS:
            for id, membership in said[model]["memberships"].items():
                assert step["memberships"][model].get(id, 0) == pytest.approx(membership, abs=0.02)


@pytest.mark.parametrize("id", ["x", "0123456789abcdef-1", "f" * 40 + "-1", "0123456789abcdef-" + "9" * 30])
def test_an_unknown_session_has_no_trace(daemon, id):
    assert daemon.http.get(f"/v1/sessions/{id}/trace").status_code == 404


def test_the_live_view_names_sessions_that_can_be_looked_up(daemon):
    live = eventually(
        lambda: (
            (live := daemon.get("/v1/live", past=True))["now"]["models"].get("markov", {}).get("shares")
            and live
        )
    )
    assert sum(live["now"]["models"]["markov"]["shares"].values()) == pytest.approx(1)
    assert live["past"][-1] == live["now"]
    assert daemon.get(f"/v1/sessions/{live['session_ids'][0]}")["open"]


def test_the_openapi_document_gives_every_answers_type(daemon):
    document = daemon.get("/openapi.json")
    for path, methods in document["paths"].items():
        if path.startswith(("/v1/models", "/v1/site", "/v1/live")) or "trace" in path:
            for route in methods.values():
                assert "$ref" in json.dumps(route["responses"]["200"]), path
    assert (
        "one page view"
        in document["components"]["schemas"]["Outcomes"]["properties"]["bounce_rate"]["description"]
    )


def client_of(service):
    app = FastAPI()
    app.include_router(clusters.router(service))
    return TestClient(app)


def test_polling_does_not_work_an_answer_out_again(monkeypatch):
    insight, calls, describe = Shop().run(300).finish(), [], descriptions.clusters
    monkeypatch.setattr(descriptions, "clusters", lambda *given: calls.append(1) or describe(*given))
    monkeypatch.setattr("clickflock.serve.recent.time", SimpleNamespace(monotonic=lambda: now))
    service, now = SimpleNamespace(insight=insight, published=insight.published), 0
    client = client_of(service)
    for now in range(6):  # noqa: B007
        service.insight = Insight(insight.sample, insight.published)
        assert client.get("/v1/models/markov/clusters").json()["clusters"]
    assert len(calls) == 2


def test_a_404_for_a_merged_cluster_names_its_heir():
    insight = Shop().run(300).finish()
    model = insight.published.models["markov"]
    merge = {"event": "merge", "cluster": 77, "other": model.ids[0], "time": None, "sessions": 9}
    models = {"markov": replace(model, roster=replace(model.roster, lineage=(merge,)))}
    published = replace(insight.published, models=models)
    client = client_of(SimpleNamespace(insight=Insight(insight.sample, published), published=published))
    assert f"merged into {model.ids[0]};" in client.get("/v1/models/markov/clusters/77").json()["detail"]
