"""What a file's bytes turn into."""

import gzip
import random
import tracemalloc
import unicodedata
import zlib

import pytest
from isal import igzip

from clickflock.batches import MAX_LINE
from clickflock.errors import UserError
from tests.sources.reading import COMPRESSORS, Reader, append, lines, replay, text

SIZES = [1, 1000, 1 << 20]


@pytest.fixture
def log(tmp_path):
    return tmp_path / "access.log"


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("codec", [None, *COMPRESSORS])
def test_lines_do_not_depend_on_compression_or_chunk_size(log, codec, size):
    written = lines(3000)
    log.write_bytes(COMPRESSORS.get(codec, bytes)(text(written)))
    assert replay(log, chunk_bytes=size).lines == written


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_an_archive_may_have_several_members_and_padding(log, codec):
    written = lines(500)
    data, pack = text(written), COMPRESSORS[codec]
    log.write_bytes(pack(data[:1001]) + pack(b"") + pack(data[1001:]) + bytes(512))
    reader = replay(log)
    assert (reader.lines, reader.health.lost) == (written, 0)


def test_a_first_chunk_is_small_and_the_lag_falls_to_zero(log):
    log.write_bytes(text(lines(50_000)))
    with Reader(log) as reader:
        lags, sizes = [reader.health.lag], []
        while reader.source.poll(0):
            sizes.append(len(reader.read(0).data))
            lags.append(reader.health.lag)
    assert sizes[0] <= 32 << 10 < 1_000_000 < sizes[1]
    assert lags == [log.stat().st_size - sum(sizes[:count]) for count in range(len(lags))]


def test_more_is_true_exactly_while_whole_lines_are_left(log):
    log.write_bytes(text(lines(3)) + b"half")
    with Reader(log, follow=True, chunk_bytes=1) as reader:
        assert [reader.read(0).more for _ in range(3)] == [True, True, False]


@pytest.mark.parametrize("size", SIZES)
def test_a_bom_and_runs_of_nuls_are_skipped(log, size):
    log.write_bytes(
        b"\xef\xbb\xbfone\r\n" + bytes(3) + b"two\ntorn" + bytes(300_000) + b"three\nfo\0ur\n" + bytes(9)
    )
    reader = replay(log, chunk_bytes=size)
    assert (reader.lines, reader.too_long) == ([b"one\r", b"two", b"torn", b"three", b"fo\0ur"], 0)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("ends", [[b"\r"], [b"\r", b"\n", b"\r\n"]])
def test_a_line_may_end_with_cr_alone(log, size, ends):
    rng, written = random.Random(0), lines(3000)
    log.write_bytes(b"".join(line + rng.choice(ends) for line in written))
    first = replay(log, chunk_bytes=size)
    assert [line.rstrip(b"\r") for line in first.lines] == written
    assert replay(log, first.saved).lines == []


@pytest.mark.parametrize("word", ["café", "йод", "Việt", "한글", "ページ"])
def test_accents_are_joined_to_their_letters_and_other_bytes_kept(log, word):
    log.write_bytes(unicodedata.normalize("NFD", word).encode() + b" \xff\n\xcc\n")
    assert replay(log).lines == [word.encode() + b" \xff", b"\xcc"]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("end", [b"\nlast\n", b""])
def test_a_line_that_is_too_long_counts_once_and_harms_no_other(log, size, end):
    longest = b"y" * MAX_LINE + b"\r"
    log.write_bytes(b"x" * 200_000 + b"\n" + longest + b"\nshort\n" + b"x" * 3_000_000 + end)
    reader = replay(log, chunk_bytes=size)
    assert [line for line in reader.lines if line[0] != ord("x")] == [longest, b"short", *end.split()]
    assert reader.too_long + sum(len(line) > MAX_LINE + 1 for line in reader.lines) == 2


def test_a_line_of_a_gigabyte_takes_a_few_megabytes(log):
    log.write_bytes(
        gzip.compress(b"first\n") + igzip.compress(b"x" * (1 << 24)) * 64 + gzip.compress(b"\nlast\n")
    )
    tracemalloc.start()
    reader = replay(log)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (reader.lines, reader.too_long) == ([b"first", b"last"], 1)
    assert peak < 16 << 20


@pytest.mark.parametrize("before", [[], [b"one", b"two"]])
@pytest.mark.parametrize("rest", [b"\n", b" and its rest\n"])
def test_a_replay_gives_a_last_line_without_a_newline_once(log, before, rest):
    log.write_bytes(text(before) + b"unended")
    first = replay(log)
    again = replay(log, first.saved)
    append(log, rest + b"next\n")
    assert (first.lines, again.lines) == ([*before, b"unended"], [])
    assert replay(log, again.saved).lines == [b"next"]


def test_a_cut_archive_keeps_its_whole_lines_and_the_rest_comes_when_it_is_mended(log):
    written = lines(20_000)
    packed = gzip.compress(text(written))
    log.write_bytes(packed[:400_000])
    whole = zlib.decompressobj(31).decompress(packed[:400_000]).count(b"\n")
    first = replay(log)
    assert first.lines == written[:whole] and first.health.lost
    log.write_bytes(packed)
    second = replay(log, first.saved)
    assert (second.lines, second.health.lost) == (written[whole:], 0)


@pytest.mark.parametrize("codec", COMPRESSORS)
@pytest.mark.parametrize("size", [1000, 1 << 20])
def test_rubbish_after_an_archive_costs_no_line_and_is_reported(log, codec, size):
    written = lines(5000)
    log.write_bytes(COMPRESSORS[codec](text(written)) + b"rubbish" * 9)
    reader = replay(log, chunk_bytes=size)
    assert reader.lines == written and reader.health.lost


def test_a_wrong_checksum_costs_no_line_and_is_reported(log):
    written = lines(5000)
    log.write_bytes(gzip.compress(text(written))[:-8] + b"\1" * 8)
    reader = replay(log)
    assert reader.lines == written and reader.health.lost


@pytest.mark.parametrize("codec", COMPRESSORS)
def test_damage_anywhere_gives_the_same_lines_at_any_chunk_size(tmp_path, codec):
    rng, written = random.Random(1), lines(2500)
    parts = [COMPRESSORS[codec](text(written[start : start + 500])) for start in range(0, 2500, 500)]
    for trial in range(3):
        packed = bytearray(b"".join(parts))
        place = rng.randrange(len(parts[0]) + len(parts[1]), len(packed) - 100)
        packed[place : place + 50] = b"\xff" * 50
        (log := tmp_path / f"{trial}.log").write_bytes(packed)
        small, large = replay(log, chunk_bytes=999), replay(log)
        assert small.lines == large.lines and large.lines[:1000] == written[:1000]


def test_an_archive_that_is_damaged_from_its_start_is_reported_and_stops_no_other(tmp_path):
    (tmp_path / "a.gz").write_bytes(b"\x1f\x8b" + b"\xff" * 99)
    (tmp_path / "b").write_bytes(b"fine\n")
    reader = replay(tmp_path)
    assert (reader.lines, reader.health.lost) == ([b"fine"], 101)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("one\ntwo\n".encode("utf-16"), "UTF-16"),
        (b"\xfe\xff" + "one\n".encode("utf-16-be"), "UTF-16"),
        (b"PK\3\4....", "zip"),
        (b"access.log".ljust(257, b"\0") + b"ustar\0\none\n", "tar"),
    ],
)
@pytest.mark.parametrize("follow", [False, True])
def test_a_file_that_is_not_plain_lines_is_refused_with_the_cause(log, data, cause, follow):
    log.write_bytes(data)
    with pytest.raises(UserError, match=f"access.log.*{cause}"):
        Reader(log, follow)
