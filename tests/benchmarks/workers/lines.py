"""What a line costs `run`, groups of workers, and two stream processors that only sessionize.

Each follows a topic of its own, of four partitions, on librdkafka's mock cluster: a simulated shop's log,
one line in a record, with no key. A first day warms it up. `run`, one worker and four then take turns, twice,
so that a change in the machine's speed meets them all. In a turn the same 12 days, 4 million lines, are
written as fast as they are read. The CPU time of all the processes counts until they have read them and had
two seconds to finish; the broker's does not. clickflock has its default settings: three models, and
snapshots. The idle figure is what the same processes use with nothing to read.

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
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from clickflock.sources.kafka.client import Address
from tests.benchmarks.clocks import cpu_so_far
from tests.benchmarks.rows import row
from tests.benchmarks.workers.writing import BLOCK, PARTITIONS, days_of, write
from tests.support.daemon import Daemon
from tests.support.kafka import CLIENTS, MockCluster
from tests.support.workers import Group

TURNS, FINISHING, IDLING = 2, 2.0, 5.0
UNREAD_BYTES = 4 << 20
"""In a partition, at most, since the broker keeps only 5 MiB of each."""


class Follower:
    """Some processes that follow a topic, and what they have used. `read` tells how many lines they have."""

    def __init__(self, url, processes, read):
        self.url, self.processes, self.read, self.sent = url, processes, read, 0
        self.lines = self.cpu = self.wall = 0

    def feed(self, days):
        """Keep it busy until it has had these days."""
        blocks = [block for day in days for block in day]
        unread = UNREAD_BYTES // max(len(batch) for block in blocks for batch in block.batches) * BLOCK
        deadline = time.monotonic() + 900
        while (done := self.read()) < self.sent or blocks:
            assert time.monotonic() < deadline, f"only {done} of {self.sent} lines were read"
            while blocks and self.sent + BLOCK <= done + unread:
                write(self.url, block := blocks.pop(0))
                self.sent += block.lines
            time.sleep(0.3)
        time.sleep(FINISHING)

    def take_turn(self, days):
        sent, cpu, wall = self.sent, cpu_so_far(*self.processes), time.monotonic()
        self.feed(days)
        self.lines += self.sent - sent
        self.cpu += cpu_so_far(*self.processes) - cpu
        self.wall += time.monotonic() - wall


@contextmanager
def following(starts, first_day):
    """Followers that have been warmed up, by name."""
    with MockCluster() as broker, ExitStack() as started:
        followers = {}
        for name, start in starts.items():
            url, folder = broker.new_topic(), started.enter_context(tempfile.TemporaryDirectory())
            followers[name] = Follower(url, *started.enter_context(start(url, folder)))
            followers[name].feed([first_day])
        yield followers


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
    starts = {"run": partial(single, client)}
    starts |= {"1 worker": partial(group, client, 1), "4 workers": partial(group, client, 4)}
    days = (len(log) - 1) // TURNS
    with following(starts, log[0]) as followers:
        for first in range(1, len(log), days):
            for follower in followers.values():
                follower.take_turn(log[first : first + days])
        before = {name: cpu_so_far(*follower.processes) for name, follower in followers.items()}
        time.sleep(IDLING)
        for name, follower in followers.items():
            idle = (cpu_so_far(*follower.processes) - before[name]) / IDLING
            yield row(f"{name}, {client}", follower.lines / follower.cpu, "lines/CPU-s")
            yield row(f"{name}, {client}, as they came", follower.lines / follower.wall, "lines/s")
            yield row(f"{name}, {client}, idle", 100 * idle, "% of a core")


def theirs(tool, start, log):
    with following({tool: start}, log[0]) as followers:
        follower = followers[tool]
        follower.take_turn(log[1:2])
        return row("1 worker, confluent", follower.lines / follower.cpu, "lines/CPU-s", tool)


def rows(day, days):
    log = days_of(day, 1 + TURNS * days)
    for client in reversed(CLIENTS):
        yield from ours(client, log)
    if python := os.environ.get("CLICKFLOCK_TEST_PEERS"):
        yield theirs("Bytewax", partial(peer, python, "bytewax"), log)
        yield theirs("Quix Streams", partial(peer, python, "quix"), days_of(day[:50_000], 2, keyed=True))
    else:
        print("Bytewax and Quix Streams are left out: CLICKFLOCK_TEST_PEERS is not set", file=sys.stderr)
