"""What a line costs `run`, groups of workers, and two stream processors that only sessionize.

Each follows a topic of its own, of four partitions, on CLICKFLOCK_TEST_KAFKA or else librdkafka's mock
cluster: a simulated shop's log, one line in a record, with no key.
Four workers run beside `run`, and then beside one worker. A pair gets the
same lines at the same moments, as fast as the slower reads them, so that the machine's changes of speed meet
both alike. Four days warm them up. Then the CPU time of each one's processes counts over 20 days, 6.5 million
lines, and two seconds to finish. The broker's does not.
clickflock has its default settings: three models, and snapshots.

The idle figure is what the same processes use with nothing to read. They use it while they read too, so a
line costs less as the lines come faster; the rate is given.

Bytewax and Quix Streams run `peers.py` under the interpreter that CLICKFLOCK_TEST_PEERS names:

    python -m venv peers && peers/bin/pip install bytewax==0.21.1 quixstreams==3.28.1

Without it their rows are left out. Quix Streams is spared the shuffle: its topic is keyed by visitor.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clickflock.sources.kafka.client import Address
from tests.benchmarks.clocks import cpu_so_far
from tests.benchmarks.rows import row
from tests.benchmarks.workers.writing import BLOCK, PARTITIONS, days_of, write
from tests.support.daemon import Daemon
from tests.support.kafka import CLIENTS, group_broker
from tests.support.workers import Group

WARMING_DAYS, FINISHING, IDLING = 4, 2.0, 5.0
UNREAD_BYTES = 4 << 20
"""In a partition, at most, since the mock cluster keeps only 5 MiB of each."""


class Follower(NamedTuple):
    url: str
    processes: list[subprocess.Popen]
    read: Callable[[], int]
    """How many lines they have had."""


def feed(followers, days, sent):
    """Keep them busy until they have had these days too. Returns how many lines that makes."""
    blocks = [block for day in days for block in day]
    unread = UNREAD_BYTES // max(len(batch) for block in blocks for batch in block.batches) * BLOCK
    deadline = time.monotonic() + 900
    while (done := min(follower.read() for follower in followers)) < sent or blocks:
        assert time.monotonic() < deadline, f"only {done} of {sent} lines were read"
        while blocks and sent + BLOCK <= done + unread:
            block = blocks.pop(0)
            sent += block.lines
            for follower in followers:
                write(follower.url, block)
        time.sleep(0.3)
    time.sleep(FINISHING)
    return sent


def measure(starts, warming, days):
    """Lines a second and, for each follower, lines a CPU-second and the percentage of a core when idle."""
    with group_broker() as broker, ExitStack() as started:
        followers = []
        for start in starts:
            url, folder = broker.new_topic(), started.enter_context(tempfile.TemporaryDirectory())
            followers.append(Follower(url, *started.enter_context(start(url, folder))))

        def used():
            return np.array([cpu_so_far(*follower.processes) for follower in followers])

        warm = feed(followers, warming, 0)
        before, began = used(), time.monotonic()
        lines = feed(followers, days, warm) - warm
        after, seconds = used(), time.monotonic() - began
        time.sleep(IDLING)
        return lines / seconds, lines / (after - before), 100 * (used() - after) / IDLING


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
        group.until(lambda status: len(status["worker"]["inputs"]) == PARTITIONS // count)

        def read():
            """By the slowest worker. A lone one is asked as often as four, so that asking costs the same."""
            statuses = [worker.get("/v1/status") for worker in (group.workers * 4)[:4]]
            assert not any(source["lost"] for source in statuses[0]["sources"])
            shares = [status["worker"] for status in statuses]
            return min(share["own"]["lines"] * PARTITIONS // len(share["inputs"]) for share in shares)

        yield [worker.process for worker in group.workers], read


@contextmanager
def peer(python, name, url, _folder):
    command, counts = [python, Path(__file__).with_name("peers.py"), name, *Address.of(url)], [0]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        threading.Thread(target=lambda: [counts.append(int(count)) for count in process.stdout]).start()

        def read():
            assert process.poll() is None, f"{name} has exited"
            return counts[-1]

        try:
            yield [process], read
        finally:
            process.kill()


def ours(client, log):
    for name, start in ("run", partial(single, client)), ("1 worker", partial(group, client, 1)):
        pair = start, partial(group, client, 4)
        pace, rates, idle = measure(pair, log[:WARMING_DAYS], log[WARMING_DAYS:])
        yield row(f"written to {name} and to 4 workers, {client}", pace, "lines/s")
        for case, rate, share in zip((name, f"4 workers beside {name}"), rates, idle, strict=True):
            yield row(f"{case}, {client}", rate, "lines/CPU-s")
            yield row(f"{case}, {client}, idle", share, "% of a core")


def theirs(tool, start, log):
    _, [rate], _ = measure([start], log[:1], log[1:2])
    return row("1 worker, confluent", rate, "lines/CPU-s", tool)


def rows(day, days):
    log = days_of(day, WARMING_DAYS + days)
    for client in reversed(CLIENTS):
        yield from ours(client, log)
    if python := os.environ.get("CLICKFLOCK_TEST_PEERS"):
        yield theirs("Bytewax", partial(peer, python, "bytewax"), log)
        yield theirs("Quix Streams", partial(peer, python, "quix"), days_of(day[:50_000], 2, keyed=True))
    else:
        print("Bytewax and Quix Streams are left out: CLICKFLOCK_TEST_PEERS is not set", file=sys.stderr)
