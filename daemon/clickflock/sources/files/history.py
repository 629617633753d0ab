"""Which of the files that are there at first are passed over."""

from clickflock.batches import State
from clickflock.sources.files.listing import Entry, Role
from clickflock.sources.fingerprints import Heads

_SPECS = 1000
"""How many specs of earlier runs are remembered."""
_CLOSED = 3600
"""Seconds after its last change that an archive is taken to be complete."""


class History:
    """Rotations that were not asked for are read only if they come after a spec was first given.

    Earlier ones are remembered by their heads, since names and times do not survive rotation.
    """

    def __init__(self, specs: list[str], begin: float, state: State) -> None:
        self._begin = begin
        self._new = set(specs) - set(state)
        older = list(state)[-_SPECS:]
        self._passed: dict[str, set[int]] = {spec: set(state.get(spec, ())) for spec in [*older, *specs]}

    def predates_start(self, entry: Entry) -> bool:
        return entry.spec in self._new and entry.stamp.modified < self._begin

    def passes_over(self, entry: Entry, heads: Heads, is_archive: bool) -> bool:
        """Whether a file that is no known log is to be left unread."""
        if entry.role == Role.NAMED and not is_archive:
            return False
        if entry.spec in self._new and (
            entry.role != Role.NAMED or (self.predates_start(entry) and entry.stamp.age > _CLOSED)
        ):
            self._passed[entry.spec].update(heads)
        return heads[-1] in self._passed[entry.spec]

    def opened(self) -> None:
        """Every file that was there at first has been looked at."""
        self._new = set()

    def state(self) -> State:
        return {spec: sorted(passed) for spec, passed in self._passed.items()}
