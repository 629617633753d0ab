"""Where each sampled session came from."""

import numpy as np

from clickflock.batches import Sessions
from clickflock.compiled import Floats, Ints
from clickflock.insight.records import record
from clickflock.site.tally import MIN_VISITORS

_DIRECT, _RARE, _FIRST_HOST = 0, 1, 2
_SHOWN = 6


@record
class Source:
    host: str
    share: float


@record
class Sources:
    direct: float
    """The share of sessions with no referrer, or with one of the site's own hosts."""
    hosts: list[Source]
    """The largest. A host that fewer than three visitors came from is never named."""
    other: float


class Origins:
    def __init__(self, sessions: Sessions) -> None:
        keys = np.concatenate((sessions.rows["referrer"], sessions.rows["inner_referrer"]))
        distinct, inverse = np.unique(keys, return_inverse=True)
        texts = np.array([host.removeprefix("www.") for host in sessions.book.texts(distinct)], object)
        self._hosts, merged = np.unique(texts, return_inverse=True)
        entry, inner = merged[inverse].reshape(2, -1)
        count, absent = len(self._hosts), self._hosts == ""
        entries, inners = np.bincount(entry, minlength=count), np.bincount(inner, minlength=count) * ~absent
        # People also go back to a search engine in mid-session, but far less often than they start from it.
        own = (2 * inners > entries) | (2 * inners > max(inners.sum(), 0.04 * len(entry)))
        shared = _visitors(entry, sessions.rows["visitor"], count) >= MIN_VISITORS
        self._codes = np.where(
            absent | own, _DIRECT, np.where(shared, _FIRST_HOST + np.arange(count), _RARE)
        )[entry]

    def of(self, rows: Ints, weights: Floats) -> Sources:
        """For some of the sessions, whose weights sum to 1."""
        shares = np.bincount(self._codes[rows], weights, _FIRST_HOST + len(self._hosts))
        named = shares[_FIRST_HOST:]
        order = np.argsort(-named, kind="stable")
        hosts = [Source(self._hosts[at], float(named[at])) for at in order[:_SHOWN] if named[at]]
        return Sources(float(shares[_DIRECT]), hosts, float(shares[_RARE] + named[order[_SHOWN:]].sum()))


def _visitors(hosts: Ints, visitors: Ints, count: int) -> Ints:
    """How many different visitors came from each host."""
    people = np.unique(visitors, return_inverse=True)[1]
    return np.bincount(np.unique(people * count + hosts) % max(count, 1), minlength=count)
