"""The ways in which benchmarks take time, in seconds."""

import os
import time
from pathlib import Path


def cpu_seconds(work, *given):
    """Of all this process's threads, during `work(*given)`."""
    began = time.process_time()
    work(*given)
    return time.process_time() - began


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
