"""Decides whether a file is a new log, the continuation of a known one, or a copy."""

from collections.abc import Callable
from contextlib import closing
from enum import Enum, auto

from clickflock.sources.files.listing import Entry, family_of
from clickflock.sources.files.logfile import END, LogFile
from clickflock.sources.files.logs import Log
from clickflock.sources.spool import Pending

_COPYING = 1.0
"""Seconds after its last change that a file may still be growing into a full copy."""


class Verdict(Enum):
    NEW = auto()
    CONTINUES = auto()
    """The log is to be read from this file from now on."""
    COPY = auto()
    """All of it will be read from the log's own file."""
    SPENT = auto()
    """All of it has been read."""


def judge(
    file: LogFile,
    entry: Entry,
    alike: list[Log],
    attended: Callable[[Log], bool],
    original: Callable[[Log], LogFile | None],
) -> tuple[Verdict, Log | None]:
    """What a file is to the logs that begin as it does. Raises Pending if that cannot be told yet.

    A log is `attended` while it is read from a file of its own. `original` opens its file, if that exists.
    """
    vanished = []
    for log in alike:
        if not (was_attended := attended(log)):
            place = file.place(log.position.offset)
            if place[:2] == log.position[:2]:
                return Verdict.CONTINUES, log
            if place.offset == log.position.offset:
                continue
        if other := original(log):
            with closing(other):
                verdict = _compare(file, other, log)
            if verdict != Verdict.NEW:
                return verdict, log
        elif was_attended:
            raise Pending  # it was rotated just now
        else:
            vanished.append(log)
    return _shorter_than(vanished, file, entry)


def _compare(file: LogFile, other: LogFile, log: Log) -> Verdict:
    end = file.place(END)
    shared = other.reach(end.offset)
    if shared == end:
        return Verdict.SPENT if end.offset <= log.position.offset else Verdict.COPY
    longer = shared.offset < end.offset and file.place(shared.offset) == shared
    if not log.lies_in(other):
        raise Pending  # it was truncated while the two were compared
    return Verdict.CONTINUES if longer else Verdict.NEW


def _shorter_than(vanished: list[Log], file: LogFile, entry: Entry) -> tuple[Verdict, Log | None]:
    """Judge a file that is shorter than what was read of logs whose text is gone.

    Only heads are left to compare, so the name must speak for a copy too. Such a copy is made when lines
    come between a copy and a truncation, or between a compression and the writer's move to a new file.
    """
    for log in vanished:
        if entry.path != log.origin and family_of(entry.path) == family_of(log.origin):
            return Verdict.SPENT, log
    if vanished and abs(entry.stamp.age) < _COPYING:
        raise Pending
    return Verdict.NEW, None
