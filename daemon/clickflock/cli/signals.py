"""Stopping in good order."""

import os
import signal
import threading


def stop_on_signals(stop: threading.Event) -> None:
    """The first SIGINT or SIGTERM sets `stop`; a second ends the process at once."""

    def handle(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()
        if number == signal.SIGINT and os.isatty(2):
            os.write(2, b"\nStopping. Ctrl-C again quits at once.\n")  # the log's lock may be held

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handle)
