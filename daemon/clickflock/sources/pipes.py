"""Standard input and other pipes."""

import fcntl
import os
import select
import stat
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from clickflock.batches import Chunk, State
from clickflock.errors import UserError
from clickflock.sources.contract import SourceHealth
from clickflock.sources.decoding import MAGIC_BYTES, Decoder
from clickflock.sources.fingerprints import BEGINNING, Heads, agree, heads_of
from clickflock.sources.lines import Changed, Position, between, no_lines
from clickflock.sources.part import Condition, Context, Part
from clickflock.sources.spool import PATIENCE, Pending, Spool

_KINDS = (stat.S_IFIFO, stat.S_IFCHR, stat.S_IFSOCK)
_CAPACITY = 1 << 20
_GAP = 0.005
"""Seconds that a busy writer may take to refill the pipe."""


def is_pipe(spec: str) -> bool:
    try:
        return spec == "-" or stat.S_IFMT(Path(spec).stat().st_mode) in _KINDS
    except OSError:
        return False


class _Input:
    """A descriptor that is never waited on for long."""

    def __init__(self, spec: str, follow: bool) -> None:
        try:
            self._descriptor = os.dup(0) if spec == "-" else os.open(spec, os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            raise UserError(f"cannot read {spec}: {error.strerror}") from None
        if hasattr(fcntl, "F_SETPIPE_SZ"):
            with suppress(OSError):
                fcntl.fcntl(self._descriptor, fcntl.F_SETPIPE_SZ, _CAPACITY)
        self._outlives_writers = follow and spec != "-" and not spec.startswith(("/dev/", "/proc/"))
        # `os.read` would allocate the capacity each time and then shrink it, which fragments the heap.
        self._buffer = memoryview(bytearray(_CAPACITY))
        self._held = b""
        self._begun = self._closed = False

    @property
    def ended(self) -> bool:
        return self._closed and not self._held

    def ready(self, timeout: float) -> bool:
        """Whether there are bytes to read, or none will come."""
        if (
            not self._has_bytes()
            and not self._closed
            and select.select([self._descriptor], [], [], timeout)[0]
        ):
            with suppress(BlockingIOError):
                size = os.readv(self._descriptor, [self._buffer])
                self._held += self._buffer[:size]
                self._closed = not size and not self._outlives_writers
        return self._has_bytes() or self._closed

    def _has_bytes(self) -> bool:
        """Too few at the start would not show whether they are compressed."""
        return len(self._held) >= (1 if self._begun or b"\n" in self._held else MAGIC_BYTES)

    def read(self, size: int, offset: int) -> bytes:
        """Whatever has come, be it more or less than `size`."""
        if not self.ready(_GAP):
            return b""
        raw, self._held, self._begun = self._held, b"", True
        return raw

    def close(self) -> None:
        os.close(self._descriptor)


class Pipe(Part):
    """A pipe that brings the same log as in an earlier run is passed over up to where that got."""

    def __init__(self, spec: str, context: Context, state: State) -> None:
        self._context = context
        self._condition = Condition("standard input" if spec == "-" else spec)
        self._input = _Input(spec, context.follow)
        self._spool = Spool(Decoder(self._input.read, rewinds=False))
        self._stream: int = state["stream"] if state else context.new_stream()
        self._heads: Heads = tuple(state.get("heads", ()))
        self._position = Position(*state.get("position", ()))
        self._beginning = b""
        self._retired: list[int] = []
        self._resuming = self._position.offset > 0
        self._behind, self._finished = not context.follow, False
        while self._resuming and not context.follow:
            self._compare_with_earlier()

    def _compare_with_earlier(self) -> None:
        self._read_beginning()
        heads = heads_of(self._beginning, self._input.ended)
        alike = agree(heads, self._heads)
        if alike and len(heads) < len(self._heads) and not self._has_beginning():
            return
        self._resuming = False
        if not alike or len(heads) < len(self._heads):
            self._start_afresh()
        self._heads = heads

    def _start_afresh(self) -> None:
        self._retired.append(self._stream)
        self._stream, self._position = self._context.new_stream(), Position()

    def _has_beginning(self) -> bool:
        return len(self._beginning) == BEGINNING or self._input.ended

    def _read_beginning(self) -> None:
        self._beginning = between(self._spool, 0, BEGINNING)

    def poll(self) -> Collection[int]:
        if not self._behind and not self._finished and self._input.ready(0):
            if self._resuming:
                self._compare_with_earlier()
            self._behind = not self._resuming
        return [self._stream] if self._behind else []

    def read(self, stream: int) -> Chunk:
        name, decoder = self._condition.name, self._spool.decoder
        try:
            if not self._spool.start and len(self._beginning) < BEGINNING:
                self._read_beginning()
                self._heads = heads_of(self._beginning, self._input.ended)
            chunk, self._position = self._context.chunker.cut(
                stream, name, self._spool, self._position, lambda: self._input.ended and not decoder.damage
            )
        except Pending:
            return no_lines(stream, name, more=True)
        except Changed:
            return self._not_as_earlier(stream)
        if chunk.more:
            return chunk
        self._finished = self._input.ended or decoder.damage == "damaged"
        if self._finished and decoder.damage:
            self._condition.damaged(name, decoder.damage, 0)
        self._behind = not self._finished and not self._context.follow
        if self._behind and not len(chunk.data):
            self._input.ready(PATIENCE)
        return replace(chunk, more=self._behind)

    def _not_as_earlier(self, stream: int) -> Chunk:
        name = self._condition.name
        if self._spool.end < self._position.offset and not self._input.ended:
            return no_lines(stream, name, more=True)
        if self._spool.start:
            raise UserError(
                f"{name} begins as it did in an earlier run with this state, but then differs, and a pipe"
                " cannot be read twice; save it to a file and pass that"
            )
        self._start_afresh()
        return no_lines(stream, name, more=False)

    def retired(self) -> list[int]:
        retired, self._retired = self._retired, []
        return retired

    def health(self) -> list[SourceHealth]:
        return [self._condition.health(0)]

    def state(self) -> State:
        return {"stream": self._stream, "heads": list(self._heads), "position": list(self._position)}

    def close(self) -> None:
        self._spool.close(self._input.close)
