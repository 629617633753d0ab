"""Which goals a session reached."""

import re
from urllib.parse import unquote

import numpy as np

from clickflock.batches import Sessions
from clickflock.compiled import Ints, kernel
from clickflock.compiled.tables import locate, new_table, with_room

_ROOM = 1024
_MAX_KNOWN = 200_000
"""Pages whose goals are remembered. Past that, all are forgotten."""


def _pattern(goal: str) -> re.Pattern[str]:
    """A goal may be pasted as a whole URL, and its first and last slash may be left out."""
    first, *others = map(re.escape, re.sub(r"^https?://[^/]*", "", unquote(goal)).strip("/").split("*"))
    # Taking each middle part at its first place is enough, and keeps the match linear.
    middle = "".join(f"(?>.*?{part})" for part in others[:-1])
    last = f".*{others[-1]}" if others else ""
    return re.compile(f"/?{first}{middle}{last}/?(?:\\?.*)?", re.DOTALL)


class Goals:
    def __init__(self, paths: tuple[str, ...]) -> None:
        self.paths = paths
        self._patterns = [_pattern(path).fullmatch for path in paths]
        self._table, self._known = new_table(_ROOM), 0

    def reached(self, sessions: Sessions) -> Ints:
        """For each session, bit g is set if it viewed a page of goal g."""
        reached = np.zeros(len(sessions), np.int64)
        if self.paths:
            if self._known > _MAX_KNOWN:
                self._table, self._known = new_table(_ROOM), 0
            new = np.empty(len(sessions.pages), np.int64)
            if count := _recall(self._table, sessions.offsets, sessions.pages, reached, new):
                pages = np.unique(new[:count])
                self._remember(pages, sessions.book.texts(pages))
                _recall(self._table, sessions.offsets, sessions.pages, reached, new)
        return reached

    def _remember(self, pages: Ints, texts: list[str]) -> None:
        bits = np.zeros(len(pages), np.int64)
        for goal, fits in enumerate(self._patterns):
            bits[np.array([fits(unquote(text)) is not None for text in texts])] |= 1 << goal
        self._known += len(pages)
        self._table = with_room(self._table, self._known)
        _enter(self._table, pages, bits)


@kernel
def _recall(table: Ints, offsets: Ints, pages: Ints, reached: Ints, new: Ints) -> int:
    """Or the bits of each session's known pages; list the other pages and return their number."""
    count = session = 0
    # One flat loop, since the end of a loop over each session is a branch that cannot be predicted.
    for at in range(len(pages)):
        session += at == offsets[session + 1]
        row = locate(table, pages[at])
        reached[session] |= table[row, 1]
        if table[row, 0] == 0:
            new[count] = pages[at]
            count += 1
    return count


@kernel
def _enter(table: Ints, pages: Ints, bits: Ints) -> None:
    for i in range(len(pages)):
        row = locate(table, pages[i])
        table[row, 0], table[row, 1] = pages[i], bits[i]
