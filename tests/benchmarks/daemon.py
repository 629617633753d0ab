"""The running daemon: how soon it knows a visitor, its memory and its idle cost.

Freshness is the time from a real nginx's answer until the API has that view and a cluster, over 200 visitors.
Memory is the process's peak or present resident size, as Linux reports it.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from clickflock.demo.traffic import Traffic
from tests.benchmarks.clocks import cpu_so_far
from tests.benchmarks.rows import row
from tests.support.daemon import Daemon
from tests.support.logs import BROWSER, address, line
from tests.support.webservers import Nginx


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


def run(scale):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [
            *with_nginx(folder, scale),
            *open_sessions(folder, int(1_000_000 * min(scale, 1))),
        ]
