"""Workers come, go, die and freeze while the log is being written, and no session changes."""

import signal

import pytest

from tests.support.kafka import Noida, group_broker
from tests.support.workers import Group, shop_lines
from tests.worker.script import PATIENT, Script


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
