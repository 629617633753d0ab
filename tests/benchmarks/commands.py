"""Each command as a user meets it, on the usual log: a small one of 30,000 lines, and one of a million.

Wall time with kernels cached, the best of two: from start to exit or, for a daemon, until it is ready.
"""

import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmarks.clocks import wall_seconds
from tests.benchmarks.rows import row
from tests.benchmarks.shapes import SHAPES, write
from tests.support.daemon import Daemon
from tests.support.needs import CLICKFLOCK


def finish(*args):
    subprocess.run([*CLICKFLOCK, *map(str, args)], stdout=subprocess.DEVNULL, check=True)


def until_exit(*args):
    return min(wall_seconds(finish, *args) for _ in range(2))


def until_ready(*args):
    def once():
        began = time.perf_counter()
        with tempfile.TemporaryDirectory() as state, Daemon(*args, "--state", state):
            return time.perf_counter() - began

    return min(once(), once())


def commands(folder, lines):
    log, state = write(SHAPES["usual"], lines, folder / f"log{lines}"), ("--state", folder / f"state{lines}")
    finish("replay", log, *state)
    cases = {}
    for name, args in {"replay": ("replay", log), "score": ("score", log, *state)}.items():
        cases[name] = args
        for kind in ("jsonl", "csv", "parquet"):
            cases[f"{name} to {kind}"] = (*args, "--sessions-out", folder / f"sessions.{kind}")
    for model in ("markov", "fuzzy", "paths"):
        cases[f"replay --models {model}"] = ("replay", log, "--models", model)
    cases |= {
        "parse": ("parse", log),
        "categories": ("categories", log),
        "sweep --clusters 2:10": ("sweep", log, "--clusters", "2:10"),
        "report": ("report", *state, "-o", folder / "report.html"),
        "snapshots": ("snapshots", *state),
    }
    seconds = {name: until_exit(*args) for name, args in cases.items()} | {"run": until_ready("run", log)}
    return [row(f"{name}, {lines:,} lines", value, "s") for name, value in seconds.items()]


def run(scale):
    with tempfile.TemporaryDirectory() as name:
        sizes = (30_000, int(1_000_000 * scale))
        rows = [found for lines in sizes for found in commands(Path(name), lines)]
    return [row("--help", until_exit("--help"), "s"), row("demo", until_ready("demo"), "s"), *rows]
