"""What the pipeline needs of a source."""

from dataclasses import dataclass
from typing import Protocol

from clickflock.batches import Chunk, State


@dataclass(frozen=True, slots=True)
class SourceHealth:
    name: str
    """The source as the user gave it, without credentials."""
    lag: int
    """What is there and not yet read."""
    unit: str
    """Of the lag: `bytes` or `records`."""
    fault: str | None = None
    """Why it cannot be read now. A source with a fault is not idle."""
    lost: int = 0
    """Units that were gone before they could be read."""


class Streams(Protocol):
    """Streams of lines. The caller chooses which stream to read next, so that it can merge them by time."""

    def read(self, stream: int) -> Chunk:
        """The stream's next lines. Never blocks for more than about a tenth of a second."""

    def retired(self) -> list[int]:
        """The streams that, since the last call, are caught up and gone for good."""

    def health(self) -> list[SourceHealth]:
        """Cheap, and safe to call from any thread."""

    def state(self) -> State:
        """The positions just after the chunks that `read` has returned. It holds no text of the log."""

    def committed(self, state: State) -> None:
        """Learn that a snapshot with this state is stored. Called on the thread that reads."""
        return  # most sources have nobody to tell

    def close(self) -> None: ...


class Source(Streams, Protocol):
    def poll(self, timeout: float) -> list[int]:
        """The streams that have something to read, after waiting up to `timeout` seconds for one.

        A stream that was returned stays behind until one of its chunks has `more` false. Without
        following, the input has ended when no stream is behind and this returns none.
        """
