"""Decodes and downloads ahead of the reader, on other threads."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait

from clickflock.sources.decoding import Decoder
from clickflock.sources.fingerprints import WINDOW

PATIENCE = 0.05
"""Seconds that a reader waits."""
_BLOCK = 1 << 20
_DECODERS = ThreadPoolExecutor(2, "decode")


class Pending(Exception):
    """The answer is being worked out; ask again."""


class Spool:
    """A decoder's text, read by offset. Text before the offset that was last asked for is let go.

    A decoder that waits for a network is given `downloads` to run on, and never runs on the reader's thread.
    """

    def __init__(self, decoder: Decoder, downloads: Executor | None = None) -> None:
        self.decoder = decoder
        self.start = self.end = 0
        """The offsets of the text that is held."""
        self._downloads = downloads
        self._blocks: deque[bytes] = deque()
        self._lock = threading.Lock()
        self._job: Future[None] | None = None
        self._closed = False

    def read_into(self, offset: int, buffer: memoryview) -> int:
        """Fill the buffer, unless the text ends first for now. Raises Pending, or what the decoder does."""
        stop = offset + len(buffer)
        if self.end < stop:
            self._finish_job()
        if self.end < stop:
            if self._downloads or stop - self.end > len(buffer) + _BLOCK:
                self.prepare(offset, stop)
                self._finish_job()
            else:
                self._fill(offset, stop)
        with self._lock:
            self._forget(offset)
            place, blocks = self.start, list(self._blocks)
        filled = 0
        for block in blocks:
            part = memoryview(block)[max(0, offset - place) : max(0, stop - place)]
            buffer[filled : filled + len(part)] = part
            filled, place = filled + len(part), place + len(block)
        if offset and filled == len(buffer):  # a stream's first chunk may be its only one for a long time
            self.prepare(offset, stop + 2 * len(buffer))
        return filled

    def prepare(self, offset: int, stop: int) -> None:
        """Begin to get this text, unless other work is under way."""
        if self._job is None or (self._job.done() and not self._job.exception()):
            self._job = (self._downloads or _DECODERS).submit(self._fill, offset, stop)

    def _finish_job(self) -> None:
        if job := self._job:
            if not wait([job], PATIENCE).done:
                raise Pending
            self._job = None
            job.result()

    def _fill(self, offset: int, stop: int) -> None:
        while self.end < stop and not self._closed:
            if not (block := self.decoder.block(min(stop - self.end, _BLOCK))):
                return
            with self._lock:
                self._blocks.append(block)
                self.end += len(block)
                self._forget(offset)

    def _forget(self, offset: int) -> None:
        while self._blocks and self.start + len(self._blocks[0]) < min(offset, self.end - WINDOW):
            self.start += len(self._blocks.popleft())

    def close(self, release: Callable[[], None]) -> None:
        """Stop, and call `release` once no thread uses the decoder's input."""
        self._closed = True
        if self._job:
            self._job.add_done_callback(lambda _: release())
        else:
            release()
