"""The texts behind keys. Pages and referrer hosts travel as their 64-bit content hashes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from clickflock.compiled import Bytes, Ints, inline, kernel
from clickflock.compiled.hashing import as_bytes, hash_span
from clickflock.compiled.memory import prefetch
from clickflock.compiled.tables import AHEAD, expect, locate, new_table, table_of, values_of, with_room

MAX_TEXT = 255
"""Bytes kept of a text. A table value is `start << 8 | length`."""

ENTRIES, USED = 0, 1


class Book:
    """Maps keys to texts. It only grows, so other threads may read the keys that they were handed.

    To forget texts, replace the book with `only(the keys still in use)`.
    """

    def __init__(self) -> None:
        self.table = new_table()
        self.text: Bytes = np.empty(1024, np.uint8)
        self.fill: Ints = np.zeros(2, np.int64)

    def __len__(self) -> int:
        return int(self.fill[ENTRIES])

    def __getitem__(self, key: int) -> str:
        return self.texts(np.array([key], np.int64))[0]

    def reserve(self, entries: int, size: int) -> None:
        """Make room for a kernel to `enter` this many more texts, of `size` bytes in all."""
        self.table = with_room(self.table, len(self) + entries)
        used = int(self.fill[USED])
        if used + size > len(self.text):
            larger = np.empty(2 * used + size, np.uint8)
            larger[:used] = self.text[:used]
            self.text = larger

    def add(self, texts: Sequence[str]) -> Ints:
        """Enter texts and return their keys."""
        encoded = [as_bytes(text) for text in texts]
        sizes = np.array([len(text) for text in encoded], np.int64)
        stops = np.cumsum(sizes)
        return self.add_spans(np.concatenate([as_bytes(""), *encoded]), stops - sizes, stops)

    def add_spans(self, data: Bytes, starts: Ints, stops: Ints) -> Ints:
        keys = np.empty(len(starts), np.int64)
        self.reserve(len(keys), int((stops - starts).sum()))
        _enter_all(self.table, self.text, self.fill, data, starts, stops, keys)
        return keys

    def absorb(self, keys: Ints, other: "Book") -> None:
        """Copy from another book the texts of the keys that it has and this one lacks."""
        most = min(len(keys), len(other))
        self.reserve(most, min(most * MAX_TEXT, int(other.fill[USED])))
        keys = np.ascontiguousarray(keys)
        _absorb(self.table, self.text, self.fill, keys, values_of(other.table, keys, -1), other.text)

    def only(self, keys: Ints, room: int = 0) -> "Book":
        """A new book of these keys, whose table need not grow until it has `room` entries."""
        book = Book()
        book.reserve(room, 0)
        book.absorb(keys, self)
        return book

    def spans(self, keys: Ints) -> tuple[Ints, Ints]:
        """Where each key's text lies in `text`. An unknown key has an empty one."""
        places = values_of(self.table, keys, 0)
        return places >> 8, (places >> 8) + (places & MAX_TEXT)

    def texts(self, keys: Ints) -> list[str]:
        starts, stops = self.spans(keys)
        text = self.text.data
        return [
            str(text[start:stop], "utf-8", "replace")
            for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        ]

    def state(self) -> dict[str, Any]:
        return {"entries": self.table[self.table[:, 0] != 0], "text": self.text[: self.fill[USED]]}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self:
        book = cls()
        book.table = table_of(state["entries"][:, 0], state["entries"][:, 1])
        book.text = np.array(state["text"])
        book.fill[:] = len(state["entries"]), len(book.text)
        return book


@inline
def _put(table: Ints, text: Bytes, fill: Ints, key: int, source: Bytes) -> None:
    row = locate(table, key)
    if table[row, 0] == 0:
        target = text[fill[USED] :]
        for i in range(len(source)):
            target[i] = source[i]
        table[row, 0], table[row, 1] = key, fill[USED] << 8 | len(source)
        fill[ENTRIES] += 1
        fill[USED] += len(source)


@inline
def enter(table: Ints, text: Bytes, fill: Ints, data: Bytes, start: int, stop: int) -> int:
    """Enter data[start:stop] into a book that has room, and return its key."""
    stop = min(stop, start + MAX_TEXT)
    key = hash_span(data, start, stop)
    _put(table, text, fill, key, data[start:stop])
    return key


@kernel
def _enter_all(
    table: Ints, text: Bytes, fill: Ints, data: Bytes, starts: Ints, stops: Ints, keys: Ints
) -> None:
    for i in range(len(keys)):
        keys[i] = enter(table, text, fill, data, starts[i], stops[i])


@kernel
def _absorb(table: Ints, text: Bytes, fill: Ints, keys: Ints, places: Ints, other_text: Bytes) -> None:
    for i in range(len(keys)):
        expect(table, keys, i)
        prefetch(other_text, places[min(i + AHEAD, len(keys) - 1)] >> 8)
        if places[i] >= 0:
            _put(table, text, fill, keys[i], other_text[places[i] >> 8 :][: places[i] & MAX_TEXT])
