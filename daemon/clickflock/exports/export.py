"""The queue between the pipeline and a destination, and the thread that empties it."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

import structlog

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.exports.batch import Batch
from clickflock.exports.sink import Sink

if TYPE_CHECKING:
    from clickflock.models.published import Labelled

BATCH_VIEWS = 1 << 15
"""Page views that are converted at once. Fewer would pay more for calls, and more would leave the cache."""
BACKLOG_VIEWS = 1 << 19
"""Page views that may wait before the pipeline has to."""

_GATHER, _RETRY, _PATIENCE = 0.2, 1.0, 0.05
"""Seconds: that sessions wait for more; between attempts; that a daemon's snapshot waits for the queue."""

log = structlog.get_logger()


class Export:
    """Writes labelled sessions in order. What the destination has not taken yet is part of the state.

    When following, a failure sets `fault` and is retried, and only `sync` waits for the destination.
    Otherwise `write` waits while there is a backlog, and the next call raises a failure.
    """

    def __init__(self, sink: Sink, models: Sequence[str], follow: bool, waiting: Sequence[State]) -> None:
        self.fault: str | None = None
        """Why the last attempt failed, until one succeeds."""
        self._sink, self._models, self._follow = sink, models, follow
        self._position = self._marked = sink.position
        self._queue: deque[Batch] = deque()
        self._views = 0
        self._error: Exception | None = None
        self._hurried = self._closed = False
        self._changed = threading.Condition()
        for state in waiting:
            self._enqueue(Batch.restored(state))
        self._thread = threading.Thread(target=self._work, name="export", daemon=True)
        self._thread.start()

    @property
    def backlogged(self) -> bool:
        """Whether a daemon has to stop reading until the destination has caught up."""
        return self._follow and self._views >= BACKLOG_VIEWS

    def write(self, labelled: "Labelled") -> None:
        self._enqueue(Batch.of(labelled))
        if not self._follow:
            with self._changed:
                self._changed.wait_for(lambda: self._error or self._views < BACKLOG_VIEWS)
            self._check()

    def state(self) -> State:
        """Covers all that was written, once `sync` has returned."""
        with self._changed:
            self._hurried = True
            self._changed.notify_all()
            self._changed.wait_for(
                lambda: self._error or not self._queue, _PATIENCE if self._follow else None
            )
            self._hurried = False
            self._marked, waiting = self._position, list(self._queue)
        self._check()
        return {"position": self._marked, "waiting": [Batch.joined(waiting).state()] if waiting else []}

    def sync(self) -> None:
        """Make durable what `state` last covered. For the snapshots' thread; raises UserError."""
        self._sink.sync(self._marked)

    def committed(self, state: State) -> None:
        """Learn that a snapshot with this result of `state` is stored."""
        self._sink.commit(state["position"])

    def close(self) -> None:
        """Deliver the rest. A daemon only logs a failure, since its next start delivers them."""
        with self._changed:
            if self._closed:
                return
            self._closed = True
            self._changed.notify_all()
        self._thread.join()
        try:
            self._sink.close()
        except UserError as error:
            self._failed(error)
        self._check()

    def _check(self) -> None:
        if self._error and not self._follow:
            raise self._error

    def _enqueue(self, batch: Batch) -> None:
        pieces = list(batch.with_models(self._models).pieces(BATCH_VIEWS))
        with self._changed:
            idle = not self._queue
            self._queue += pieces
            self._views += batch.views
            if idle or self._views >= BATCH_VIEWS:
                self._changed.notify_all()

    def _work(self) -> None:
        while batches := self._next():
            try:
                self._sink.append(Batch.joined(batches))
            except Exception as error:
                self._failed(error)
                if not self._follow:
                    return
            else:
                self._delivered(batches)

    def _next(self) -> list[Batch]:
        """Wait until some of the queue is due. None are once the export has closed and done what it can."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._queue)
            if self._error and self._changed.wait_for(lambda: self._closed, _RETRY):
                return []
            self._changed.wait_for(
                lambda: self._closed or self._hurried or self._views >= BATCH_VIEWS, _GATHER
            )
            batches, views = [], 0
            for batch in self._queue:
                if views >= BATCH_VIEWS:
                    break
                batches.append(batch)
                views += batch.views
            return batches

    def _delivered(self, batches: list[Batch]) -> None:
        if self.fault:
            log.info("sessions are being exported again")
        with self._changed:
            for _ in batches:
                self._views -= self._queue.popleft().views
            self._position = self._sink.position
            self.fault = self._error = None
            self._changed.notify_all()

    def _failed(self, error: Exception) -> None:
        expected = isinstance(error, UserError | BrokenPipeError)
        fault = str(error) if expected else f"the export failed with {type(error).__name__}"
        if self._follow and not self.fault:
            log.error("sessions not exported; keeping them", cause=fault, exc_info=not expected)
        with self._changed:
            self.fault, self._error = fault, error
            self._changed.notify_all()
