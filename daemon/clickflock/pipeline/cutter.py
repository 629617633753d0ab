"""Chunks in, closed sessions out: from a log, or from ready-made sequences."""

from collections.abc import Iterable

import numpy as np

from clickflock.batches import HIT, Chunk, Sessions, State
from clickflock.errors import UserError
from clickflock.formats.sequences import SequenceReader
from clickflock.pipeline.intake import Intake
from clickflock.pipeline.totals import Totals, intake_totals, session_totals, summed
from clickflock.sessions.sessionizer import Sessionizer
from clickflock.sessions.slots import FOREVER
from clickflock.settings import Settings

_REPLAY_BATCH = 1 << 16
"""Hits added at a time while nobody waits for them. Between chunks, the table falls out of the cache."""


class Cutter:
    """Tell `sessionizer.merger` which streams are behind, and feed the one that it calls the laggard."""

    def __init__(self, settings: Settings, key: bytes, not_before: int = 0) -> None:
        self.intake = Intake(settings, key, not_before)
        self.sessionizer = Sessionizer(settings)
        self.sequences = SequenceReader() if settings.reads_sequences else None
        self.hits = 0
        """Hits fed since this object was made."""

    def feed(self, chunk: Chunk, wall: int = 0, watched: bool = False) -> Iterable[Sessions]:
        """`wall` is the time now if the log is live, else 0. Unless `watched`, the table may fall behind."""
        sessionizer = self.sessionizer
        if self.sequences:
            sessionizer.merger.push(chunk.stream, np.empty(0, HIT), chunk.more)
            return [self.sequences.read(chunk)]
        if sessionizer.untidy:
            sessionizer.tidy(self.intake.keys())
        self.intake.parser.streams_waiting = len(sessionizer.merger.behind) > 1
        hits = self.intake.hits(chunk, sessionizer.book, wall)
        sessionizer.merger.push(chunk.stream, hits, chunk.more)
        if len(hits):
            self.hits += len(hits)
            sessionizer.now = self.intake.clocks.newest
        return sessionizer.advance(batch=1 if watched else _REPLAY_BATCH)

    def wait(self, quiet: int, wall: int) -> Iterable[Sessions]:
        """Let time pass: every source is caught up, and none has had a hit for `quiet` milliseconds."""
        if not self.sessionizer.now:
            return ()
        self.sessionizer.now = self.intake.clocks.quiet_time(wall) + quiet
        return self.sessionizer.advance(self.sessionizer.now)

    def retire(self, stream: int) -> None:
        self._release(stream)
        self.intake.retire(stream)
        self.sessionizer.merger.retire(stream)

    def finish(self) -> Iterable[Sessions]:
        """Close every session."""
        for stream in list(self.intake.clocks.starting):
            self._release(stream)
        return self.sessionizer.advance(FOREVER)

    def _release(self, stream: int) -> None:
        """Pass on the first hits of a stream that will bring no more."""
        self.sessionizer.merger.push(stream, self.intake.clocks.stamp(stream, np.empty(0, HIT), False), False)

    def totals(self) -> Totals:
        """Any thread may call this."""
        if reader := self.sequences:
            dropped = {"too_long": reader.too_long} if reader.too_long else {}
            return Totals(page_views=reader.page_views, sessions=reader.sessions, dropped=dropped)
        return summed([intake_totals(self.intake), session_totals(self.sessionizer)])

    def state(self) -> State:
        if self.sequences:
            return {"sequences": self.sequences.state()}
        return {"intake": self.intake.state(), "sessionizer": self.sessionizer.state()}

    def restore(self, state: State) -> None:
        if ("sequences" in state) != bool(self.sequences):
            made, change = ("sequences", "pass") if "sequences" in state else ("a log", "leave out")
            raise UserError(
                f"the state was made from {made}; {change} --format sequences, or use a new --state"
            )
        if self.sequences:
            self.sequences.restore(state["sequences"])
        else:
            self.intake.restore(state["intake"])
            self.sessionizer.restore(state["sessionizer"])
