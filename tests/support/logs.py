"""Small made-up logs, and the pipeline's first half run on them."""

import time
from itertools import pairwise

from clickflock.batches import CLOSINGS, ROBOTS, Chunk, Sessions, session_id
from clickflock.compiled.hashing import as_bytes
from clickflock.pipeline.cutter import Cutter
from clickflock.settings import Settings

START = 1_741_946_400
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:136.0) Gecko/20100101 Firefox/136.0"
KEY = bytes(range(16))


def line(
    second, path="/", client="192.0.2.1", status=200, method="GET", agent=BROWSER, referrer="-", more=""
):
    stamp = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(START + second))
    return f'{client} - - [{stamp}] "{method} {path} HTTP/1.1" {status} 5 "{referrer}" "{agent}"{more}\n'


def address(number):
    return f"198.{18 + (number >> 16)}.{number >> 8 & 255}.{number & 255}"


def chunk(lines, stream=0, more=False):
    return Chunk(stream, "test", as_bytes("".join(lines)), more)


def page_lists(sessions):
    pages = sessions.book.texts(sessions.pages)
    return [pages[start:stop] for start, stop in pairwise(sessions.offsets.tolist())]


def records(batches):
    """Sessions as plain dicts, with times in seconds from START."""
    sessions = Sessions.joined(list(batches))
    return [
        {
            "id": session_id(*map(int, (row["visitor"], row["start"], row["tag"]))),
            "visitor": int(row["visitor"]),
            "start": int(row["start"]) // 1000 - START,
            "end": int(row["end"]) // 1000 - START,
            "pages": pages,
            "errors": int(row["errors"]),
            "referrer": sessions.book[row["referrer"]],
            "robot": ROBOTS[row["robot"]],
            "closed_by": CLOSINGS[row["closing"]],
        }
        for row, pages in zip(sessions.rows, page_lists(sessions), strict=True)
    ]


def cut(*streams, size=1 << 30, restart=False, key=KEY, **sections):
    """The sessions of some lists of lines, in closing order, and the cutter. `size` is lines in a chunk."""
    settings, rest, closed = Settings(**sections), [list(lines) for lines in streams], []
    cutter, behind = Cutter(settings, key), set(range(len(streams)))
    while behind:
        cutter.sessionizer.merger.expect(behind)
        stream = cutter.sessionizer.merger.laggard
        lines, rest[stream] = rest[stream][:size], rest[stream][size:]
        closed += cutter.feed(chunk(lines, stream, more=bool(rest[stream])))
        behind -= set() if rest[stream] else {stream}
        if restart:
            state, cutter = cutter.state(), Cutter(settings, key)
            cutter.restore(state)
    return records([*closed, *cutter.finish()]), cutter


def sessions(*streams, **options):
    return cut(*streams, **options)[0]


def pages(*streams, **options):
    return [session["pages"] for session in sessions(*streams, **options)]
