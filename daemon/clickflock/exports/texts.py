"""Columns of text, written and joined with no Python object for a row.

Polars takes four times as long over lists of pages, and a process that exports text need not load it.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from clickflock.compiled import Bools, Bytes, Ints, inline, kernel
from clickflock.compiled.memory import byte, lowest_bit, word

_DIGIT, _COMMA = b"#,"
_ONES = 0x0101010101010101
_DAY = 86_400_000
_WIDEST = 7
"""Bytes that one byte can become. A table of escapes has those for each byte, and then their number."""


def _array(data: bytes) -> Bytes:
    return np.frombuffer(bytearray(data), np.uint8)


@dataclass(frozen=True, slots=True)
class Texts:
    """Text i is data[starts[i]:stops[i]]."""

    data: Bytes
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Texts":
        encoded = [text.encode(errors="replace") for text in texts]
        sizes = np.array([len(text) for text in encoded], np.int64)
        return cls(_array(b"".join(encoded)), sizes.cumsum() - sizes, sizes.cumsum())

    @classmethod
    def in_json(cls, values: Iterable[str | None]) -> "Texts":
        return cls.of(map(json.dumps, values))

    def take(self, rows: np.ndarray) -> "Texts":
        return Texts(self.data, self.starts.take(rows), self.stops.take(rows))

    def where(self, kept: Bools, otherwise: bytes = b"") -> "Texts":
        if kept.all():
            return self
        data = np.concatenate((self.data, _array(otherwise)))
        return Texts(data, np.where(kept, self.starts, len(self.data)), np.where(kept, self.stops, len(data)))


def numbers(values: Ints) -> Texts:
    """In decimal. None may be negative."""
    width = len(str(values.max(initial=0)))
    texts = _filled(b"#" * width, values)
    return Texts(texts.data, texts.stops - 1 - sum(values >= 10**n for n in range(1, width)), texts.stops)


def hexadecimal(values: Ints) -> Texts:
    """As `visitor_id` writes them."""
    return _rows(_array(values.astype(">i8").tobytes().hex().encode()), 16)


def times(milliseconds: Ints, pattern: bytes) -> Texts:
    """In UTC. The pattern has a `#` for each digit, from the year's on as far as the millisecond's."""
    days, places = np.unique(milliseconds // _DAY, return_inverse=True)
    date, clock = _dates(days)[places], milliseconds % _DAY
    # Each whole minute and hour is padded from 60 parts to 100.
    digits = date * 10**9 + clock + clock // 60_000 * 40_000 + clock // 3_600_000 * 4_000_000
    return _filled(pattern, digits // 10 ** (17 - pattern.count(b"#")))


def _dates(days: Ints) -> Ints:
    """Days since the epoch as the numbers YYYYMMDD."""
    months = days.astype("M8[D]").astype("M8[M]")
    years, month = np.divmod(months.view(np.int64), 12)
    dates: Ints = (years + 1970) * 10_000 + month * 100 + days - months.astype("M8[D]").view(np.int64) + 101
    return dates


def escapes(replacements: dict[str, str] | None = None) -> Bytes:
    """What each byte becomes inside a JSON string, with these characters of that replaced in turn."""
    table = np.zeros((256, _WIDEST + 1), np.uint8)
    for code in range(256):
        text = json.dumps(chr(code), ensure_ascii=False)[1:-1].translate(str.maketrans(replacements or {}))
        table[code, : len(text)], table[code, _WIDEST] = list(text.encode("latin-1")), len(text)
    return table.ravel()


JSON = escapes()


def quoted(texts: Texts, table: Bytes = JSON, quote: bytes = b'"') -> Texts:
    """Each text escaped and in quotes. They lie in order with a comma between, so a run of them is a list."""
    room = _WIDEST * int((texts.stops - texts.starts).sum()) + (2 * len(quote) + 1) * len(texts.starts)
    data, edges = np.empty(room + 8, np.uint8), np.zeros(len(texts.starts) + 1, np.int64)
    _escape(texts.data, texts.starts, texts.stops, table, _array(quote), data, edges)
    return Texts(data[: edges[-1]], edges[:-1], edges[1:] - 1)


def lines(parts: Sequence[Texts | bytes]) -> memoryview:
    """Each row's parts, one after another. Bytes that are not UTF-8 are replaced."""
    columns = [part for part in parts if isinstance(part, Texts)]
    sizes = np.full(len(columns[0].starts), sum(len(part) for part in parts if isinstance(part, bytes)))
    for column in columns:
        sizes += column.stops - column.starts
    text, cursors, before = bytearray(int(sizes.sum())), sizes.cumsum() - sizes, b""
    out, nothing = np.frombuffer(text, np.uint8), Texts(_array(b""), cursors, cursors)
    for part in (*parts, nothing):
        if isinstance(part, bytes):
            before += part
        else:
            _extend(out, cursors, _array(before), part.data, part.starts, part.stops)
            before = b""
    return memoryview(text if text.isascii() else text.decode(errors="replace").encode())


def _filled(pattern: bytes, values: Ints) -> Texts:
    data = _array(pattern * len(values))
    _fill(data, len(pattern), np.ascontiguousarray(values, np.int64))
    return _rows(data, len(pattern))


def _rows(data: Bytes, width: int) -> Texts:
    starts = np.arange(0, len(data), width)
    return Texts(data, starts, starts + width)


@kernel
def _fill(data: Bytes, width: int, values: Ints) -> None:
    """Put each value's last digits in place of the `#`s of its row."""
    for i in range(len(values)):
        value, row = np.uint64(values[i]), data[i * width :]
        for at in range(width - 1, -1, -1):
            if row[at] == _DIGIT:
                row[at] = 48 + value % np.uint64(10)
                value //= np.uint64(10)


@inline
def _put_word(out: Bytes, at: int, eight: int) -> None:
    target = out[at:]
    for i in range(8):
        target[i] = eight >> 8 * i


@inline
def _copy(out: Bytes, at: int, data: Bytes, start: int, stop: int) -> int:
    """Like `append`, but quick on short texts."""
    if stop - start < 8:
        for i in range(stop - start):
            out[at + i] = byte(data, start + i)
    else:
        done = 0
        while done < stop - start:
            done = min(done, stop - start - 8)
            _put_word(out, at + done, word(data, start + done))
            done += 8
    return at + stop - start


@inline
def _plain_bytes(eight: int) -> int:
    """How many come before the first that is a control character, not ASCII, or one of `";\\`."""
    marks = eight | eight - 32 * _ONES
    for special in (34, 59, 92):
        marks |= (eight ^ special * _ONES) - _ONES
    return lowest_bit(marks >> 7 & _ONES) >> 3


@kernel
def _escape(
    data: Bytes, starts: Ints, stops: Ints, table: Bytes, quote: Bytes, out: Bytes, edges: Ints
) -> None:
    size = 0
    for i in range(len(starts)):
        size = _copy(out, size, quote, 0, len(quote))
        at, stop = starts[i], stops[i]
        while at < stop:
            eight = word(data, at) if at + 8 <= len(data) else 0
            read = written = min(_plain_bytes(eight), stop - at)
            if read == 0:
                eight = word(table, 8 * byte(data, at))
                read, written = 1, eight >> 8 * _WIDEST
            _put_word(out, size, eight)
            at += read
            size += written
        size = _copy(out, size, quote, 0, len(quote))
        out[size] = _COMMA
        size += 1
        edges[i + 1] = size


@kernel
def _extend(out: Bytes, cursors: Ints, before: Bytes, data: Bytes, starts: Ints, stops: Ints) -> None:
    """Write `before` and then text i at each cursor i, and move it past them."""
    for i in range(len(cursors)):
        at = _copy(out, cursors[i], before, 0, len(before))
        cursors[i] = _copy(out, at, data, starts[i], stops[i])
