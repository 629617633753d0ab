"""Resident memory of a default `replay` over a long log, and over logs made to fill its tables.

Lines are piped in as they are made. Growth compares the peak at the end with the peak after the first tenth.
"""

import subprocess

from tests.benchmarks.daemon import megabytes
from tests.benchmarks.rows import row
from tests.benchmarks.shapes import Shape, blocks, write_lines
from tests.support.needs import CLICKFLOCK

_FILLING = {
    "distinct URLs": Shape(pages=10**12),
    "visitors with an agent each": Shape(agents=10**9, length=1),
    "page views by one visitor": Shape(hot_share=1),
}


def peaks(shape, lines):
    """The peak so far, after each million lines."""
    command = [*CLICKFLOCK, "replay", "-", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for block in blocks(shape, lines):
            write_lines(block, process.stdin)
            yield megabytes(process, "VmHWM")
    assert process.returncode == 0


def run(scale):
    lines, views = int(100_000_000 * scale), int(10_000_000 * scale)
    usual = list(peaks(Shape(), lines))
    return [
        row(f"peak over {lines:,} lines", usual[-1], "MB"),
        row("growth after the first tenth", 100 * (usual[-1] / usual[len(usual) // 10] - 1), "%"),
        *(row(f"peak with {views:,} {name}", max(peaks(s, 2 * views)), "MB") for name, s in _FILLING.items()),
    ]
