"""Turns requests into hits, and counts what it drops."""

import re
from collections import Counter, defaultdict

import numpy as np

from clickflock import batches
from clickflock.batches import HIT, Requests, State
from clickflock.book import MAX_TEXT, Book
from clickflock.compiled import Bytes, Ints, Records, kernel
from clickflock.compiled.hashing import as_bytes, hash_text
from clickflock.compiled.tables import new_table, table_of
from clickflock.sessions import patterns, routes, screening
from clickflock.sessions.fields import Policy, identify, visitors_of
from clickflock.sessions.folding import SCRATCH, fold
from clickflock.sessions.habits import Habits
from clickflock.sessions.hits import Memory, make_hits
from clickflock.sessions.screening import DROPS
from clickflock.sessions.verdicts import Verdicts
from clickflock.sessions.visitors import network_table
from clickflock.settings import Settings

_RECENT = 2048
_ABSOLUTE = re.compile(r"https?://([^/?#:]*)[^/?#]*")


class Cleaner:
    def __init__(self, settings: Settings, key: bytes, not_before: int = 0) -> None:
        cleaning = settings.cleaning
        self._policy = Policy(
            np.frombuffer(bytearray(key), "<i8"),
            network_table(settings.visitor.trusted_proxies),
            screening.asset_table(),
            np.array([hash_text(host.lower()) for host in cleaning.hosts], np.int64),
            cleaning.split_hosts,
            not_before,
        )
        self._agents = Verdicts(patterns.agent_patterns(cleaning.robots))
        self._paths = Verdicts(patterns.path_patterns(cleaning.ignore))
        self._evidence, self._totals = new_table(routes.ENTRIES), np.zeros(2, np.int64)
        self._recent = np.zeros((_RECENT, 2), np.int64)
        self._origins = np.zeros((1024, 2), np.int64)
        self._scratch = np.empty(SCRATCH, np.uint8)
        self._habits = defaultdict[int, Habits](Habits.new)
        self._book = Book()
        self.page_views = 0
        self.dropped = Counter[str]()
        self.has_agents = False
        """False while no page view has had a user agent, as in the common format."""

    def clean(self, stream: int, requests: Requests, book: Book) -> tuple[Records, Bytes]:
        """The hits, without their stream, clock and ordinal, and for each request an index into DROPS.

        The texts of the hits' pages and referrers go into `book`.
        """
        if book is not self._book:
            self._book = book
            # Both remember keys that the new book may lack.
            self._paths.clear()
            self._origins[:] = 0
        count, data, time, spans = len(requests), requests.data, requests.time, requests.spans
        policy, scratch = self._policy, self._scratch
        drops, kept = np.empty(count, np.uint8), np.empty((count, 3), np.int64)
        agents, paths = self._agents.open(count, data.size), self._paths.open(count, data.size)
        kept = kept[: screening.screen(data, time, spans, policy, agents, paths, scratch, drops, kept)]
        self._agents.settle()
        self._paths.settle()
        book.reserve(2 * count, 2 * count * MAX_TEXT)
        memory = Memory(
            book.table, book.text, book.fill, self._evidence, self._totals, self._recent, self._origins
        )
        hits, whos = np.empty(len(kept), HIT), np.empty((len(kept), 2), np.int64)
        made = make_hits(
            *(data, time, requests.status, spans, policy, agents.entries, paths.entries),
            *(kept, memory, self._habits[stream], scratch, drops, hits, whos),
        )
        hits = hits[:made]
        hits["visitor"] = visitors_of(policy.key, whos[:made])
        _count(drops, counts := np.zeros(len(DROPS), np.int64))
        page_views, *others = counts.tolist()
        self.page_views += page_views
        for reason, lines in (*zip(DROPS[1:], others, strict=True), *requests.dropped.items()):
            self.drop(str(reason), lines)
        if not self.has_agents:
            agent = spans[drops == 0, batches.AGENT]
            self.has_agents = bool((agent[:, 0] < agent[:, 1]).any())
        return hits, drops

    def retire(self, stream: int) -> None:
        self._habits.pop(stream, None)

    def drop(self, reason: str, lines: int) -> None:
        if lines:
            self.dropped[reason] += lines

    def visitors(self, data: Bytes, spans: np.ndarray) -> Ints:
        """The visitor of each request. Any thread may call this."""
        whos = np.empty((len(spans), 2), np.int64)
        identify(data, spans, self._policy, np.empty(SCRATCH, np.uint8), whos)
        return visitors_of(self._policy.key, whos)

    def visitor(self, client: str = "", agent: str = "", named: str = "", host: str = "") -> int:
        """The visitor with this address and agent, or with this cookie, header or user value."""
        agent = agent if self.has_agents and agent != "-" else ""
        fields = {batches.CLIENT: client, batches.AGENT: agent, batches.VISITOR: named, batches.HOST: host}
        data, spans = bytearray(), np.zeros((1, batches.FIELDS, 2), np.int32)
        for field, text in fields.items():
            if text:
                spans[0, field, 0] = len(data)
                data += text.encode(errors="replace")
                spans[0, field, 1] = len(data)
        return int(self.visitors(np.frombuffer(data, np.uint8), spans)[0])

    def page_of(self, url: str) -> str:
        """The page that a view of this path or URL would be stored as. Any thread may call this."""
        host = ""
        if absolute := _ABSOLUTE.match(url):
            host, url = "/" + absolute[1].lower() if self._policy.split_hosts else "", url[absolute.end() :]
        path, _, query = url.partition("#")[0].partition("?")
        out = np.empty(SCRATCH, np.uint8)
        page = host + out[: _fold_all(as_bytes(path or "/"), out)].tobytes().decode(errors="replace")
        kept = ""
        for pair in query.split("&", routes.MAX_PAIRS) if query else ():
            if self._book[hash_text(longer := page + (f"{kept}&{pair}" if kept else f"?{pair}"))]:
                kept = longer[len(page) :]
        return page + kept

    def shared_address(self) -> bool:
        """Do nearly all recent page views come from a few addresses, as they do behind a proxy?"""
        clients, agents = self._recent[self._recent[:, 0] != 0].T
        counts = np.sort(np.unique(clients, return_counts=True)[1])
        varied = len(np.unique(agents)) > len(counts[-8:]) or len(clients) >= 500
        return bool(len(clients) >= 30 and varied and counts[-8:].sum() > 0.9 * len(clients))

    def adopt_routes(self, other: "Cleaner") -> None:
        """Take over what another cleaner with the same key has learned about pages in queries."""
        self._evidence, self._totals = other._evidence, other._totals

    def state(self) -> State:
        return {
            "evidence": self._evidence[self._evidence[:, 0] != 0],
            "totals": self._totals.copy(),
            "habits": {str(stream): habits.state() for stream, habits in self._habits.items()},
            "not_before": self._policy.not_before,
            "page_views": self.page_views,
            "dropped": dict(self.dropped),
            "has_agents": self.has_agents,
        }

    def restore(self, state: State) -> None:
        self._evidence = table_of(state["evidence"][:, 0], state["evidence"][:, 1], routes.ENTRIES)
        self._totals = np.array(state["totals"])
        self._habits |= {int(stream): Habits.restored(saved) for stream, saved in state["habits"].items()}
        self._policy = self._policy._replace(not_before=state["not_before"])
        self.page_views, self.dropped = state["page_views"], Counter(state["dropped"])
        self.has_agents = state["has_agents"]


@kernel
def _count(drops: Bytes, counts: Ints) -> None:
    for drop in drops:
        counts[drop] += 1


@kernel
def _fold_all(path: Bytes, out: Bytes) -> int:
    return fold(path, np.int64(0), path.size, out, np.int64(0))  # type: ignore[arg-type]
