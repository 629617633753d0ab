"""Seconds from a change to the group until a worker answers for every shard, with lines written since.

The mock cluster holds every rebalance open for the session timeout less a second, where Kafka ends it once
all members have joined. So the time after the assignment, which is all ours, is given apart. noida-db ends
a rebalance as Kafka does, but does not notice a killed member; its timeout is long, to show that it does
not count. With CLICKFLOCK_TEST_KAFKA, that cluster is used instead, by both clients.
"""

import signal
import tempfile
import time
from functools import partial
from itertools import product

from tests.benchmarks.rows import row
from tests.support.kafka import CLIENTS, MockCluster, Noida, given_broker
from tests.support.logs import BROWSER, address, line
from tests.support.needs import eventually
from tests.support.workers import Group

STOPS = {"killed": signal.SIGKILL, "paused": signal.SIGSTOP, "removed": signal.SIGTERM}


def finds(worker, client):
    return worker.http.get("/v1/session", params={"client": client, "user_agent": BROWSER}).is_success


def change(broker, group, event, number):
    """The seconds in all, and those after the assignment. It is the learner's worker that is stopped."""
    group.settle()
    if event in STOPS:
        group.workers.remove(changed := group.learner())
    witness = group.workers[0]
    assignments = witness.log.count("assigned")
    if event in STOPS:
        changed.process.send_signal(STOPS[event])
    else:
        group.start()
    started, visitors = time.monotonic(), [address(100 * number + n) for n in range(24)]
    broker.send(group.url, [line(number, client=visitor).encode() for visitor in visitors])
    eventually(lambda: witness.log.count("assigned") > assignments, 120)
    assigned = time.monotonic()
    for visitor in visitors:
        eventually(partial(finds, witness, visitor), 120, 0.05)
    ended = time.monotonic()
    if event in STOPS:
        changed.process.kill()
    return ended - started, ended - assigned


def on(server, name, timeout, events, client="confluent"):
    options = "--set", f"kafka.session_timeout={timeout}"
    with (
        server as broker,
        tempfile.TemporaryDirectory() as state,
        Group(broker.new_topic(), state, *options, client=client) as group,
    ):
        group.start(len(events) - 1)
        for number, event in enumerate(events):
            case = f"a worker is {event}, {name}, timeout {timeout} s"
            whole, ours = change(broker, group, event, number)
            yield row(f"{case}: look-ups are right", whole, "s")
            yield row(f"{case}: of that, after the assignment", ours, "s")


def rows():
    if given_broker():
        for client, timeout in product(CLIENTS, (6, 10)):
            yield from on(given_broker(), client, timeout, ["added", *STOPS], client)
        return
    for timeout in (3, 6):
        yield from on(MockCluster(), "mock cluster", timeout, ["added", *STOPS])
    with tempfile.TemporaryDirectory() as folder:
        yield from on(Noida(folder), "noida-db", 30, ["added", "removed"])
