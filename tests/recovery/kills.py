"""Kills replays at random and compares them with an undisturbed one: `python -m tests.recovery.kills 200`.

The kills are spread over files and Kafka, and over a folder and MinIO. Each replay is killed and started
again until it ends. It must then have printed the same summary, exported the same records in the same
order, and stored the same models bit for bit. Half the kills wait for a snapshot to be in flight, and
count as such if its temporary file was there once the process had been stopped.
"""

import gzip
import itertools
import json
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from clickflock.settings.state import StateSettings
from clickflock.state.snapshots import Snapshots
from tests.recovery.forks import Forks
from tests.recovery.logs import KEY, Outcome, shop_lines
from tests.support.kafka import any_broker
from tests.support.minio import Minio

SOURCES, PLACES, EXPORTS = ("files", "kafka"), ("folder", "minio"), ("out.jsonl", "out.csv", "out.parquet")


class Bench:
    """The sources and stores of one log."""

    def __init__(self, folder, minio, broker, forks, visits):
        self.folder, self.minio, self.forks = folder, minio, forks
        lines = [line.encode() for line in shop_lines(visits)]
        (folder / "a.log").write_bytes(b"".join(lines[::2]))
        (folder / "b.log.gz").write_bytes(gzip.compress(b"".join(lines[1::2]), 1))
        topic = broker.new_topic(3)
        broker.send(topic, [b"".join(lines[at : at + 5]) for at in range(0, len(lines), 5)])
        self.sources = {"files": [folder / "a.log", folder / "b.log.gz"], "kafka": [topic]}
        self._undisturbed = {}

    def undisturbed(self, source):
        """Its outcome, and how long it took."""
        if source not in self._undisturbed:
            replay = Replay(self, source, "folder", EXPORTS[0])
            replay.start()
            began, summary = time.monotonic(), replay.summary()
            seconds = time.monotonic() - began
            self._undisturbed[source] = replay.outcome(summary), seconds
        return self._undisturbed[source]

    def disturb(self, source, place, export, kills, rng):
        """Kill one replay up to `kills` times, and check how it ends. Counts the kinds of kill."""
        expected, seconds = self.undisturbed(source)
        replay, counts = Replay(self, source, place, export), Counter()
        while True:
            chunk = f"source.chunk_bytes={rng.randrange(20_000, 200_000)}"
            replay.start("--snapshot-every", rng.choice(["0", "20ms", "100ms"]), "--set", chunk)
            if counts["kills"] == kills:
                break
            # Where a life gets nowhere, as on a busy machine, the next is allowed longer.
            self.forks.has_ended(within=rng.uniform(0, seconds * (0.6 + 0.05 * counts["kills"])))
            if not (kill := replay.kill(in_flight=rng.random() < 0.5)):
                if counts["kills"] < 4:  # the undisturbed replay was timed on a busier machine
                    self._undisturbed[source] = expected, 0.6 * seconds
                replay.start()  # it had ended, and running it again must change nothing
                break
            counts.update(kill)
        replay.outcome(replay.summary()).check_equals(expected)
        return counts


class Replay:
    """One state and its export."""

    def __init__(self, bench, source, place, export):
        self._minio, self._forks, self._sources = bench.minio, bench.forks, bench.sources[source]
        self._export = Path(tempfile.mkdtemp(dir=bench.folder), export)
        if place == "folder":
            self._url = self._export.with_name("state")
            self._temporary = self._url / "snapshots", ".clickflock-unfinished-*"
        else:
            self._url = bench.minio.new_url()
            self._temporary = bench.minio.folder / ".minio.sys" / "tmp", "[!.]*"

    def start(self, *options):
        self._left_over = self._temporary_files()
        arguments = [*self._sources, "--json", "--state", self._url, "--sessions-out", self._export, *options]
        self._forks.start(["replay", *arguments], self._export.with_name("summary"))

    def kill(self, in_flight):
        """What kinds of kill it was; none if the process ended first."""
        while in_flight and not self._forks.has_ended(within=0.0005) and not self._new_files():
            pass
        self._forks.signal(signal.SIGSTOP)
        caught = bool(self._new_files())
        self._forks.signal(signal.SIGKILL)
        if (code := self._forks.wait()) != -signal.SIGKILL:
            assert code == 0
            return []
        stored = Snapshots(StateSettings(url=str(self._url), storage=self._minio.options), write=False)
        return ["kills", *["in flight"] * caught, *["with a snapshot to resume"] * bool(stored.listing())]

    def _new_files(self):
        return self._temporary_files() - self._left_over

    def _temporary_files(self):
        folder, pattern = self._temporary
        return set(folder.glob(pattern))

    def summary(self):
        assert self._forks.wait() == 0
        return json.loads(self._export.with_name("summary").read_text())

    def outcome(self, summary):
        return Outcome.of(summary, self._export, self._url, self._minio.options)


@contextmanager
def bench_in(folder, visits):
    with ExitStack() as servers:
        minio = servers.enter_context(Minio(folder / "minio"))
        forks = servers.enter_context(closing(Forks(KEY | minio.environment)))
        yield Bench(folder, minio, servers.enter_context(any_broker(folder / "kafka")), forks, visits)


def main(kills, seed=0):
    rng, total = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as folder, bench_in(Path(folder), 40_000) as bench:
        for source, place in itertools.product(SOURCES, PLACES):
            counts, exports = Counter(), itertools.cycle(EXPORTS)
            while (left := -(-kills // 4) - counts["kills"]) > 0:
                counts += bench.disturb(source, place, next(exports), min(left, 12), rng)
                counts["replays"] += 1
            print(f"{source} to {place}: {dict(counts)}", flush=True)
            total += counts
    print(f"all equal the undisturbed replay: {dict(total)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
