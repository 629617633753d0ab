"""Feeds a group of workers, and checks its answers and its sessions against a replay."""

from contextlib import suppress
from functools import partial

import httpx

from tests.support.logs import BROWSER, START, line
from tests.support.needs import eventually
from tests.support.workers import closing_lines, exported, shop_lines

# A busy machine may write a slice's partitions more than the usual second apart.
PATIENT = "--set", "worker.idle_after=3s"


class Script:
    """Writes a log slice by slice, each with a few visitors to look up."""

    def __init__(self, broker, group, slices, visits=1200):
        self.broker, self.group, self.sent, self.ids = broker, group, 0, []
        self._lines, self._end = shop_lines(visits * slices)
        self._size = -(-len(self._lines) // slices)

    def write(self, lines=None):
        if lines is None:
            lines, self._lines = self._lines[: self._size], self._lines[self._size :]
        self.broker.send(self.group.url, lines)
        self.sent += len(lines)

    def begin_sessions(self):
        """In every shard, for `recover` to ask for."""
        clients = [f"203.0.113.{number}" for number in range(20)]
        self.group.settle(self.sent)
        second = int(self.group.statuses()[0]["event_time"]) - START
        self.write([line(second, client=client).encode() for client in clients])
        self.ids = [eventually(partial(self._id_of, client)) for client in clients]

    def _id_of(self, client):
        query = {"client": client, "user_agent": BROWSER}
        return self.group.workers[0].http.get("/v1/session", params=query).json().get("id")

    def look_up(self):
        """Whether all are found everywhere. None may be said not to exist."""
        found = 0
        for worker in self.group.workers:
            for id in self.ids:
                with suppress(httpx.TimeoutException):
                    answer = worker.http.get(f"/v1/sessions/{id}")
                    if not answer.is_success:
                        assert (answer.status_code, answer.headers.get("Retry-After")) == (503, "1")
                    found += answer.is_success
        return found == len(self.ids) * len(self.group.workers)

    def recover(self):
        self.write()
        eventually(self.look_up, 120, 0.3)
        self.group.settle(self.sent)

    def finish(self, folder):
        """The sessions and the totals must be those of a replay."""
        self.write([*self._lines, *closing_lines(self._end)])
        summary, sessions = self.group.replay(folder)
        keys = ("lines", "page_views", "dropped", "late", "sessions", "robots")
        self.group.until(lambda status: all(status[key] == summary[key] for key in keys))
        eventually(lambda: len(exported(folder / "out.jsonl")) >= len(sessions), every=0.5)
        assert {self.group.remove(worker) for worker in list(self.group.workers)} == {0}
        assert exported(*folder.glob("out.jsonl*")) == sessions
