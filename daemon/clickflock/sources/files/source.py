"""Reads the logs of the catalogue, and keeps that up to date."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from clickflock.batches import Chunk, State
from clickflock.errors import UserError
from clickflock.sources.contract import SourceHealth
from clickflock.sources.files.catalogue import SETTLED, Catalogue
from clickflock.sources.files.listing import Entry, Listing, Role, absolute
from clickflock.sources.files.logs import Log
from clickflock.sources.files.stamps import stamp_of
from clickflock.sources.files.watch import Watch
from clickflock.sources.lines import Changed, no_lines
from clickflock.sources.part import Condition, Context, Part, logger
from clickflock.sources.spool import PATIENCE, Pending
from clickflock.sources.text import NotText

GRACE = 60.0
"""Seconds for which a file that has lost its name is still read after its last change."""
_RETRY = 0.25
_NAMED_IN_HEALTH = 16


class Files(Part):
    """All paths, folders and globs together, since a log may move between them."""

    def __init__(self, specs: list[str], context: Context, state: State) -> None:
        self._context = context
        self._names = {absolute(spec): spec for spec in specs}
        together = Condition(f"{specs[0]} and {len(specs) - 1} more") if specs[_NAMED_IN_HEALTH:] else None
        self._conditions = {path: together or Condition(spec) for path, spec in self._names.items()}
        own = (context.settings.state.url, context.settings.export.sessions)
        self._own = [absolute(path) for path in own if path and "://" not in path]
        self._catalogue = Catalogue(list(self._names), context.follow, context.begin, state)
        self._behind: dict[int, Log] = {}
        self._watched: dict[str, Log] = {}
        self._unlisted: list[Log] = []
        self._warned: set[str] = set()
        self._opening = True
        try:
            self._scan(thoroughly=True)
        except UserError:
            self.close()
            raise
        self._catalogue.opened()
        self._opening = False

    def poll(self) -> Collection[int]:
        if self._context.follow:
            for path, stamp in self._watch.changed_files():
                log = self._watched.get(path)
                if log and stamp and stamp.file == log.stamp.file:
                    self._check(log)
                else:
                    self._watch.hasten()
            for log in self._unlisted:
                handles = self._catalogue.handles
                if log in handles and stamp_of(handles.open(log).descriptor) != log.stamp:
                    self._check(log)
            if self._watch.listing_is_due():
                self._scan()
        return self._behind.keys()

    def _check(self, log: Log) -> None:
        with suppress(OSError):  # the listing reports it
            if self._catalogue.check(log, None):
                self._queue(log)
                return
        self._watch.hasten()

    def _queue(self, log: Log) -> None:
        has_last_line = not log.is_archive and log.stamp.size > log.position.offset
        if log.lag or (has_last_line and self._catalogue.is_over(log)):
            if log.stream is None:
                log.stream, log.needs_header = self._context.new_stream(), log.position.offset > 0
            self._behind[log.stream] = log

    def _scan(self, thoroughly: bool = False) -> None:
        catalogue = self._catalogue
        while True:
            started = time.thread_time()
            listing = Listing(list(self._names), catalogue.origins(), self._own)
            self._watch = Watch(listing, cost=time.thread_time() - started)
            self._faults = {spec: _explained(error, spec) for spec, error in listing.faults.items()}
            listed = catalogue.update(listing.entries, self._refuse)
            if not catalogue.undecided or not (thoroughly or not self._context.follow):
                break
            time.sleep(PATIENCE / 5)
        self._report(listing)
        for log in listed:
            self._queue(log)
        self._watched = {log.path: log for log in listed if log.path in self._watch.files}
        self._hold_and_release()
        if catalogue.undecided:
            self._watch.hasten(_RETRY)

    def _hold_and_release(self) -> None:
        """Hold open the files that may be written to, so that they can be finished wherever they go."""
        handles, now = self._catalogue.handles, time.monotonic()
        for log in self._watched.values():
            if self._context.follow and not log.is_archive:
                with suppress(OSError):
                    handles.open(log)
        self._unlisted = [
            log
            for log in self._catalogue.logs
            if not log.listed and (log.stream is not None or log in handles)
        ]
        for log in self._unlisted:
            log.missed_at = log.missed_at or (now - GRACE if self._opening else now)
            if log in handles:
                self._queue(log)
                if log.stream not in self._behind and min(now - log.missed_at, log.stamp.age) >= GRACE:
                    handles.close(log)
                    self._watch.hasten()  # a copy of it may now take its place

    def _refuse(self, entry: Entry, error: Exception) -> None:
        if isinstance(error, OSError):
            if entry.role == Role.NAMED:
                self._faults[entry.spec] = _explained(error, entry.path)
            elif entry.spec not in self._warned:
                self._warned.add(entry.spec)
                logger.warning("lines in a rotated file may be missed", cause=_explained(error, entry.path))
        elif entry.role == Role.NAMED or not self._opening:
            if self._opening and isinstance(error, NotText):
                raise error
            if not entry.stamp.fresh or not self._context.follow:
                self._conditions[entry.spec].lose(entry.stamp.size, str(error))

    def _report(self, listing: Listing) -> None:
        missing = [spec for spec in self._names if spec not in listing.found]
        if self._faults and (self._opening or not self._context.follow):
            raise UserError(next(iter(self._faults.values())))
        if missing and self._opening and not self._context.follow:
            raise UserError(f"no file matches {self._names[missing[0]]}; check the path")
        for spec in missing if self._opening else ():
            logger.warning("no file matches yet; waiting for one", source=self._names[spec])
        faults = {self._conditions[spec]: fault for spec, fault in self._faults.items()}
        for condition in set(self._conditions.values()):
            condition.report(faults.get(condition))

    def read(self, stream: int) -> Chunk:
        log = self._behind[stream]
        try:
            if not self._catalogue.attended(log):
                raise FileNotFoundError
            chunk = self._next_lines(stream, log)
        except Pending:
            chunk = no_lines(stream, log.path, more=True)
        except (Changed, NotText):
            self._catalogue.evict(log)
            chunk = self._look_for(stream, log)
        except FileNotFoundError:
            chunk = self._look_for(stream, log)
        except OSError as error:
            if not self._context.follow:
                raise UserError(_explained(error, log.path)) from None
            self._condition(log).report(_explained(error, log.path))
            self._catalogue.handles.close(log)
            chunk = no_lines(stream, log.path, more=False)  # its lag stays, so a listing queues it again
        if not chunk.more:
            del self._behind[stream]
        return chunk

    def _look_for(self, stream: int, log: Log) -> Chunk:
        if log.missed_at is None:
            self._scan()
        may_go_on = self._catalogue.attended(log) or bool(self._catalogue.undecided)
        return no_lines(stream, log.path, more=may_go_on)

    def _next_lines(self, stream: int, log: Log) -> Chunk:
        file = self._catalogue.handles.open(log)

        def is_over() -> bool:
            if log.is_archive:
                return not file.decoder.damage
            return self._catalogue.is_over(log) and (not self._context.follow or file.stamp() == log.stamp)

        chunk, position = self._context.chunker.cut(stream, log.path, file, log.position, is_over)
        if not log.position.offset and not log.is_unchanged(file.stamp()) and not log.lies_in(file):
            raise Changed  # at the start, there was no tail to check
        if log.needs_header:
            chunk = replace(chunk, header=file.header(log.position.offset))
        log.position, log.needs_header = position, False
        log.measure(file)
        if not chunk.more:
            self._caught_up(log)
        return chunk

    def _caught_up(self, log: Log) -> None:
        decoder = self._catalogue.handles.open(log).decoder
        may_grow = self._context.follow and log.stamp.age < SETTLED
        if log.is_archive and decoder.damage and not may_grow:
            self._condition(log).damaged(log.path, decoder.damage, log.stamp.size - decoder.consumed)
        # An archive that may only be unfinished is queued again, until it has settled.
        log.lag = int(log.is_archive and bool(decoder.damage) and may_grow)
        at_rest = log.listed and log.stamp.age > GRACE and log.path not in self._watched
        if at_rest or not self._context.follow:
            self._catalogue.handles.close(log)

    def _condition(self, log: Log) -> Condition:
        return self._conditions.get(log.spec) or next(iter(self._conditions.values()))

    def retired(self) -> list[int]:
        retired, now = [], time.monotonic()
        for log in self._unlisted:
            if log.stream is None or log.stream in self._behind or self._catalogue.attended(log):
                continue
            if log.missed_at is not None and now - log.missed_at >= GRACE:
                retired.append(log.stream)
                log.stream = None
                if log.lag and getattr(stamp_of(log.path), "file", None) != log.stamp.file:
                    self._condition(log).lose(
                        log.lag, f"{log.path} was deleted or truncated before it was read"
                    )
        return retired

    def health(self) -> list[SourceHealth]:
        lags: Counter[Condition] = Counter()
        for log in list(self._behind.values()):
            lags[self._condition(log)] += log.lag
        return [condition.health(lags[condition]) for condition in dict.fromkeys(self._conditions.values())]

    def state(self) -> State:
        return self._catalogue.state()

    def close(self) -> None:
        self._catalogue.close()


def _explained(error: OSError, path: str) -> str:
    return f"cannot read {error.filename or path}: {error.strerror}; check its permissions and its disk"
