"""Stores snapshots on a thread of its own, so that the pipeline never waits for a disk or a network."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import structlog

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.state.snapshots import Snapshots, Superseded

_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 5.0

log = structlog.get_logger()


@dataclass(slots=True)
class _Job:
    state: State
    summary: dict[str, Any]
    before: Callable[[], object] | None
    error: Exception | None = None


class Writer:
    """Tries to store the newest submitted state until that works or a newer writer has taken over."""

    def __init__(self, snapshots: Snapshots) -> None:
        self.fault: str | None = None
        """Why the last attempt failed, until one succeeds."""
        self.failures = 0
        self.last_success: float | None = None
        """When a snapshot was last stored, in seconds since the epoch."""
        self.superseded = False
        self._snapshots = snapshots
        self._job: _Job | None = None
        self._stored: State | None = None
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="snapshots", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        """Whether a submitted state is not stored yet."""
        return self._job is not None

    def submit(
        self, state: State, summary: dict[str, Any], before: Callable[[], object] | None = None
    ) -> None:
        """Have a state stored, in place of any that is waiting. `before` runs ahead of each attempt."""
        with self._changed:
            self._job = _Job(state, summary, before)
            self._changed.notify_all()

    def stored(self) -> State | None:
        """The newest state that was stored since the last call."""
        with self._changed:
            state, self._stored = self._stored, None
        return state

    def flush(self) -> None:
        """Wait for the next attempt at the newest state, if it is not stored, and raise if that fails."""
        with self._changed:
            if job := self._job:
                job.error = None
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._job is not job or job.error)
                if job.error:
                    raise job.error

    def close(self) -> None:
        """Stop once the attempt that is under way has ended. Call `flush` first to lose nothing."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()

    def _work(self) -> None:
        pause = _FIRST_PAUSE
        while self._wait(pause):
            self._attempt()
            pause = min(2 * pause, _LONGEST_PAUSE) if self.fault else _FIRST_PAUSE

    def _wait(self, pause: float) -> bool:
        """Wait for a job, and for `pause` if it has just failed. False once closed."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._job)
            self._changed.wait_for(
                lambda: self._closed or not (self._job and self._job.error),
                None if self.superseded else pause,
            )
            return not self._closed

    def _attempt(self) -> None:
        job = self._job
        assert job is not None
        try:
            if job.before:
                job.before()
            self._snapshots.save(job.state, job.summary)
        except Exception as error:
            self._failed(job, error)
        else:
            self._succeeded(job)

    def _failed(self, job: _Job, error: Exception) -> None:
        expected = isinstance(error, UserError)
        fault = str(error) if expected else f"a snapshot failed with {type(error).__name__}"
        if self.fault is None:
            log.error("snapshot not stored", cause=fault, exc_info=not expected)
        with self._changed:
            self.fault = fault
            self.failures += 1
            self.superseded |= isinstance(error, Superseded)
            job.error = error
            self._changed.notify_all()

    def _succeeded(self, job: _Job) -> None:
        if self.fault:
            log.info("snapshots are being stored again")
        with self._changed:
            self.fault = None
            self.last_success = time.time()
            self._stored = job.state
            job.error = None
            if self._job is job:
                self._job = None
            self._changed.notify_all()
