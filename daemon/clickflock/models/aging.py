"""How much older each batch of closed sessions makes everything before it."""

from clickflock.batches import Sessions

_SHORTEST_HALF_LIFE = 2_000
"""Sessions. However far the log's clock jumps, nothing is forgotten faster."""
_CONSULTED = 15


class Aging:
    def __init__(self, half_life: float, untimed_half_life: int) -> None:
        """The first is in seconds; the second, for input with no clock, in sessions."""
        self._half_life, self._untimed_half_life = 1000 * half_life, untimed_half_life
        self.time = 0
        """When the last batch ended, by a median that rogue timestamps do not move; 0 if it had no times."""

    def half_lives(self, sessions: Sessions) -> float:
        """Move on to a batch, and say how many half-lives that took."""
        count = len(sessions)
        ends = sorted(sessions.rows["end"][:: 1 + count // _CONSULTED].tolist())
        before, self.time = self.time, ends[len(ends) // 2]
        if not self.time:
            return count / self._untimed_half_life
        return min(max(self.time - before, 0) / self._half_life, count / _SHORTEST_HALF_LIFE)
