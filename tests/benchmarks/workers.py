"""What a line costs `run`, groups of workers, and two stream processors that only sessionize.

Each follows a new topic of four partitions on librdkafka's mock cluster, one line of a simulated shop's
log in a record, with no key. A first day warms it up. Then more days are written as fast as it reads them,
and the CPU time of all its processes is taken until it has read them all and had some seconds to finish.
The broker's time does not count. clickflock runs its three models and takes snapshots, with default
settings. The idle figure is what the same processes then use with nothing to read.
It takes about eight minutes, mostly in starting groups and preparing records.

A takeover includes the mock cluster's own wait: unlike Kafka, it holds every rebalance open for the session
timeout less a second.

Bytewax and Quix Streams run `worker_peers.py` under the interpreter that CLICKFLOCK_TEST_PEERS names:

    python -m venv peers && peers/bin/pip install bytewax==0.21.1 quixstreams==3.28.1

Without it their rows are left out. Quix Streams is spared the shuffle: its topic is keyed by visitor.
"""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from zlib import crc32

import confluent_kafka
import lz4.frame

from clickflock.batches import Chunk
from clickflock.compiled.hashing import as_bytes
from clickflock.pipeline.modeller import Modeller
from clickflock.settings import Settings
from clickflock.shuffle.envelopes import Sender, records_of
from clickflock.shuffle.gatherer import Gatherer
from clickflock.shuffle.shard import Shard
from clickflock.shuffle.splitter import Splitter
from clickflock.sources.kafka.client import Address
from tests.benchmarks.rows import row
from tests.support.daemon import Daemon
from tests.support.kafka import CLIENTS, MockCluster
from tests.support.logs import BROWSER, KEY, address, line
from tests.support.needs import eventually
from tests.support.workers import Group, shop_lines

BLOCK, IN_FLIGHT, DAYS = 40_000, 280_000, 12
"""Lines: written at once, and unread at most, since the broker keeps only 5 MiB of a partition."""
FINISHING, IDLING = 2.0, 3.0


def cpu_seconds(processes):
    fields = (
        Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split() for process in processes
    )
    return sum(int(some[11]) + int(some[12]) for some in fields) / os.sysconf("SC_CLK_TCK")


def on_day(lines, number):
    first, later = (line(day * 86_400).partition("[")[2][:11].encode() for day in (0, number))
    return b"\n".join(lines).replace(first, later).split(b"\n")


def blocks(url, day, days, keyed=False):
    """Producers that each hold some lines until they are flushed, so that writing takes no time."""
    brokers, topic = Address.of(url)
    options = {
        "linger.ms": 900_000,
        "message.timeout.ms": 0,
        "message.max.bytes": 1 << 24,
        "batch.size": 1 << 24,
    }
    options |= {"batch.num.messages": 2 * BLOCK, "compression.type": "lz4", "log_level": 0}
    for number in days:
        lines = on_day(day, number)
        for start in range(0, len(lines), BLOCK):
            producer = confluent_kafka.Producer({"bootstrap.servers": brokers, **options})
            producer.list_topics(topic, 60)
            for index, text in enumerate(some := lines[start : start + BLOCK]):
                key = text.partition(b" ")[0] if keyed else None
                producer.produce(topic, text, key, (crc32(key) if key else index) % 4)
            yield producer, len(some)


def write(held, read, sent):
    """Keep a reader busy until it has had all the lines. Returns how many it has had in all."""
    deadline = time.monotonic() + 900
    while (done := read()) < sent or held:
        assert time.monotonic() < deadline, f"only {done} of {sent} lines were read"
        while held and sent - done <= IN_FLIGHT - BLOCK:
            producer, count = held.pop(0)
            assert producer.flush(120) == 0
            sent += count
        time.sleep(0.25)
    time.sleep(FINISHING)
    return sent


def measure(url, processes, read, day, days, keyed=False):
    """Lines for each CPU-second, and the share of a core that is used when idle."""
    warm = write(list(blocks(url, day, [0], keyed)), read, 0)
    held = list(blocks(url, day, range(1, 1 + days), keyed))
    started = cpu_seconds(processes)
    lines = write(held, read, warm) - warm
    ended = cpu_seconds(processes)
    time.sleep(IDLING)
    return lines / (ended - started), 100 * (cpu_seconds(processes) - ended) / IDLING


@contextmanager
def single(client, url, folder):
    with Daemon("run", url, "--state", folder, "--set", f"kafka.client={client}") as daemon:
        try:
            yield [daemon.process], lambda: daemon.get("/v1/status")["lines"]
        except Exception as error:
            error.add_note(daemon.log)
            raise


@contextmanager
def group(client, count, url, folder):
    with Group(url, folder, client=client) as group:
        group.start(count)
        group.settle()

        def read():
            """From one worker, so that asking costs every group the same. The group's total comes late."""
            status = group.workers[0].get("/v1/status")
            own = status["worker"]
            return max(status["lines"], own["own"]["lines"] * 4 // max(len(own["inputs"]), 1) - 1)

        yield [worker.process for worker in group.workers], read
        group.until(lambda status: status["caught_up"])
        assert not any(source["lost"] for source in group.statuses()[0]["sources"])


@contextmanager
def peer(python, name, url, _folder):
    command, counts = [python, Path(__file__).with_name("worker_peers.py"), name, *Address.of(url)], [0]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        threading.Thread(target=lambda: [counts.append(int(count)) for count in process.stdout]).start()

        def read():
            assert process.poll() is None, f"{name} has exited"
            return counts[-1]

        try:
            yield [process], read
        finally:
            process.kill()


def rows(case, tool, start, day, days, keyed=False):
    with MockCluster() as broker, tempfile.TemporaryDirectory() as folder:
        url = broker.new_topic()
        with start(url, folder) as (processes, read):
            rate, idle = measure(url, processes, read, day, days, keyed)
    yield row(case, rate, "lines/CPU-s", tool)
    if tool == "clickflock":
        yield row(f"{case}, idle", idle, "% of a core")


def stages(day, days):
    """What each stage costs without Kafka, messages included, for sizing a group."""
    settings, hits, closed = Settings(), [[] for _ in range(4)], []
    splitter, shards = Splitter(settings, KEY, 0, 4), [Shard(settings, 0) for _ in hits]
    gatherer, modeller, sender = Gatherer(0, 4), Modeller(settings), partial(Sender, 0, claim=1)

    def split(chunks):
        for number, data in enumerate(chunks, 1):
            splitter.feed(Chunk(0, "log", data, True), 0)
            if number % 8 == 0 or number == len(chunks):
                send(hits)

    def send(topics):
        for topic, message in zip(topics, splitter.messages(splitter.sent, 0, 1), strict=True):
            topic += records_of(sender(0), message | {"settled": 0})

    def cut():
        for number, (shard, topic) in enumerate(zip(shards, hits, strict=True)):
            for record in topic:
                shard.take(record)
                closed.extend(records_of(sender(number), shard.message() | {"settled": 0, "live": False}))

    def learn():
        for record in closed:
            gatherer.take(record)
        if sessions := gatherer.release(everything=True):
            modeller.learn(sessions)

    seconds, size, counts = Counter(), 0, []
    for number in range(1 + days):
        lines = on_day(day, number)
        chunks = [
            as_bytes(b"\n".join([*lines[at : at + 5000], b""]).decode()) for at in range(0, len(lines), 5000)
        ]
        for name, work in ("split", partial(split, chunks)), ("cut", cut), ("learn", learn):
            seconds[name] += bool(number) * timed(work)
        size += sum(len(lz4.frame.compress(record)) for topic in hits for record in topic)
        for topic in [*hits, closed]:
            topic.clear()
        counts.append((splitter.sent, sum(shard.sent for shard in shards)))
    hit_count, sessions = (last - warm for warm, last in zip(counts[0], counts[-1], strict=True))
    yield row("splitter", days * len(day) / seconds["split"], "lines/CPU-s")
    yield row("shard", hit_count / seconds["cut"], "hits/CPU-s")
    yield row("learner", sessions / seconds["learn"], "sessions/CPU-s")
    yield row("a hit in Kafka, compressed", size / splitter.sent, "bytes")
    seconds["empty"] = timed(lambda: [send(hits) for _ in range(250)])
    seconds["empty"] += timed(
        lambda: [shard.take(record) for shard, topic in zip(shards, hits, strict=True) for record in topic]
    )
    yield row("a message with no hits", 1000 * seconds["empty"], "CPU-µs")


def timed(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def takeovers(client, timeout):
    """Seconds from stopping the learner's worker until the others answer for every shard, new lines too."""
    with MockCluster() as broker, tempfile.TemporaryDirectory() as folder:
        url = broker.new_topic()
        with Group(url, folder, "--set", f"kafka.session_timeout={timeout}", client=client) as group:
            group.start(2)
            for number, how in enumerate([signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM]):
                group.start()
                group.settle()
                group.workers.remove(stopped := group.learner())
                stopped.process.send_signal(how)
                started, visitors = time.monotonic(), [address(100 * number + n) for n in range(24)]
                broker.send(url, [line(number, client=visitor).encode() for visitor in visitors])
                for visitor in visitors:
                    eventually(partial(finds, group.workers[0], visitor), 120, 0.05)
                seconds = time.monotonic() - started
                yield row(f"look-ups after {how.name}, session timeout {timeout} s", seconds, "s")
                stopped.process.kill()


def finds(worker, client):
    return worker.http.get("/v1/session", params={"client": client, "user_agent": BROWSER}).is_success


def run(scale: float) -> list[dict]:
    day, _ = shop_lines(max(round(33_000 * min(scale, 1)), 600), rate=1)
    day, days, found = day[: len(day) // 1000 * 1000], max(round(DAYS * scale), 3), []
    for client in reversed(CLIENTS):
        some = days if client == "confluent" else days // 3
        found += rows(f"run, {client}", "clickflock", partial(single, client), day, some)
        for count, case in (1, "1 worker"), (4, "4 workers"):
            found += rows(f"{case}, {client}", "clickflock", partial(group, client, count), day, some)
    if python := os.environ.get("CLICKFLOCK_TEST_PEERS"):
        case = "1 worker, confluent"
        found += rows(case, "Bytewax", partial(peer, python, "bytewax"), day, 1)
        found += rows(case, "Quix Streams", partial(peer, python, "quix"), day[:50_000], 1, keyed=True)
    else:
        print("Bytewax and Quix Streams are left out: CLICKFLOCK_TEST_PEERS is not set", file=sys.stderr)
    for timeout in (3, 6) if scale >= 1 else ():
        found += takeovers("confluent", timeout)
    return [*found, *stages(day, days)]
