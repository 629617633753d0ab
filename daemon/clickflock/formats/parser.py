"""Chunks in, requests out. A line is read by whichever format fits it, so a stream may mix them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import structlog

from clickflock.batches import Chunk, Requests, State
from clickflock.compiled import Bools, Bytes, Ints
from clickflock.compiled.hashing import as_bytes
from clickflock.formats.catalog import choose
from clickflock.formats.descriptions import Program
from clickflock.formats.fragments import Fragments
from clickflock.formats.headers import Header, describe_header, is_aside, read_header
from clickflock.formats.json_reader import JsonReader
from clickflock.formats.reader import COUNT, CURRENT, HELD, LINE_AT, SPARE, VISITOR_SLOT, read_lines
from clickflock.formats.rows import ends_within_quotes, joined_rows
from clickflock.formats.slots import MESSAGE, SLOTS
from clickflock.formats.times import new_memo
from clickflock.formats.vocabulary import Vocabulary
from clickflock.formats.watch import PATIENCE, Watch
from clickflock.formats.workspace import Workspace
from clickflock.settings import Settings

_QUARTER_HOUR = 900_000


@dataclass(slots=True)
class _Stream:
    header: Header | None = None
    current: int = 0
    """The index of the description that last fitted."""
    format: str = ""
    misses: int = 0
    """Lines since the last chunk that held a request."""
    warned: bool = False
    fragments: Fragments = field(default_factory=Fragments)
    separator: str = ""
    """That of its first header row, by which rows are joined wherever a chunk ends."""
    row: bytes = b""
    """The lines so far of a CSV row that has a line break in a cell."""

    def state(self) -> State:
        state: State = {"current": self.current, "format": self.format}
        if self.header:
            state |= {"separator": self.header.separator, "columns": list(self.header.names)}
        return state


class Parser:
    """Neither the cuts between chunks nor a state round trip change what it gives."""

    def __init__(self, settings: Settings) -> None:
        self._words = Vocabulary(settings)
        self._choice = choose(settings.format.name, self._words)
        self._watch = Watch(settings.format.name, self._words)
        self._zone = None if settings.format.zone == "UTC" else ZoneInfo(settings.format.zone)
        self._cookie = as_bytes(settings.visitor.cookie or "")
        self._memo = new_memo(self._choice.date_order or settings.format.date_order)
        self._slots, self._cursor = np.zeros(SLOTS, np.int64), np.zeros(HELD + 1, np.int64)
        self._cursor[VISITOR_SLOT] = self._words.visitor_slot
        self._program = lru_cache(maxsize=64)(self._compile)
        self._space = Workspace()
        self._streams: dict[int, _Stream] = {}
        self.streams_waiting = False
        """Set this while other streams have lines to read: a stream that fits nothing is then no error."""

    @property
    def pending(self) -> bool:
        """Whether part of a line is held, which `state` leaves out. The stream's next chunk has the rest."""
        return any(stream.fragments.pending or stream.row for stream in self._streams.values())

    def parse(self, chunk: Chunk) -> Requests:
        """The chunk's requests, in arrays that the next call reuses."""
        stream, space = self._stream_of(chunk), self._space
        count = self._read_rows(stream, chunk)
        if self._zone:
            _leave_zone(space.times[:count], space.local[:count], self._zone)
        if not self._watch.understood:
            patience = None if self.streams_waiting else PATIENCE - stream.misses
            self._watch.check_start(chunk.name, space, chunk.too_long + space.too_long, patience)
        requests = space.requests(count)
        stream.misses = 0 if count else stream.misses + len(requests.unparsed)
        unread = stream.misses >= PATIENCE or (stream.misses > 0 and not stream.format and not chunk.more)
        if unread and not stream.warned:
            structlog.get_logger().warning(
                "lines hold no request in a known format; `clickflock parse` shows them",
                source=chunk.name,
                lines=stream.misses,
            )
        stream.warned = unread
        return requests

    def retire(self, stream: int) -> int:
        """Forget a stream. Gives the number of its lines that were left unfinished, and so are `unparsed`."""
        gone = self._streams.pop(stream, _Stream())
        return len(gone.fragments.pending) + bool(gone.row)

    def finish(self) -> None:
        """Call at the end of the input. Raises UserError if it had lines and none could be read."""
        self._watch.finish()

    def state(self) -> State:
        streams = {str(number): stream.state() for number, stream in self._streams.items()}
        return {"streams": streams, "watch": self._watch.state()}

    def restore(self, state: State) -> None:
        self._watch.restore(state["watch"])
        for number, saved in state["streams"].items():
            header = Header(saved["separator"], tuple(saved["columns"])) if "columns" in saved else None
            known = len(self._program(header).formats)  # fewer, if the settings have changed
            current = saved["current"] if saved["current"] < known else 0
            separator = saved.get("separator", "")
            self._streams[int(number)] = _Stream(header, current, saved["format"], separator=separator)

    @cached_property
    def _json(self) -> JsonReader:
        wanted = "json" in self._choice.names
        meanings = self._words.meanings.items()
        return JsonReader({name: meaning for name, meaning in meanings if wanted or meaning[0] == MESSAGE})

    def _compile(self, header: Header | None) -> Program:
        declared = describe_header(header, self._words) if header else []
        return Program([*declared, *self._choice.descriptions])

    def _stream_of(self, chunk: Chunk) -> _Stream:
        stream = self._streams.get(chunk.stream) or self._streams.setdefault(chunk.stream, _Stream())
        for line in chunk.header.splitlines():
            self._take_header(stream, line)
        return stream

    def _load(self, stream: _Stream, data: Bytes) -> None:
        self._space.load(data)
        if self._space.parts or stream.fragments.pending:
            self._space.load(np.frombuffer(stream.fragments.join(data.tobytes()), np.uint8))

    def _take_header(self, stream: _Stream, line: bytes) -> bool:
        """Whether the line is a header of some kind, and so does not count as a line."""
        text = line.decode("utf-8-sig", "replace").strip(" ")
        if header := read_header(text, self._words, self._choice.names):
            stream.header, stream.current = header, 0
            stream.separator = stream.separator or header.separator
        return header is not None or is_aside(text, stream.header)

    def _read_rows(self, stream: _Stream, chunk: Chunk) -> int:
        """As `_read`; but a table whose lines show signs of a break in a cell is joined and read again."""
        before = stream.header, stream.current, dict(stream.fragments.pending)
        self._load(stream, chunk.data)
        count, separator = self._read(stream), stream.separator
        if separator and (stream.row or count < len(self._space.lines) or ends_within_quotes(chunk.data)):
            lines = chunk.data.tobytes()
            text, stream.row = joined_rows(stream.row + lines, separator, chunk.more)
            if text != lines:
                stream.header, stream.current, stream.fragments.pending = before
                self._load(stream, np.frombuffer(text, np.uint8))
                count = self._read(stream)
        return count

    def _read(self, stream: _Stream) -> int:
        """Read the workspace's lines, and take the headers out of them. Gives the number of requests."""
        space, cursor, headers = self._space, self._cursor, []
        if space.objects:
            self._watch.check_records(space.read_objects(self._json))
        at = count = cursor[LINE_AT] = cursor[COUNT] = 0
        cursor[SPARE] = space.spare
        inputs = space.data, space.lines, space.records, self._cookie, self._slots, self._memo, cursor
        outputs = space.times, space.local, space.statuses, space.rows
        while at < len(space.lines):
            program, cursor[CURRENT] = self._program(stream.header), stream.current
            read_lines(program.formats, program.steps, *inputs, *outputs)
            first, before = at, count
            at, count, stream.current, _, _, latest, held = cursor.tolist()
            if count > before:
                stream.format = program.names[latest]
                self._watch.check_format(program.descriptions, space.lines[first:at])
            if held and self._take_header(stream, space.text(held)):
                headers.append(at - 1)
        if headers:
            space.lines = np.delete(space.lines, headers)
        return count


def _leave_zone(times: Ints, local: Bools, zone: ZoneInfo) -> None:
    """Turn the local ones among the times into UTC. An hour that happens twice is taken for its first."""
    quarters, which = np.unique(times[local] // _QUARTER_HOUR, return_inverse=True)
    starts = (datetime(1970, 1, 1) + timedelta(minutes=15 * quarter) for quarter in quarters.tolist())
    offsets = [(zone.utcoffset(start) or timedelta()) // timedelta(milliseconds=1) for start in starts]
    times[local] -= np.array(offsets, np.int64)[which]
