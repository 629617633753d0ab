"""Snapshots of a million open sessions.

A log in which a million visitors each view five pages within ten minutes is read by the daemon's own
runner. The pause is the wall time for which a snapshot holds the reading thread: the capture, and then the
longest that the thread goes without running while the snapshot is stored in a folder. The restart is the
wall time from starting `clickflock run` on that state to its first look-up of a stored visitor.
"""

import tempfile
import time
from pathlib import Path

from clickflock.runner.runner import Runner
from clickflock.settings import Settings
from tests.benchmarks.clocks import cpu_so_far
from tests.benchmarks.rows import row
from tests.support.daemon import Daemon
from tests.support.needs import eventually

AGENT = "Mozilla/5.0 (X11; Linux x86_64)"


def client(visitor):
    return f"2001:db8::{visitor >> 16:x}:{visitor & 0xFFFF:x}"


def write_log(path, visitors):
    with path.open("w") as log:
        for step in range(5):
            middle = f' - - [01/Mar/2024:00:0{2 * step}:00 +0000] "GET /part-{step}/page-'
            log.writelines(
                f'{client(n)}{middle}{"abcdefg"[n % 7]} HTTP/1.1" 200 1 "-" "{AGENT}"\n'
                for n in range(visitors)
            )


def pause(runner):
    """Seconds that one snapshot cost this thread: in CPU, in waiting, and until it was stored."""
    stored, began, cpu = runner.writer.last_success, time.perf_counter(), time.thread_time()
    runner._snapshot()
    capture, cpu, longest = time.perf_counter() - began, time.thread_time() - cpu, 0.0
    while runner.writer.last_success == stored:
        before = time.perf_counter()
        time.sleep(0.001)
        longest = max(longest, time.perf_counter() - before)
    runner.writer.stored()
    return cpu, capture + longest, time.perf_counter() - began


def restart(log, state, most):
    began = time.perf_counter()
    with Daemon(
        "run", log, "--state", state, "--set", f"sessions.max_open={most}", wait_for="/healthz"
    ) as daemon:
        visitor = {"client": client(1), "user_agent": AGENT}
        eventually(lambda: daemon.http.get("/v1/session", params=visitor).status_code == 200)
        return time.perf_counter() - began, cpu_so_far(daemon.process)


def snapshots(folder, visitors):
    log, state = folder / "access.log", folder / "state"
    write_log(log, visitors)
    settings = Settings(
        state={"url": str(state), "snapshot_every": "1h"}, sessions={"max_open": 2 * visitors}
    )
    with Runner([str(log)], settings, follow=False) as runner:
        runner.run()
        assert runner.cutter.totals().open_sessions == visitors
        cpus, pauses, durations = zip(*(pause(runner) for _ in range(5)), strict=True)
    case = f"{visitors:,} open sessions"
    restart(log, state, 2 * visitors)  # may compile
    wall, cpu = restart(log, state, 2 * visitors)
    return [
        row(f"{case}: capture of a snapshot, worst of 5", 1000 * max(cpus), "CPU-ms"),
        row(f"{case}: pause for a snapshot, worst of 5", 1000 * max(pauses), "ms"),
        row(f"{case}: until it is on disk, worst of 5", max(durations), "s"),
        row(f"{case}: size of a snapshot", max(state.glob("snapshots/*")).stat().st_size / 1e6, "MB"),
        row(f"{case}: restart to first look-up", wall, "s"),
        row(f"{case}: restart to first look-up, in CPU", cpu, "CPU-s"),
    ]


def run(scale):
    with tempfile.TemporaryDirectory() as folder:
        return snapshots(Path(folder), int(1e6 * scale))
