"""The thread that learns, so that reading and look-ups never wait for a fit."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")
_BACKLOG = 32


class Background:
    """Runs jobs in order. `post` blocks while too many wait, and raises what an earlier job raised."""

    def __init__(self, name: str) -> None:
        self._jobs: queue.Queue[Callable[[], object] | None] = queue.Queue(_BACKLOG)
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return self._jobs.unfinished_tasks > 0

    def post(self, job: Callable[[], object]) -> None:
        self.check()
        self._jobs.put(job)

    def ask(self, job: Callable[[], T]) -> "Future[T]":
        """Like `post`, but the job's result or error is the caller's."""
        future: Future[Any] = Future()

        def answer() -> None:
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)

        self.post(answer)
        return future

    def drain(self) -> None:
        self._jobs.join()
        self.check()

    def check(self) -> None:
        if self._error:
            raise self._error

    def close(self) -> None:
        self._jobs.put(None)
        self._thread.join()

    def _work(self) -> None:
        if sys.platform == "linux":  # where this lowers the priority of one thread, not of the process
            with suppress(PermissionError):  # a service's sandbox may forbid it
                os.nice(5)
        while job := self._jobs.get():
            try:
                # After a failure the state is unsound, so nothing more may be learned or stored.
                if not self._error:
                    job()
            except BaseException as error:
                self._error = error
            del job  # a snapshot's job holds a copy of every session
            self._jobs.task_done()
