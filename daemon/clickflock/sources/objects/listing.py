"""Finds unread objects without listing a year of old ones each time."""

import heapq
import re
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from clickflock.batches import State
from clickflock.sources.objects.ledger import Ledger
from clickflock.storage.bucket import Bucket
from clickflock.storage.contract import Entry

_THEN = r"(?:[-/_T]|/\w+=)?"
_DATE = re.compile(
    rf"(?<!\d)(20\d\d){_THEN}(0[1-9]|1[0-2]){_THEN}([0-3]\d)(?={_THEN}([0-2]\d)\d{{,4}}(?!\d)|)"
)
_NO_LOG = "ELBAccessLogTestFile"
"""A note that AWS writes when logging is turned on."""
_PAGE = 1000
_ROUNDS_A_PAGE = 4
"""Quick listings between full ones, for each page of a full one."""
_DAYS = 3
"""How many of the latest days of keys are listed every time. CloudFront delivers up to a day late."""
_UPLOAD = 86_400
"""Seconds by which an object may show up after its time, which is when its upload began."""
_MOST = 100_000
"""Unread objects that one listing brings."""


def date_of(entry: Entry) -> str:
    """The digits of the day and the hour in a key, as far as it has them."""
    return max(map("".join, _DATE.findall(entry.name)), key=len, default="")


def hour_of(entry: Entry) -> str:
    """When an object's lines are from, by its key, or else by when it was stored."""
    return date_of(entry) or time.strftime("%Y%m%d%H", time.gmtime(entry.modified))


@dataclass(slots=True)
class Found:
    unread: list[Entry] = field(default_factory=list)
    """By their hours."""
    bytes: int = 0
    """Of all unread objects, even those left out."""
    objects: int = 0
    horizon: float = 0.0
    """Every object stored before this time is read; 0 unless everything was listed."""

    @property
    def is_partial(self) -> bool:
        return len(self.unread) == _MOST


class Lister:
    """Keys that are alike up to their date form a lane, of which a quick listing skips all but the last days.

    A full listing, rarer the more pages it takes, finds whatever was put anywhere else.
    """

    def __init__(self, bucket: Bucket, pattern: str, every: float, state: State) -> None:
        self._bucket, self._pattern, self._every = bucket, pattern, every
        self._starts: dict[str, str] = dict(state.get("starts", {}))
        self._full_at: float = state.get("full_at", 0.0)

    def find(self, ledger: Ledger) -> Found:
        full, found = time.time() >= self._full_at, Found()
        days: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_DAYS))
        newest, oldest_unread = 0.0, time.time()

        def unread() -> Iterator[Entry]:
            nonlocal newest, oldest_unread
            for entry in self._entries({} if full else self._starts):
                found.objects, newest = found.objects + 1, max(newest, entry.modified)
                if date := _DATE.search(entry.name):
                    lane, day = days[entry.name[: date.start()]], entry.name[: date.end()]
                    if day not in lane:
                        lane.append(day)
                if entry.size and not entry.name.endswith(_NO_LOG) and not ledger.has(entry):
                    found.bytes, oldest_unread = found.bytes + entry.size, min(oldest_unread, entry.modified)
                    yield entry

        found.unread = heapq.nsmallest(_MOST, unread(), lambda entry: (hour_of(entry), entry.name))
        self._starts = {lane: last[0] for lane, last in days.items()}
        if full:
            found.horizon = min(newest - _UPLOAD, oldest_unread)
            self._full_at = time.time() + _ROUNDS_A_PAGE * self._every * (found.objects // _PAGE)
        if found.is_partial:
            self._full_at = 0.0
        return found

    def _entries(self, starts: dict[str, str]) -> Iterator[Entry]:
        stem = re.split(r"[*[]", self._pattern)[0]
        after: str | None = stem[:-1]
        while after is not None:
            entries, listed_after, after = self._bucket.scan(after), after, None
            for entry in entries:
                if entry.name[: len(stem)] > stem:
                    return
                date = _DATE.search(entry.name)
                start = starts.get(entry.name[: date.start()], "") if date else ""
                if max(entry.name, listed_after) < start:
                    after = start
                    break
                if fnmatchcase(entry.name, self._pattern):
                    yield entry

    def state(self) -> State:
        return {"starts": self._starts, "full_at": self._full_at}
