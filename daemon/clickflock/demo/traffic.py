"""Visits to the shop, as lines of a combined log."""

import heapq
import math
import random
from collections.abc import Iterator
from email.utils import formatdate
from functools import lru_cache

from clickflock.demo.site import BAIT, BROKEN_CHECKOUT, BROWSERS, CRAWLER, KINDS, PAGES

_ROBOT_SHARE = 0.03
_SHOP = "https://shop.example"
_Request = tuple[float, str, int, str]
"""Its delay after the last, its path, its status and its referrer."""


class Traffic:
    """Times are seconds since the epoch. Change `rate` or `broken_from` at any time."""

    def __init__(self, start: float, rate: float, seed: int = 0) -> None:
        self.rate = rate
        """Visits a second."""
        self.broken_from = math.inf
        """When the payment page starts to fail."""
        self._random = random.Random(seed)
        self._next_visit = start
        self._pending: list[tuple[float, str]] = []

    def until(self, time: float) -> str:
        """The lines since the last call."""
        lines = []
        while self._next_visit <= time:
            self._visit(self._next_visit)
            self._next_visit += self._random.expovariate(self.rate)
        while self._pending and self._pending[0][0] <= time:
            lines.append(heapq.heappop(self._pending)[1])
        return "".join(lines)

    def _visit(self, time: float) -> None:
        draw = self._random
        client = f"2001:db8:{draw.getrandbits(16):x}::{draw.getrandbits(16):x}"
        agent, requests = draw.choice(BROWSERS), self._person(time)
        if draw.random() < _ROBOT_SHARE:
            agent, requests = draw.choice(((CRAWLER, self._crawler()), (agent, self._scanner())))
        for delay, path, status, referrer in requests:
            time += delay
            line = f'{client} - - [{_stamp(int(time))}] "GET {path} HTTP/2.0" {status} {draw.getrandbits(14)}'
            heapq.heappush(self._pending, (time, f'{line} "{referrer}" "{agent}"\n'))

    def _person(self, time: float) -> Iterator[_Request]:
        draw = self._random
        (kind,) = draw.choices(list(KINDS.values()), [kind.share for kind in KINDS.values()])
        is_broken = time >= self.broken_from and "checkout" in kind.steps
        steps = kind.steps | BROKEN_CHECKOUT if is_broken else kind.steps
        page, referrer, delay = "start", draw.choice(kind.referrers), 0.0
        while (page := draw.choice(steps[page].split())) != "-":
            path = draw.choice(PAGES[page]).format(id=draw.randrange(10_000, 99_999))
            yield delay, path, 200, referrer
            referrer = _SHOP + path
            yield 0.1, f"/static/{page}.webp" if delay else "/static/shop.css", 200, referrer
            if is_broken and page == "checkout":
                yield 5, PAGES["payment"][0], 500, referrer
            delay = 2 + draw.expovariate(1 / 20)

    def _crawler(self) -> Iterator[_Request]:
        yield 0, "/robots.txt", 200, "-"
        for paths in self._random.sample(list(PAGES.values()), 10):
            yield 2, paths[0].format(id=1), 200, "-"

    def _scanner(self) -> Iterator[_Request]:
        yield 0, "/", 200, "-"
        for path in BAIT:
            yield 0.2, path, 404, "-"


@lru_cache(maxsize=4096)
def _stamp(second: int) -> str:
    _, day, month, year, clock, _ = formatdate(second).split()
    return f"{day}/{month}/{year}:{clock} +0000"
