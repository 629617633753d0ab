"""`categories`: where a log's page views go, and what its commonest drops are."""

from collections import Counter, defaultdict

import numpy as np

from clickflock.batches import PATH, Requests, State
from clickflock.compiled import Bytes
from clickflock.models.published import people
from clickflock.runner.feed import Progress, new_cutter, read_sessions
from clickflock.runner.scoring import MAX_VIEWS, EvenSample
from clickflock.sessions.cleaner import Cleaner
from clickflock.sessions.screening import DROPS
from clickflock.settings import Settings
from clickflock.site.map import SiteMap
from clickflock.site.tally import MIN_VISITORS

_TOP, _MAX_DROPS = 3, 100_000


class _Drops:
    """The pages of a log's first drops. Like any page, one is shown only if enough visitors asked for it."""

    def __init__(self, cleaner: Cleaner) -> None:
        self._cleaner = cleaner
        self._requests = Counter[tuple[int, str, int]]()
        self._seen = 0

    def add(self, requests: Requests, drops: Bytes) -> None:
        if self._seen < _MAX_DROPS:
            visitors = self._cleaner.visitors(requests.data, requests.spans).tolist()
            rows = zip(drops.tolist(), requests.texts(PATH), visitors, strict=True)
            self._requests.update(row for row in rows if row[0])
            self._seen += int(np.count_nonzero(drops))

    def top(self, reason: str) -> list[str]:
        counts, visitors = Counter[str](), defaultdict(set)
        for (drop, path, visitor), count in self._requests.items():
            if DROPS[drop] == reason:
                counts[path] += count
                visitors[path].add(visitor)
        shared = [path for path, _ in counts.most_common() if len(visitors[path]) >= MIN_VISITORS]
        return list(dict.fromkeys(map(self._cleaner.page_of, shared[:100])))[:_TOP]


def survey(specs: list[str], settings: Settings, progress: Progress | None = None) -> State:
    cutter, sample = new_cutter(settings), EvenSample(MAX_VIEWS)
    drops = _Drops(cutter.intake.cleaner)
    cutter.intake.on_requests = drops.add
    for sessions in read_sessions(specs, settings, cutter, progress):
        sample.add(people(sessions))
    sessions, site = sample.sessions(), SiteMap(settings.site, settings.reads_sequences)
    site.observe(sessions)
    site.revise(sessions.pages[:0])
    pages, views = np.unique(sessions.pages, return_counts=True)
    order = np.argsort(-views, kind="stable")
    pages, views = pages[order], views[order]
    codes, rows = site.categories.encode(pages, sessions.book), []
    for code, name in enumerate(site.categories.names):
        own = codes == code
        shown = filter(None, map(site.categories.page_name, pages[own][:20].tolist()))
        share = float(views[own].sum() / max(views.sum(), 1))
        rows.append({"name": name, "share": share, "pages": int(own.sum()), "top_pages": list(shown)[:_TOP]})
    dropped = cutter.totals().dropped.items()
    return {
        "categories": sorted(rows, key=lambda row: -row["share"]),
        "drops": [{"reason": why, "lines": lines, "top_pages": drops.top(why)} for why, lines in dropped],
    }
