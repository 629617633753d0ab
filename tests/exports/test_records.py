import csv
import json
import os
import threading

import numpy as np
import polars as pl
import pytest

from clickflock.batches import Sessions
from clickflock.errors import UserError
from clickflock.exports import export as export_module
from clickflock.exports import parquet, tables
from clickflock.exports.record import SessionRecord
from tests.exports.traffic import expected, labelled, opened, read

FILES = ["out.jsonl", "out.csv", "out.parquet"]


def exported(path, *batches, **options):
    export = opened(path, **options)
    for batch in batches:
        export.write(batch)
    export.close()
    return path


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("views", [7, 100_000])
def test_records_equal_those_built_one_by_one(tmp_path, monkeypatch, name, follow, views):
    monkeypatch.setattr(export_module, "BATCH_VIEWS", views)
    batches = [labelled(seed, count) for seed, count in enumerate([30, 1, 0, 20])]
    assert read(exported(tmp_path / name, *batches, follow=follow)) == expected(*batches)


@pytest.mark.parametrize("name", FILES)
def test_an_export_of_no_sessions_is_readable(tmp_path, name):
    assert read(exported(tmp_path / "new" / "folder" / name)) == []


@pytest.mark.parametrize("name", FILES)
def test_sequences_have_no_times(tmp_path, name):
    batch = labelled(1, 3, longest=2)
    batch.sessions = Sessions.of([["a"], ["b"], ["a"]])
    records = read(exported(tmp_path / name, batch, models=["markov"]))
    assert records == expected(batch, models=["markov"])
    assert {record["start"] for record in records} == {None}


def test_a_record_has_the_fields_of_its_schema(tmp_path):
    for record in read(exported(tmp_path / "out.jsonl", labelled(1))):
        assert list(record) == list(SessionRecord.model_fields)
        SessionRecord.model_validate_json(json.dumps(record), strict=True)


def test_no_cell_can_be_a_formula_wherever_a_spreadsheet_splits(tmp_path):
    attacks = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "a;=1", "a\n=1", "a\t=1", "＝1"]
    path = exported(tmp_path / "out.csv", labelled(1, 200, pages=attacks, hosts=attacks))
    for delimiter in ",;\t":
        with path.open(newline="", encoding="utf-8") as file:
            rows = list(csv.reader(file, delimiter=delimiter))
        assert len(rows) == 201
        assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@＝"))]


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("most_codes", [2, 1000])
def test_parquet_has_plain_strings_however_it_was_written(tmp_path, monkeypatch, follow, most_codes):
    monkeypatch.setattr(export_module, "BATCH_VIEWS", 50)
    monkeypatch.setattr(parquet, "PART_VIEWS", 100)
    monkeypatch.setattr(tables, "_MOST_CODES", most_codes)
    path = exported(tmp_path / "out.parquet", labelled(1), labelled(2), follow=follow)
    records = pl.read_parquet(path)
    assert records.schema["pages"] == records.schema["categories"] == pl.List(pl.String)
    assert read(path) == expected(labelled(1), labelled(2))


@pytest.mark.parametrize("name", FILES)
def test_bytes_that_are_not_utf8_are_replaced(tmp_path, name):
    batch = labelled(1, 5)
    data = np.frombuffer(bytearray(b"/a\xff/\xe6\x97/b\xfe/\xe6"), np.uint8)
    keys = batch.sessions.book.add_spans(data, np.array([0, 3, 6, 9]), np.array([3, 6, 9, 11]))
    batch.sessions.pages[:] = np.resize(keys, len(batch.sessions.pages))
    assert read(exported(tmp_path / name, batch)) == expected(batch)


def test_a_parquet_folder_can_be_read_whole_while_a_part_is_pending(tmp_path):
    export = opened(tmp_path / "out[1].parquet", follow=True)
    export.write(labelled(1))
    export.close()
    export = opened(tmp_path / "out[1].parquet")
    export.write(labelled(2))
    export.state()
    export.sync()
    assert len(pl.read_parquet(tmp_path / "out[1].parquet", glob=False)) == 50
    export.close()


def test_a_dash_is_standard_output(capfd):
    exported("-", labelled(1))
    assert [json.loads(line) for line in capfd.readouterr().out.split("\n")[:-1]] == expected(labelled(1))


def test_a_named_pipe_is_written_to_and_left_in_place(tmp_path):
    os.mkfifo(tmp_path / "out.csv")
    records = []
    reader = threading.Thread(target=lambda: records.extend(read(tmp_path / "out.csv")))
    reader.start()
    exported(tmp_path / "out.csv", labelled(1, 2000))
    reader.join()
    assert records == expected(labelled(1, 2000))
    assert (tmp_path / "out.csv").is_fifo()


@pytest.mark.parametrize("name", FILES)
def test_other_users_cannot_read_an_export(tmp_path, name):
    assert not exported(tmp_path / name, labelled(1)).stat().st_mode & 0o007


@pytest.mark.parametrize("target", ["out.txt", "out", "s3://key:secret@bucket/out.jsonl"])
def test_an_unknown_destination_is_refused_with_the_choices(target):
    with pytest.raises(UserError, match=r"\.jsonl, \.csv or \.parquet") as raised:
        opened(target)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("name", FILES)
def test_a_path_that_cannot_be_written_is_named(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=f"cannot write .*{name}"):
        opened(tmp_path / "file" / name)
