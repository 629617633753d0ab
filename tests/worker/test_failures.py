"""Workers come, go, die and freeze while the log is being written, and no session changes."""

import signal
from contextlib import suppress
from functools import partial

import httpx
import pytest

from tests.support.kafka import Noida, group_broker
from tests.support.logs import BROWSER, START, line
from tests.support.needs import eventually
from tests.support.workers import Group, closing_lines, exported, shop_lines

# A busy machine may write a slice's partitions more than the usual second apart.
PATIENT = "--set", "worker.idle_after=3s"


class Script:
    """Writes a log slice by slice, each with a few visitors to look up."""

    def __init__(self, broker, group, slices):
        self.broker, self.group, self.sent, self.ids = broker, group, 0, []
        self._lines, self._end = shop_lines(1200 * slices)
        self._size = -(-len(self._lines) // slices)

    def write(self, lines=None):
        if lines is None:
            lines, self._lines = self._lines[: self._size], self._lines[self._size :]
        self.broker.send(self.group.url, lines)
        self.sent += len(lines)

    def begin_sessions(self):
        """In every shard, for `recover` to ask for."""
        clients = [f"203.0.113.{number}" for number in range(20)]
        self.group.settle(self.sent)
        second = int(self.group.statuses()[0]["event_time"]) - START
        self.write([line(second, client=client).encode() for client in clients])
        self.ids = [eventually(partial(self._id_of, client)) for client in clients]

    def _id_of(self, client):
        query = {"client": client, "user_agent": BROWSER}
        return self.group.workers[0].http.get("/v1/session", params=query).json().get("id")

    def look_up(self):
        """Whether all are found everywhere. None may be said not to exist."""
        found = 0
        for worker in self.group.workers:
            for id in self.ids:
                with suppress(httpx.TimeoutException):
                    answer = worker.http.get(f"/v1/sessions/{id}")
                    if not answer.is_success:
                        assert (answer.status_code, answer.headers.get("Retry-After")) == (503, "1")
                    found += answer.is_success
        return found == len(self.ids) * len(self.group.workers)

    def recover(self):
        self.write()
        eventually(self.look_up, 120, 0.3)
        self.group.settle(self.sent)

    def finish(self, folder):
        """The sessions and the totals must be those of a replay."""
        self.write([*self._lines, *closing_lines(self._end)])
        summary, sessions = self.group.replay(folder)
        keys = ("lines", "page_views", "dropped", "late", "sessions", "robots")
        self.group.until(lambda status: all(status[key] == summary[key] for key in keys))
        eventually(lambda: len(exported(folder / "out.jsonl")) >= len(sessions), every=0.5)
        assert {self.group.remove(worker) for worker in list(self.group.workers)} == {0}
        assert exported(*folder.glob("out.jsonl*")) == sessions


def test_workers_are_killed_paused_added_and_removed(tmp_path):
    options = *PATIENT, "--snapshot-every", "8s", "--sessions-out", tmp_path / "out.jsonl"
    with group_broker() as broker, Group(broker.new_topic(), tmp_path / "state", *options) as group:
        script = Script(broker, group, slices=10)
        group.start(3)
        script.write()
        script.begin_sessions()

        script.write()
        group.remove(group.learner(), signal.SIGKILL)
        script.recover()

        script.write()
        group.start()
        script.recover()

        script.write()
        group.workers.remove(paused := group.learner())
        paused.process.send_signal(signal.SIGSTOP)
        script.recover()
        paused.process.send_signal(signal.SIGCONT)
        group.workers.insert(0, paused)
        script.recover()

        assert group.remove(group.learner()) == 0
        script.recover()
        script.finish(tmp_path)
    (tmp_path / "held-out.log").write_bytes(b"\n".join(shop_lines(3000, seed=1)[0]))
    bits = [group.bits_per_step(tmp_path / "held-out.log", tmp_path / s) for s in ("state", "replayed")]
    assert bits[0] == pytest.approx(bits[1], abs=0.01)


@pytest.fixture
def script(tmp_path):
    """One worker with the default client, on a broker with the admin API, has read a first slice."""
    options = *PATIENT, "--sessions-out", tmp_path / "out.jsonl", "--set", "kafka.timeout=4s"
    options += "--set", "worker.max_ahead=500"
    with (
        Noida(tmp_path / "broker") as broker,
        Group(broker.new_topic(3), tmp_path / "state", *options, client="kafka-python") as group,
    ):
        script = Script(broker, group, slices=3)
        script.write()
        group.start()
        script.begin_sessions()
        yield script


def test_the_default_client_creates_its_topics_and_hands_over(script, tmp_path):
    script.group.start()
    script.recover()
    script.finish(tmp_path)


def test_an_outage_of_the_brokers_is_a_fault_and_loses_nothing(script, tmp_path):
    script.broker.stop(signal.SIGINT)
    script.group.until(lambda status: status["faults"] and not status["caught_up"])
    assert not script.look_up()
    script.broker.start()
    script.recover()
    script.group.until(lambda status: not status["faults"])
    script.finish(tmp_path)
