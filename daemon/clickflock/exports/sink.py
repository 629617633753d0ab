"""What an export needs of its destination."""

from abc import ABC, abstractmethod
from itertools import count
from pathlib import Path

import structlog

from clickflock.batches import State
from clickflock.exports.batch import Batch

FILE_MODE, FOLDER_MODE = 0o640, 0o750
"""Like the log's own, so that a reader can be let in through the group."""

log = structlog.get_logger()


class Sink(ABC):
    """A destination. It is opened with the position in a snapshot, and drops what came after that.

    Every failure is a UserError, after which the call can be made again.
    """

    position: State
    """Where the batches so far end. `append` replaces it and does not change it."""

    @abstractmethod
    def append(self, batch: Batch) -> None:
        """Take a batch, on the export's thread. After a failure, the next begins with the same sessions."""

    def sync(self, position: State) -> None:  # noqa: B027
        """Make all up to a position survive a power cut. Called on the snapshots' thread."""

    def commit(self, position: State) -> None:  # noqa: B027
        """Learn that a snapshot with this position is stored. Quick, and never fails."""

    @abstractmethod
    def close(self) -> None:
        """Put all that was taken where readers see it."""


def set_aside(path: Path) -> None:
    """Rename a file that is in an export's way, since nothing says that its contents can be made again."""
    names = (path.with_name(f"{path.name}.old-{number}") for number in count(1))
    aside = path.rename(next(name for name in names if not name.exists()))
    log.warning("moved a file that this export does not continue", file=str(path), to=str(aside))
