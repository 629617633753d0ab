"""Finds what a JSON key means.

Keys are known by a hash of their path's letters and digits, so `user_agent`, `User-Agent` and
`{"user": {"agent": ...}}` are one key. Working that out is slow, so spellings that were seen are kept, each
with the one that came after it: a log's lines nearly always have their keys in the same order.
"""

from collections.abc import Mapping

import numpy as np

from clickflock.compiled import Bytes, Ints, inline, kernel
from clickflock.compiled.ascii import is_digit, is_letter
from clickflock.compiled.hashing import as_bytes, hash_span
from clickflock.compiled.memory import byte, mix, word
from clickflock.compiled.tables import locate, table_of

TOP = 0x243F6A8885A308D3
"""The path of a line's own object."""

_WORDS, _ROWS, _ODD, _AT = 4, 1024, 0x2545F4914F6CDD1D, ord("@")
_SPELLING, _PARENT, _PATH, _MEANING, _NEXT, _SIZE = range(6)
_TEXT, _MASK = 8, 8 + _WORDS


def known_keys(meanings: Mapping[str, tuple[int, int]]) -> Ints:
    """A table from each path to its meaning, which is rank << 8 | slot."""
    paths = np.array([_path_of(as_bytes(name)) for name in meanings], np.int64)
    return table_of(paths, np.array([rank << 8 | slot for slot, rank in meanings.values()], np.int64))


def new_seen() -> Ints:
    """A row for each hash of a spelling. The last, -1, stands before a line's first key."""
    return np.zeros((_ROWS + 1, _MASK + _WORDS), np.int64)


@inline
def _extended(path: int, data: Bytes, start: int, stop: int) -> int:
    for at in range(start, stop):
        character = byte(data, at)
        if is_letter(character) or is_digit(character) or character > 127 or character == _AT:
            path = mix(path ^ (character if character > 127 else character | 32), _ODD)
    return path


@kernel
def _path_of(name: Bytes) -> int:
    return _extended(TOP, name, 0, name.size)


@inline
def foreseen(data: Bytes, at: int, parent: int, seen: Ints, last: int) -> tuple[int, int]:
    """The row of the key at `at` and its size up to the value, if it is what followed `last` before."""
    row = seen[last, _NEXT]
    key = seen[np.uint64(row)]
    differences = key[_PARENT] ^ parent
    for index in range(_WORDS):
        differences |= (word(data, at + 8 * index) ^ key[_TEXT + index]) & key[_MASK + index]
    return row, 0 if differences else key[_SIZE]


@inline
def learn(
    data: Bytes, at: int, close: int, value: int, parent: int, known: Ints, seen: Ints, last: int
) -> int:
    """The row of the key whose quotes are at `at` and `close`, and whose colon is just before `value`."""
    spelling = hash_span(data, at, value) ^ parent
    row = seen[last, _NEXT] = spelling & _ROWS - 1
    key = seen[np.uint64(row)]
    if key[_SPELLING] != spelling:
        path = _extended(parent, data, at + 1, close)
        key[_SPELLING], key[_PARENT], key[_PATH] = spelling, parent, path
        key[_MEANING], key[_SIZE] = (
            known[locate(known, path), 1],
            value - at if value - at <= 8 * _WORDS else 0,
        )
        for index in range(_WORDS):
            size = max(value - at - 8 * index, 0)
            key[_TEXT + index] = word(data, at + 8 * index)
            key[_MASK + index] = (1 << 8 * size) - 1 if size < 8 else -1
    return row


@inline
def path_and_meaning(seen: Ints, row: int) -> tuple[int, int]:
    return seen[np.uint64(row), _PATH], seen[np.uint64(row), _MEANING]
