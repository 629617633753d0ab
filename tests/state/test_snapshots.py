import contextlib
import threading
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from clickflock.errors import UserError
from clickflock.settings.state import StateSettings
from clickflock.state.snapshots import Snapshots, Superseded
from tests.state.fuzz import SOUND, sealed, taken_apart
from tests.state.trees import differences, sample_state
from tests.support.needs import free_port


def saved(place, *values):
    with contextlib.closing(Snapshots(place, write=True)) as snapshots:
        snapshots.load()
        for value in values:
            snapshots.save({"value": value}, {})
    return Snapshots(place, write=False)


def overwrite(snapshots, entry, data):
    snapshots.store.delete(entry.name)
    snapshots.store.create(entry.name, [data])


def values(snapshots):
    return [snapshots.read(entry)["value"] for entry in snapshots.listing().values()]


def test_a_new_state_is_empty_however_often_it_was_opened(place):
    saved(place)
    assert saved(place).load() is None
    assert not saved(place).listing()


def test_the_newest_snapshot_is_loaded(place):
    writer, reader = Snapshots(place, write=True), Snapshots(place, write=False)
    for seed in range(2):
        writer.save(sample_state(seed), {})
        assert differences(reader.load(), sample_state(seed)) == []


def test_only_the_newest_few_are_kept(place):
    saved(place, 1, 2)
    saved(place)
    reader = saved(place, 3, 4)
    assert values(reader) == [4, 3, 2]
    assert len(reader.store.entries("snapshots")) == 3


def test_states_under_prefixes_are_apart(place):
    writers = [Snapshots(place, write=True, prefix=prefix) for prefix in ("", "shards/1", "shards/10")]
    for value, writer in enumerate(writers):
        writer.save({"value": value}, {})
    assert [values(writer) for writer in writers] == [[0], [1], [2]]


@pytest.mark.parametrize("remains", [b"", SOUND[:20], SOUND[:-1], bytes(len(SOUND))], ids=len)
def test_a_damaged_snapshot_gives_way_loudly_to_the_one_before(place, remains):
    reader = saved(place, 1, 2)
    overwrite(reader, reader.listing()[max(reader.listing())], remains)
    with capture_logs() as logs:
        assert reader.load() == {"value": 1}
    assert [log["log_level"] for log in logs] == ["error", "warning"]


def test_damaged_snapshots_do_not_push_out_sound_ones(place):
    reader = saved(place, 1, 2, 3)
    for entry in list(reader.listing().values())[:2]:
        overwrite(reader, entry, SOUND[:-1])
    oldest = min(reader.listing())
    assert oldest in saved(place, 4).listing()


def test_a_state_in_which_nothing_opens_is_not_taken_for_empty(place):
    reader = saved(place, 1, 2)
    for entry in reader.listing().values():
        overwrite(reader, entry, b"")
    with pytest.raises(UserError, match="none of the 2 snapshots"):
        reader.load()


def test_a_newer_format_is_refused_rather_than_passed_over(folder):
    reader = saved(folder, 1, 2)
    _, tree, arrays = taken_apart(SOUND)
    overwrite(reader, reader.listing()[2], sealed({"format": 2}, tree, arrays))
    with pytest.raises(UserError, match=r"format 2.*upgrade"):
        reader.load()


def test_a_store_that_cannot_be_read_is_not_taken_for_empty(minio, tmp_path):
    (tmp_path / "file").touch()
    away = minio.options | {"endpoint": f"http://127.0.0.1:{free_port()}"}
    for url, options in [(minio.new_url(), away), ("s3://nowhere", minio.options), (tmp_path / "file", {})]:
        with pytest.raises(UserError, match="cannot list"):
            Snapshots(StateSettings(url=str(url), storage=options), write=False).load()


def test_a_reader_creates_nothing(place):
    reader = Snapshots(place, write=False)
    assert reader.load() is None and len(reader.visitor_key(None)) == 16
    assert reader.store.entries() == [] and not Path(place.url).exists()


def test_a_reader_survives_pruning_under_it(place, monkeypatch):
    reader = saved(place, 1, 2)
    read = reader.read

    def read_late(entry):
        monkeypatch.undo()
        saved(place, 3, 4, 5)
        return read(entry)

    monkeypatch.setattr(reader, "read", read_late)
    assert reader.load() == {"value": 5}


def test_a_folder_is_private_and_has_one_writer_at_a_time(folder):
    first = Snapshots(folder, write=True)
    first.visitor_key(None)
    first.save({}, {})
    assert {path.stat().st_mode & 0o077 for path in Path(folder.url).parent.rglob("*")} == {0}
    with pytest.raises(UserError, match="locked by another clickflock"):
        Snapshots(folder, write=True)
    first.close()
    assert Snapshots(folder, write=True).load() == {}


def test_what_a_killed_writer_had_begun_is_ignored_and_then_removed(folder):
    reader = saved(folder, 1)
    begun = Path(folder.url, "snapshots", ".clickflock-unfinished-abc")
    begun.write_bytes(SOUND[:50])
    assert values(reader) == [1]
    saved(folder)
    assert not begun.exists()


@pytest.mark.parametrize("saves", [0, 1, 6])
def test_in_a_bucket_the_newer_writer_wins_however_long_the_older_slept(bucket, saves):
    older = Snapshots(bucket, write=True)
    older.save({"value": "shared"}, {})
    reader = saved(bucket, *["newer"] * saves)
    for _ in range(8):
        with pytest.raises(Superseded):
            older.save({"value": "older"}, {})
        assert reader.load() == {"value": "newer" if saves else "shared"}


def test_of_writers_that_start_together_exactly_one_can_save(bucket):
    writers = []
    threads = [threading.Thread(target=lambda: writers.append(Snapshots(bucket, True))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for value, writer in enumerate(writers):
        with contextlib.suppress(Superseded):
            writer.save({"value": value}, {})
            winner = value
    assert len(writers) == 4
    assert values(writers[0])[0] == winner
    assert sum(_can_save(writer) for writer in writers) == 1


def _can_save(writer):
    with contextlib.suppress(Superseded):
        writer.save({}, {})
        return True
    return False


def test_a_write_whose_answer_was_lost_is_not_taken_for_a_rivals(place, monkeypatch):
    writer = Snapshots(place, write=True)
    create = writer.store.create

    def create_unheard(*args):
        monkeypatch.undo()
        create(*args)
        raise UserError("timed out")

    monkeypatch.setattr(writer.store, "create", create_unheard)
    with pytest.raises(UserError):
        writer.save({"value": 1}, {})
    writer.save({"value": 2}, {})
    assert values(writer) == [2, 1]
