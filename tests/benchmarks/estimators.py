"""Every method of the Python API, in CPU time, on msnbc's sessions as Python lists; the best of two."""

import gzip
import tempfile
from itertools import cycle, islice

from clickflock import SessionClusters
from tests.benchmarks.clocks import cpu_seconds
from tests.benchmarks.rows import row
from tests.support.daemon import clickflock
from tests.support.needs import data

_METHODS = ("fit", "partial_fit", "predict", "predict_proba", "validity")


def run(scale):
    path, rows = data("msnbc990928.seq.gz"), []
    lines = (text for text in gzip.decompress(path.read_bytes()).decode().splitlines() if text[:1].isdigit())
    sessions = [text.split() for text in islice(cycle(lines), round(400_000 * scale))]
    for model in ("markov", "fuzzy", "paths"):
        kinds = SessionClusters(model)
        for method in _METHODS:
            seconds = min(cpu_seconds(getattr(kinds, method), sessions) for _ in range(2))
            rows.append(row(f"{model}: {method}", len(sessions) / seconds, "sessions/CPU-s"))
    with tempfile.TemporaryDirectory() as state:
        clickflock("replay", path, "--format", "sequences", "--state", state)
        seconds = min(cpu_seconds(SessionClusters.load, state) for _ in range(2))
    return [*rows, row("load", seconds, "CPU-s")]
