"""Three workers on an unkeyed topic, with their state in object storage."""

import json
from types import SimpleNamespace

import pytest

from clickflock.sources.kafka.client import Address
from tests.support.daemon import as_json, clickflock
from tests.support.kafka import group_broker
from tests.support.logs import BROWSER, START, address, line
from tests.support.minio import Minio
from tests.support.needs import eventually, free_port
from tests.support.workers import Group, exported, shop_lines

VISITORS = [f"203.0.113.{number}" for number in range(24)]
TOTALS = ("lines", "page_views", "dropped", "late")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The log has been read, and the sessions at its end are still open."""
    folder = tmp_path_factory.mktemp("group")
    lines, end = shop_lines(6000)
    lines += [line(int(end) - START, page, client).encode() for page in ("/", "/cart") for client in VISITORS]
    with group_broker() as broker, Minio(folder / "minio") as minio:
        url = broker.new_topic()
        broker.send(url, lines)
        options = "--snapshot-every", "2s", "--sessions-out", folder / "out.jsonl"
        with Group(url, minio.new_url(), *options, env=minio.environment) as group:
            group.start(3)
            summary, sessions = group.replay(folder)
            group.settle(len(lines))
            group.until(lambda status: not status["warming_up"])
            yield SimpleNamespace(**locals())


def answered(worker, method, path, **options):
    """The first answer that is not "try again", as a busy machine can give at any time."""

    def ask():
        answer = worker.http.request(method, path, **options)
        return answer.status_code != 503 and answer

    return eventually(ask)


def test_every_worker_has_the_totals_of_a_replay_and_says_what_is_its_own(world):
    world.group.until(lambda s: s["sessions"] + s["open_sessions"] == world.summary["sessions"])
    statuses = world.group.statuses()
    assert all(status[key] == world.summary[key] for status in statuses for key in TOTALS)
    shares = [status["worker"] for status in statuses]
    for part in ("inputs", "shards"):
        assert sorted(number for share in shares for number in share[part]) == [0, 1, 2, 3]
    assert sum(share["learner"] for share in shares) == 1
    assert sum(share["own"]["lines"] for share in shares) >= world.summary["lines"]
    assert all(0 < status["worker"]["own"]["open_sessions"] < status["open_sessions"] for status in statuses)


def test_closed_sessions_are_exported_once_and_as_a_replay_cuts_them(world):
    def is_complete():
        return len(exported(world.folder / "out.jsonl")) == world.group.statuses()[0]["sessions"]

    eventually(is_complete, every=0.5)
    found = set(map(str, exported(world.folder / "out.jsonl")))
    assert len(found) > 4000 and found < set(map(str, world.sessions))


def test_any_worker_answers_for_any_session(world):
    for worker in world.group.workers:
        for client in VISITORS:
            found = answered(worker, "GET", "/v1/session", params={"client": client, "user_agent": BROWSER})
            assert (found.json()["page_views"], found.json()["open"]) == (2, True)
            path = f"/v1/sessions/{found.json()['id']}"
            assert answered(worker, "GET", path).json()["categories"] == found.json()["categories"]
        assert answered(worker, "GET", f"{path}/trace").is_success
        for client in range(12):
            unknown = answered(worker, "POST", "/v1/session", json={"client": f"192.0.2.{client}"})
            assert unknown.status_code == 404


def test_the_route_between_workers_needs_the_token_and_never_passes_a_look_up_on(world):
    for worker, status in zip(world.group.workers, world.group.statuses(), strict=True):
        for shard in range(4):
            path = f"/v1/worker/sessions/{shard}/0"
            assert worker.http.get(path, headers={"Authorization": ""}).status_code == 401
            if shard in status["worker"]["shards"]:
                assert answered(worker, "GET", path).is_success
            else:
                refusal = worker.http.get(path)
                assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "1")


def test_all_workers_serve_the_same_clusters_with_their_outcomes(world):
    def agree():
        answers = [worker.get("/v1/models/markov/clusters")["clusters"] for worker in world.group.workers]
        named = [{c["id"]: c["name"] for c in clusters if c["outcomes"]} for clusters in answers]
        return named[0] == named[1] == named[2] and len(named[0]) >= 4

    eventually(agree, every=0.5)
    eventually(lambda: all(worker.get("/v1/live")["now"]["sessions"] for worker in world.group.workers))


def test_a_cluster_is_renamed_from_any_worker(world):
    workers = world.group.workers
    path = f"/v1/models/markov/clusters/{workers[0].get('/v1/models/markov/clusters')['clusters'][0]['id']}"
    for number, worker in enumerate(workers):
        name = f"Named by worker {number}"
        assert answered(worker, "PATCH", path, json={"name": name}).json()["name"] == name
        assert answered(worker, "PATCH", path, json={"name": "\a"}).status_code == 422
    eventually(lambda: all(worker.get(path)["name"] == name for worker in workers))


def test_score_report_and_snapshots_read_the_workers_state(world):
    group, held_out = world.group, world.folder / "held-out.log"
    held_out.write_bytes(b"\n".join(shop_lines(3000, seed=1)[0]))
    listing = as_json("snapshots", "--state", group.state, env=group.env)
    assert {snapshot["role"] for snapshot in listing} >= {"input/3", "shard/3", "learner/0"}
    bits = [group.bits_per_step(held_out, state) for state in (group.state, world.folder / "replayed")]
    assert bits[0] == pytest.approx(bits[1], abs=0.01)
    report = clickflock("report", "--state", group.state, "-o", "-", env=group.env).stdout
    assert json.dumps({"sessions": world.summary["sessions"]}, separators=(",", ":"))[1:-1] in report


def test_the_internal_topics_hold_no_address_agent_or_secret(world):
    brokers, topic = Address.of(world.url)
    for name in ("hits", "sessions", "models", "notices"):
        sent = b"".join(filter(None, world.broker.values(f"kafka://{brokers}/clickflock-{topic}-{name}")))
        secrets = [address(1), VISITORS[0], "Mozilla", "for the tests", "testsecret"]
        assert len(sent) > 1000 and not [secret for secret in secrets if secret.encode() in sent]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--timeout", "10m"], "in sessions.timeout"),
        (["--state", "{folder}/another"], "in --state"),
        (["--set", "visitor_key=another"], "another CLICKFLOCK_VISITOR_KEY"),
        (["--set", "worker.shards=3"], "has 4 shards"),
        (["--state", "{folder}/replayed"], "the state of `run` or `replay`"),
    ],
)
def test_a_conflicting_worker_refuses_to_join(world, options, cause):
    options = [option.format(folder=world.folder) for option in options]
    command = "worker", world.url, "--state", world.group.state, "--listen", f"127.0.0.1:{free_port()}"
    done = clickflock(*command, *options, env=world.group.env, check=False)
    assert done.returncode == 1 and cause in done.stderr and "assigned" not in done.stderr
    assert len(world.group.statuses()) == 3


def test_a_replay_refuses_the_workers_state(world):
    done = clickflock("replay", world.url, "--state", world.group.state, env=world.group.env, check=False)
    assert done.returncode == 1 and "a group of workers" in done.stderr
