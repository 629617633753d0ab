"""Keeps track of which file holds which log."""

from collections.abc import Callable
from contextlib import ExitStack, suppress

from clickflock.batches import State
from clickflock.sources.files.handles import Handles
from clickflock.sources.files.history import History
from clickflock.sources.files.identity import Verdict, judge
from clickflock.sources.files.listing import Entry, Role
from clickflock.sources.files.logfile import LogFile
from clickflock.sources.files.logs import Likeness, Log
from clickflock.sources.files.stamps import Stamp
from clickflock.sources.fingerprints import Heads, heads_of
from clickflock.sources.lines import Position
from clickflock.sources.part import logger
from clickflock.sources.spool import Pending
from clickflock.sources.text import NotText, check_text

SETTLED = 5.0
"""Seconds after its last change that a rotated file's last line is taken to be whole."""
_REMEMBERED = 10_000
"""Logs whose files are gone, and that would be known again."""
_NOWHERE = -1
"""The device of a log that has no file."""


class Damaged(Exception):
    """An archive of which nothing can be read."""


class Catalogue:
    """An inode is only a hint. What a file holds decides, so nothing is read twice under another name."""

    def __init__(self, specs: list[str], follow: bool, begin: float, state: State) -> None:
        self._follow = follow
        self.logs = [Log.of_row(row) for row in state.get("logs", ())]
        self.handles = Handles()
        self._homes = {log.stamp.file: log for log in self.logs if log.stamp.device != _NOWHERE}
        self._history = History(specs, begin, state.get("passed", {}))
        self._spent = {Stamp(*stamp) for stamp in state.get("spent", ())}
        self._passed: set[Stamp] = set()
        self._copies: dict[Stamp, Log] = {}
        self.undecided: dict[Stamp, LogFile] = {}
        """Files that take longer to judge."""

    def origins(self) -> dict[int, str]:
        return {log.stamp.inode: log.origin for log in self._homes.values()}

    def attended(self, log: Log) -> bool:
        return log.listed or log in self.handles

    def is_over(self, log: Log) -> bool:
        """Whether nothing more is to be expected in a plain file."""
        return not self._follow or ((log.superseded or not log.listed) and log.stamp.age > SETTLED)

    def update(self, entries: list[Entry], refuse: Callable[[Entry, Exception], None]) -> list[Log]:
        """Take in a listing. Returns the logs that are listed, in its order."""
        for log in self.logs:
            log.listed = False
        strangers = []
        for entry in entries:
            try:
                if not self._recognise(entry) and entry.role != Role.MOVED:
                    strangers.append(entry)
            except OSError as error:
                refuse(entry, error)
        for log in self.handles.logs():
            try:
                if not log.listed:
                    self.check(log, None)
            except OSError:  # NFS keeps no deleted file for its readers
                self.evict(log)
        self._identify_all(strangers, refuse)
        self._forget({entry.stamp for entry in entries})
        homes = (self._homes.get(entry.stamp.file) for entry in entries)
        return [log for log in homes if log and log.listed]

    def opened(self) -> None:
        self._history.opened()

    def _recognise(self, entry: Entry) -> bool:
        if not (log := self._homes.get(entry.stamp.file)):
            return False
        log.path = entry.path
        try:
            if not log.is_unchanged(entry.stamp) and not self.check(log, entry.stamp):
                return False
        except FileNotFoundError:
            return True  # renamed since the listing; the next will have it
        self._place(log, entry)
        return True

    def check(self, log: Log, stamp: Stamp | None) -> bool:
        """Whether a log's file still holds it. If not, the log has no file until one is found for it."""
        file = self.handles.open(log)
        stamp = stamp or file.stamp()
        if not log.lies_in(file):
            self.evict(log)
            return False
        if stamp != log.stamp:
            grown = stamp.size != log.stamp.size
            log.stamp = stamp
            if grown or not log.is_archive:
                log.measure(file)
        return True

    def evict(self, log: Log) -> None:
        if self._homes.get(log.stamp.file) is log:
            del self._homes[log.stamp.file]
        self.handles.close(log)
        log.listed, log.stamp = False, log.stamp._replace(device=_NOWHERE)

    def _place(self, log: Log, entry: Entry) -> None:
        log.path, log.spec, log.superseded = entry.path, entry.spec, entry.superseded
        log.listed, log.missed_at = True, None

    def _identify_all(self, strangers: list[Entry], refuse: Callable[[Entry, Exception], None]) -> None:
        waiting, self.undecided = self.undecided, {}
        self._copies = {stamp: log for stamp, log in self._copies.items() if self.attended(log)}
        judged = self._spent | self._passed | self._copies.keys()
        strangers = [entry for entry in strangers if entry.stamp.size and entry.stamp not in judged]
        likeness = Likeness(self.logs if strangers else [])
        for entry in strangers:
            try:
                with suppress(FileNotFoundError):
                    file = waiting.pop(entry.stamp, None) or LogFile.open(entry.path, entry.stamp)
                    self._identify(entry, file, likeness)
            except (NotText, Damaged) as error:
                self._passed.add(entry.stamp)
                refuse(entry, error)
            except OSError as error:
                refuse(entry, error)
        for file in waiting.values():
            file.close()

    def _identify(self, entry: Entry, file: LogFile, likeness: Likeness) -> None:
        """Takes over the open file."""
        with ExitStack() as unused:
            unused.callback(file.close)
            beginning = file.beginning()
            check_text(beginning, entry.path)
            whole = not self._follow or ((entry.superseded or file.is_archive) and entry.stamp.age > SETTLED)
            if not (heads := heads_of(beginning, whole)):
                if whole and not file.reach(1).offset and file.decoder.damage:
                    raise Damaged(f"{entry.path} is {file.decoder.damage} before its first line")
                return
            try:
                verdict, log = judge(file, entry, likeness.like(heads), self.attended, self._original)
            except Pending:
                self.undecided[entry.stamp] = file
                unused.pop_all()
                return
            if verdict == Verdict.NEW:
                if self._history.passes_over(entry, heads, file.is_archive):
                    self._passed.add(entry.stamp)
                    return
                likeness.add(log := self._new_log(entry, file, heads))
            assert log
            if verdict in (Verdict.NEW, Verdict.CONTINUES):
                self._move(log, entry, file, heads)
                unused.pop_all()
            else:
                self._note_copy(entry, log, verdict)

    def _note_copy(self, entry: Entry, log: Log, verdict: Verdict) -> None:
        if verdict == Verdict.SPENT:
            self._spent.add(entry.stamp)
        else:
            self._copies[entry.stamp] = log
        if entry.role == Role.NAMED and not self._follow:
            logger.info("a file repeats another, so its lines count once", file=entry.path, other=log.path)

    def _original(self, log: Log) -> LogFile | None:
        with suppress(FileNotFoundError):
            file = self.handles.another(log)
            if log.lies_in(file):
                return file
            file.close()
            self.evict(log)
        return None

    def _new_log(self, entry: Entry, file: LogFile, heads: Heads) -> Log:
        position = file.last_line_end() if self._history.predates_start(entry) else Position()
        log = Log(heads, position, entry.path, entry.path, entry.stamp, file.is_archive)
        self.logs.append(log)
        return log

    def _move(self, log: Log, entry: Entry, file: LogFile, heads: Heads) -> None:
        self.evict(log)
        log.heads, log.stamp, log.is_archive = heads, entry.stamp, file.is_archive
        self._homes[entry.stamp.file] = log
        self.handles.keep(log, file)
        self._place(log, entry)
        log.measure(file)
        if (read := log.position.offset) and file.reach(read + 1).offset == read and not file.decoder.damage:
            log.lag = 0

    def _forget(self, listed: set[Stamp]) -> None:
        settled = {stamp for stamp in listed if not stamp.fresh}
        self._spent &= settled
        self._passed &= settled
        self._copies = {stamp: log for stamp, log in self._copies.items() if stamp in settled}
        gone = [log for log in self.logs if log.stream is None and not self.attended(log)]
        if len(gone) > _REMEMBERED:
            forgotten = set(sorted(gone, key=lambda log: log.stamp.modified)[:-_REMEMBERED])
            self.logs = [log for log in self.logs if log not in forgotten]
            for log in forgotten:
                self.evict(log)

    def state(self) -> State:
        return {
            "logs": [log.row() for log in self.logs],
            "spent": [list(stamp) for stamp in self._spent],
            "passed": self._history.state(),
        }

    def close(self) -> None:
        for log in self.handles.logs():
            self.handles.close(log)
        while self.undecided:
            self.undecided.popitem()[1].close()
