"""The texts behind keys. Pages and referrer hosts travel as their 64-bit content hashes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from clickflock.compiled import Bytes, Ints, inline, kernel
from clickflock.compiled.hashing import as_bytes, hash_span
from clickflock.compiled.tables import locate, new_table, table_of, values_of, with_room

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
        _absorb(self.table, self.text, self.fill, np.ascontiguousarray(keys), other.table, other.text)

    def only(self, keys: Ints) -> "Book":
        book = Book()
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
def enter(table: Ints, text: Bytes, fill: Ints, data: Bytes, start: int, stop: int) -> int:
    """Enter data[start:stop] into a book that has room, and return its key."""
    stop = min(stop, start + MAX_TEXT)
    key = hash_span(data, start, stop)
    row = locate(table, key)
    if table[row, 0] == 0:
        used = fill[USED]
        for i in range(stop - start):
            text[used + i] = data[start + i]
        table[row, 0], table[row, 1] = key, used << 8 | (stop - start)
        fill[ENTRIES] += 1
        fill[USED] += stop - start
    return key


@kernel
def _enter_all(
    table: Ints, text: Bytes, fill: Ints, data: Bytes, starts: Ints, stops: Ints, keys: Ints
) -> None:
    for i in range(len(keys)):
        keys[i] = enter(table, text, fill, data, starts[i], stops[i])


@kernel
def _absorb(table: Ints, text: Bytes, fill: Ints, keys: Ints, other_table: Ints, other_text: Bytes) -> None:
    for key in keys:
        if table[locate(table, key), 0] == 0:
            row = locate(other_table, key)
            if other_table[row, 0] != 0:
                start, size = other_table[row, 1] >> 8, other_table[row, 1] & MAX_TEXT
                enter(table, text, fill, other_text, start, start + size)
