"""Servers that speak Kafka's protocol on loopback.

`Noida` has the admin API and keeps its records over a restart. `MockCluster` is librdkafka's: it hands the
partitions of a killed member to another, makes topics of 4 partitions on first use, and keeps about 5 MiB
of each. `CLICKFLOCK_TEST_KAFKA=HOST:PORT` puts another cluster in the place of `any_broker`'s and
`group_broker`'s.
"""

import os
import secrets
import signal
import socket
import subprocess
import sys
from contextlib import closing, nullcontext, suppress

import confluent_kafka

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import Address, Cluster, OutOfRange
from tests.support.needs import eventually, free_port, program

CLIENTS = ["kafka-python", "confluent"]


class Broker:
    def __init__(self, address):
        self.address = address

    def cluster(self, client="confluent", timeout=60, **settings):
        return Cluster(self.address, KafkaSettings(client=client, timeout=timeout, **settings))

    def new_topic(self, partitions=4):
        """The `kafka://` URL of an empty topic."""
        topic = f"test-{secrets.token_hex(6)}"
        with closing(self.cluster().admin()) as admin:
            admin.create_topic(topic, partitions, {})
            eventually(lambda: len(admin.partitions(topic)) == partitions)
        return f"kafka://{self.address}/{topic}"

    def send(self, url, values, partition=None):
        """Write records to one partition, or deal them out to all in turn."""
        topic = Address.of(url).topic
        with closing(self.cluster().admin()) as admin, closing(self.cluster().producer()) as producer:
            count = len(admin.partitions(topic))
            for index, value in enumerate(values):
                producer.send(topic, value, partition=index % count if partition is None else partition)
            producer.flush(60)

    def values(self, url):
        """Every value in a topic, partition after partition."""
        with closing(self.cluster().admin()) as admin, closing(self.cluster().consumer()) as consumer:
            bounds = consumer.bounds(admin.partitions(Address.of(url).topic))
            positions = {partition: held.start for partition, held in bounds.items()}
            values = {partition: [] for partition in bounds}
            consumer.assign(positions)
            while any(positions[partition] < held.stop for partition, held in bounds.items()):
                try:
                    for fetched in consumer.poll(0.1):
                        values[fetched.partition] += fetched.values
                        positions[fetched.partition] = fetched.position
                except OutOfRange as gone:  # the mock cluster drops old records while new ones are written
                    consumer.seek(gone.partition, consumer.bounds(bounds)[gone.partition].start)
        return [value for some in values.values() for value in some]

    def committed(self, group, partition):
        asker = confluent_kafka.Consumer({"bootstrap.servers": self.address, "group.id": group})
        # Some brokers know no group before its first commit.
        with closing(asker), suppress(confluent_kafka.KafkaException):
            return asker.committed([confluent_kafka.TopicPartition(*partition)], 60)[0].offset


class _Process(Broker):
    """Serves while used as a context manager."""

    def stop(self, how=signal.SIGKILL):
        if self.process.poll() is None:
            os.killpg(self.process.pid, how)
            self.process.wait()
        eventually(lambda: not self._listening())

    def _listening(self):
        host, port = self.address.split(":")
        with socket.socket() as probe:
            return probe.connect_ex((host, int(port))) == 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class Noida(_Process):
    """It can be stopped, with SIGINT to keep its records, and started on the same port."""

    def __init__(self, folder):
        super().__init__(f"127.0.0.1:{free_port()}")
        self.folder = folder

    def start(self):
        host, port = self.address.split(":")
        command = [program("noida-db"), "start", "--only", "kafka", "--host", host, "--kafka-port", port]
        self.process = subprocess.Popen(
            [*command, "--data-dir", self.folder],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        eventually(self._listening)


_MOCK = """
import sys, confluent_kafka
client = confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0})
[broker] = client.list_topics(timeout=30).brokers.values()
print(f"{broker.host}:{broker.port}", flush=True)
sys.stdin.read()
"""


class MockCluster(_Process):
    def __init__(self):
        super().__init__(None)

    def start(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            [sys.executable, "-c", _MOCK], text=True, start_new_session=True, **pipes
        )
        self.address = self.process.stdout.readline().strip()

    def new_topic(self, partitions=4):
        assert partitions == 4, "the mock cluster makes no other size"
        topic = f"test-{secrets.token_hex(6)}"
        confluent_kafka.Producer({"bootstrap.servers": self.address, "log_level": 0}).list_topics(topic, 30)
        return f"kafka://{self.address}/{topic}"


def given_broker():
    address = os.environ.get("CLICKFLOCK_TEST_KAFKA")
    return address and nullcontext(Broker(address))


def any_broker(folder):
    """A context manager that gives a broker with the admin API."""
    return given_broker() or Noida(folder)


def group_broker():
    """A context manager that gives a broker that notices a killed member."""
    return given_broker() or MockCluster()
