"""Ready-made sessions: one a line, with white space between the pages."""

import numpy as np

from clickflock.batches import MAX_LINE, Chunk, Sessions, State
from clickflock.book import Book
from clickflock.compiled import Bytes, Ints, kernel
from clickflock.compiled.ascii import PERCENT
from clickflock.compiled.tables import table_of, values_of
from clickflock.formats.slots import NEWLINE, SPACE

_MAX_TOKENS = 200_000
"""Distinct tokens in the book before a new one is begun. Sessions keep the book that they came with."""
_NAMES_FOLLOW = b"% Different categories"


class SequenceReader:
    """Lines that begin with `% ` are comments. The UCI msnbc file's name the tokens 1, 2 and so on."""

    def __init__(self) -> None:
        self.sessions = self.page_views = self.too_long = 0
        self.names: list[str] | None = None
        """None until the first session or a header settles what the numbers mean."""
        self._expects_names = False
        self._book = Book()

    def read(self, chunk: Chunk) -> Sessions:
        data = self._past_header(chunk.data)
        starts, stops, offsets = np.empty((3, len(data) // 2 + 2), np.int64)
        count, too_long = _split(data, starts, stops, offsets)
        if len(self._book) > _MAX_TOKENS:
            self._book = Book()
        pages = self._book.add_spans(data, starts[: offsets[count]], stops[: offsets[count]])
        if self.names:
            numbers = self._book.add([str(number + 1) for number in range(len(self.names))])
            named = values_of(table_of(numbers, self._book.add(self.names)), pages, 0)
            pages = np.where(named != 0, named, pages)
        elif count:
            self.names = []
        sessions = Sessions.untimed(offsets[: count + 1].copy(), pages, self._book, self.sessions + 1)
        self.sessions += count
        self.page_views += len(pages)
        self.too_long += too_long + chunk.too_long
        return sessions

    def _past_header(self, data: Bytes) -> Bytes:
        if not self._expects_names and self.sessions and not (data == PERCENT).any():
            return data
        before, header, after = data.tobytes().partition(_NAMES_FOLLOW)
        if header and not before.strip():
            self._expects_names, after = True, after.partition(b"\n")[2]
        else:
            after = before + header + after
        if self._expects_names and after.strip():
            names, _, after = after.lstrip().partition(b"\n")
            self._expects_names = False
            if self.names is None:
                self.names = names.decode(errors="replace").split()
        return np.frombuffer(bytearray(after), np.uint8)

    def state(self) -> State:
        return {
            "counts": [self.sessions, self.page_views, self.too_long],
            "names": self.names,
            "expects_names": self._expects_names,
        }

    def restore(self, state: State) -> None:
        self.sessions, self.page_views, self.too_long = state["counts"]
        self.names, self._expects_names = state["names"], state["expects_names"]


@kernel
def _split(data: Bytes, starts: Ints, stops: Ints, offsets: Ints) -> tuple[int, int]:
    """Find the tokens of each line that has any. Return the numbers of sessions and of overlong lines."""
    offsets[0] = count = tokens = too_long = line = start = 0
    for at in range(len(data)):
        is_no_break_space = data[at] == 0xA0 and data[at - 1] == 0xC2
        if data[at] > SPACE and not is_no_break_space:
            continue
        if at - is_no_break_space > start:
            starts[tokens], stops[tokens] = start, at - is_no_break_space
            tokens += 1
        start = at + 1
        if data[at] == NEWLINE:
            is_comment = data[line] == PERCENT and data[line + 1] <= SPACE
            too_long += at - line > MAX_LINE
            if tokens > offsets[count] and not is_comment and at - line <= MAX_LINE:
                count += 1
                offsets[count] = tokens
            tokens, line = offsets[count], start
    return count, too_long
