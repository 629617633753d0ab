"""Joins the lines of a CSV row that has a line break in a quoted cell."""

import re

import numpy as np

from clickflock.batches import MAX_LINE
from clickflock.compiled import Bytes
from clickflock.formats.slots import NEWLINE, QUOTE

_OPEN = rb' *+"(?:[^"]++|"")*+'
_CELL = rb'(?:%b" *+|(?! *")[^%b\n]*+)'


def ends_within_quotes(data: Bytes) -> bool:
    """Whether the last line that is not blank has an odd number of quotes."""
    return data[-MAX_LINE:].tobytes().rstrip().rpartition(b"\n")[2].count(QUOTE) % 2 == 1


def joined_rows(text: bytes, separator: str, more: bool) -> tuple[bytes, bytes]:
    """The lines with a space for each break in a cell, and the last row if `more` lines may finish it.

    A quote that nothing closes as CSV demands, within MAX_LINE, joins nothing.
    """
    mark = re.escape(separator.encode())
    cell = _CELL % (_OPEN, mark)
    row = re.compile(rb"(?:%b%b)*+(?:%b\r?(?=\n)|(%b)\Z)" % (cell, mark, cell, _OPEN))
    data = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(data == NEWLINE)
    quotes = np.diff(np.searchsorted(np.flatnonzero(data == QUOTE), ends), prepend=0)
    pieces, done = [], 0
    for start in np.append(0, ends + 1)[:-1][quotes % 2 == 1].tolist():
        match = row.match(text, start, start + MAX_LINE) if start >= done else None
        if match and not match[1]:
            pieces += [text[done:start], re.sub(rb"[\r\n]+", b" ", match[0])]
            done = match.end()
        elif match and more and len(text) - start < MAX_LINE:
            return b"".join([*pieces, text[done:start]]), text[start:]
    return b"".join([*pieces, text[done:]]), b""
