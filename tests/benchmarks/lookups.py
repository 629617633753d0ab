"""Look-ups with all three models, while a file gains 100,000 lines a second.

Each round asks in turn for the last thousand visitors in the log. First wrk (one thread, 16 connections)
finds the rate of `/healthz`, which does nothing, and that of look-ups. Then look-ups are sent on a fixed
schedule at half their rate, and each is timed from when it was due, so a stall counts against all that wait.
`/healthz` follows at the same pace, to show the machine's own stalls. The load continues a past of the same
density, so sessions close and are learned all the while.
"""

import gc
import multiprocessing
import select
import socket
import subprocess
import tempfile
import threading
import time
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from tests.benchmarks.rows import row
from tests.benchmarks.shapes import Shape, write
from tests.support.daemon import Daemon
from tests.support.logs import START
from tests.support.needs import eventually, program

_ROUNDS, _LOAD, _VISITORS, _CONNECTIONS = 9, 100_000, 1000, 16
_IN_TURN = """
local requests, at = {}, 0
function init(args)
  for target in io.lines(args[1]) do table.insert(requests, wrk.format(nil, target)) end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
"""


@contextmanager
def appending(source, target):
    """Copy lines from one file to the end of another at the rate of _LOAD. Gives the latest pieces."""
    stop, latest = threading.Event(), deque(maxlen=20)

    def copy():
        with source.open("rb") as lines, target.open("ab", buffering=0) as out:
            size, began, step = len(lines.readline()) * _LOAD // 100, time.monotonic(), 0
            while not stop.wait(max(0, began + step / 100 - time.monotonic())):
                latest.append(lines.read(size) + lines.readline())
                assert out.write(latest[-1])
                step += 1

    thread = threading.Thread(target=copy)
    thread.start()
    try:
        yield latest
    finally:
        stop.set()
        thread.join()


def look_ups_of(text):
    views = (line.split('"') for line in text.splitlines() if "-shop/" in line and "Googlebot" not in line)
    visitors = list(dict.fromkeys((fields[0].split()[0], fields[5]) for fields in views))[-_VISITORS:]
    return [f"/v1/session?{urlencode({'client': client, 'user_agent': agent})}" for client, agent in visitors]


def rate(url, targets, seconds, folder):
    (script := folder / "script.lua").write_text(_IN_TURN)
    (listed := folder / "targets").write_text("\n".join(targets))
    command = [program("wrk"), "-t1", f"-c{_CONNECTIONS}", f"-d{seconds}s", "-s", script, url, listed]
    report = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in report, report
    return float(report.partition("Requests/sec:")[2].split()[0])


def latencies(port, targets, per_second, seconds):
    """In milliseconds. A bare loop, since an event loop's timers and upkeep would show in them."""
    gc.disable()
    requests = [f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() for target in targets]
    free = deque(socket.create_connection(("127.0.0.1", port)) for _ in range(_CONNECTIONS))
    schedule = deque((time.monotonic() + 0.1 + np.arange(0, seconds, 1 / per_second)).tolist())
    waiting, found = {}, []
    while schedule or waiting:
        while free and schedule and schedule[0] <= time.monotonic():
            free[0].sendall(requests[len(schedule) % len(requests)])
            waiting[free.popleft()] = schedule.popleft()
        patience = max(schedule[0] - time.monotonic(), 0) if free and schedule else None
        for connection in select.select(waiting, [], [], patience)[0]:
            _read_answer(connection)
            found.append(1000 * (time.monotonic() - waiting.pop(connection)))
            free.append(connection)
    for connection in free:
        connection.close()
    return found


def _read_answer(connection):
    head, _, body = connection.recv(1 << 16).partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200"), head
    if missing := int(head.partition(b"content-length:")[2].split()[0]) - len(body):
        connection.recv(missing, socket.MSG_WAITALL)


def rounds(folder, scale):
    """For each: the rates of look-ups and of the empty route, then the latencies of the two."""
    seconds, past = max(1, int(2 * scale)), int(7_000_000 * scale)
    count = max(1, round(_ROUNDS * scale))
    write(Shape(lines_a_second=2000), _LOAD * (count * (5 * seconds + 2) + 10), folder / "load")
    write(Shape(lines_a_second=2000 * scale, start=START - 4300), past, folder / "past")
    (live := folder / "live.log").touch()
    with (
        Daemon("run", folder / "past", live, "--state", folder / "state") as daemon,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
    ):
        daemon.wait_for_clusters()
        pool.submit(latencies, daemon.port, ["/healthz"], 100, 0.1).result()
        with appending(folder / "load" / "00000.log", live) as latest:
            eventually(lambda: daemon.get("/v1/status")["lines"] > past + _LOAD)
            for _ in range(count):
                routes = look_ups_of(b"".join(latest.copy()).decode()), ["/healthz"]
                empty, full = (rate(daemon.url, targets, seconds, folder) for targets in routes[::-1])
                timed = (
                    pool.submit(latencies, daemon.port, targets, full / 2, turn * seconds).result()
                    for targets, turn in zip(routes, (2, 1), strict=True)
                )
                yield full, empty, *timed
                assert sum(source["lag"] for source in daemon.get("/v1/status")["sources"]) < 100 * _LOAD


def run(scale):
    with tempfile.TemporaryDirectory() as name:
        figures = list(zip(*rounds(Path(name), min(scale, 1)), strict=True))
    rows = []
    for tool, rates, timed in zip(("clickflock", "an empty route"), figures[:2], figures[2:], strict=True):
        p99s, whole = [np.percentile(found, 99) for found in timed], np.percentile(np.concatenate(timed), 99)
        rows.append(row("requests under load, median round", np.median(rates), "requests/s", tool))
        rows.append(row("p99 at half the rate of look-ups, all rounds together", whole, "ms", tool))
        for which, pick in ("median", np.median), ("worst", np.max):
            rows.append(row(f"p99 at half the rate of look-ups, {which} round", pick(p99s), "ms", tool))
    return rows
