"""A group of real worker processes on one topic, and the single `replay` that they must agree with."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from clickflock.demo.traffic import Traffic
from tests.support.daemon import Daemon, as_json
from tests.support.logs import START, address, line
from tests.support.needs import eventually

SESSION_TIMEOUT = 6
"""Seconds: the least that Kafka's brokers allow by default."""
TOKEN, KEY = "a token for the tests", "a key for the tests"


def shop_lines(visits, seed=0, start=START, rate=0.5):
    """A simulated shop's log, in which visitors come back, and the time at which it ends."""
    end = start + visits / rate
    lines, clients = Traffic(start, rate, seed).until(end).splitlines(), {}
    for index, text in enumerate(lines):
        client, _, rest = text.partition(" ")
        lines[index] = f"{address(clients.setdefault(client, len(clients) % (visits // 3)))} {rest}".encode()
    return lines, end


def closing_lines(after):
    """Requests for robots.txt, hours later: they close every session and begin none."""
    second = int(after) - START + 4 * 3600
    return [line(second, "/robots.txt", "192.0.2.200").strip().encode()] * 128


def exported(*paths):
    """The sessions in some exports, without their labels, sorted."""
    lines = [text for path in paths if path.exists() for text in path.read_text().split("\n")[:-1]]
    keys = ("id", "visitor", "start", "end", "pages")
    return sorted(([record[key] for key in keys] for record in map(json.loads, lines)), key=str)


class Group(ExitStack):
    """Stops its workers on exit. `options` and `env` are every worker's."""

    def __init__(self, url, state, *options, client="confluent", env=None):
        super().__init__()
        self.url, self.state, self.options, self.workers = url, state, options, []
        self.env = {
            "CLICKFLOCK_TOKEN": TOKEN,
            "CLICKFLOCK_VISITOR_KEY": KEY,
            "CLICKFLOCK_KAFKA__CLIENT": client,
            "CLICKFLOCK_KAFKA__SESSION_TIMEOUT": str(SESSION_TIMEOUT),
            **(env or {}),
        }

    def start(self, count=1):
        command = ["worker", self.url, "--state", self.state, *self.options]
        new = [Daemon(*command, env=self.env, wait_for="/healthz") for _ in range(count)]
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(self.enter_context, new))
        for worker in new:
            worker.http.headers["Authorization"] = f"Bearer {TOKEN}"
            self.callback(worker.process.send_signal, signal.SIGCONT)
        self.workers += new
        return new

    def remove(self, worker, how=signal.SIGTERM):
        self.workers.remove(worker)
        return worker.stop(how)

    def statuses(self):
        for worker in self.workers:
            assert worker.process.poll() is None, worker.log
        return [worker.get("/v1/status") for worker in self.workers]

    def until(self, condition, seconds=120):
        """Wait until every worker's status meets a condition."""
        try:
            eventually(lambda: all(map(condition, self.statuses())), seconds, 0.2)
        except AssertionError as error:
            error.add_note("\n".join([str(self.statuses()), *(worker.log for worker in self.workers)]))
            raise

    def settle(self, lines=None):
        """Wait until every worker has a shard, and the group has read so many lines."""

        def is_settled(status):
            own = status["worker"]
            whole = own["shards"] and own["workers"] == len(self.workers)
            return whole and status["caught_up"] and lines in (None, status["lines"])

        self.until(is_settled)

    def learner(self):
        def find():
            pairs = zip(self.workers, self.statuses(), strict=True)
            return next((worker for worker, status in pairs if status["worker"]["learner"]), None)

        return eventually(find, 120, 0.2)

    def replay(self, folder):
        """The summary and the sessions of a single replay of the topic. Its state is `folder/replayed`."""
        options = "--state", folder / "replayed", "--sessions-out", folder / "replayed.jsonl"
        return as_json("replay", self.url, *options, env=self.env), exported(folder / "replayed.jsonl")

    def bits_per_step(self, log, state):
        return as_json("score", log, "--state", state, env=self.env)["models"]["markov"]["bits_per_step"]
