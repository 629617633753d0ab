"""Logs in object storage, on a real MinIO."""

import gzip
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from clickflock.errors import UserError
from clickflock.sources.objects import listing, source
from clickflock.storage.bucket import Bucket
from tests.sources.reading import Reader, assert_resumes_anywhere, lines, replay, text
from tests.support.minio import Minio


@pytest.fixture(scope="module")
def minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


class Prefix:
    def __init__(self, minio):
        self.url = minio.new_url()
        self.client = minio.client(self.url)
        self.options = {"settings": {"state": {"storage": minio.options}}, "list_every": 0.02}

    def put(self, name, written):
        self.client.put(name, gzip.compress(text(written)) if name.endswith(".gz") else text(written))
        return written

    def put_all(self, names):
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(self.put, names, [lines(1) for _ in names]))

    def replay(self, state=None, suffix="", **options):
        return replay(self.url + suffix, state, **self.options, **options)

    def follow(self, state=None, **options):
        return Reader(self.url, follow=True, state=state, **self.options, **options)


@pytest.fixture
def prefix(minio):
    return Prefix(minio)


def alb(day, hour, node="a", region="eu-west-1"):
    folder = f"AWSLogs/123456789012/elasticloadbalancing/{region}/2024/03/{day:02}"
    return f"{folder}/123456789012_{region}_app.web_202403{day:02}T{hour:02}05Z_{node}.log.gz"


def test_objects_are_numbered_by_the_hours_in_their_keys_and_retired_when_read(prefix):
    names = [alb(1, 23, region="us-east-1"), alb(2, 0, "a"), alb(2, 0, "b"), alb(2, 1, region="ap-south-1")]
    written = {name: prefix.put(name, lines(2)) for name in reversed(names)}
    prefix.put("AWSLogs/123456789012/ELBAccessLogTestFile", [b"Enable AccessLog for ELB"])
    prefix.put("empty", [])
    reader = prefix.replay()
    assert reader.pairs == [(stream, line) for stream, name in enumerate(names) for line in written[name]]
    assert (reader.retired, reader.health.lag) == ({0, 1, 2, 3}, 0)


def test_a_url_may_name_one_object_or_a_pattern(prefix):
    written = {
        name: prefix.put(name, lines(1)) for name in ["a.log", "a.log.gz", "b1/x.gz", "b2/x.gz", "c/x.gz"]
    }
    assert prefix.replay(suffix="/a.log").lines == written["a.log"]
    assert prefix.replay(suffix="/b*/x.gz").lines == written["b1/x.gz"] + written["b2/x.gz"]
    with pytest.raises(UserError, match="no object matches"):
        prefix.replay(suffix="/d")


def test_a_restore_gives_the_remaining_lines_with_the_same_streams(prefix, monkeypatch):
    monkeypatch.setattr(source, "_BATCH", 3)
    monkeypatch.setattr(source, "_OPEN", 2)
    monkeypatch.setattr(source, "AT_ONCE", 2)
    monkeypatch.setattr(listing, "_MOST", 8)
    written = [prefix.put(f"E1.2024-03-01-{n // 2:02}.{n}{'.gz' * (n % 2)}", lines(2000)) for n in range(12)]
    whole = assert_resumes_anywhere(prefix.url, random.Random(1), 4, chunk_bytes=50_000, **prefix.options)
    assert sorted(whole.pairs) == sorted((n, line) for n, some in enumerate(written) for line in some)


def test_late_deliveries_are_read_once_whatever_their_keys(prefix):
    written = prefix.put("E1.2024-03-09-12.m.gz", lines(3))
    with prefix.follow() as reader:
        for name in ["E1.2024-03-09-12.a.gz", "E1.2024-03-08-13.z.gz", "E1.2023-01-01-00.a.gz", "A.gz"]:
            reader.expect(written := written + prefix.put(name, lines(3)))
        state = reader.state()
    late = prefix.put("E1.2024-03-09-11.a.gz", lines(3))
    assert prefix.replay(state).lines == late


def test_an_object_that_is_stored_again_adds_only_what_is_new(prefix):
    old = prefix.put("access.log", [b"#Fields: a b", *lines(2000)])
    first = prefix.replay()
    prefix.put("access.log", old + (new := lines(3)))
    second = prefix.replay(first.saved)
    assert second.lines == new and second.headers[1].startswith(b"#Fields: a b\n")
    other = prefix.put("access.log", lines(3000))
    assert prefix.replay(second.saved).lines == other


def test_the_record_stays_small_and_exact_as_objects_pile_up(prefix, monkeypatch):
    monkeypatch.setattr(listing, "_UPLOAD", 0.2)
    state = None
    for day in range(1, 5):
        written = prefix.put_all([alb(day, hour) for hour in range(10)])
        reader = prefix.replay(state)
        assert [[line] for line in reader.lines] == written
        state = reader.saved
        time.sleep(0.3)
    assert len(state["parts"][prefix.url]["ledger"]["read"]) <= 20
    assert prefix.replay(state).lines == []


def test_most_listings_skip_all_but_the_last_days_and_still_find_new_lanes(prefix, monkeypatch):
    monkeypatch.setattr(listing, "_PAGE", 1)
    written = prefix.put_all([alb(day, hour) for day in range(1, 29) for hour in range(4)])
    written, seen, scan = [line for [line] in written], [], Bucket.scan

    def watched(self, after):
        for entry in scan(self, after):
            seen.append(entry.name)
            yield entry

    with prefix.follow() as reader:
        monkeypatch.setattr(Bucket, "scan", watched)
        written += prefix.put(alb(27, 23), lines(1)) + prefix.put(alb(28, 1, region="us-east-1"), lines(1))
        reader.expect(written)
        assert len(set(seen)) <= 1 + 3 * 4 + 2
        written += prefix.put(alb(3, 9), lines(1))
        state = reader.state()
    assert prefix.replay(state).lines == written[-1:]


def test_from_the_end_passes_over_what_is_there(prefix):
    prefix.put("old.gz", lines(3))
    with prefix.follow(start="end") as reader:
        reader.expect(prefix.put("new.gz", lines(3)))


def test_a_cut_or_deleted_object_is_reported_and_stops_no_other(prefix, monkeypatch):
    monkeypatch.setattr(source, "AT_ONCE", 1)
    kept = lines(5)
    prefix.client.put("a.gz", gzip.compress(text(kept))[:-4])
    prefix.put("b", [b"gone"])
    last = prefix.put("c", lines(1))
    with Reader(prefix.url, **prefix.options) as reader:
        prefix.client.delete("b")
        assert (reader.drain().lines, reader.health.lost) == (kept + last, 1 + 5)


def test_an_outage_is_a_fault_and_loses_nothing(tmp_path):
    with Minio(tmp_path) as minio:
        prefix = Prefix(minio)
        written = prefix.put("large.log", lines(60_000, 500))
        with prefix.follow() as reader:
            reader.until(lambda: reader.pairs)
            minio.stop()
            reader.until(lambda: reader.health.fault, 60)
            assert reader.health.lag and "testsecret" not in reader.health.fault
            with pytest.raises(UserError, match="cannot list"):
                prefix.replay()
            minio.start()
            reader.expect(written + prefix.put("later.log", lines(2)))
            assert (reader.health.fault, reader.health.lost) == (None, 0)
