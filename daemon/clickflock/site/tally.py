"""How many sessions held each page, and whether enough visitors asked for it to be shown."""

import numpy as np

from clickflock.compiled import Floats, Ints, Records, inline, kernel
from clickflock.compiled.tables import expect, locate

MIN_VISITORS = 3

PAGE = np.dtype(
    [
        ("key", "i8"),
        ("count", "f8"),  # of sessions, decayed
        ("visitors", "i8", (MIN_VISITORS,)),  # the first distinct ones; 0 where there is none yet
        ("session", "i8"),  # the last that was counted
        ("minor", "i8"),  # 1 if the page was rare or unknown at the last revision
    ]
)
PAGES, SESSIONS, SURGE = range(3)


@inline
def meet(visitors: Ints, visitor: int) -> None:
    for i in range(MIN_VISITORS):
        if visitors[i] == 0 or visitors[i] == visitor:
            visitors[i] = visitor
            return


@kernel
def count_pages(
    table: Ints, rows: Records, totals: Floats, usual: float, visitors: Ints, offsets: Ints, pages: Ints
) -> None:
    """Count each page once a session, giving new pages the next rows.

    totals[SURGE] sums how far the share of minor pages exceeds `usual`, and never falls below 0.
    """
    for s in range(len(visitors)):
        totals[SESSIONS] += 1
        session, surge = np.int64(totals[SESSIONS]), totals[SURGE]
        for i in range(offsets[s], offsets[s + 1]):
            expect(table, pages, i)
            at = locate(table, pages[i])
            if table[at, 0] == 0:
                table[at, 0], table[at, 1] = pages[i], totals[PAGES]
                rows[table[at, 1]]["key"], rows[table[at, 1]]["minor"] = pages[i], 1
                totals[PAGES] += 1
            page = rows[table[at, 1]]
            first = page["session"] != session
            page["session"] = session
            page["count"] += first
            surge += first * (page["minor"] - usual)
            if page["visitors"][MIN_VISITORS - 1] == 0:
                meet(page["visitors"], visitors[s])
        totals[SURGE] = max(surge, 0.0)


@kernel
def pool_visitors(groups: Ints, members: Ints, visitors: Ints, pooled: Ints) -> None:
    """Add the visitors of each member to those of its group, going from the last pair to the first."""
    for i in range(len(groups) - 1, -1, -1):
        for j in range(MIN_VISITORS):
            meet(pooled[groups[i]], visitors[members[i], j])
