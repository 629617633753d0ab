"""A hash table that kernels can use: an int64 array of (key, value) rows, probed linearly.

Keys are hashes already, and 0 marks an empty row. The owner counts the entries and calls `with_room`
before a kernel adds any.
"""

import numpy as np

from clickflock.compiled import Ints, inline, kernel
from clickflock.compiled.memory import prefetch

AHEAD = 16


def new_table(entries: int = 0) -> Ints:
    """An empty table that is at most half full with this many entries."""
    return np.zeros((1 << max(2 * entries - 1, 15).bit_length(), 2), np.int64)


def with_room(table: Ints, entries: int) -> Ints:
    """The table itself if this many entries fit, else a larger copy."""
    if 2 * entries <= len(table):
        return table
    larger = new_table(entries)
    _copy(table, larger)
    return larger


def table_of(keys: Ints, values: Ints, room: int = 0) -> Ints:
    table = new_table(max(len(keys), room))
    _copy(np.column_stack((keys, values)).astype(np.int64, copy=False), table)
    return table


def values_of(table: Ints, keys: Ints, missing: int) -> Ints:
    values = np.empty(len(keys), np.int64)
    _look_up(table, np.ascontiguousarray(keys), missing, values)
    return values


@inline
def _mask(table: Ints) -> int:
    """The second term tells the compiler that no row is negative, which saves a test on every access."""
    return len(table) - 1 & (1 << 62) - 1


@inline
def expect_key(table: Ints, key: int) -> None:
    """Start to fetch the row of a key. A large table is rarely in the cache."""
    prefetch(table, key & _mask(table))


@inline
def expect(table: Ints, keys: Ints, i: int) -> None:
    """`expect_key` for a key some way past keys[i]."""
    expect_key(table, keys[min(i + AHEAD, len(keys) - 1)])


@inline
def locate(table: Ints, key: int) -> int:
    """The row that holds `key`, or the empty row where it belongs."""
    mask = _mask(table)
    row = key & mask
    while table[row, 0] != key and table[row, 0] != 0:
        row = (row + 1) & mask
    return row


@inline
def remove(table: Ints, row: int) -> None:
    """Empty a row, and pull back the entries that had probed past it."""
    mask = _mask(table)
    probe = (row + 1) & mask
    while table[probe, 0] != 0:
        if (probe - table[probe, 0]) & mask >= (probe - row) & mask:
            table[row, 0], table[row, 1] = table[probe, 0], table[probe, 1]
            row = probe
        probe = (probe + 1) & mask
    table[row, 0] = table[row, 1] = 0


@kernel
def _copy(entries: Ints, table: Ints) -> None:
    for i in range(len(entries)):
        if entries[i, 0] != 0:
            row = locate(table, entries[i, 0])
            table[row, 0], table[row, 1] = entries[i, 0], entries[i, 1]


@kernel
def _look_up(table: Ints, keys: Ints, missing: int, values: Ints) -> None:
    for i in range(len(keys)):
        expect(table, keys, i)
        row = locate(table, keys[i])
        values[i] = table[row, 1] if table[row, 0] != 0 else missing
