"""The ways in which benchmarks take time, in seconds."""

import os
import time
from pathlib import Path


def timed(work, *given):
    """The CPU seconds of all this process's threads during `work(*given)`, and its result."""
    began = time.process_time()
    result = work(*given)
    return time.process_time() - began, result


def cpu_seconds(work, *given):
    return timed(work, *given)[0]


def wall_seconds(work, *given):
    began = time.perf_counter()
    work(*given)
    return time.perf_counter() - began


def cpu_so_far(*processes):
    """What running processes have used since they started."""
    stats = (
        Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split() for process in processes
    )
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")
