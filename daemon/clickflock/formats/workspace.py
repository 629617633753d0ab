"""The arrays that the kernels work in. They are kept from chunk to chunk, and grow to fit the largest."""

import numpy as np

from clickflock.batches import FIELDS, Requests
from clickflock.compiled import Bytes, Ints
from clickflock.compiled.memory import BLOCK
from clickflock.formats.json_reader import ROUNDS, JsonReader
from clickflock.formats.lines import LINE, find_ends, find_lines
from clickflock.formats.slots import PREAMBLE, SLOTS

_NO_LINES = np.zeros((0, 2), np.int32)
_START = len(PREAMBLE)
_MARGIN = 5 * BLOCK
# The text, a copy for each JSON object around it, and one for each of the fields that can overlap
# (client, forwarded-for and visitor). Pages that are never written take no memory.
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
        stop, blocks = _START + len(text), len(text) // BLOCK * BLOCK
        self.data[_START + blocks : stop] = text[blocks:]
        self.data[stop : stop + BLOCK] = 0
        self.spare = stop + BLOCK
        ends = find_ends(text, self.data, _START, self._ends)
        if ends >= len(self._lines):
            self._fit_lines(ends * 5 // 4)
        count, self.too_long, self.objects, self.parts = find_lines(
            self.data, _START, self._ends[:ends], self._lines
        )
        self.lines = self._lines[:count]

    def read_objects(self, reader: JsonReader) -> Ints:
        """Read the lines that are JSON. Gives the slots of those that are requests."""
        count, self.spare = reader.read(self.data, self.lines, self.records, self.spare)
        return self.records[:count]

    def requests(self, count: int) -> Requests:
        """The result, once the lines are read."""
        unparsed = _NO_LINES
        dropped = {"too_long": self.too_long} if self.too_long else {}
        if count < len(self.lines):
            unparsed = self.lines["whole"][self.lines["fit"] < 0].view(np.int32).reshape(-1, 2)
            dropped["unparsed"] = len(unparsed)
        arrays = self.times[:count], self.statuses[:count], self._spans[:count]
        return Requests(self.data, *arrays, dropped, unparsed)

    def text(self, field: int) -> bytes:
        return self.data[field & 0xFFFFFFFF : field >> 32].tobytes()

    def _fit_bytes(self, size: int) -> None:
        room = np.zeros(_START + _COPIES * size + _MARGIN, np.uint8)
        self.data = room[-room.ctypes.data % BLOCK :]  # so that a block is one cache line
        self.data[:_START] = np.frombuffer(PREAMBLE, np.uint8)
        self._ends = np.empty(size + 1, np.int64)

    def _fit_lines(self, count: int) -> None:
        count += 1
        self._lines = np.empty(count, LINE)
        self.records = np.empty((count, SLOTS), np.int64)
        self.times, self.local = np.empty(count, np.int64), np.empty(count, np.bool_)
        self.statuses, self.rows = np.empty(count, np.int32), np.empty((count, FIELDS), np.int64)
        self._spans = self.rows.view(np.int32).reshape(count, FIELDS, 2)
