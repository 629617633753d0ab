import threading
import time
from contextlib import closing

import pytest

from clickflock.errors import UserError
from clickflock.settings.state import StateSettings
from clickflock.state.snapshots import Snapshots, Superseded
from clickflock.state.writer import Writer
from tests.support.disk import filled, small_disk
from tests.support.needs import eventually


@pytest.fixture
def snapshots(folder):
    return Snapshots(folder, write=True)


@pytest.fixture
def writer(snapshots):
    with closing(Writer(snapshots)) as writer:
        yield writer


def test_a_state_is_reported_once_it_is_stored_and_only_once(writer, snapshots):
    gate, began = threading.Event(), time.time()
    writer.submit({"value": 1}, {}, before=gate.wait)
    assert writer.busy and writer.stored() is None and snapshots.load() is None
    gate.set()
    writer.flush()
    assert not writer.busy and writer.last_success >= began
    assert [writer.stored(), writer.stored(), snapshots.load()] == [{"value": 1}, None, {"value": 1}]


def test_of_the_states_that_wait_only_the_newest_is_stored(writer, snapshots):
    entered, gate = threading.Event(), threading.Event()
    writer.submit({"value": 1}, {}, before=lambda: (entered.set(), gate.wait()))
    entered.wait()
    for value in (2, 3):
        writer.submit({"value": value}, {})
    gate.set()
    writer.flush()
    assert [snapshots.read(entry)["value"] for entry in snapshots.listing().values()] == [3, 1]


def test_nothing_is_stored_while_the_export_cannot_be_synced(writer, snapshots):
    def sync():
        raise UserError("export is stuck")

    writer.submit({}, {}, before=sync)
    with pytest.raises(UserError, match="stuck"):
        writer.flush()
    assert writer.fault == "export is stuck" and snapshots.load() is None


def test_a_state_that_cannot_be_encoded_is_a_fault_and_not_a_dead_thread(writer):
    writer.submit({"value": object()}, {})
    with pytest.raises(TypeError):
        writer.flush()
    writer.submit({}, {})
    writer.flush()
    assert writer.fault is None


def test_a_full_disk_is_ridden_out_and_harms_no_stored_snapshot(tmp_path):
    with small_disk(tmp_path / "disk", 1) as disk:
        snapshots = Snapshots(StateSettings(url=str(disk)), write=True)
        snapshots.save({"value": 1}, {})
        with closing(Writer(snapshots)) as writer:
            with filled(disk):
                writer.submit({"value": 2}, {})
                eventually(lambda: writer.failures > 1)
                assert "No space left" in writer.fault and snapshots.load() == {"value": 1}
            eventually(lambda: not writer.busy)
            assert writer.fault is None and snapshots.load() == {"value": 2}
        assert len(list((disk / "snapshots").iterdir())) == 2


def test_a_superseded_writer_says_so_and_reports_nothing_stored(bucket):
    with closing(Writer(Snapshots(bucket, write=True))) as writer:
        Snapshots(bucket, write=True)
        writer.submit({}, {})
        eventually(lambda: writer.superseded)
        with pytest.raises(Superseded):
            writer.flush()
        assert writer.stored() is None
