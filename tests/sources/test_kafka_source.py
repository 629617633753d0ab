"""A topic as a source, with either client library."""

import random
import secrets
import signal
import time

import confluent_kafka
import pytest
from confluent_kafka.admin import AdminClient, NewPartitions

from clickflock.errors import UserError
from clickflock.sources.kafka import fetcher, source
from clickflock.sources.kafka.client import Address, Partition
from tests.sources.reading import Reader, assert_resumes_anywhere, lines, replay
from tests.support.kafka import Noida
from tests.support.needs import eventually, free_port


@pytest.fixture
def kafka(client, monkeypatch):
    monkeypatch.setattr(source, "_WATCH_EVERY", 0.2)
    return {"kafka": {"client": client, "group": secrets.token_hex(4), "timeout": 30}}


@pytest.fixture
def impatient(kafka):
    """For tests that wait for the timeout. Others must not meet it on a busy machine."""
    return {"kafka": kafka["kafka"] | {"timeout": 2}}


def test_each_partition_is_a_stream_and_a_record_may_hold_any_number_of_lines(broker, kafka, tmp_path):
    url = broker.new_topic(3)
    broker.send(url, [b"one", None, b"", b"two\nthree\n"], 2)
    broker.send(url, [b"\xff"], 0)
    (tmp_path / "a").write_bytes(b"file\n")
    pairs = replay([tmp_path / "a", url], settings=kafka).pairs
    assert pairs == [(0, b"file"), (1, b"\xff"), (3, b"one"), (3, b"two"), (3, b"three")]


def test_every_codec_is_read(broker, mock_cluster, kafka):
    for server in broker, mock_cluster:
        url, written = server.new_topic(), []
        for codec in ["none", "gzip", "snappy", "lz4", "zstd"]:
            producer = confluent_kafka.Producer(
                {"bootstrap.servers": server.address, "compression.type": codec}
            )
            for line in lines(50):
                producer.produce(Address.of(url).topic, line + b" " * 99, partition=1)
                written.append(line + b" " * 99)
            assert producer.flush(60) == 0
        assert replay(url, settings=kafka).lines == written


def test_a_replay_ends_at_the_offsets_that_it_began_with_and_the_next_goes_on(broker, kafka, monkeypatch):
    url, old, new = broker.new_topic(1), lines(10), lines(10)
    broker.send(url, old)
    run = fetcher.Fetcher.run

    def run_late(self, stopping):
        eventually(lambda: self._lanes)
        broker.send(url, new)
        run(self, stopping)

    with monkeypatch.context() as patch:
        patch.setattr(fetcher.Fetcher, "run", run_late)
        first = replay(url, settings=kafka)
    assert (first.lines, replay(url, first.saved, settings=kafka).lines) == (old, new)


def test_a_restore_gives_the_remaining_lines_with_the_same_streams(broker, kafka):
    url, written = broker.new_topic(4), lines(30_000)
    broker.send(url, written)
    whole = assert_resumes_anywhere(url, random.Random(1), 2, settings=kafka, chunk_bytes=1)
    assert sorted(whole.pairs) == sorted((index % 4, line) for index, line in enumerate(written))


def test_a_partition_that_waits_its_turn_is_buffered_up_to_a_bound(broker, kafka, monkeypatch):
    monkeypatch.setattr(fetcher, "_BUFFER", 1)
    url, written = broker.new_topic(2), lines(20_000, 1000)
    broker.send(url, written)
    queued, queue = [], fetcher.Fetcher._queue
    monkeypatch.setattr(
        fetcher.Fetcher, "_queue", lambda *given: (queued.append(given[1].size), queue(*given))
    )
    assert replay(url, settings=kafka).lines == written[::2] + written[1::2]
    assert max(queued) < 6 << 20


def test_following_sees_new_records_and_new_partitions_and_commits_only_what_is_stored(broker, kafka):
    url, first, second = broker.new_topic(1), lines(3), lines(3)
    partition = Partition(Address.of(url).topic, 0)
    admin = AdminClient({"bootstrap.servers": broker.address})
    with Reader(url, follow=True, settings=kafka) as reader:
        assert reader.source.poll(0) == []
        broker.send(url, first)
        reader.expect(first)
        state = reader.state()
        admin.create_partitions([NewPartitions(partition.topic, 2)])[partition.topic].result()
        broker.send(url, second)
        reader.expect(first + second)
        assert {stream for stream, _ in reader.pairs} == {0, 1} and reader.health.lag == 0
        reader.source.committed(state)
        eventually(lambda: broker.committed(kafka["kafka"]["group"], partition) == 3)
    assert len(replay(url, settings=kafka).lines) == 6  # the group has no say


def test_from_applies_to_a_new_state_only(broker, kafka):
    url = broker.new_topic(2)
    producer = confluent_kafka.Producer({"bootstrap.servers": broker.address})
    for value, seconds, number in [(b"old", 900, 0), (b"recent", 60, 0), (b"old", 900, 1)]:
        producer.produce(
            Address.of(url).topic, value, partition=number, timestamp=int(time.time() - seconds) * 1000
        )
        producer.flush(60)
    assert replay(url, settings=kafka, start="5m").lines == [b"recent"]
    at_end = replay(url, settings=kafka, start="end")
    broker.send(url, [b"new"])
    assert (at_end.lines, replay(url, at_end.saved, settings=kafka, start="end").lines) == ([], [b"new"])


def test_records_that_expired_are_counted(broker, kafka):
    url, written = broker.new_topic(1), lines(12)
    broker.send(url, written[:2])
    first = replay(url, settings=kafka)
    broker.send(url, written[2:7])
    broker.send(url, written[7:])
    admin = AdminClient({"bootstrap.servers": broker.address})
    [deleted] = admin.delete_records([confluent_kafka.TopicPartition(Address.of(url).topic, 0, 7)]).values()
    deleted.result()
    second = replay(url, first.saved, settings=kafka)
    assert (second.lines, second.health.lost) == (written[7:], 5)


def test_a_topic_that_was_made_anew_is_read_from_its_start(broker, kafka):
    url = broker.new_topic(1)
    broker.send(url, written := lines(2))
    state = replay(url, settings=kafka).saved
    state["parts"][f"kafka:{Address.of(url).topic}"]["partitions"][0][2] = 50
    assert replay(url, state, settings=kafka).lines == written


def test_a_replay_names_a_missing_topic_or_broker(broker, kafka, impatient):
    with pytest.raises(UserError, match="has no topic absent"):
        Reader(f"kafka://{broker.address}/absent", settings=kafka)
    with pytest.raises(UserError, match=r"(?i)refused"):
        Reader(f"kafka://127.0.0.1:{free_port()}/topic", settings=impatient)


def test_an_outage_is_a_fault_that_passes_with_nothing_lost(tmp_path, impatient):
    with Noida(tmp_path) as broker:
        url, before, after = broker.new_topic(2), lines(50), lines(50)
        broker.send(url, before)
        with Reader(url, follow=True, settings=impatient) as reader:
            reader.expect(before)
            broker.stop(signal.SIGINT)
            reader.until(lambda: reader.health.fault)
            with Reader(url, follow=True, settings=impatient, state=reader.state()) as restarted:
                assert restarted.health.fault and restarted.state() == reader.state()
                broker.start()
                broker.send(url, after)
                restarted.expect(after)
            reader.expect(before + after)
            reader.until(lambda: not reader.health.fault)
