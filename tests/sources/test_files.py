"""Which files are read, in what order, and what a second run adds."""

import gzip
import os
import random
import shutil
from pathlib import Path

import pytest

from clickflock.errors import UserError
from tests.sources.reading import (
    COMPRESSORS,
    Reader,
    age,
    append,
    assert_resumes_anywhere,
    compress,
    lines,
    replay,
    text,
)


@pytest.mark.parametrize(
    "names",
    [
        ["access.log.10.gz", "access.log.2.gz", "access.log.1", "access.log"],
        ["access.log-20231231.gz", "access.log-20240101", "access.log"],
        ["access-2024-01-01T23-00-00.000.log.gz", "access-2024-01-02T01-00-00.000-size.log", "access.log"],
        ["part2.log", "part10.log"],
    ],
)
def test_streams_of_a_glob_are_numbered_oldest_first(tmp_path, names):
    for name in names:
        (tmp_path / name).write_text(f"{name}\n")
    assert replay(tmp_path / "*").pairs == list(enumerate(name.encode() for name in names))


def test_streams_are_numbered_in_the_order_of_the_arguments(tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(f"{name}\n")
    assert replay([tmp_path / name for name in "cabc"]).pairs == [(0, b"c"), (1, b"a"), (2, b"b")]


def test_a_folder_stands_for_all_in_it_but_hidden_files_and_our_own(tmp_path):
    folder = tmp_path / "logs [old]"
    for name in ["a", "deep/er/b", ".hidden", ".git/c", "state/snapshot", "out.jsonl"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{name}\n")
    own = {"state": {"url": str(folder / "state")}, "export": {"sessions": str(folder / "out.jsonl")}}
    assert replay(folder, settings=own).lines == [b"a", b"deep/er/b"]
    assert replay(folder / "a").lines == [b"a"]
    assert replay(tmp_path / "**" / "b").lines == [b"deep/er/b"]


@pytest.mark.parametrize("spec", ["missing.log", "*.log", "no/folder/*"])
def test_a_replay_of_nothing_is_an_error(tmp_path, spec):
    with pytest.raises(UserError, match="no file matches"):
        Reader(tmp_path / spec)


@pytest.mark.parametrize(
    "url",
    ["https://me:secret@host/a", "kafka://me:secret@host:1/a", "s3://me:secret@b/a.gz", "s3://b/*?secret"],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    with pytest.raises(UserError) as refusal:
        Reader(url)
    assert "secret" not in str(refusal.value)


def test_a_restore_gives_the_remaining_lines_with_the_same_streams(tmp_path):
    for number, codec in enumerate([None, None, *COMPRESSORS]):
        (tmp_path / f"{number}.log").write_bytes(COMPRESSORS.get(codec, bytes)(text(lines(1500))))
    assert_resumes_anywhere(tmp_path, random.Random(1), chunk_bytes=9000)


def test_a_name_that_is_not_utf_8_is_read_and_can_be_shown(tmp_path):
    (log := tmp_path / os.fsdecode(b"a\xff.log")).write_bytes(b"one\n")
    reader = replay(log)
    assert (reader.lines, reader.health.name) == ([b"one"], str(tmp_path / "a?.log"))


def test_the_state_holds_no_text_of_the_log(tmp_path):
    (tmp_path / "a").write_bytes(b"203.0.113.7 one\n203.0.113.7 half")
    with Reader(tmp_path / "a", follow=True) as reader:
        assert "203.0.113" not in repr(reader.drain().state())


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_a_second_replay_adds_only_new_lines_after_any_rotation(tmp_path, codec):
    log, (old, late, new) = tmp_path / "access.log", (lines(900), lines(9), lines(9))
    log.write_bytes(text(old))
    first = replay(tmp_path / "*")
    append(log, text(late))
    compress(log.rename(tmp_path / "access.log.1"), codec)
    log.write_bytes(text(new))
    second = replay(tmp_path / "*", first.saved)
    assert second.pairs == [(0, line) for line in late] + [(1, line) for line in new]
    assert replay(tmp_path / "*", second.saved).lines == []


def test_an_archive_of_what_was_read_has_nothing_to_read_or_to_lose(tmp_path):
    (log := tmp_path / "access.log").write_bytes(text(lines(9)))
    state = replay(log).saved
    compress(log)
    with Reader(tmp_path, state=state) as reader:
        assert (reader.source.poll(0), reader.health.lag) == ([], 0)


def test_a_log_that_comes_back_after_it_was_retired_goes_on_as_a_new_stream_with_its_header(tmp_path):
    (tmp_path / "a").write_bytes(b"time,page\n1,/a\n")
    (tmp_path / "b").write_bytes(b"other\n")
    between = replay(tmp_path / "b", replay(tmp_path / "a").saved)
    append(tmp_path / "a", b"2,/b\n")
    back = replay(tmp_path / "a", between.saved)
    assert (between.retired, back.pairs) == ({0}, [(2, b"2,/b")])
    assert back.headers[2].startswith(b"time,page\n")


@pytest.mark.parametrize("count", [1, 10, 3000])
@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("order", ["ab", "ba"])
class TestFilesThatBeginAlike:
    def both(self, folder, order, together):
        paths = [folder / name for name in order]
        for path in paths:
            age(path, 10)
        if together:
            return replay(paths).lines
        first = replay(paths[0])
        return first.lines + replay(paths[1], first.saved).lines

    def test_are_both_read_if_they_go_on_differently(self, tmp_path, count, together, pack, order):
        shared, a, b = lines(count), lines(5), lines(2)
        (tmp_path / "a").write_bytes(text(shared + a))
        (tmp_path / "b").write_bytes(pack(text(shared + b)))
        assert sorted(self.both(tmp_path, order, together)) == sorted(shared + a + shared + b)

    @pytest.mark.parametrize("further", [0, 7])
    def test_are_read_once_if_one_is_a_copy(self, tmp_path, count, together, pack, order, further):
        written = lines(count + further)
        (tmp_path / "a").write_bytes(text(written))
        (tmp_path / "b").write_bytes(pack(text(written[:count])))
        assert self.both(tmp_path, order, together) == written


def test_a_new_file_does_not_inherit_the_offset_of_its_inode(tmp_path):
    log, start = tmp_path / "access.log", [b"#Version: 1.0", *lines(100)]
    log.write_bytes(text(start + lines(100)))
    first, new = replay(log), start + lines(200)
    log.write_bytes(text(new))
    assert replay(log, first.saved).pairs == [(1, line) for line in new]


def test_equal_lines_are_all_read(tmp_path):
    (log := tmp_path / "a").write_bytes(b"same\n" * 3000)
    first = replay(log)
    append(log, b"same\n" * 2)
    assert (len(first.lines), len(replay(log, first.saved).lines)) == (3000, 2)


def test_logs_that_moved_to_another_disk_are_known(tmp_path):
    (tmp_path / "here").mkdir()
    for name in "ab":
        (tmp_path / "here" / name).write_bytes(text(lines(50)))
    first = replay(tmp_path / "here")
    shutil.copytree(tmp_path / "here", tmp_path / "there")
    shutil.rmtree(tmp_path / "here")
    append(tmp_path / "there" / "b", b"new\n")
    assert replay(tmp_path / "there", first.saved).pairs == [(1, b"new")]


def descriptors():
    return len(list(Path("/dev/fd").iterdir()))


def test_thousands_of_files_take_a_bounded_number_of_descriptors(tmp_path):
    for number in range(2000):
        (tmp_path / f"{number}.csv.gz").write_bytes(gzip.compress(text([b"time,page", *lines(3)])))
    before, most = descriptors(), 0
    with Reader(tmp_path, chunk_bytes=100) as reader:
        while behind := reader.source.poll(0):
            for stream in behind:
                reader.read(stream)
            most = max(most, descriptors())
    assert len(reader.lines) == 8000 and most <= before + 260
    assert descriptors() <= before


def test_unread_lines_of_a_deleted_file_are_reported_as_lost(tmp_path):
    (tmp_path / "a").write_bytes(text(lines(100)))
    (tmp_path / "b").write_bytes(b"b\n")
    with Reader(tmp_path, chunk_bytes=1000) as reader:
        unread = (tmp_path / "a").stat().st_size - len(reader.read(0).data)
        state = reader.state()
    (tmp_path / "a").unlink()
    assert replay(tmp_path, state).health.lost == unread


def test_from_a_duration_passes_over_files_that_ended_before(tmp_path):
    for name, seconds in [("access.log.2.gz", 90_000), ("access.log.1", 9000), ("access.log", 60)]:
        (tmp_path / name).write_bytes((gzip.compress if "gz" in name else bytes)(f"{name}\n".encode()))
        age(tmp_path / name, seconds)
    first = replay(tmp_path, start="1h")
    (tmp_path / "access.log.2.gz").rename(tmp_path / "access.log.3.gz")
    compress((tmp_path / "access.log.1").rename(tmp_path / "access.log.2"))
    assert (first.lines, replay(tmp_path, first.saved, start="1h").lines) == ([b"access.log"], [])
