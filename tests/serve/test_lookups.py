import json
import socket
import time

import jsonschema
import pytest

from clickflock.demo.traffic import Traffic
from tests.support.daemon import Daemon
from tests.support.logs import BROWSER
from tests.support.needs import ROOT, eventually
from tests.support.webservers import Nginx

BUYER = ["/search?q=fern", "/plants/fern", "/cart"]
OPENAPI = json.loads((ROOT / "schemas" / "openapi.json").read_text())


def check(body, schema):
    jsonschema.validate(body, OPENAPI | {"$ref": f"#/components/schemas/{schema}"})
    return body


@pytest.fixture(scope="module")
def nginx(tmp_path_factory):
    with Nginx(tmp_path_factory.mktemp("nginx")) as server:
        yield server


@pytest.fixture(scope="module")
def daemon(nginx, tmp_path_factory):
    folder, now = tmp_path_factory.mktemp("daemon"), time.time()
    (folder / "past.log").write_text(Traffic(now - 30_000, 0.1).until(now))
    with Daemon("run", folder / "past.log", nginx.log, "--state", folder / "state") as running:
        running.wait_for_clusters()
        yield running


def test_a_visitor_of_a_real_nginx_is_in_the_cluster_that_their_pages_suggest(nginx, daemon):
    who = {"client": "127.0.0.2", "user_agent": BROWSER}
    assert daemon.http.get("/v1/session", params=who).status_code == 404
    for path in BUYER:
        nginx.get(path, BROWSER, client="127.0.0.2")
    eventually(lambda: daemon.http.get("/v1/session", params=who).json().get("page_views") == 3)
    session = check(daemon.get("/v1/session", **who), "SessionAnswer")
    markov = session["models"]["markov"]
    assert (session["open"], session["warming_up"]) == (True, False)
    assert session["categories"] == ["/search", "/plants/fern", "/cart"]
    assert markov["next"][0]["category"] == "/checkout"
    assert markov["memberships"][str(markov["cluster"])] > 0.9
    for same in (
        daemon.http.post("/v1/session", json=who).json(),
        daemon.get(f"/v1/sessions/{session['id']}"),
        daemon.http.post("/v1/classify", json={"pages": BUYER}).json(),
    ):
        assert (same["categories"], same["models"]["markov"]["cluster"]) == (
            session["categories"],
            markov["cluster"],
        )
    assert "127.0.0.2" not in json.dumps(session) + daemon.log


def test_classify_takes_a_batch_unseen_pages_and_whole_urls(daemon):
    body = {"sessions": [["https://shop.example/account/orders/4711?x=1"], ["/never/seen", "\ud7ff"]]}
    first, second = check(daemon.http.post("/v1/classify", json=body).json(), "ClassifiedBatch")["sessions"]
    assert (first["categories"], second["categories"]) == (["/account/orders/:id"], ["(other)"] * 2)
    assert sum(second["models"]["markov"]["memberships"].values()) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    "body", [{}, {"pages": []}, {"pages": [""]}, {"pages": "private"}, {"pages": ["/"] * 10_001}, ["private"]]
)
def test_a_bad_body_is_refused_without_being_repeated(daemon, body):
    answer = daemon.http.post("/v1/classify", json=body)
    assert answer.status_code == 422
    assert "private" not in answer.text


def test_json_that_is_sent_as_a_form_is_told_the_header_that_it_lacks(daemon):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    answer = daemon.http.post("/v1/classify", content='{"pages": ["/"]}', headers=form)
    assert (answer.status_code, "Content-Type: application/json" in answer.text) == (422, True)


@pytest.mark.parametrize("id", ["x", "0" * 16 + "-1", "f" * 16 + "-" + "9" * 40])
@pytest.mark.parametrize("tail", ["", "/trace"])
def test_an_unknown_id_is_not_found(daemon, id, tail):
    assert daemon.http.get(f"/v1/sessions/{id}{tail}").status_code == 404


def test_a_look_up_is_guarded_like_any_route(daemon):
    assert daemon.http.get("/v1/session?client=x", headers={"Host": "other.example"}).status_code == 403


def test_a_look_up_must_say_who(daemon):
    assert daemon.http.get("/v1/session").status_code == 422


def test_status_has_the_keys_of_a_replay_and_the_lag(daemon):
    status = check(daemon.get("/v1/status"), "Status")
    assert status["lines"] == status["page_views"] + sum(status["dropped"].values())
    assert status["open_sessions"] > 100
    assert [source["lag"] for source in status["sources"]] == [0, 0]


def test_an_oversized_body_is_refused_whether_or_not_its_length_is_given(daemon):
    assert daemon.http.post("/v1/classify", content=iter([b" " * 65_536] * 17)).status_code == 413
    with socket.create_connection(("127.0.0.1", daemon.port)) as connection:
        connection.sendall(
            b"POST /v1/classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n"
        )
        assert connection.recv(12) == b"HTTP/1.1 413"
