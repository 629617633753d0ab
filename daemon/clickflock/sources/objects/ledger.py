"""The record of which objects have been read."""

import numpy as np

from clickflock.batches import State
from clickflock.sources.fingerprints import digest
from clickflock.sources.lines import Position
from clickflock.storage.contract import Entry

_ROW = np.dtype(
    [
        ("key", "i8"),
        ("modified", "f8"),
        ("size", "i8"),
        ("offset", "i8"),
        ("tail", "i8"),
        ("within_line", "?"),
    ]
)


class Ledger:
    """Every object stored before the horizon is dealt with; later ones are listed one by one.

    The times are the store's own, of when an object arrived, so a late delivery is never behind the horizon.
    One thread writes, and another may ask `has`.
    """

    def __init__(self, horizon: float, state: State) -> None:
        self.horizon: float = state.get("horizon", horizon)
        rows = state["read"].tolist() if state else []
        self._read: dict[int, tuple[float, int, int, int, bool]] = {row[0]: row[1:] for row in rows}

    def has(self, entry: Entry) -> bool:
        read = self._read.get(_key(entry))  # before the horizon, which moves before rows are dropped
        return entry.modified < self.horizon or (
            read is not None and read[:2] == (entry.modified, entry.size)
        )

    def position(self, entry: Entry) -> Position:
        """How far an earlier version of the object was read."""
        read = self._read.get(_key(entry))
        return Position(*read[2:]) if read else Position()

    def add(self, entry: Entry, position: Position) -> None:
        self._read[_key(entry)] = (entry.modified, entry.size, *position)

    def advance(self, horizon: float) -> None:
        if horizon > self.horizon:
            self.horizon = horizon
            self._read = {key: read for key, read in self._read.items() if read[0] >= horizon}

    def state(self) -> State:
        rows = np.array([(key, *read) for key, read in self._read.items()], _ROW)
        return {"horizon": self.horizon, "read": rows}


def _key(entry: Entry) -> int:
    return digest(entry.name.encode())
