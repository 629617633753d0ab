"""Following files while they are written and rotated."""

import gzip
import shutil

import pytest

from clickflock.sources.files import source
from tests.sources.reading import COMPRESSORS, Reader, age, append, compress, lines, text


@pytest.fixture
def log(tmp_path):
    return tmp_path / "access.log"


def rotated(log, suffix):
    return log.with_name(f"{log.name}{suffix}")


def state_after(log, written):
    log.write_bytes(text(written))
    with Reader(log, follow=True) as reader:
        reader.expect(written)
        return reader.state()


def test_a_new_line_is_there_on_the_next_poll_and_half_a_line_is_held(log):
    log.write_bytes(b"one\ntw")
    with Reader(log, follow=True) as reader:
        assert reader.drain().lines == [b"one"]
        append(log, b"o\nthr")
        assert reader.drain().lines == [b"one", b"two"]
        age(log, 1000)
        reader.expect([b"one", b"two"])


@pytest.mark.parametrize("spec", ["later/access.log", "later/*.log", "later", "*/access.log"])
def test_a_path_that_is_missing_is_waited_for(tmp_path, spec):
    with Reader(tmp_path / spec, follow=True, start="end") as reader:
        reader.idle(0.05)
        (tmp_path / "later").mkdir()
        (tmp_path / "later" / "access.log").write_bytes(b"one\n")
        reader.expect([b"one"])


@pytest.mark.parametrize("target", ["access.log.1", "anything", "old/access.log"])
def test_a_renamed_file_is_read_for_as_long_as_it_is_written_to(tmp_path, log, target):
    (tmp_path / "old").mkdir()
    log.write_bytes(b"one\n")
    with Reader(log, follow=True) as reader:
        reader.expect([b"one"])
        log.rename(tmp_path / target)
        log.write_bytes(b"new\n")
        reader.expect([b"one", b"new"])
        append(tmp_path / target, b"late\n")
        reader.expect([b"one", b"new", b"late"])
    assert reader.pairs == [(0, b"one"), (1, b"new"), (0, b"late")]


def test_a_deleted_file_is_finished_and_then_retired(log, monkeypatch):
    monkeypatch.setattr(source, "GRACE", 0.5)
    log.write_bytes(b"one\n")
    with Reader(log, follow=True) as reader, log.open("ab", 0) as writer:
        log.unlink()
        reader.expect([b"one"])
        writer.write(b"two\n")
        reader.until(lambda: reader.retired == {0})
        assert (reader.lines, reader.health.lost) == ([b"one", b"two"], 0)


def test_the_unended_last_line_of_a_rotated_file_comes_once_that_has_settled(log):
    log.write_bytes(b"one\nunended")
    with Reader(log, follow=True) as reader:
        log.rename(rotated(log, ".1"))
        log.touch()
        reader.expect([b"one"])
        age(rotated(log, ".1"), 10)
        reader.expect([b"one", b"unended"])


def test_a_truncation_is_noticed_though_the_file_has_grown_past_the_offset(log):
    old, unread, new = lines(100), lines(10), lines(300)
    log.write_bytes(text(old))
    with Reader(log, follow=True) as reader:
        reader.expect(old)
        append(log, text(unread))
        shutil.copy(log, rotated(log, ".1"))
        log.write_bytes(text(new))
        reader.expect(old + unread + new)


def test_a_writer_that_does_not_append_leaves_a_hole_that_is_skipped(log):
    old, new = lines(5000), lines(3)
    with log.open("wb", 0) as writer, Reader(log, follow=True) as reader:
        writer.write(text(old))
        reader.expect(old)
        shutil.copy(log, rotated(log, ".1"))
        log.write_bytes(b"")
        writer.write(text(new))
        reader.expect(old + new)
        compress(log.rename(rotated(log, ".2")))
        reader.expect(old + new)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_copy_that_lacks_the_last_lines_that_were_read_is_not_read_again(log, pack):
    copied, between, new = lines(100), lines(2), lines(2)
    state = state_after(log, copied + between)
    rotated(log, ".1").write_bytes(pack(text(copied)))
    log.write_bytes(text(new))
    with Reader(log, follow=True, state=state) as reader:
        reader.expect(new)


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_an_archive_that_is_still_being_made_of_a_log_is_not_read(log, codec):
    written = lines(20_000)
    log.write_bytes(text(written))
    packed = COMPRESSORS[codec](text(written))
    with Reader(f"{log}*", follow=True) as reader:
        reader.expect(written)
        log.rename(rotated(log, ".1"))
        for part in (packed[:1], packed[1:300], packed[300:500_000], packed[500_000:]):
            append(rotated(log, f".1.{codec}"), part)
            reader.idle(0.05)
        rotated(log, ".1").unlink()
        reader.expect(written)
        assert reader.health.lost == 0


def test_a_log_that_its_writer_compresses_as_it_goes_is_followed(log):
    written = []
    with Reader(log, follow=True) as reader:
        for _ in range(3):
            packed = gzip.compress(text(more := lines(40)))
            append(log, packed[:700])
            reader.idle(0.05)
            append(log, packed[700:])
            reader.expect(written := written + more)
        assert (reader.health.lost, {stream for stream, _ in reader.pairs}) == (0, {0})


@pytest.mark.parametrize("spec", ["access.log", "*.log"])
@pytest.mark.parametrize(
    "names",
    [
        ["access.log.2.gz", "access.log.1"],
        ["access.log-20240101.gz", "access.log-20240102.gz"],
        ["access-2024-01-01T00-00-00.000.log.gz", "access-2024-01-02T00-00-00.000.log.gz"],
        ["anything", "access.log.1"],
    ],
)
def test_what_was_rotated_while_down_is_read_but_older_rotations_are_not(tmp_path, log, spec, names):
    rotated(log, ".8").write_bytes(text(lines(5)))
    log.write_bytes(text(lines(5)))
    with Reader(tmp_path / spec, follow=True) as reader:
        assert len(reader.drain().lines) == 5
        state = reader.state()
    compress(rotated(log, ".8").rename(rotated(log, ".9")))
    generations = [lines(3) for _ in range(3)]
    for name, written in zip([*names, "access.log"], generations, strict=True):
        append(log, text(written))
        log.rename(tmp_path / name.removesuffix(".gz"))
        if name.endswith(".gz"):
            compress(tmp_path / name.removesuffix(".gz"))
    (tmp_path / "error.txt").write_bytes(b"not asked for\n")
    with Reader(tmp_path / spec, follow=True, state=state) as reader:
        reader.idle()
    assert reader.pairs == [(stream, line) for stream, written in enumerate(generations) for line in written]


def test_rotations_beside_the_target_of_a_link_are_found(tmp_path, log):
    (tmp_path / "links").mkdir()
    (link := tmp_path / "links" / "pod.log").symlink_to(log)
    state = state_after(link, [b"one"])
    append(log, b"two\n")
    compress(log.rename(rotated(log, ".20240101-120000")))
    log.write_bytes(b"three\n")
    with Reader(link, follow=True, state=state) as reader:
        reader.expect([b"two", b"three"])


def test_two_live_logs_whose_first_lines_are_equal_are_both_read_in_full(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(b"health check\n")
    with Reader(tmp_path, follow=True) as reader:
        reader.idle()
        append(tmp_path / "b", b"b\n")
        reader.idle()
        append(tmp_path / "a", b"a\n")
        reader.expect([b"health check", b"health check", b"a", b"b"])


def test_from_the_end_gives_new_lines_and_the_header_even_after_a_restart(log):
    filler = text(lines(2000))
    log.write_bytes(b"\xef\xbb\xbf#Fields: a b\n" + filler + b"#Fields: b a\n" + filler + b"ha")
    with Reader(log, follow=True, start="end") as reader:
        state = reader.state()
    append(log, b"lf\n")
    with Reader(log, follow=True, start="end", state=state) as reader:
        reader.expect([b"half"])
    assert reader.headers[0].startswith(b"#Fields: a b\nline") and reader.headers[0].endswith(
        b"\n#Fields: b a\n"
    )


def test_a_file_that_cannot_be_read_as_text_does_not_stop_a_running_daemon(tmp_path):
    with Reader(tmp_path, follow=True) as reader:
        (tmp_path / "a").write_text("one\n", "utf-16")
        (tmp_path / "b").write_text("two\n")
        reader.until(lambda: reader.health.lost)
        reader.expect([b"two"])
        assert (reader.health.lost, reader.health.fault) == (10, None)


def test_a_path_that_cannot_be_opened_is_a_fault_until_it_can(log):
    with Reader(log, follow=True) as reader:
        log.symlink_to(log)
        reader.until(lambda: reader.health.fault)
        log.unlink()
        log.write_bytes(b"one\n")
        reader.expect([b"one"])
        assert reader.health.fault is None
