"""Cuts the stream of closed sessions into mini-batches, at places that do not depend on how it arrived."""

import numpy as np

from clickflock.batches import Sessions, State

MAX_SESSIONS = 200_000
"""In a batch, robots included."""
MAX_VIEWS = 2_000_000
"""A batch ends with the session that reaches this many page views."""
_MAX_PIECES = 256


class Holding:
    def __init__(self) -> None:
        self._pieces: list[Sessions] = []
        self._sessions = self._people = self._views = 0

    def __len__(self) -> int:
        return self._sessions

    def fill(self, sessions: Sessions, people: int) -> tuple[int, bool]:
        """Take sessions from the front until this many people are held. Returns (how many, whether full)."""
        so_far = np.cumsum(sessions.rows["robot"] == 0)
        last = min(
            int(np.searchsorted(so_far, people - self._people)),
            int(np.searchsorted(sessions.offsets[1:], MAX_VIEWS - self._views)),
            MAX_SESSIONS - self._sessions - 1,
        )
        taken = sessions if last + 1 >= len(sessions) else sessions[: last + 1]
        self._pieces.append(taken)
        self._sessions += len(taken)
        self._people += int(so_far[len(taken) - 1])
        self._views += len(taken.pages)
        if len(self._pieces) > _MAX_PIECES:
            self._pieces = [Sessions.joined(self._pieces)]
        return len(taken), last < len(sessions)

    def release(self) -> Sessions:
        held, self._pieces = Sessions.joined(self._pieces), []
        self._sessions = self._people = self._views = 0
        return held

    def state(self) -> State:
        return Sessions.joined(self._pieces).state()

    def restore(self, state: State) -> None:
        held = Sessions.restored(state)
        if len(held):
            self.fill(held, len(held))
