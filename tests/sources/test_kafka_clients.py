"""One suite for both client libraries."""

import random
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import confluent_kafka
import pytest

from clickflock.sources.kafka.client import Address, KafkaFault, OutOfRange, Partition
from tests.support.kafka import CLIENTS, Noida
from tests.support.needs import eventually


def new_partitions(broker, count=4):
    url = broker.new_topic(count)
    return url, [Partition(Address.of(url).topic, number) for number in range(count)]


def fetch(consumer, count):
    """(partition number, offset, value) of at least so many records."""
    records = []

    def poll():
        for fetched in consumer.poll(0.05):
            pairs = zip(fetched.offsets, fetched.values, strict=True)
            records.extend((fetched.partition.number, *pair) for pair in pairs)
        return len(records) >= count

    eventually(poll, every=0)
    return sorted(records)


def test_records_go_to_the_partition_given_and_come_back_raw(broker, client):
    _, (first, second) = new_partitions(broker, 2)
    with closing(broker.cluster(client).producer()) as producer:
        for value, number in [(b"\xff\0", 1), (None, 1), (b"a", 0)]:
            producer.send(first.topic, value, b"key", number)
        producer.flush(60)
    with closing(broker.cluster(client).consumer()) as consumer:
        consumer.assign({second: 0})
        assert fetch(consumer, 2) == [(1, 0, b"\xff\0"), (1, 1, None)]
        consumer.assign({first: 0})
        assert fetch(consumer, 1) == [(0, 0, b"a")]
        assert consumer.bounds([first, second]) == {first: range(1), second: range(2)}
        assert consumer.ends([second]) == {second: 2}


def test_large_batches_come_back_as_sent_from_any_offset(broker, client):
    _, [partition] = new_partitions(broker, 1)
    rng = random.Random(1)
    values = [
        rng.choice([None, b"", rng.randbytes(63), rng.randbytes(64), rng.randbytes(9000)]) for _ in range(400)
    ]
    producer = confluent_kafka.Producer({"bootstrap.servers": broker.address, "linger.ms": 200})
    for value in values:
        key, headers = rng.choice([None, b"", b"k" * 200]), rng.choice([None, {"name": b"value"}])
        stamp = int(time.time() * 1000) + rng.randrange(-99_999, 99_999)
        producer.produce(partition.topic, value, key, headers=headers, timestamp=stamp)
    assert producer.flush(60) == 0
    with closing(broker.cluster(client).consumer()) as consumer:
        for first in 0, 137, 399:
            consumer.assign({partition: first})
            assert fetch(consumer, 400 - first) == [(0, *pair) for pair in enumerate(values)][first:]


def test_both_libraries_put_a_key_in_the_same_partition(broker):
    url, [first, *_] = new_partitions(broker)
    for client in CLIENTS:
        with closing(broker.cluster(client).producer()) as producer:
            for key in range(20):
                producer.send(first.topic, b"%d" % key, b"%d" % key)
            producer.flush(60)
    with closing(broker.cluster().consumer()) as consumer:
        consumer.assign({Partition(Address.of(url).topic, number): 0 for number in range(4)})
        assert len({(number, value) for number, _, value in fetch(consumer, 40)}) == 20


def test_a_paused_partition_gives_nothing_and_then_all(broker, client):
    url, (first, second) = new_partitions(broker, 2)
    with closing(broker.cluster(client).consumer()) as consumer:
        consumer.assign({first: 0, second: 0})
        consumer.pause([first])
        broker.send(url, [b"a", b"b"])
        assert (fetch(consumer, 1), consumer.poll(0.1)) == ([(1, 0, b"b")], [])
        consumer.resume([first])
        assert fetch(consumer, 1) == [(0, 0, b"a")]


def test_an_offset_out_of_range_is_raised_and_never_reset(broker, client):
    url, [partition] = new_partitions(broker, 1)
    broker.send(url, [b"a", b"b"])
    with closing(broker.cluster(client).consumer()) as consumer:
        consumer.assign({partition: 99})
        with pytest.raises(OutOfRange):
            fetch(consumer, 1)
        consumer.seek(partition, 1)
        assert fetch(consumer, 1) == [(0, 1, b"b")]


def test_a_commit_is_there_for_others_to_see(broker, client):
    (_, [partition]), group = new_partitions(broker, 1), secrets.token_hex(4)
    with closing(broker.cluster(client).consumer(group)) as consumer:
        consumer.commit({partition: 7})
    assert broker.committed(group, partition) == 7


def test_an_error_that_belongs_to_no_partition_is_a_fault_and_not_a_crash(broker):
    with closing(broker.cluster("confluent").consumer(secrets.token_hex(4))) as consumer:
        consumer.subscribe(["absent"], Member())
        with pytest.raises(KafkaFault, match="absent"):
            fetch(consumer, 1)


def test_a_topic_is_created_once_and_never_by_asking_about_it(broker, client):
    topic = secrets.token_hex(4)
    with closing(broker.cluster(client).admin()) as admin:
        assert admin.partitions(topic) == admin.partitions(topic) == []
        admin.create_topic(topic, 3, {"retention.ms": "3600000"})
        admin.create_topic(topic, 5, {})
        assert admin.partitions(topic) == [Partition(topic, number) for number in range(3)]


def test_a_flush_fails_if_the_brokers_are_gone(tmp_path, client):
    with Noida(tmp_path) as broker:
        _, [partition] = new_partitions(broker, 1)
        with closing(broker.cluster(client, timeout=10).producer()) as producer:
            producer.send(partition.topic, b"a")
            producer.flush(60)
            broker.stop()
            with pytest.raises(KafkaFault):
                producer.send(partition.topic, b"b")
                producer.flush(0.3)


class Member:
    def __init__(self):
        self.owned, self.revocations = [], 0

    def assigned(self, partitions):
        self.owned = partitions
        return dict.fromkeys(partitions, 1)

    def revoked(self, partitions):
        assert partitions == self.owned
        self.owned, self.revocations = [], self.revocations + 1

    lost = revoked


def test_members_of_a_group_share_partitions_from_the_offsets_that_they_choose(broker, mock_cluster, client):
    server = mock_cluster if client == "confluent" else broker  # each settles soonest on one of them
    url, partitions = new_partitions(server)
    server.send(url, [b"passed"] * 4 + [b"read"] * 4)
    cluster, group = server.cluster(client, session_timeout=6), secrets.token_hex(4)
    one, two = Member(), Member()
    with closing(cluster.consumer(group)) as first, closing(cluster.consumer(group)) as second:
        first.subscribe([partitions[0].topic], one)
        assert fetch(first, 4) == [(number, 1, b"read") for number in range(4)]
        first.pause(partitions)
        second.subscribe([partitions[0].topic], two)
        again = []

        def shared():
            for consumer, member in (first, one), (second, two):
                for fetched in consumer.poll(0.05):
                    assert fetched.partition in member.owned
                    again.extend(fetched.values)
            return len(one.owned) == len(two.owned) == 2 and len(again) >= 4

        eventually(shared)
        assert (sorted(one.owned + two.owned), set(again)) == (partitions, {b"read"}) and one.revocations


def test_a_rebalance_that_begins_and_ends_within_one_poll_loses_no_record(broker, client):
    url, partitions = new_partitions(broker)
    broker.send(url, [b"passed"] * 4 + [b"read"] * 4)
    cluster, group = broker.cluster(client, session_timeout=6), secrets.token_hex(4)
    one, two, again = Member(), Member(), []
    with closing(cluster.consumer(group)) as first, closing(cluster.consumer(group)) as second:
        first.subscribe([partitions[0].topic], one)
        fetch(first, 4)
        second.subscribe([partitions[0].topic], two)
        with ThreadPoolExecutor(1) as pool:
            joined = pool.submit(fetch, second, 2)
            eventually(lambda: again.extend(first.poll(3)) or (joined.done() and len(again) >= 2))
        assert {(f.partition, *f.values) for f in again} == {(partition, b"read") for partition in one.owned}


def test_a_leader_finishes_a_join_for_changed_topics_that_a_poll_left_halfway(broker):
    url, partitions = new_partitions(broker)
    broker.send(url, [b"passed"] * 4 + [b"read"] * 4)
    with closing(broker.cluster("kafka-python").consumer(secrets.token_hex(4))) as consumer:
        consumer.subscribe([partitions[0].topic], Member())
        fetch(consumer, 4)
        coordinator = consumer._client._coordinator
        coordinator._assignment_snapshot = {}
        coordinator.ensure_active_group(timeout_ms=0)
        eventually(lambda: not coordinator.need_rejoin())
        assert fetch(consumer, 4) == [(number, 1, b"read") for number in range(4)]


def test_aborted_records_are_left_out_and_the_position_passes_the_markers(broker, client):
    _, [partition] = new_partitions(broker, 1)
    config = {"bootstrap.servers": broker.address, "transactional.id": secrets.token_hex(4), "log_level": 0}
    producer = confluent_kafka.Producer(config)
    producer.init_transactions(60)
    for value, end in [(b"kept", producer.commit_transaction), (b"aborted", producer.abort_transaction)]:
        producer.begin_transaction()
        for _ in range(20):
            producer.produce(partition.topic, value)
        producer.flush(60)
        end(60)
    with closing(broker.cluster(client).consumer()) as consumer:
        end, fetched = consumer.bounds([partition])[partition].stop, []
        consumer.assign({partition: 0})
        eventually(lambda: fetched.extend(consumer.poll(0.05)) or (fetched and fetched[-1].position == end))
    assert [value for some in fetched for value in some.values] == [b"kept"] * 20
