"""What is remembered of each log, in whichever file it now lies."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from clickflock.sources.files.logfile import LogFile
from clickflock.sources.files.stamps import Stamp
from clickflock.sources.fingerprints import Heads, agree, heads_of
from clickflock.sources.lines import Position


@dataclass(slots=True, eq=False)
class Log:
    """A text that may grow, be renamed, be copied and be compressed."""

    heads: Heads
    position: Position
    origin: str
    """Where it was first found."""
    path: str
    stamp: Stamp
    """Of its file, when that was last checked."""
    is_archive: bool
    stream: int | None = None
    """None before there is anything to read, and once retired."""
    lag: int = 0
    """Bytes of the file; 0 when it is caught up."""
    needs_header: bool = False

    # These are found anew by every run.
    spec: str = field(default="", init=False)
    listed: bool = field(default=False, init=False)
    superseded: bool = field(default=False, init=False)
    missed_at: float | None = field(default=None, init=False)
    """When it was first not listed, on the monotonic clock."""

    def is_unchanged(self, stamp: Stamp) -> bool:
        return stamp == self.stamp and not stamp.fresh

    def lies_in(self, file: LogFile) -> bool:
        """Whether its file still holds it. If so, its heads are brought up to date.

        An archive's tail is left to be checked as it is read, since getting there takes long.
        """
        heads = heads_of(file.beginning(), whole=True)
        if self.position.offset and not file.is_archive:
            holds = file.place(self.position.offset)[:2] == self.position[:2]
        else:
            holds = heads[: len(self.heads)] == self.heads
        if holds and file.is_archive == self.is_archive:
            self.heads = heads or self.heads
            return True
        return False

    def measure(self, file: LogFile) -> None:
        """Work out the lag. Only reading shows whether an archive has more."""
        read = file.decoder.consumed if self.is_archive else self.position.offset
        self.lag = max(self.stamp.size - read, int(self.is_archive))

    def row(self) -> list[Any]:
        return [
            list(self.heads),
            list(self.position),
            self.origin,
            self.path,
            list(self.stamp),
            self.is_archive,
            self.stream,
            self.lag,
            self.needs_header,
        ]

    @classmethod
    def of_row(cls, row: list[Any]) -> "Log":
        heads, position, origin, path, stamp, *rest = row
        return cls(tuple(heads), Position(*position), origin, path, Stamp(*stamp), *rest)


class Likeness:
    """Finds logs by their heads. It looks at two, as all the files of a CSV log share the first."""

    def __init__(self, logs: list[Log]) -> None:
        self._logs: dict[int, dict[Heads, list[Log]]] = defaultdict(lambda: defaultdict(list))
        for log in logs:
            self.add(log)

    def add(self, log: Log) -> None:
        self._logs[log.heads[0]][log.heads[1:2]].append(log)

    def like(self, heads: Heads) -> list[Log]:
        """The logs that begin as these heads do, those read furthest first."""
        by_second = self._logs[heads[0]]
        groups = [by_second[heads[1:2]], by_second[()]] if heads[1:] else list(by_second.values())
        alike = [log for group in groups for log in group if agree(log.heads, heads)]
        return sorted(alike, key=lambda log: -log.position.offset)
