"""Several kinds of source as one."""

import time

from clickflock.batches import Chunk, State
from clickflock.sources.contract import SourceHealth
from clickflock.sources.lines import no_lines
from clickflock.sources.part import Context, Part

_TICK = 0.05
"""Seconds between looks for new lines."""


class Mixed:
    """A `Source`. The state of parts that this run does not have is kept for a later one."""

    def __init__(self, parts: dict[str, Part], context: Context, earlier: State) -> None:
        self._parts, self._context = parts, context
        self._absent = {key: state for key, state in earlier.items() if key not in parts}
        self._owners: dict[int, Part] = {}

    def poll(self, timeout: float) -> list[int]:
        deadline = time.monotonic() + timeout
        while True:
            self._owners = {stream: part for part in self._parts.values() for stream in part.poll()}
            if self._owners or not self._context.follow or (left := deadline - time.monotonic()) <= 0:
                return sorted(self._owners)
            time.sleep(min(left, _TICK))

    def read(self, stream: int) -> Chunk:
        if stream not in self._owners and stream not in self.poll(0):
            return no_lines(stream, "", more=False)
        chunk = self._owners[stream].read(stream)
        if not chunk.more:
            del self._owners[stream]
            self._context.chunker.forget(stream)
        return chunk

    def retired(self) -> list[int]:
        return [stream for part in self._parts.values() for stream in part.retired()]

    def health(self) -> list[SourceHealth]:
        return [health for part in self._parts.values() for health in part.health()]

    def state(self) -> State:
        parts = {key: part.state() for key, part in self._parts.items()}
        return {"streams": self._context.streams, "parts": {**self._absent, **parts}}

    def committed(self, state: State) -> None:
        for key, part in self._parts.items():
            part.committed(state["parts"][key])

    def close(self) -> None:
        for part in self._parts.values():
            part.close()
