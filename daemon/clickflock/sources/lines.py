"""Cuts text into chunks of whole lines."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from clickflock.batches import MAX_LINE, Chunk
from clickflock.sources.fingerprints import BEGINNING, WINDOW, digest
from clickflock.sources.text import check_text, composed, is_plain, may_have_accents, with_newlines

LOOK_AHEAD = MAX_LINE + 2
"""So many bytes without a newline show that a line is too long, even if it ends in CR."""
_SHARED_BYTES = 16 << 20
"""Streams that are read in turn share this, since the pipeline may hold a chunk of each."""
_HOLE = 8
"""A run of this many NULs ends a line. Fewer, within a line, are part of it."""


class Position(NamedTuple):
    """How far a log has been read, in bytes of its uncompressed text."""

    offset: int = 0
    tail: int = digest(b"")
    """The digest of the WINDOW before the offset."""
    within_line: bool = False
    """The rest of the current line is to be left out: it was too long, or was given without its end."""


class Text(Protocol):
    def read_into(self, offset: int, buffer: memoryview) -> int:
        """Fill the buffer, unless the text ends first for now."""


def between(text: Text, start: int, stop: int) -> bytes:
    """As much as there is of a text from `start` to `stop`."""
    start = max(0, start)
    buffer = memoryview(bytearray(stop - start))
    return bytes(buffer[: text.read_into(start, buffer)])


class Changed(Exception):
    """What comes before the position is not what was read."""


def no_lines(stream: int, name: str, more: bool) -> Chunk:
    return Chunk(stream, name, np.empty(0, np.uint8), more)


class Chunker:
    """Every chunk lies in the same buffer."""

    def __init__(self, chunk_bytes: int) -> None:
        self._chunk_bytes = chunk_bytes
        self._buffer = bytearray(WINDOW + max(chunk_bytes, LOOK_AHEAD) + 1)
        self._busy: set[int] = set()

    def cut(
        self, stream: int, name: str, text: Text, position: Position, is_over: Callable[[], bool]
    ) -> tuple[Chunk, Position]:
        """The lines after a position, and the position after them.

        A last line with no newline is given only if `is_over()`. The tail is checked in the same read that
        brings the lines, so no truncation can come between the two.
        """
        buffer, view, size = self._buffer, memoryview(self._buffer), self._size(stream, position)
        start = min(position.offset, WINDOW)
        origin, wanted = position.offset - start, start + max(size, LOOK_AHEAD)
        end = text.read_into(origin, view[:wanted])
        if end < start or digest(view[:start]) != position.tail:
            raise Changed
        if not position.offset:
            check_text(bytes(view[: min(end, BEGINNING)]), name)
            start = len(BOM_UTF8) if buffer.startswith(BOM_UTF8, 0, end) else 0
        plain = is_plain(np.frombuffer(view[start:end], np.uint8))
        has_nuls = not plain and buffer.find(0, start, end) >= 0
        original = view if plain else self._mend(start, end, has_nuls)

        within_line, too_long = position.within_line, 0
        if within_line:
            newline = buffer.find(b"\n", start, end)
            start, within_line = newline + 1 or end, newline < 0
        if has_nuls:
            start = end - len(buffer[start:end].lstrip(b"\n"))
        stop = buffer.rfind(b"\n", start, min(start + size, end)) + 1 or buffer.find(b"\n", start, end) + 1
        used = stop = stop or start
        lines_left = buffer.find(b"\n", stop, end) >= 0
        if not lines_left and end - stop >= LOOK_AHEAD:
            used, within_line, too_long = end, True, 1
        elif not lines_left and stop < end < wanted and is_over():
            buffer[end] = ord("\n")
            used, within_line, stop = end, True, end + 1

        tail = digest(original[max(0, used - WINDOW) : used])
        data = view[start:stop]
        if has_nuls or (not plain and may_have_accents(buffer, start, stop)):
            lines = re.sub(rb"\n\n+", b"\n", data) if has_nuls else bytes(data)
            data = memoryview(bytearray(composed(lines)))
        chunk = Chunk(stream, name, np.frombuffer(data, np.uint8), lines_left or end == wanted, too_long)
        return chunk, Position(origin + used, tail, within_line)

    def _size(self, stream: int, position: Position) -> int:
        if not position.offset:  # the pipeline only wants to know when this stream begins
            return min(self._chunk_bytes, BEGINNING)
        self._busy.add(stream)
        return min(self._chunk_bytes, max(_SHARED_BYTES // len(self._busy), BEGINNING))

    def forget(self, stream: int) -> None:
        """Learn that a stream is caught up."""
        self._busy.discard(stream)

    def _mend(self, start: int, end: int, has_nuls: bool) -> memoryview:
        """Make newlines of lone CRs, and of the NULs that a truncation or a crash left.

        Returns the text as it was.
        """
        ended = with_newlines(self._buffer, start, end)
        original = memoryview(self._buffer[:end] if has_nuls or ended else self._buffer)
        if ended:
            self._buffer[start:end] = ended
        for run in re.compile(rb"\0+").finditer(original, start) if has_nuls else ():
            first, last = run.span()
            if last - first >= _HOLE or first == start or original[first - 1] == ord("\n"):
                self._buffer[first:last] = b"\n" * (last - first)
        return original
