import random
import shutil

import pytest

from clickflock.errors import UserError
from clickflock.exports import parquet
from tests.exports.traffic import expected, labelled, opened, read
from tests.support.needs import eventually

FILES = ["out.jsonl", "out.csv", "out.parquet"]
A, B, C = (labelled(seed, 20) for seed in range(3))


def snapshot(export):
    eventually(lambda: not export.state()["waiting"])
    state = export.state()
    export.sync()
    return state


def visit(path, state, before, after=(), **options):
    """A whole run, which writes some batches before its last snapshot and some after."""
    export = opened(path, state, **options)
    for batch in before:
        export.write(batch)
    state = snapshot(export)
    export.committed(state)
    for batch in after:
        export.write(batch)
    export.close()
    return state


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("seed", range(6))
def test_each_session_is_there_once_after_any_series_of_crashes(tmp_path, monkeypatch, name, seed):
    monkeypatch.setattr(parquet, "PART_VIEWS", 30)
    rng, batches = random.Random(seed), [labelled(seed, 5) for seed in range(30)]
    live, image = tmp_path / "live", tmp_path / "image"
    stored = [(0, visit(live / name, None, []))]
    for _ in range(8):
        if len(stored) > 1 and rng.random() < 0.2:
            stored.pop()  # the newest snapshot is damaged
        done, state = stored[-1]
        export = opened(live / name, state, follow=rng.random() < 0.15)
        for index in range(done, done + rng.randrange(4)):
            export.write(batches[index])
            progress = rng.randrange(4)
            state = snapshot(export) if progress else export.state()
            if progress > 1:
                stored.append((index + 1, state))
            if progress > 2:
                export.committed(state)
        eventually(lambda export=export: not export.state()["waiting"])
        shutil.copytree(live, image)
        export.close()
        if rng.random() < 0.7:  # a crash leaves the files as they were before closing
            _put_back(image, live)
        shutil.rmtree(image)
    done, state = stored[-1]
    visit(live / name, state, batches[done:])
    assert read(live / name) == expected(*batches)
    assert [path.name for path in live.iterdir()] == [name]


def _put_back(image, live):
    for path in sorted(live.rglob("*"), reverse=True):
        if path.is_file() and not (image / path.relative_to(live)).exists():
            path.unlink()
    shutil.copytree(image, live, dirs_exist_ok=True)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("follow", [False, True])
def test_a_later_run_replaces_the_sessions_that_a_replay_closed_on_a_copy(tmp_path, name, follow):
    state = visit(tmp_path / name, None, [A], after=[B])
    assert read(tmp_path / name) == expected(A, B)
    visit(tmp_path / name, state, [C], follow=follow)
    assert read(tmp_path / name) == expected(A, C)


@pytest.mark.parametrize("name", FILES)
def test_an_export_that_was_taken_away_starts_again_where_it_stopped(tmp_path, name):
    state = visit(tmp_path / name, None, [A])
    (tmp_path / name).unlink()
    state = visit(tmp_path / name, state, [B], after=[A])
    visit(tmp_path / name, state, [C])
    assert read(tmp_path / name) == expected(B, C)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("known", [None, [], [A]])
def test_a_file_that_the_snapshot_does_not_know_is_kept_whole(tmp_path, name, known):
    visit(tmp_path / "other" / name, None, [B, B])
    other = (tmp_path / "other" / name).read_bytes()
    state = None if known is None else visit(tmp_path / name, None, known)
    (tmp_path / "other" / name).replace(tmp_path / name)
    (tmp_path / f"{name}.old-1").write_text("set aside earlier")
    visit(tmp_path / name, state, [C])
    assert read(tmp_path / name) == expected(C)
    assert (tmp_path / f"{name}.old-2").read_bytes() == other


@pytest.mark.parametrize("name", FILES)
def test_without_a_state_an_earlier_export_is_overwritten_and_nothing_else_is(tmp_path, name):
    (tmp_path / name).write_text('{"ts": 1, "request": "a log, perhaps"}\n')
    for batch in (A, B):
        visit(tmp_path / name, None, [batch], url=None)
    assert read(tmp_path / name) == expected(B)
    assert ["a log" in path.read_text() for path in tmp_path.glob("*.old-*")] == [True]


@pytest.mark.parametrize("name", FILES[:2])
@pytest.mark.parametrize("copytruncate", [False, True])
def test_writing_goes_on_at_the_same_path_after_rotation(tmp_path, name, copytruncate):
    path, rotated = tmp_path / name, tmp_path / f"rotated-{name}"
    export = opened(path, follow=True)
    export.write(A)
    snapshot(export)
    if copytruncate:
        shutil.copy(path, rotated)
        path.write_bytes(b"")
    else:
        path.rename(rotated)
    export.write(B)
    state = snapshot(export)
    export.write(A)
    export.close()
    visit(path, state, [C])
    assert (read(rotated), read(path)) == (expected(A), expected(B, C))


def test_a_csv_file_never_mixes_the_columns_of_different_models(tmp_path):
    state = visit(tmp_path / "out.csv", None, [A], after=[C], models=["markov"])
    visit(tmp_path / "out.csv", state, [B])
    assert read(tmp_path / "out.csv") == expected(B)
    assert read((tmp_path / "out.csv.old-1").rename(tmp_path / "old.csv")) == expected(A, models=["markov"])


def test_a_parquet_file_gains_the_column_of_a_new_model(tmp_path):
    state = visit(tmp_path / "out.parquet", None, [A], models=["markov"])
    visit(tmp_path / "out.parquet", state, [B])
    records = read(tmp_path / "out.parquet")
    assert records[20:] == expected(B)
    assert {record["clusters"]["fuzzy"] for record in records[:20]} == {None}


def test_a_parquet_part_shows_only_once_its_snapshot_is_stored(tmp_path):
    export = opened(tmp_path / "out.parquet", follow=True)
    export.write(A)
    state = snapshot(export)
    export.write(B)
    snapshot(export)
    assert read(tmp_path / "out.parquet") == []
    export.committed(state)
    assert read(tmp_path / "out.parquet") == expected(A)
    export.close()


@pytest.mark.parametrize("name", FILES)
def test_a_second_writer_is_refused(tmp_path, name):
    first = opened(tmp_path / name, follow=True)
    first.write(A)
    with pytest.raises(UserError, match="another clickflock process"):
        opened(tmp_path / name, follow=True)
    first.close()
    assert read(tmp_path / name) == expected(A)
