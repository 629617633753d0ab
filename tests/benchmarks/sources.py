"""Reading files and Kafka, noticing a new line, and doing nothing.

Files are read from the page cache with no parsing, beside a bare `readinto` loop and the standard
library's `gzip`. Rates are for each CPU-second of all threads, and the best of three.

From Kafka, the source alone reads a topic of one line a record, and then a whole replay with its three models
does, after a small one has loaded the kernels. Beside them, each bare client takes the value of every record,
with the batch and queue sizes that served it best. Connecting counts for all. The broker's time does not.

The delay runs from a write to the return of the poll that reports it. The idle figure is the CPU time of
polling for ten seconds with a live log among thousands of finished ones.
"""

import gzip
import random
import statistics
import tempfile
import threading
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import confluent_kafka
import kafka

from clickflock.runner.runner import Runner
from clickflock.settings import Settings
from clickflock.sources.kafka.client import Address
from clickflock.sources.opening import open_sources
from tests.benchmarks.clocks import cpu_seconds
from tests.benchmarks.rows import row
from tests.sources.reading import age, append, text
from tests.support import log_lines
from tests.support.kafka import CLIENTS, any_broker

PARTITIONS = 4


def best(work, *given):
    return min(cpu_seconds(work, *given) for _ in range(3))


def drain(source):
    while behind := source.poll(0):
        for stream in behind:
            while source.read(stream).more:
                pass


def read(path, **settings):
    with closing(open_sources([str(path)], Settings(**settings), False, None)) as source:
        drain(source)


def read_bare(path):
    buffer = bytearray(1 << 20)
    for file in sorted(path.iterdir()):
        with (gzip.open if file.suffix == ".gz" else open)(file, "rb") as opened:
            while opened.readinto(buffer):
                pass


def files(folder, lines):
    data = text(lines)
    small = {f"{start}.log.gz": text(lines[start : start + 100]) for start in range(0, len(lines), 100)}
    cases = [
        ("a plain file", {"a.log": data}, "readinto"),
        ("a gzip file", {"a.log.gz": data}, "gzip"),
        ("gzip files of 100 lines", small, "gzip"),
    ]
    for case, contents, peer in cases:
        (path := folder / case).mkdir()
        for name, content in contents.items():
            (path / name).write_bytes(gzip.compress(content, 4) if name.endswith(".gz") else content)
        for tool, work in ("clickflock", read), (peer, read_bare):
            yield row(f"read {case}", len(lines) / best(work, path), "lines/CPU-s", tool)


def following(folder, lines, scale):
    count = len(lines) // 100
    for number in range(count):
        (path := folder / f"{number}.log").write_bytes(text(lines[number : number + 2]))
        age(path, 86_400)
    (log := folder / "access.log").write_bytes(b"first\n")
    with closing(open_sources([f"{folder}/*.log"], Settings(), True, None)) as source:
        drain(source)
        delays, written = [], []
        for _ in range(max(3, int(60 * min(scale, 1)))):
            write = lambda: (written.append(time.monotonic()), append(log, b"line\n"))  # noqa: E731
            threading.Timer(random.uniform(0.01, 0.09), write).start()
            source.poll(5)
            delays.append(1000 * (time.monotonic() - written[-1]))
            drain(source)
        yield row("notice a new line, median", statistics.median(delays), "ms")
        yield row("notice a new line, slowest", max(delays), "ms")
        seconds = 10 * min(scale, 1)
        yield row(
            f"idle among {count} files",
            100 * cpu_seconds(source.poll, seconds) / seconds,
            "% of a core",
        )


def replay(url, client):
    with Runner([url], Settings(kafka={"client": client}), follow=False) as runner:
        runner.run()
        runner.finish()


def bare_kafka_python(address, count):
    options = {"auto_offset_reset": "earliest", "max_poll_records": 5000, "metrics_enabled": False}
    with closing(kafka.KafkaConsumer(bootstrap_servers=address.brokers, **options)) as consumer:
        consumer.assign([kafka.TopicPartition(address.topic, number) for number in range(PARTITIONS)])
        while count:
            count -= len([record.value for records in consumer.poll(100).values() for record in records])


def bare_confluent(address, count):
    config = {"bootstrap.servers": address.brokers, "group.id": "bare", "enable.auto.commit": False}
    config |= {"fetch.queue.backoff.ms": 10, "queued.min.messages": 10_000}
    with closing(confluent_kafka.Consumer(config)) as consumer:
        consumer.assign(
            [confluent_kafka.TopicPartition(address.topic, number, 0) for number in range(PARTITIONS)]
        )
        while count:
            count -= len([message.value() for message in consumer.consume(min(count, 500), 1)])


def topics(folder, lines):
    with any_broker(folder) as broker:
        broker.send(small := broker.new_topic(PARTITIONS), lines[:20_000])
        broker.send(url := broker.new_topic(PARTITIONS), lines)
        for client, bare in zip(CLIENTS, (bare_kafka_python, bare_confluent), strict=True):
            replay(small, client)
            works = {
                "read": partial(read, url, kafka={"client": client}),
                "replay": partial(replay, url, client),
                "bare": partial(bare, Address.of(url), len(lines)),
            }
            rounds = [{name: cpu_seconds(work) for name, work in works.items()} for _ in range(3)]
            rates = {name: len(lines) / min(seconds[name] for seconds in rounds) for name in works}
            for name in "read", "replay":
                yield row(f"{name} from Kafka with {client}", rates[name], "lines/CPU-s")
                yield row(f"{name} from Kafka with {client}", rates["bare"], "lines/CPU-s", f"bare {client}")


def run(scale):
    lines = [log_lines.combined(hit).encode() for hit in log_lines.hits(int(500_000 * scale))]
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        return [
            *files(Path(first), lines),
            *following(Path(second), lines, scale),
            *topics(Path(first), lines),
        ]
