"""The group as its notices show it."""

import hmac
import threading
import time
from contextlib import suppress

from pydantic import ValidationError

from clickflock.errors import UserError
from clickflock.state.charter import Kind
from clickflock.worker.notices import Introduction, Notice, Report, seal_of


class Directory:
    """Any thread may use it."""

    def __init__(self, own: Introduction, key: bytes, timeout: float) -> None:
        self.own, self._key, self._timeout = own, key, timeout
        self.has_agents = False
        """Whether the log names user agents, which look-ups must then hash too."""
        self._lock = threading.Lock()
        self._heard: dict[str, tuple[float, Notice]] = {}
        self._reports: dict[tuple[Kind, int], tuple[str, Report]] = {}
        """The last of each role's latest owner, who may be gone."""
        self._rivals: dict[str, tuple[float, Introduction]] = {}

    def hear(self, record: bytes | None, earlier: bool = False) -> None:
        """Take another worker's notice. One that is `earlier` than this process counts by its own date."""
        with suppress(ValidationError):
            other = Introduction.model_validate_json(record or b"")
            age = max(time.time() - other.sent, 0) if earlier else 0
            if other.terms != self.own.terms:
                if other.started < self.own.started or earlier:
                    with self._lock:
                        self._rivals[other.id] = time.monotonic() - age, other
            elif other.id != self.own.id:
                notice = Notice.model_validate_json(record or b"")
                if hmac.compare_digest(notice.seal.encode(), seal_of(notice.url, self._key).encode()):
                    self.note(notice, age)

    def note(self, notice: Notice, age: float = 0) -> None:
        with self._lock:
            self._heard[notice.id] = time.monotonic() - age, notice
            for report in notice.reports:
                self.has_agents |= report.has_agents
                _, known = self._reports.get((report.kind, report.number), ("", report))
                if report.claim >= known.claim:
                    self._reports[report.kind, report.number] = notice.id, report

    def refuse_rivals(self) -> None:
        """Raise UserError if a worker that was there first has other terms."""
        with self._lock:
            rivals, self._rivals = self._rivals, {}
        for heard, rival in rivals.values():
            if self._is_alive(heard, rival):
                differences = {name for name, _ in rival.terms.items() ^ self.own.terms.items()}
                raise UserError(
                    f"this worker conflicts with the one at {rival.url} in {', '.join(sorted(differences))};"
                    " give all workers the same settings and --state, and stop them all to change those"
                )

    def _is_alive(self, heard: float, worker: Introduction) -> bool:
        return not worker.leaving and time.monotonic() - heard < self._timeout

    def workers(self) -> dict[str, Notice]:
        """The latest notices of those that are alive, by id."""
        with self._lock:
            self._heard = {id: last for id, last in self._heard.items() if self._is_alive(*last)}
            return {id: notice for id, (_, notice) in self._heard.items()}

    def reports(self, kind: Kind) -> dict[int, Report]:
        """By number. That of a role which nobody holds now is not caught up."""
        workers = self.workers()
        with self._lock:
            known = [entry for (its, _), entry in self._reports.items() if its == kind]
        held = {(id, r.number) for id, notice in workers.items() for r in notice.reports if r.kind == kind}
        vacant = {"caught_up": False, "faults": []}
        return {r.number: r if (id, r.number) in held else r.model_copy(update=vacant) for id, r in known}

    def claim(self, kind: Kind, number: int) -> int:
        """The latest that has been announced for a role."""
        with self._lock:
            return self._reports[kind, number][1].claim if (kind, number) in self._reports else 0

    def owner(self, kind: Kind, number: int) -> str | None:
        """The URL of the other worker that last held a role, if it is alive."""
        with self._lock:
            id, _ = self._reports.get((kind, number), ("", None))
            last = self._heard.get(id)
        return last[1].url if last and id != self.own.id and self._is_alive(*last) else None
