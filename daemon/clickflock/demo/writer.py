"""Writes the shop's log: a past at once, and then each line at its time."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clickflock.demo.traffic import Traffic

_PAST_VISITS = 10_000
_MIN_PAST = 4 * 3600
"""Seconds: long enough for most of the past's sessions to be closed, and so learned."""


@contextmanager
def writing(log: Path, rate: float, seed: int, break_after: float | None) -> Iterator[None]:
    now, stop = time.time(), threading.Event()
    past = max(_PAST_VISITS / rate, _MIN_PAST)
    # A log that is already there has a past of its own.
    traffic = Traffic(now if log.exists() else now - past, _PAST_VISITS / past, seed)
    if break_after is not None:
        traffic.broken_from = now + break_after

    with log.open("a", encoding="utf-8") as file:

        def write() -> None:
            file.write(traffic.until(time.time()))
            file.flush()

        def keep_writing() -> None:
            while not stop.wait(0.1):
                write()

        write()
        traffic.rate = rate
        thread = threading.Thread(target=keep_writing, name="shop", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
