import json
import signal

import pytest

from clickflock.errors import UserError
from clickflock.exports import export as export_module
from clickflock.exports import parquet
from clickflock.settings.state import StateSettings
from clickflock.state.snapshots import Snapshots
from tests.exports.traffic import expected, labelled, opened, read
from tests.support.disk import filled, small_disk
from tests.support.kafka import Noida
from tests.support.needs import eventually, free_port

FILES = ["out.jsonl", "out.csv", "out.parquet"]
BATCHES = [labelled(seed, 200) for seed in range(6)]


@pytest.fixture
def disk(tmp_path):
    with small_disk(tmp_path / "disk", 4) as folder:
        yield folder


@pytest.fixture(autouse=True)
def _small_bounds(monkeypatch):
    monkeypatch.setattr(export_module, "BATCH_VIEWS", 500)
    monkeypatch.setattr(export_module, "BACKLOG_VIEWS", 2000)
    monkeypatch.setattr(parquet, "PART_VIEWS", 500)


def write(export, batches):
    for batch in batches:
        export.write(batch)


@pytest.mark.parametrize("name", FILES)
def test_a_daemon_rides_out_a_full_disk(disk, name):
    export = opened(disk / name, follow=True)
    with filled(disk):
        write(export, BATCHES)
        assert "No space left" in eventually(lambda: export.fault)
        assert export.backlogged
        assert read(disk / name) == expected(*BATCHES)[: len(read(disk / name))]
    eventually(lambda: not export.fault and not export.backlogged)
    export.close()
    assert read(disk / name) == expected(*BATCHES)


@pytest.mark.parametrize("name", FILES)
def test_a_replay_stops_at_a_full_disk_and_a_rerun_completes_the_export(disk, name):
    export = opened(disk / name)
    write(export, BATCHES[:1])
    state = export.state()
    export.sync()
    with filled(disk):
        with pytest.raises(UserError, match=r"No space left.*free some space"):
            write(export, BATCHES[1:])
            export.state()
        with pytest.raises(UserError):
            export.close()
    export = opened(disk / name, state)
    write(export, BATCHES[1:])
    export.close()
    assert read(disk / name) == expected(*BATCHES)


def test_sessions_that_wait_at_shutdown_go_into_the_snapshot_and_on_to_any_destination(tmp_path):
    export = opened(f"kafka://127.0.0.1:{free_port()}/sessions", follow=True, kafka={"timeout": 1})
    write(export, BATCHES)
    eventually(lambda: export.fault)
    snapshots = Snapshots(StateSettings(url=str(tmp_path / "state")), write=True)
    snapshots.save(export.state(), {})
    export.close()
    opened(tmp_path / "out.csv", snapshots.load()).close()
    assert read(tmp_path / "out.csv") == expected(*BATCHES)


def test_a_replay_without_a_broker_fails():
    export = opened(f"kafka://127.0.0.1:{free_port()}/sessions", kafka={"timeout": 1})
    export.write(BATCHES[0])
    with pytest.raises(UserError, match="brokers are up"):
        export.close()


@pytest.mark.parametrize("client", ["kafka-python", "confluent"])
def test_a_broker_outage_loses_nothing_and_repeats_have_the_same_id(tmp_path, client):
    with Noida(tmp_path) as broker:
        url = broker.new_topic(3)
        export = opened(url, follow=True, kafka={"timeout": 2, "client": client})
        write(export, BATCHES[:2])
        eventually(lambda: not export.state()["waiting"])
        broker.stop(signal.SIGINT)
        write(export, BATCHES[2:])
        assert "Kafka" in eventually(lambda: export.fault)
        broker.start()
        eventually(lambda: not export.state()["waiting"])
        assert export.fault is None
        export.close()
        records = [json.loads(value) for value in set(broker.values(url))]
    assert sorted(records, key=lambda r: r["id"]) == sorted(expected(*BATCHES), key=lambda r: r["id"])
