"""What the kinds of source have in common."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

import structlog

from clickflock.settings import Settings
from clickflock.sources.contract import SourceHealth, Streams
from clickflock.sources.lines import Chunker

logger = structlog.get_logger()


@dataclass
class Context:
    """Shared by the parts of one source."""

    settings: Settings
    follow: bool
    chunker: Chunker
    begin: float
    """What was written before this time, in seconds since the epoch, is passed over when the source opens."""
    streams: int
    """How many ids have been given out."""

    def new_stream(self) -> int:
        self.streams += 1
        return self.streams - 1


class Part(Streams, Protocol):
    """A `Source` of one kind, whose `poll` gives every stream that is behind, and awaits no new lines."""

    def poll(self) -> Collection[int]: ...


class Condition:
    """A source's fault and losses. A fault is logged when it begins and when it ends, not at every try."""

    def __init__(self, name: str, unit: str = "bytes") -> None:
        self.name, self._unit = name, unit
        self.fault: str | None = None
        self._lost = 0

    def report(self, fault: str | None) -> None:
        if fault and not self.fault:
            logger.error("cannot read a source; trying again", source=self.name, cause=fault)
        elif self.fault and not fault:
            logger.info("reading again", source=self.name)
        self.fault = fault

    def lose(self, amount: int, cause: str) -> None:
        self._lost += amount
        logger.error("some of the log is lost", source=self.name, cause=cause, **{self._unit: amount})

    def damaged(self, name: str, damage: str, unread: int) -> None:
        self.lose(max(1, unread), f"{name} is {damage}; the lines before that point were read")

    def health(self, lag: int) -> SourceHealth:
        fault = self.fault and _printable(self.fault)
        return SourceHealth(_printable(self.name), lag, self._unit, fault, self._lost)


def _printable(text: str) -> str:
    """A path need not be UTF-8."""
    return text.encode(errors="replace").decode()
