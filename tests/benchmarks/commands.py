"""Each command and route as a user meets it, on the usual log at two sizes.

Commands are timed from start to exit in wall time, with kernels cached; the best of two. Routes are timed
one request at a time against the demo; the median of 50. The small log has 30,000 lines, the large a million.
"""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmarks.rows import row
from tests.benchmarks.shapes import SHAPES, write
from tests.support.daemon import Daemon
from tests.support.needs import CLICKFLOCK


def seconds(work, times):
    found = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        found.append(time.perf_counter() - began)
    return found


def command(*args):
    line = [*CLICKFLOCK, *map(str, args)]
    return min(seconds(lambda: subprocess.run(line, stdout=subprocess.DEVNULL, check=True), 2))


def commands(folder, lines):
    log, state = write(SHAPES["usual"], lines, folder / f"log{lines}"), ("--state", folder / f"state{lines}")
    subprocess.run([*CLICKFLOCK, "replay", log, *state], stdout=subprocess.DEVNULL, check=True)
    cases = {
        "replay": ("replay", log),
        **{
            f"replay --models {name}": ("replay", log, "--models", name)
            for name in ("markov", "fuzzy", "paths")
        },
        **{
            f"replay to {kind}": ("replay", log, "--sessions-out", folder / f"sessions.{kind}")
            for kind in ("jsonl", "csv", "parquet")
        },
        "score": ("score", log, *state),
        "parse": ("parse", log),
        "categories": ("categories", log),
        "sweep --clusters 2:10": ("sweep", log, "--clusters", "2:10"),
        "report": ("report", *state, "-o", folder / "report.html"),
        "snapshots": ("snapshots", *state),
    }
    return [row(f"{name}, {lines:,} lines", command(*args), "s") for name, args in cases.items()]


def routes(times):
    pages = ["/", "/search", "/plants/fern", "/cart", "/checkout"]
    gets = (
        "/",
        "/v1/status",
        "/v1/models",
        "/v1/models/markov/clusters",
        "/v1/models/markov/clusters/1",
        "/metrics",
    )
    posts = {"one session": {"pages": pages}, "1,000 sessions": {"sessions": [pages] * 1000}}
    with Daemon("demo") as daemon:
        daemon.wait_for_clusters()
        calls = {f"GET {path}": ("GET", path, None) for path in gets}
        calls |= {
            f"POST /v1/classify, {name}": ("POST", "/v1/classify", body) for name, body in posts.items()
        }
        for name, (method, path, body) in calls.items():
            request = daemon.http.build_request(method, path, json=body)
            found = seconds(lambda request=request: daemon.http.send(request).raise_for_status(), times)
            yield row(name, 1000 * statistics.median(found), "ms")


def run(scale):
    with tempfile.TemporaryDirectory() as name:
        sizes = (30_000, int(1_000_000 * scale))
        rows = [found for lines in sizes for found in commands(Path(name), lines)]
    return [row("--help", command("--help"), "s"), *rows, *routes(50)]
