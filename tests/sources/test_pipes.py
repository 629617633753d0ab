"""Standard input and other pipes."""

import gzip
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from clickflock.errors import UserError
from tests.sources.reading import COMPRESSORS, Reader, lines, replay, text
from tests.support.needs import ROOT

DESCRIPTOR = 700


@contextmanager
def pipe():
    """A path to read, the same every time, and a file to write."""
    reading, writing = os.pipe()
    os.dup2(reading, DESCRIPTOR)
    os.close(reading)
    try:
        yield f"/dev/fd/{DESCRIPTOR}", os.fdopen(writing, "wb")
    finally:
        os.close(DESCRIPTOR)


def piped(data, state=None):
    def write():
        with suppress(BrokenPipeError), writer:
            writer.write(data[:1])
            writer.flush()
            time.sleep(0.03)
            writer.write(data[1:])

    with pipe() as (path, writer):
        threading.Thread(target=write, daemon=True).start()
        return replay(path, state)


@pytest.mark.parametrize("codec", [None, *COMPRESSORS])
def test_a_pipe_is_read_to_its_end_however_it_is_compressed(codec):
    written = lines(20_000)
    assert piped(COMPRESSORS.get(codec, bytes)(text(written) + b"unended")).lines == [*written, b"unended"]


@pytest.mark.parametrize("data", [b"", b"a", b"a\n"])
def test_a_pipe_may_bring_next_to_nothing(data):
    assert piped(data).lines == data.split()


@pytest.mark.parametrize("redirected", [False, True])
def test_a_dash_is_standard_input(tmp_path, redirected):
    (log := tmp_path / "a").write_bytes(gzip.compress(b"one\ntwo\n"))
    command = [sys.executable, "-c", "from tests.sources.reading import replay; print(replay('-').lines)"]
    with log.open("rb") as file:
        given = {"stdin": file} if redirected else {"input": file.read()}
        assert subprocess.check_output(command, cwd=ROOT, **given).strip() == b"[b'one', b'two']"


def test_a_cut_archive_in_a_pipe_keeps_its_lines_and_is_reported():
    written = lines(5000)
    reader = piped(gzip.compress(text(written))[:-2000])
    assert (
        4800 < len(reader.lines) < 5000
        and reader.lines == written[: len(reader.lines)]
        and reader.health.lost
    )


def test_utf_16_in_a_pipe_is_refused_with_the_cause():
    with pytest.raises(UserError, match="UTF-16"):
        piped("one\ntwo\n".encode("utf-16"))


def test_a_quiet_pipe_stays_behind_in_a_replay_and_is_caught_up_when_followed():
    for follow in (False, True):
        with pipe() as (path, writer), writer, Reader(path, follow) as reader:
            writer.write(b"one\nhal")
            writer.flush()
            assert reader.source.poll(1) == [0]
            assert (reader.read(0).more, reader.lines) == (not follow, [b"one"])
            assert reader.source.poll(0) == ([] if follow else [0])


def test_a_named_pipe_is_followed_from_writer_to_writer(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with Reader(fifo, follow=True) as reader:
        for count, line in enumerate([b"one\n", b"two\n"], 1):
            fifo.write_bytes(line)
            reader.expect([b"one", b"two"][:count])
            assert reader.source.poll(0) == []


@pytest.mark.parametrize("count", [3, 60_000])
def test_the_same_log_piped_again_adds_only_its_new_lines_and_another_is_read_whole(count):
    old, new, other = lines(count), lines(3), lines(4)
    first = piped(text(old))
    second = piped(text(old + new), first.saved)
    third = piped(text(other), second.saved)
    assert second.pairs == [(0, line) for line in new]
    assert (third.pairs, third.retired) == ([(1, line) for line in other], {0})
    assert piped(text(other), third.saved).lines == []


def test_a_log_that_only_begins_like_the_last_one_is_never_passed_over_in_silence():
    shared = lines(100)
    other = shared + lines(9)
    assert piped(text(other), piped(text(shared + lines(5))).saved).lines == other
    state = piped(text(shared + lines(60_000))).saved
    with pytest.raises(UserError, match="cannot be read twice"):
        piped(text(shared + lines(60_000)), state)
