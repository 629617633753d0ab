"""Reads the objects under a prefix, a batch of overlapping ones at a time."""

import math
import re
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Collection
from concurrent.futures import Future
from dataclasses import astuple, replace

from clickflock.batches import Chunk, State
from clickflock.errors import UserError
from clickflock.sources.contract import SourceHealth
from clickflock.sources.files.names import path_order
from clickflock.sources.fingerprints import BEGINNING, WINDOW, header_of
from clickflock.sources.lines import LOOK_AHEAD, Changed, Position, between, no_lines
from clickflock.sources.objects.download import AT_ONCE, Download, Unread
from clickflock.sources.objects.ledger import Ledger
from clickflock.sources.objects.listing import Found, Lister, date_of, hour_of
from clickflock.sources.part import Condition, Context, Part, logger
from clickflock.sources.spool import PATIENCE, Pending
from clickflock.sources.text import NotText
from clickflock.storage.bucket import Bucket
from clickflock.storage.contract import Entry

_BATCH, _LARGEST_BATCH = 1000, 20_000
"""Objects that are streams at once. A batch grows to take in the whole of its last hour."""
_OPEN = 256
_CLOCK_SKEW = 300
_PATTERN = re.compile(
    r"(\w+://[^/]+(?:/[^*[?]*)?)/([^/?]*[*[][^?]*|[^/?]+\.(?:log|gz|zst|bz2|xz|jsonl?|[ct]sv|txt))"
)


class Objects(Part):
    """A URL with `*` in it, or with the ending of a log file, picks objects by name."""

    def __init__(self, url: str, context: Context, state: State) -> None:
        folder, pattern = match.groups() if (match := _PATTERN.fullmatch(url)) else (url, "*")
        self._bucket = Bucket(folder, context.settings.state.storage)
        self._context, self._condition = context, Condition(url)
        self._every = context.settings.source.list_every
        self._begin = min(max(context.begin, 0.0), time.time())
        self._ledger = Ledger(self._begin - _CLOCK_SKEW, state.get("ledger", {}))
        self._lister = Lister(
            self._bucket, pattern, self._every, state.get("lister", {}) if context.follow else {}
        )
        self._streams = {
            stream: Unread(Entry(*entry), Position(*position), needs_header)
            for stream, entry, position, needs_header in state.get("streams", ())
        }
        self._waiting: deque[Entry] = deque()
        self._waiting_bytes = 0
        self._downloads: OrderedDict[int, Download] = OrderedDict()
        self._retired: list[int] = list(state.get("retired", ()))
        self._listing: Future[Found] | None = None
        self._list_at = self._retry_at = 0.0
        self._is_partial = False
        if not self._take_in(self._list()) and not self._condition.fault:
            if not context.follow:
                raise UserError(f"no object matches {url}; check the prefix")
            logger.warning("no object matches yet; waiting for one", source=url)
        self._admit()

    def _list(self) -> Future[Found]:
        """On a thread that does not keep the process from ending."""
        listing = Future[Found]()

        def run() -> None:
            started = time.monotonic()
            try:
                listing.set_result(self._lister.find(self._ledger))
            except Exception as error:
                listing.set_exception(error)
            self._list_at = time.monotonic() + max(self._every, 10 * (time.monotonic() - started))

        self._list_at = math.inf
        threading.Thread(target=run, name="list", daemon=True).start()
        return listing

    def _take_in(self, listing: Future[Found]) -> int:
        """Wait for a listing. Returns how many objects it saw."""
        self._listing = None
        try:
            found = listing.result()
        except UserError as error:
            self._fail(error)
            return 0
        if not self._streams:
            self._condition.report(None)
        self._ledger.advance(found.horizon)
        begun = {unread.entry for unread in self._streams.values()}.intersection(found.unread)
        self._waiting = deque(entry for entry in found.unread if entry not in begun)
        self._waiting_bytes = found.bytes - sum(entry.size for entry in begun)
        self._is_partial = found.is_partial
        for entry in found.unread:
            if entry.modified < self._begin:
                self._ledger.add(entry, Position())
        self._begin = 0.0
        return found.objects

    def _fail(self, error: UserError) -> None:
        if not self._context.follow:
            raise error
        self._condition.report(str(error))
        self._retry_at = time.monotonic() + min(1.0, self._every)

    def poll(self) -> Collection[int]:
        if self._streams:
            return self._streams.keys()
        if not self._waiting and self._is_partial:
            self._is_partial, self._listing = False, self._list()
            self._take_in(self._listing)
        elif self._listing and self._listing.done():
            self._take_in(self._listing)
        self._admit()
        due = self._retry_at if self._condition.fault else self._list_at
        if self._context.follow and not (self._streams or self._listing) and time.monotonic() >= due:
            self._listing = self._list()
        return self._streams.keys()

    def _admit(self) -> None:
        batch: list[Entry] = []
        while self._waiting and not self._streams and len(batch) < _LARGEST_BATCH:
            if len(batch) >= _BATCH and hour_of(self._waiting[0]) != hour_of(batch[-1]):
                break
            entry = self._waiting.popleft()
            self._waiting_bytes -= entry.size
            if not self._ledger.has(entry):
                batch.append(entry)
        for entry in sorted(batch, key=lambda entry: (date_of(entry), path_order(entry.name))):
            position = self._ledger.position(entry)
            self._streams[self._context.new_stream()] = Unread(entry, position, position.offset > 0)

    def read(self, stream: int) -> Chunk:
        unread = self._streams[stream]
        name = f"{self._bucket.url}/{unread.entry.name}"
        try:
            if time.monotonic() < self._retry_at:
                time.sleep(PATIENCE)
                raise Pending
            chunk = self._next_lines(stream, name, unread)
        except Pending:
            return no_lines(stream, name, more=True)
        except Changed:  # it was replaced, not added to
            self._downloads.pop(stream).close()
            unread.position, unread.needs_header = Position(), False
            return no_lines(stream, name, more=True)
        except (FileNotFoundError, NotText) as error:
            if isinstance(error, NotText) and not self._context.follow:
                raise
            cause = str(error) if isinstance(error, NotText) else f"{name} was deleted before it was read"
            self._condition.lose(unread.entry.size - unread.consumed, cause)
            chunk = no_lines(stream, name, more=False)
        except UserError as error:
            self._fail(error)
            return no_lines(stream, name, more=True)
        self._condition.report(None)
        if not chunk.more:
            self._ledger.add(self._streams.pop(stream).entry, unread.position)
            self._downloads.pop(stream).close()
            self._retired.append(stream)
        return chunk

    def _next_lines(self, stream: int, name: str, unread: Unread) -> Chunk:
        for ahead in range(stream, stream + AT_ONCE):  # ids are in the order of time
            if ahead in self._streams:
                self._download(ahead)
        spool = self._downloads[stream].spool
        if unread.needs_header and not unread.header:
            unread.header = header_of(between(spool, 0, BEGINNING))
        chunk, unread.position = self._context.chunker.cut(
            stream, name, spool, unread.position, lambda: not spool.decoder.damage
        )
        unread.consumed = spool.decoder.consumed
        if not chunk.more and spool.decoder.damage:
            self._condition.damaged(name, spool.decoder.damage, unread.entry.size - unread.consumed)
        header, unread.header, unread.needs_header = unread.header, b"", False
        return replace(chunk, header=header)

    def _download(self, stream: int) -> None:
        if stream not in self._downloads:
            unread = self._streams[stream]
            self._downloads[stream] = Download(self._bucket, unread.entry)
            offset = 0 if unread.needs_header else unread.position.offset
            self._downloads[stream].spool.prepare(offset - WINDOW, offset + LOOK_AHEAD)
        self._downloads.move_to_end(stream)
        if len(self._downloads) > _OPEN:
            self._downloads.popitem(last=False)[1].close()

    def retired(self) -> list[int]:
        retired, self._retired = self._retired, []
        return retired

    def health(self) -> list[SourceHealth]:
        reading = sum(unread.entry.size - unread.consumed for unread in list(self._streams.values()))
        return [self._condition.health(self._waiting_bytes + reading)]

    def state(self) -> State:
        streams = [
            [stream, list(astuple(unread.entry)), list(unread.position), unread.needs_header]
            for stream, unread in self._streams.items()
        ]
        # What is found but not yet a stream must be found again, wherever its key lies.
        lister = self._lister.state() if not (self._waiting or self._listing) else {}
        return {
            "ledger": self._ledger.state(),
            "lister": lister,
            "streams": streams,
            "retired": self._retired[:],
        }

    def close(self) -> None:
        while self._downloads:
            self._downloads.popitem()[1].close()
