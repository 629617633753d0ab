"""What the stages hand to each other: Chunk, then Requests, then hits, then Sessions.

Times are milliseconds since the epoch, UTC.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from clickflock.book import Book
from clickflock.compiled import Bools, Bytes, Int32s, Ints, Records

State = dict[str, Any]
"""A stage's whole state: nested dicts with string keys, lists, JSON scalars and NumPy arrays.

`state()` returns one that the stage will not change later, so another thread can write it out.
`restore(state)` is called on a new stage, and copies any array that it means to write to.
"""

MAX_LINE = 65_536
"""Bytes in a line. A longer one is dropped and counted."""


@dataclass(frozen=True, slots=True)
class Chunk:
    """The next whole lines of one stream (a file, standard input or a Kafka partition)."""

    stream: int
    """Stable over restarts and renames, and never reused. Equal times are ordered by it."""
    name: str
    """The stream as messages name it."""
    data: Bytes
    """Lines that each end in a newline; perhaps none. Writable, and the parser's until the next read."""
    more: bool
    """False when the stream is caught up."""
    too_long: int = 0
    """Lines over MAX_LINE that the source left out. Some such lines may still be in `data`."""
    header: bytes = b""
    """With the first chunk of a stream that is entered midway: the lines that it begins with."""


CLIENT, METHOD, PATH, QUERY, AGENT, REFERRER, HOST, FORWARDED, VISITOR, PURPOSE = range(10)
FIELDS = 10


@dataclass(frozen=True, slots=True)
class Requests:
    """The requests in a chunk, in order, before any cleaning.

    Field f of request i is data[spans[i, f, 0]:spans[i, f, 1]], with the format's escapes undone.
    A field that is absent or a dash has an empty span. CLIENT has no port; PATH has no host or query;
    QUERY has no question mark; FORWARDED is the whole forwarded-for list; VISITOR is the value of the
    configured cookie, header or user field; PURPOSE is the Sec-Purpose or Purpose header.
    """

    data: Bytes
    time: Ints
    status: Int32s
    spans: Int32s
    dropped: dict[str, int]
    """Lines that gave no request, by reason. Blank lines and headers are not lines."""
    unparsed: Int32s
    """The (start, stop) in `data` of the lines that were dropped as `unparsed`."""

    def __len__(self) -> int:
        return len(self.time)

    def text(self, request: int, field: int) -> str:
        start, stop = self.spans[request, field]
        return str(self.data.data[start:stop], "utf-8", "replace")

    def texts(self, field: int) -> list[str]:
        data = self.data.data
        return [str(data[start:stop], "utf-8", "replace") for start, stop in self.spans[:, field].tolist()]


VIEW = 1  # a page view
ERROR = 2  # answered 4xx or 5xx
REFUSED = 4  # answered 4xx
ROBOTS_TXT = 8
PROBE = 16  # a refused request for something that only scanners look for
BACK_DOOR = 32  # a view of the login page of a site's administration
LOGIN_TRY = 64  # a POST to a login page that was not redirected
LOGIN_OK = 128  # one that was
COMMENT = 256  # a POST of a comment
MONOTONY = 512  # a view of the one page that its agent always asks for
SIGNS = 9
"""Those after VIEW."""

HIT = np.dtype(
    [
        ("time", "i8"),
        ("clock", "i8"),  # of its stream, once this hit was read
        ("ordinal", "i8"),  # among its stream's hits
        ("visitor", "i8"),
        ("page", "i8"),  # a key of the book; 0 unless the hit is a VIEW
        ("referrer", "i8"),  # likewise, of the referring host
        ("stream", "i4"),
        ("signs", "i4"),  # VIEW, ERROR and so on, ored
    ]
)
"""A page view, or another request that says something about its visitor."""

ROBOTS = (None, "robots_txt", "scanning", "login_hammering", "rate", "regularity", "comment_spam", "monotony")
CLOSINGS = ("timeout", "end_of_input", "page_limit", "capacity")

SESSION = np.dtype(
    [
        ("visitor", "i8"),
        ("start", "i8"),
        ("end", "i8"),
        ("tag", "i8"),  # tells apart sessions that could share a visitor and a start; mostly 0
        ("referrer", "i8"),  # the key of the host that sent the visitor, or 0
        ("inner_referrer", "i8"),  # likewise of the last later view: mostly the site's own host
        ("errors", "i4"),
        ("robot", "i2"),  # an index into ROBOTS; 0 for a person
        ("closing", "i2"),  # an index into CLOSINGS
    ]
)


def session_id(visitor: int, start: int, tag: int) -> str:
    return f"{visitor_id(visitor)}-{start}" + (f"-{tag}" if tag else "")


def visitor_id(visitor: int) -> str:
    return f"{visitor % (1 << 64):016x}"


def join_records(parts: Sequence[Records]) -> Records:
    """Concatenate as bytes, which is many times faster than field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)


def offsets_of(lengths: Ints | Sequence[int]) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ragged_take(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The offsets of some rows of a ragged array, and the indices of their items."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    taken = offsets_of(lengths)
    return taken, np.repeat(starts - taken[:-1], lengths) + np.arange(taken[-1])


@dataclass(frozen=True, slots=True)
class Sessions:
    """Sessions of at least one page each. Session i viewed pages[offsets[i]:offsets[i + 1]].

    Ready-made sequences have no times (start and end are 0), and each counts as a visitor of its own.
    """

    rows: Records
    offsets: Ints
    pages: Ints
    book: Book

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def __getitem__(self, which: slice | Ints | Bools) -> "Sessions":
        if isinstance(which, slice) and which.step is None:
            start, stop, _ = which.indices(len(self))
            offsets = self.offsets[start : max(start, stop) + 1]
            pages = self.pages[offsets[0] : offsets[-1]]
            return Sessions(self.rows[which], offsets - offsets[0], pages, self.book)
        rows = np.arange(len(self))[which]
        offsets, items = ragged_take(self.offsets, rows)
        return Sessions(self.rows.take(rows), offsets, self.pages[items], self.book)

    def keys(self) -> Ints:
        """Every key that these sessions need of the book."""
        return np.concatenate((self.pages, self.rows["referrer"], self.rows["inner_referrer"]))

    @classmethod
    def untimed(cls, offsets: Ints, pages: Ints, book: Book, first_visitor: int = 1) -> Self:
        rows = np.zeros(len(offsets) - 1, SESSION)
        rows["visitor"] = first_visitor + np.arange(len(rows))
        return cls(rows, offsets, pages, book)

    @classmethod
    def of(cls, sequences: Sequence[Sequence[str]], first_visitor: int = 1) -> Self:
        """Untimed sessions from lists of pages."""
        book, index = Book(), dict[str, int]()
        items = [index.setdefault(page, len(index)) for pages in sequences for page in pages]
        pages = book.add(list(index))[np.array(items, np.int64)]
        return cls.untimed(offsets_of([len(pages) for pages in sequences]), pages, book, first_visitor)

    @classmethod
    def joined(cls, parts: Sequence["Sessions"]) -> "Sessions":
        if len(parts) <= 1:
            return parts[0] if parts else cls.of([])
        book = parts[0].book
        if any(part.book is not book for part in parts):
            book = Book()
            for part in parts:
                book.absorb(part.keys(), part.book)
        return cls(
            join_records([part.rows for part in parts]),
            offsets_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.pages for part in parts]),
            book,
        )

    def state(self) -> State:
        book = self.book.only(self.keys()).state()
        return {"rows": self.rows, "offsets": self.offsets, "pages": self.pages, "book": book}

    @classmethod
    def restored(cls, state: State) -> Self:
        arrays = (np.array(state[name]) for name in ("rows", "offsets", "pages"))
        rows, offsets, pages = arrays
        return cls(rows, offsets, pages, Book.restored(state["book"]))
