"""Things outside the repository that some tests need. Where one is missing they skip; in CI they fail."""

import os
import shutil
import socket
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("CLICKFLOCK_TEST_DATA", ROOT.parent / "shared" / "data"))
LOGS = ["nasa-1995", "epa-1995", "blogs-2016", "vendor-2017", "blog-2025"]
CLICKFLOCK = [sys.executable, "-m", "clickflock"]

_reserved = []


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def data(name):
    """The path of a public data set."""
    if not (DATA / name).exists():
        missing(f"{name} in {DATA} (set CLICKFLOCK_TEST_DATA)")
    return DATA / name


def program(name):
    """The path of a program: from the environment, `.tools/bin` or PATH."""
    folders = [Path(sys.executable).parent, ROOT / ".tools" / "bin", os.environ["PATH"], "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(map(str, folders))) or missing(f"the program {name}")


def free_port():
    """It stays bound here, so no other test is given it. A server with SO_REUSEADDR can still take it."""
    if len(_reserved) >= 100:
        _reserved.pop(0).close()
    _reserved.append(probe := socket.socket())
    probe.bind(("127.0.0.1", 0))
    probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    return probe.getsockname()[1]


def eventually(condition, seconds=60, every=0.02):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(every)
    return value
