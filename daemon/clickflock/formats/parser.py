"""Chunks in, requests out. A line is read by whichever format fits it, so a stream may mix them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import structlog

from clickflock.batches import MAX_LINE, Chunk, Requests, State
from clickflock.compiled import Bytes, Ints
from clickflock.compiled.hashing import as_bytes
from clickflock.formats.catalog import choose
from clickflock.formats.descriptions import Program
from clickflock.formats.fragments import Fragments
from clickflock.formats.headers import Header, describe_header, is_aside, read_header
from clickflock.formats.json_reader import JsonReader
from clickflock.formats.reader import COUNT, CURRENT, HELD, LINE_AT, SPARE, VISITOR_SLOT, read_lines
from clickflock.formats.slots import MESSAGE, SLOTS
from clickflock.formats.times import new_memo
from clickflock.formats.vocabulary import Vocabulary
from clickflock.formats.watch import PATIENCE, Watch
from clickflock.formats.workspace import Workspace
from clickflock.settings import Settings

_NO_LINES = np.zeros((0, 2), np.int32)
_QUARTER_HOUR = 900_000


@dataclass(slots=True)
class _Stream:
    name: str = ""
    header: Header | None = None
    current: int = 0
    """The index of the description that last fitted."""
    format: str = ""
    misses: int = 0
    """Lines since the last chunk that held a request."""
    fragments: Fragments = field(default_factory=Fragments)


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
    def formats(self) -> dict[int, str]:
        """The format of each stream's latest request."""
        return {number: stream.format for number, stream in self._streams.items() if stream.format}

    @property
    def pending(self) -> bool:
        """Whether part of a line is held, which `state` leaves out. The stream's next chunk has the rest."""
        return any(stream.fragments.pending for stream in self._streams.values())

    def parse(self, chunk: Chunk) -> Requests:
        """The chunk's requests, in arrays that the next call reuses."""
        space, text = self._space, chunk.data
        stream = self._streams.get(chunk.stream)
        if stream is None:
            stream = _Stream()
            if len(text) or chunk.header:
                self._streams[chunk.stream] = stream
                text = _first_line_split(text)
        stream.name = chunk.name
        for line in chunk.header.splitlines():
            self._take_header(stream, line.decode("utf-8-sig", "replace").strip(" "))
        space.load(text)
        if space.parts or stream.fragments.pending:
            space.load(np.frombuffer(stream.fragments.join(text.tobytes()), np.uint8))
        if space.objects:
            records, space.spare = self._json.read(space.data, space.lines, space.records, space.spare)
            if records and not self._watch.visitor_found:
                self._watch.check_records(space.records[:records])
        count = self._read(stream)
        if self._zone:
            self._leave_zone(space.times[:count], self._zone)
        if not self._watch.understood:
            self._watch.check_start(chunk.name, space, chunk.too_long + space.too_long, self.streams_waiting)
        return self._requests(stream, count)

    def retire(self, stream: int) -> int:
        """Forget a stream. Gives the number of its lines that were left unfinished, and so are `unparsed`."""
        gone = self._streams.pop(stream, _Stream())
        self._warn_if_unread(gone)
        return len(gone.fragments.pending)

    def finish(self) -> None:
        """Call at the end of the input. Raises UserError if it had lines and none could be read."""
        self._watch.finish()
        for stream in self._streams.values():
            self._warn_if_unread(stream)

    def state(self) -> State:
        streams = [
            [number, stream.header and [stream.header.separator, list(stream.header.names)], stream.current]
            + [stream.format]
            for number, stream in self._streams.items()
        ]
        return {"streams": streams, "watch": self._watch.state()}

    def restore(self, state: State) -> None:
        self._watch.restore(state["watch"])
        for number, saved, current, name in state["streams"]:
            header = saved and Header(saved[0], tuple(saved[1]))
            known = len(self._program(header).formats)  # fewer, if the settings have changed
            self._streams[number] = _Stream("", header, current if current < known else 0, name)

    @cached_property
    def _json(self) -> JsonReader:
        wanted = "json" in self._choice.names
        meanings = self._words.meanings.items()
        return JsonReader({name: meaning for name, meaning in meanings if wanted or meaning[0] == MESSAGE})

    def _compile(self, header: Header | None) -> Program:
        declared = describe_header(header, self._words) if header else []
        return Program([*declared, *self._choice.descriptions])

    def _take_header(self, stream: _Stream, line: str) -> bool:
        """Whether the line is a header of some kind, and so does not count as a line."""
        if header := read_header(line, self._words, self._choice.names):
            stream.header, stream.current = header, 0
        return header is not None or is_aside(line)

    def _read(self, stream: _Stream) -> int:
        """Read the workspace's lines, and take the headers out of them. Gives the number of requests."""
        space, cursor, headers = self._space, self._cursor, []
        lines = space.lines
        at = count = 0
        cursor[LINE_AT] = cursor[COUNT] = 0
        cursor[SPARE] = space.spare
        while at < len(lines):
            program, cursor[CURRENT] = self._program(stream.header), stream.current
            read_lines(
                *(space.data, lines, space.records, program.formats, program.steps, self._cookie),
                *(self._slots, self._memo, cursor, space.times, space.local, space.statuses, space.rows),
            )
            first, before = at, count
            at, count, stream.current, _, _, latest, held = cursor.tolist()
            if count > before:
                known = program.descriptions
                stream.format = known[latest].name if latest < len(known) else "json"
                if not self._watch.visitor_found:
                    fit = next(fit for fit in lines["fit"][first:at] if fit >= 0)
                    if fit < len(known):
                        self._watch.check_format(known[fit])
            if held and self._take_header(stream, space.text(held).decode(errors="replace")):
                headers.append(at - 1)
        if headers:
            space.lines = np.delete(lines, headers)
        return int(count)

    def _leave_zone(self, times: Ints, zone: ZoneInfo) -> None:
        """Turn local times into UTC. An hour that happens twice is taken for its first time."""
        local = self._space.local[: len(times)]
        quarters, which = np.unique(times[local] // _QUARTER_HOUR, return_inverse=True)
        starts = (datetime(1970, 1, 1) + timedelta(minutes=15 * quarter) for quarter in quarters.tolist())
        offsets = [(zone.utcoffset(start) or timedelta()) // timedelta(milliseconds=1) for start in starts]
        times[local] -= np.array(offsets, np.int64)[which]

    def _requests(self, stream: _Stream, count: int) -> Requests:
        space, unparsed = self._space, _NO_LINES
        dropped = {"too_long": space.too_long} if space.too_long else {}
        if count < len(space.lines):
            unparsed = space.lines["whole"][space.lines["fit"] < 0].view(np.int32).reshape(-1, 2)
            dropped["unparsed"] = len(unparsed)
        before, stream.misses = stream.misses, 0 if count else stream.misses + len(unparsed)
        if before < PATIENCE <= stream.misses:
            _warn(stream)
        arrays = space.times[:count], space.statuses[:count], space.spans[:count]
        return Requests(space.data, *arrays, dropped, unparsed)

    def _warn_if_unread(self, stream: _Stream) -> None:
        if not stream.format and 0 < stream.misses < PATIENCE and self._watch.understood:
            _warn(stream)


def _warn(stream: _Stream) -> None:
    structlog.get_logger().warning(
        "lines fit no format and are dropped; `clickflock parse` shows them",
        source=stream.name,
        lines=stream.misses,
    )


def _first_line_split(text: Bytes) -> Bytes:
    """A file with CR line ends, as spreadsheets on a Mac save CSV, comes as one line."""
    first, newline, _ = text[:MAX_LINE].tobytes().partition(b"\n")
    if not newline or b"\r" not in first[:-1]:
        return text
    return np.concatenate((np.frombuffer(first.replace(b"\r", b"\n"), np.uint8), text[len(first) :]))
