"""Turns slots, with their lists of views, into Sessions."""

import numpy as np

from clickflock.batches import SESSION, Sessions
from clickflock.book import Book
from clickflock.compiled import Ints, Records, inline, kernel
from clickflock.sessions.robots import ERRORS, verdict
from clickflock.sessions.slots import BY_PAGES, FREE_VIEW

_NOTHING = np.zeros(0, np.int64)


def read_out(slots: Records, views: Records, book: Book, robots: bool, counters: Ints = _NOTHING) -> Sessions:
    """The sessions in copies of some slots. Given the pools' counters, this also frees their views."""
    rows, offsets = np.empty(len(slots), SESSION), np.empty(len(slots) + 1, np.int64)
    total = _measure(slots, offsets)
    pages, work = np.empty(total, np.int64), np.empty((2, max(total, len(slots))), np.int64)
    _read(slots, views, counters, robots, rows, offsets, pages, work, np.empty((3, len(slots)), np.int64))
    return Sessions(rows, offsets, pages, book)


@kernel
def _measure(slots: Records, offsets: Ints) -> int:
    offsets[0] = 0
    for i in range(len(slots)):
        offsets[i + 1] = offsets[i] + slots[i]["views"]
    return int(offsets[len(slots)])


@inline
def _gather(
    slots: Records, views: Records, offsets: Ints, pages: Ints, times: Ints, streams: Ints, walk: Ints
) -> None:
    """Copy each slot's views in order of arrival, and leave in walk[0] the first of each.

    All the lists are walked abreast, so that the processor waits for many cache misses at once.
    """
    view, place, walking, count = walk[0], walk[1], walk[2], len(slots)
    for i in range(count):
        view[i], place[i], walking[i] = slots[i]["tail"], offsets[i + 1] - 1, i
    while count:
        going_on = 0
        for i in walking[:count]:
            found, at = views[view[i]], place[i]
            pages[at], times[at], streams[at] = found["page"], found["time"], found["stream"]
            has_more = at > offsets[i]
            view[i], place[i], walking[going_on] = found["before"] if has_more else view[i], at - 1, i
            going_on += has_more
        count = going_on


@inline
def _sort(pages: Ints, times: Ints, streams: Ints) -> None:
    """By time and stream, keeping the order of ties. They are nearly always in order already."""
    for at in range(1, len(pages)):
        page, time, stream, to = pages[at], times[at], streams[at], at
        while to and (times[to - 1] > time or (times[to - 1] == time and streams[to - 1] > stream)):
            pages[to], times[to], streams[to] = pages[to - 1], times[to - 1], streams[to - 1]
            to -= 1
        pages[to], times[to], streams[to] = page, time, stream


@kernel
def _read(
    slots: Records,
    views: Records,
    counters: Ints,
    robots: bool,
    rows: Records,
    offsets: Ints,
    pages: Ints,
    work: Ints,
    walk: Ints,
) -> None:
    _gather(slots, views, offsets, pages, work[0], work[1], walk)
    for i in range(len(slots)):
        slot, row, start, stop = slots[i], rows[i], offsets[i], offsets[i + 1]
        _sort(pages[start:stop], work[0][start:stop], work[1][start:stop])
        row["visitor"], row["start"], row["end"] = slot["visitor"], slot["start"], slot["last"]
        row["tag"] = slot["ordinal"] + 1 if slot["late"] or slot["closing"] >= BY_PAGES else 0
        row["referrer"], row["inner_referrer"] = slot["referrer"], slot["inner_referrer"]
        row["errors"], row["closing"] = slot["signs"][ERRORS], slot["closing"]
        row["robot"] = verdict(slot["signs"], work[0][start:stop], pages[start:stop]) if robots else 0
        if len(counters):
            views[walk[0, i]]["before"], counters[FREE_VIEW] = counters[FREE_VIEW], slot["tail"]
