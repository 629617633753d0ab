"""Turns slots, with their lists of views, into Sessions."""

import numpy as np

from clickflock.batches import SESSION, Sessions
from clickflock.book import Book
from clickflock.compiled import Ints, Records, brief_kernel, inline
from clickflock.compiled.memory import prefetch, unsigned
from clickflock.sessions.robots import ERRORS, verdict
from clickflock.sessions.slots import BY_PAGES


def read_out(slots: Records, views: Records, book: Book, robots: bool) -> tuple[Sessions, Ints]:
    """The sessions in some slots, and the indices of their views."""
    rows, offsets = np.empty(len(slots), SESSION), np.empty(len(slots) + 1, np.int64)
    total = _measure(slots, offsets)
    pages, work = np.empty(total, np.int64), np.empty((3, total), np.int64)
    _read(slots, views, robots, rows, offsets, pages, work, np.empty((3, len(slots)), np.int64))
    return Sessions(rows, offsets, pages, book), work[2]


@brief_kernel
def _measure(slots: Records, offsets: Ints) -> int:
    offsets[0] = 0
    for i in range(len(slots)):
        offsets[i + 1] = offsets[i] + slots[i]["views"]
    return int(offsets[len(slots)])


@inline
def _gather(slots: Records, views: Records, offsets: Ints, pages: Ints, work: Ints, walk: Ints) -> None:
    """Copy each slot's views in order of arrival: their pages, and in `work` times, streams and indices.

    All the lists are walked abreast, so that the processor waits for many cache misses at once.
    """
    view, place, walking, count = walk[0], walk[1], walk[2], len(slots)
    for i in range(count):
        view[i], place[i], walking[i] = slots[i]["tail"], offsets[i + 1] - 1, i
        prefetch(views, view[i])
    while count:
        going_on = 0
        for slot in walking[:count]:
            i = unsigned(slot)
            found, at = views[unsigned(view[i])], unsigned(place[i])
            pages[at], work[0, at] = found["page"], found["time"]
            work[1, at], work[2, at] = found["stream"], view[i]
            view[i], walking[unsigned(going_on)] = found["before"], slot
            prefetch(views, view[i])
            going_on += place[i] > offsets[i]
            place[i] -= 1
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


@brief_kernel
def _read(
    slots: Records,
    views: Records,
    robots: bool,
    rows: Records,
    offsets: Ints,
    pages: Ints,
    work: Ints,
    walk: Ints,
) -> None:
    _gather(slots, views, offsets, pages, work, walk)
    for i in range(len(slots)):
        slot, row, start, stop = slots[i], rows[i], offsets[i], offsets[i + 1]
        _sort(pages[start:stop], work[0][start:stop], work[1][start:stop])
        row["visitor"], row["start"], row["end"] = slot["visitor"], slot["start"], slot["last"]
        row["tag"] = slot["ordinal"] + 1 if slot["late"] or slot["closing"] >= BY_PAGES else 0
        row["referrer"], row["inner_referrer"] = slot["referrer"], slot["inner_referrer"]
        row["errors"], row["closing"] = slot["signs"][ERRORS], slot["closing"]
        row["robot"] = verdict(slot["signs"], work[0][start:stop], pages[start:stop]) if robots else 0
