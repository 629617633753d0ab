"""The running daemon: how soon it knows a visitor, its look-up rate under load, its memory and its idle cost.

Freshness is the time from a real nginx's answer until the API has that view and a cluster, over 200 visitors.
Look-ups come from wrk (one thread, 16 connections) while a file gains 100,000 lines a second, beside
`/healthz`, which does nothing, under the same load. For latency, requests are sent on a fixed schedule at
half the measured look-up rate, and each is timed from when it was due; the two routes take five turns
each, since the machine's own stalls show in both. Memory is the process's peak or
present resident size, as Linux reports it.
"""

import asyncio
import gc
import multiprocessing
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import uvloop

from clickflock.demo.traffic import Traffic
from tests.benchmarks.clocks import cpu_so_far
from tests.benchmarks.rows import row
from tests.benchmarks.shapes import Shape, write
from tests.support.daemon import Daemon
from tests.support.logs import BROWSER, START, address, line
from tests.support.needs import eventually, program
from tests.support.webservers import Nginx

_ROUNDS = 5
_LOAD = 100_000


def megabytes(process, field="VmRSS"):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def with_nginx(folder, scale):
    (folder / "past.log").write_text(Traffic(time.time() - 30_000, 0.1).until(time.time()))
    with (
        Nginx(folder) as nginx,
        Daemon("run", folder / "past.log", nginx.log, "--state", folder / "a") as daemon,
    ):
        daemon.wait_for_clusters()
        delays = []
        for number in range(max(3, int(200 * min(scale, 1)))):
            who = {"client": "127.0.0.2", "user_agent": f"{BROWSER}.{number}"}
            time.sleep(number % 7 / 100)
            nginx.get("/blog", who["user_agent"], client=who["client"])
            began = time.perf_counter()
            while (answer := daemon.http.get("/v1/session", params=who)).status_code != 200:
                time.sleep(0.001)
            delays.append(1000 * (time.perf_counter() - began))
            assert answer.json()["models"]["markov"]["cluster"] is not None
        yield row("nginx to cluster, median", np.median(delays), "ms")
        yield row("nginx to cluster, worst", max(delays), "ms")
        before, seconds = cpu_so_far(daemon.process), max(1, 60 * min(scale, 1))
        time.sleep(seconds)
        yield row(
            "idle daemon, with a snapshot a minute",
            100 * (cpu_so_far(daemon.process) - before) / seconds,
            "% of a core",
        )
        yield row("idle daemon", megabytes(daemon.process), "MB")


def open_sessions(folder, count):
    with (folder / "open.log").open("w") as log:
        log.writelines(line(i // 20_000, f"/p{i % 999}", address(i % count)) for i in range(3 * count))
    with Daemon("run", folder / "open.log", "--state", folder / "b", "--snapshot-every", "2s") as daemon:
        assert daemon.get("/v1/status")["open_sessions"] == count
        time.sleep(7)
        yield row(
            f"{count:,} open sessions of 3 views, peak with snapshots",
            megabytes(daemon.process, "VmHWM"),
            "MB",
        )


@contextmanager
def appending(source, target):
    """Copy lines from one file to the end of another at the rate of _LOAD."""
    stop = threading.Event()

    def copy():
        with source.open("rb") as lines, target.open("ab", buffering=0) as out:
            size, began, step = len(lines.readline()) * _LOAD // 100, time.monotonic(), 0
            while not stop.wait(max(0, began + step / 100 - time.monotonic())):
                assert out.write(lines.read(size) + lines.readline())
                step += 1

    thread = threading.Thread(target=copy)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def rate(url, seconds):
    report = subprocess.check_output([program("wrk"), "-t1", "-c16", f"-d{seconds}s", url], text=True)
    assert "Non-2xx" not in report, report
    return float(report.partition("Requests/sec:")[2].split()[0])


async def latencies(port, target, per_second, seconds, connections=16):
    request, began, found = (
        f"GET {target} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode(),
        time.perf_counter() + 0.1,
        [],
    )

    async def client(first):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for number in range(first, int(per_second * seconds), connections):
            due = began + number / per_second
            await asyncio.sleep(due - time.perf_counter())
            due = min(due, time.perf_counter())
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            assert head.startswith(b"HTTP/1.1 200")
            found.append(1000 * (time.perf_counter() - due))
        writer.close()

    await asyncio.gather(*map(client, range(connections)))
    return found


def timed_requests(*arguments):
    gc.disable()
    return uvloop.run(latencies(*arguments))


def under_load(folder, scale):
    seconds, past = max(1, int(8 * scale)), int(7_000_000 * scale)
    # The load continues a past of the same density, so sessions close and are learned all the while.
    write(Shape(lines_a_second=2000), _LOAD * ((2 + _ROUNDS) * seconds + 8), folder / "load")
    write(Shape(lines_a_second=2000 * scale, start=START - 4300), past, folder / "past")
    live, who = folder / "live.log", {"client": "192.0.2.1", "user_agent": BROWSER}
    live.write_text("".join(line(i, f"/b-shop/item-{letter}") for i, letter in enumerate("baced")))
    with Daemon("run", folder / "past", live, "--state", folder / "c") as daemon:
        daemon.wait_for_clusters()
        target = f"/v1/session?{urlencode(who)}"
        with appending(folder / "load" / "00000.log", live):
            eventually(lambda: daemon.get("/v1/status")["lines"] > past + _LOAD)
            empty, full = rate(daemon.url + "/healthz", seconds), rate(daemon.url + target, seconds)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rounds = [
                    pool.submit(timed_requests, daemon.port, path, full / 2, seconds / 2).result()
                    for path in [target, "/healthz"] * _ROUNDS
                ]
            assert sum(source["lag"] for source in daemon.get("/v1/status")["sources"]) < 100 * _LOAD
    yield row("requests under load", full, "requests/s")
    yield row("requests under load", empty, "requests/s", "an empty route")
    for tool, own in ("clickflock", rounds[::2]), ("an empty route", rounds[1::2]):
        p99s = [np.percentile(found, 99) for found in own]
        yield row("look-up under load at half that rate, p99, median round", np.median(p99s), "ms", tool)
        yield row("look-up under load at half that rate, p99, best round", min(p99s), "ms", tool)


def run(scale):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [
            *with_nginx(folder, scale),
            *open_sessions(folder, int(1_000_000 * min(scale, 1))),
            *under_load(folder, min(scale, 1)),
        ]
