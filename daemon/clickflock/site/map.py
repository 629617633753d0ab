"""Keeps the categories in step with the traffic."""

import numpy as np

from clickflock.batches import Sessions, State, join_records
from clickflock.book import Book
from clickflock.compiled import Ints, Records
from clickflock.compiled.tables import new_table, table_of, with_room
from clickflock.settings.sessions import SiteSettings
from clickflock.site import choice
from clickflock.site.categories import Categories, Scheme, first_matches
from clickflock.site.tally import PAGE, PAGES, SESSIONS, SURGE, count_pages

MAX_PAGES = 200_000
"""Pages counted. Past that, all but the commonest fifth are forgotten."""
_MEMORY = 50_000
"""Sessions' worth of counts that a revision carries forward."""
_PERIOD = 200_000
"""The most sessions between revisions."""
_WORTH_CHANGING = 0.02
"""The share of the traffic that must move, since every change costs the models something."""
_NOTABLE_SHARE = 0.004
_WEIGHED = 10_000


def _digest(pages: Records) -> Records:
    """The commonest pages, and an even sample of the rest that stands for them all."""
    if len(pages) <= 2 * _WEIGHED:
        return pages
    order, step = np.argsort(-pages["count"], kind="stable"), len(pages) // _WEIGHED
    digest = pages.take(np.concatenate((order[:_WEIGHED], order[_WEIGHED::step])))
    digest["count"][_WEIGHED:] *= step
    return digest


class SiteMap:
    """Call `observe` with closed sessions, and `revise` whenever `stale` is true."""

    def __init__(self, settings: SiteSettings, literal: bool) -> None:
        self._settings = settings
        self.categories = Categories(Scheme(settings.rules, literal=literal))
        self.book = Book()
        self._table = new_table()
        self._rows: Records = np.zeros(0, PAGE)
        self._totals = np.zeros(3)
        self._revised_at = 0.0
        self._usual = 1.0
        self._least = self._mass = 0.0

    @property
    def pages(self) -> Records:
        return self._rows[: int(self._totals[PAGES])]

    @property
    def stale(self) -> bool:
        """True when the traffic has doubled or moved to new pages, or the rules have changed."""
        pages, sessions, surge = self._totals.tolist()
        return bool(
            sessions - self._revised_at >= min(max(self._revised_at, 1), _PERIOD)
            # Waiting for a session for every five pages bounds the share of time that revisions take.
            or (surge > max(self._notable, 100) and sessions - self._revised_at > pages / 5)
            or pages > MAX_PAGES
            or self._outdated
        )

    @property
    def _notable(self) -> float:
        """The count that new pages must gather. Below it, small categories only trade places by chance."""
        return max(2 * self._least, _NOTABLE_SHARE * self._mass)

    @property
    def _outdated(self) -> bool:
        rules, most = self._settings.rules, self._settings.categories
        return self.categories.scheme.rules != rules or len(self.categories) > most

    def observe(self, sessions: Sessions) -> None:
        known = len(self.pages)
        most = known + min(len(sessions.pages), len(sessions.book))
        self._table = with_room(self._table, most)
        if most > len(self._rows):
            self._rows = join_records((self._rows, np.zeros(most, PAGE)))
        visitors = np.array(sessions.rows["visitor"])
        count_pages(
            self._table, self._rows, self._totals, self._usual, visitors, sessions.offsets, sessions.pages
        )
        if len(self.pages) > known:
            self.book.absorb(self.pages["key"][known:], sessions.book)

    def revise(self, keep: Ints) -> bool:
        """Choose the categories again, and say if they changed. The book keeps the texts of `keep` too."""
        pages, old, literal = self.pages, self.categories, self.categories.scheme.literal
        shown = np.full(len(pages), literal) | (pages["visitors"][:, -1] != 0)
        public = self.book.only(pages["key"][shown])
        digest = _digest(pages)
        scheme = self._choose(digest)
        changed = self._outdated or self._matters(digest, old, Categories(scheme))
        self.categories = Categories(scheme, public) if changed else Categories(old.scheme, public, old)
        self._begin_period()
        if len(self.book) > len(self.pages) + len(keep):
            self.book = self.book.only(np.concatenate((self.pages["key"], keep)), len(self.book))
        return changed

    def _choose(self, pages: Records) -> Scheme:
        rules, old = self._settings.rules, self.categories.scheme
        pages = pages[first_matches(rules, pages["key"], self.book) < 0] if rules else pages
        budget = self._settings.categories - 1 - len({rule.name for rule in rules})
        present = [node.key for node in old.nodes]
        if old.literal:
            self._least = float(pages["count"].sum()) / (4 * self._settings.categories)
            return Scheme(rules, tuple(choice.commonest_tokens(pages, self.book, budget, present)), (), True)
        locales = choice.locales_of(pages, self.book)
        nodes, self._least = choice.sections(pages, self.book, locales, budget, present)
        return Scheme(rules, tuple(nodes[:budget]), locales)

    def _matters(self, pages: Records, old: Categories, new: Categories) -> bool:
        if set(new.names) == set(old.names):
            return False
        if set(new.names) > set(old.names):
            return True
        keys, counts = np.array(pages["key"]), pages["count"]
        renumbered = np.array([new.names.index(name) if name in new.names else -1 for name in old.names])
        moved = renumbered[old.encode(keys, self.book)] != new.encode(keys, self.book)
        # A section that has only just appeared is small beside the history, but not beside the present.
        risen = counts[moved & (pages["minor"] == 1)].sum()
        return bool(counts[moved].sum() > _WORTH_CHANGING * counts.sum() or risen > self._notable)

    def _begin_period(self) -> None:
        pages, sessions = self.pages, self._totals[SESSIONS]
        pages["minor"] = pages["count"] < max(self._least / 4, 2)
        self._usual = float((pages["count"] * pages["minor"]).sum() / max(pages["count"].sum(), 1)) + 0.03
        fade = min(1.0, _MEMORY / max(1.0, min(self._revised_at, _MEMORY) + sessions - self._revised_at))
        pages["count"] *= fade
        self._least, self._mass = self._least * fade, float(pages["count"].sum())
        self._revised_at, self._totals[SURGE] = float(sessions), 0
        if len(pages) > MAX_PAGES:
            commonest = np.argsort(-pages["count"], kind="stable")[: MAX_PAGES // 5]
            self._hold(pages.take(np.sort(commonest)), len(pages))

    def _hold(self, pages: Records, room: int = 0) -> None:
        self._rows, self._totals[PAGES] = pages, len(pages)
        self._table = table_of(pages["key"], np.arange(len(pages)), room)

    def state(self) -> State:
        return {
            "categories": self.categories.state(),
            "book": self.book.state(),
            "pages": self.pages.copy(),
            "totals": self._totals.copy(),
            "period": [self._revised_at, self._usual, self._least, self._mass],
        }

    def restore(self, state: State) -> None:
        self.categories = Categories.restored(state["categories"])
        self.book = Book.restored(state["book"])
        self._totals = np.array(state["totals"])
        self._hold(np.array(state["pages"]))
        self._revised_at, self._usual, self._least, self._mass = state["period"]
