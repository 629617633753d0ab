"""A bounded cache of what patterns say about texts, so that each distinct text is matched once."""

import functools
from typing import Any, NamedTuple

import numpy as np
import re2

from clickflock.compiled import Bytes, Ints, inline
from clickflock.compiled.tables import locate, new_table, with_room

MAX_TEXTS = 1 << 17
"""Texts remembered. Past that the cache starts afresh, which changes no result."""
_MAX_MATCHED = 1024
"""Bytes of a text that patterns see."""
_NEWLINE = 10
KEY, FLAGS, MEMO, END = range(4)
_KNOWN, _SIZE = range(2)


class Cache(NamedTuple):
    table: Ints
    entries: Ints
    """A row for each text. MEMO is the caller's; END is where a new text ends in `fresh`."""
    fresh: Bytes
    """The texts that `settle` has yet to match, one a line."""
    fill: Ints


class Verdicts:
    """Call `open`, then `entry` in a kernel for each text, then `settle`; the flags are then right."""

    def __init__(self, patterns: dict[int, str]) -> None:
        self._patterns = patterns
        self._cache = Cache(
            new_table(), np.zeros((0, 4), np.int64), np.empty(0, np.uint8), np.zeros(2, np.int64)
        )
        self._settled = 0

    @functools.cached_property
    def _searches(self) -> dict[int, Any]:
        return {flag: _to_line_end(pattern) for flag, pattern in self._patterns.items()}

    @functools.cached_property
    def _any(self) -> Any:
        return _to_line_end("|".join(self._patterns.values()) or r"\A\z")

    def open(self, texts: int, size: int) -> Cache:
        """The cache, with room for this many new texts of `size` bytes in all."""
        table, entries, fresh, fill = self._cache
        if self._settled > MAX_TEXTS:
            self.clear()
        most = self._settled + texts
        if most > len(entries):
            entries = np.concatenate((entries, np.zeros((most, 4), np.int64)))
        if size + texts > len(fresh):
            fresh = np.empty(2 * (size + texts), np.uint8)
        self._cache = Cache(with_room(table, most), entries, fresh, fill)
        return self._cache

    def clear(self) -> None:
        self._cache.table[:] = self._cache.fill[:] = self._settled = 0

    def settle(self) -> None:
        known, size = self._cache.fill.tolist()
        if known == self._settled:
            return
        new, lines = self._cache.entries[self._settled : known], self._cache.fresh[:size].tobytes()
        # Most texts match nothing, which one pass with all the patterns shows.
        found = [match.end() for match in self._any.finditer(lines)]
        rows = np.searchsorted(new[:, END], found)
        lines = b"\n".join(lines[lines.rfind(b"\n", 0, end) + 1 : end] for end in found) + b"\n"
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == _NEWLINE)
        for flag, search in self._searches.items() if found else ():
            new[rows[np.searchsorted(ends, [match.end() for match in search.finditer(lines)])], FLAGS] |= flag
        self._settled, self._cache.fill[_SIZE] = known, 0


@functools.cache
def _to_line_end(pattern: str) -> Any:
    options = re2.Options()
    options.never_nl = options.never_capture = True
    options.max_mem = 32 << 20
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(f"(?m)(?:{pattern}).*".encode(), options)


@inline
def entry(cache: Cache, key: int, data: Bytes, start: int, stop: int) -> int:
    """The row of `cache.entries` for the text data[start:stop], whose hash is `key`."""
    row = locate(cache.table, key)
    if cache.table[row, 0] == 0:
        index, at, size = cache.fill[_KNOWN], cache.fill[_SIZE], min(stop - start, _MAX_MATCHED)
        source, line = data[start : start + size], cache.fresh[at : at + size + 1]
        for i in range(size):
            line[i] = max(source[i], _NEWLINE + 1)
        line[size] = _NEWLINE
        cache.table[row, 0], cache.table[row, 1] = key, index
        cache.entries[index, KEY], cache.entries[index, END] = key, at + size
        cache.entries[index, FLAGS] = cache.entries[index, MEMO] = 0
        cache.fill[_KNOWN], cache.fill[_SIZE] = index + 1, at + size + 1
    return int(cache.table[row, 1])
