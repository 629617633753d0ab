"""The arrays that the kernels work in. They are kept from chunk to chunk, and grow to fit the largest."""

import numpy as np

from clickflock.batches import FIELDS
from clickflock.compiled import Bytes
from clickflock.compiled.memory import BLOCK
from clickflock.formats.json_reader import ROUNDS
from clickflock.formats.lines import LINE, find_ends, find_lines
from clickflock.formats.slots import PREAMBLE, SLOTS

_START = len(PREAMBLE)
_MARGIN = 2 * BLOCK
# The text, a copy for each JSON object around it, and one for fields that overlap (the visitor can).
# Pages that are never written take no memory.
_COPIES = 1 + ROUNDS + 3


class Workspace:
    def __init__(self) -> None:
        self._fit_bytes(0)
        self._fit_lines(0)
        self.lines = self._lines[:0]
        self.spare = self.too_long = self.objects = self.parts = 0

    def load(self, text: Bytes) -> None:
        """Copy whole lines in, where vectors can read past their end, and find them."""
        if len(text) >= len(self._ends):
            self._fit_bytes(len(text) * 5 // 4)
        stop = _START + len(text)
        self.data[_START:stop] = text
        self.data[stop : stop + BLOCK] = 0
        self.spare = stop + BLOCK
        ends = find_ends(self.data, _START, stop, self._ends)
        if ends >= len(self._lines):
            self._fit_lines(ends * 5 // 4)
        count, self.too_long, self.objects, self.parts = find_lines(
            self.data, _START, self._ends[:ends], self._lines
        )
        self.lines = self._lines[:count]

    def text(self, field: int) -> bytes:
        return self.data[field & 0xFFFFFFFF : field >> 32].tobytes()

    def _fit_bytes(self, size: int) -> None:
        self.data = np.zeros(_START + _COPIES * size + 2 * _MARGIN, np.uint8)
        self.data[:_START] = np.frombuffer(PREAMBLE, np.uint8)
        self._ends = np.empty(size + 1, np.int64)

    def _fit_lines(self, count: int) -> None:
        count += 1
        self._lines = np.empty(count, LINE)
        self.records = np.empty((count, SLOTS), np.int64)
        self.times, self.local = np.empty(count, np.int64), np.empty(count, np.bool_)
        self.statuses, self.rows = np.empty(count, np.int32), np.empty((count, FIELDS), np.int64)
        self.spans = self.rows.view(np.int32).reshape(count, FIELDS, 2)
