"""The parts of a worker that need no group."""

import time
from contextlib import closing

import pytest

from clickflock.batches import Sessions
from clickflock.errors import UserError
from clickflock.pipeline.modeller import Modeller
from clickflock.settings import Settings
from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import Address, KafkaFault
from clickflock.state.snapshots import Snapshots, Superseded
from clickflock.worker.beat import Beat
from clickflock.worker.directory import Directory
from clickflock.worker.exporting import Exporting
from clickflock.worker.joining import join_state
from clickflock.worker.launch import advertised
from clickflock.worker.notices import Introduction, Notice, Report, seal_of
from clickflock.worker.topics import Topics
from tests.support.kafka import Noida
from tests.support.logs import KEY
from tests.support.needs import eventually
from tests.support.workers import exported

TERMS = {"--state": "1"}


def directory():
    return Directory(Introduction(id="me", url="http://me", started=100, sent=100, terms=TERMS), KEY, 10)


def notice(id, claim=1, key=KEY, **fields):
    snapshot = {"age_seconds": 0, "failures": 0, "fault": None}
    report = Report(kind="shard", number=0, claim=claim, lag=0, lost=0, snapshot=snapshot, caught_up=True)
    usual = {"id": id, "url": f"http://{id}", "started": 50, "sent": time.time(), "terms": TERMS}
    rest = {"seal": seal_of(f"http://{id}", key), "reports": [report], "stamps": {}, "faults": []}
    return Notice(**usual | rest | fields).model_dump_json().encode()


def test_a_shard_is_with_its_latest_claim_whatever_a_woken_owner_says():
    group = directory()
    for record in notice("old", 1), notice("new", 2), notice("old", 1), b"", None, b"{}":
        group.hear(record)
    assert group.owner("shard", 0) == "http://new"


def test_the_token_goes_to_no_address_that_lacks_the_seal():
    group = directory()
    group.hear(notice("stranger", key=bytes(16)))
    assert (group.owner("shard", 0), group.workers()) == (None, {})


def test_a_role_whose_worker_has_left_keeps_its_report_but_is_not_caught_up():
    group = directory()
    group.hear(notice("other", leaving=True))
    assert group.owner("shard", 0) is None and not group.reports("shard")[0].caught_up


def test_of_two_conflicting_workers_the_later_yields_and_only_to_a_live_one():
    group, other = directory(), {"terms": TERMS | {"sessions.timeout": "2"}}
    group.hear(notice("later", started=200, **other))
    group.hear(notice("gone", sent=time.time() - 60, **other), earlier=True)
    group.hear(notice("left", leaving=True, **other))
    group.refuse_rivals()
    group.hear(notice("first", **other))
    with pytest.raises(UserError, match=r"http://first in sessions\.timeout"):
        group.refuse_rivals()


@pytest.mark.parametrize(
    ("listen", "given", "url"),
    [
        ("127.0.0.1:0", None, "http://127.0.0.1:7"),
        ("[::1]:7", None, "http://[::1]:7"),
        ("0.0.0.0:7", "192.0.2.1", "http://192.0.2.1:7"),
        ("0.0.0.0:7", "node.example:80", "http://node.example:80"),
        ("[::]:7", "2001:db8::1", "http://[2001:db8::1]:7"),
        ("[::]:7", "[2001:db8::1]:80", "http://[2001:db8::1]:80"),
    ],
)
def test_the_advertised_address(listen, given, url):
    assert advertised(Settings(serve={"listen": listen}, worker={"advertise": given}), 7) == url


def test_rounds_follow_the_wall_clock_and_come_sooner_after_a_rebalance(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000.25)
    usual, short = (Beat(KafkaSettings(session_timeout=seconds)) for seconds in (45, 3))
    assert (usual.left(), usual.left(lead=0.25), short.left()) == (0.75, 0.5, 0.25)
    monkeypatch.setattr(time, "monotonic", lambda: 5.0)
    usual.quicken()
    assert usual.left() < 0.1


def test_in_a_shared_folder_a_paused_owner_cannot_overwrite_its_successor(tmp_path):
    state = Settings(state={"url": str(tmp_path)}).state
    paused, successor = (Snapshots(state, True, "shard/0") for _ in range(2))
    for number in range(5):
        successor.save({"number": number}, {})
        with pytest.raises(Superseded):
            paused.save({"number": -1}, {})
        assert Snapshots(state, False, "shard/0").load() == {"number": number}
    assert successor.claim > paused.claim and successor.is_writer()


def export(path, state, page):
    """A learner that has exported one session, and its state after that."""
    settings = Settings(export={"sessions": str(path)}, state={"url": "unused"})
    exporting = Exporting(settings, state)
    write(exporting, path, page)
    return exporting, eventually(lambda: not (state := exporting.state())["waiting"] and state)


def write(exporting, path, page):
    exporting.write([Modeller(Settings()).published.label(Sessions.of([[page]]))])
    eventually(lambda: page in path.read_text())


def pages(path):
    return sorted(session[-1][0] for session in exported(path))


def test_an_export_is_taken_from_a_paused_learner_who_can_add_no_more(tmp_path):
    path = tmp_path / "out.jsonl"
    paused, state = export(path, None, "/stored")
    write(paused, path, "/unstored")
    successor, _ = export(path, state, "/successor")
    with closing(successor), closing(paused):
        paused.write([Modeller(Settings()).published.label(Sessions.of([["/woken"]]))])
        eventually(lambda: paused.faults)
    assert pages(path) == ["/stored", "/successor"] and list(tmp_path.iterdir()) == [path]


def test_each_workers_own_file_is_continued_when_the_learner_comes_back(tmp_path):
    state = None
    for name, page in ("a", "/1"), ("b", "/2"), ("a", "/3"):
        exporting, state = export(tmp_path / f"{name}.jsonl", state, page)
        exporting.close()
    assert {path.name: pages(path) for path in tmp_path.iterdir()} == {
        "a.jsonl": ["/1", "/3"],
        "b.jsonl": ["/2"],
    }


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Noida(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


def join(cluster, url, folder, **sections):
    settings = Settings(state={"url": str(folder)}, **sections)
    return join_state(cluster, Topics.of(Address.of(url).topic, settings), settings)


def test_the_first_worker_fixes_the_key_the_shards_and_where_to_start(broker, tmp_path):
    url = broker.new_topic(2)
    broker.send(url, [b"old"] * 5)
    first = charter, _, inputs = join(
        broker.cluster(), url, tmp_path, source={"start": "end"}, worker={"shards": 6}
    )
    assert (inputs, charter.starts) == (2, {"input": [3, 2], "shard": [0] * 6, "learner": [0]})
    assert join(broker.cluster(), url, tmp_path) == first
    with pytest.raises(UserError, match="belongs to the group"):
        join(broker.cluster(), broker.new_topic(2), tmp_path)
    with pytest.raises(UserError, match=r"--alter --topic \S+-hits --partitions 7"):
        join(broker.cluster(), url, tmp_path / "another", worker={"shards": 7})


def test_topics_that_cannot_be_created_are_spelled_out(broker, tmp_path, monkeypatch):
    def refuse(*_):
        raise KafkaFault(broker.address, "not authorized")

    url, cluster = broker.new_topic(5), broker.cluster()
    monkeypatch.setattr("clickflock.sources.kafka.confluent.Admin.create_topic", refuse)
    monkeypatch.setattr(cluster, "producer", refuse)
    with pytest.raises(UserError, match="not authorized") as error:
        join(cluster, url, tmp_path, kafka={"timeout": 1})
    assert str(error.value).count("--create --topic") == 4 and "-hits --partitions 5" in str(error.value)


def test_a_missing_log_topic_is_named(broker, tmp_path):
    with pytest.raises(UserError, match="no topic absent"):
        join(broker.cluster(), f"kafka://{broker.address}/absent", tmp_path)
