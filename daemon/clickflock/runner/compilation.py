"""Tells the user why a first run is slow."""

import time
from collections.abc import Callable
from typing import Any

from numba.core import event

_PATIENCE = 2.0
"""Seconds. A command that only lacks a kernel or two says nothing."""


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self, say: Callable[[str], object]) -> None:
        self._say: Callable[[str], object] | None = say
        self._began: float | None = None

    def on_start(self, compiling: Any) -> None:
        if self._say and compiling.data["dispatcher"].py_func.__module__.startswith("clickflock."):
            self._began = self._began or time.monotonic()
            if time.monotonic() - self._began >= _PATIENCE:
                self._say("compiling for this machine; that takes up to a minute, and is kept for next time")
                self._say = None

    def on_end(self, _compiling: Any) -> None:
        pass


def announce_compilation(say: Callable[[str], object]) -> None:
    """Have `say` called once, if compiling goes on for long enough to be felt."""
    event.register("numba:compile", _Announcer(say))
