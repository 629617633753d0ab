"""Random changes to a group, with no time to settle between them: `python -m tests.worker.soak CLIENT SEED`.

Lines are written all the while. In the end the sessions and totals must be those of a replay.
"""

import random
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.kafka import group_broker
from tests.support.workers import SESSION_TIMEOUT, Group
from tests.worker.script import PATIENT, Script

SLICES = 200


def change(group, rng):
    event = rng.choice(
        ["add"] * (len(group.workers) < 4) + ["stop", "kill", "pause"] * (len(group.workers) > 1)
    )
    worker = rng.choice(group.workers)
    print(event, end=" ", flush=True)
    if event == "add":
        group.start()
    elif event == "pause":
        worker.process.send_signal(signal.SIGSTOP)
        time.sleep(rng.uniform(0.3, 2) * SESSION_TIMEOUT)
        worker.process.send_signal(signal.SIGCONT)
    elif event == "kill":
        group.remove(worker, signal.SIGKILL)
    else:
        assert group.remove(worker) == 0, worker.log


def write_slowly(script):
    for _ in range(SLICES - 1):
        script.write()
        time.sleep(0.3)


def soak(client, rng, folder):
    options = *PATIENT, "--snapshot-every", "5s", "--sessions-out", folder / "out.jsonl"
    with (
        group_broker() as broker,
        Group(broker.new_topic(), folder / "state", *options, client=client) as group,
        ThreadPoolExecutor(1) as pool,
    ):
        script = Script(broker, group, SLICES, visits=60)
        group.start(3)
        writing = pool.submit(write_slowly, script)
        while not writing.done():
            time.sleep(rng.uniform(0, SESSION_TIMEOUT))
            change(group, rng)
        writing.result()
        script.finish(folder)
    print(f"\nthe sessions of {script.sent:,} lines are those of a replay")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        soak(sys.argv[1], random.Random(sys.argv[2]), Path(name))
