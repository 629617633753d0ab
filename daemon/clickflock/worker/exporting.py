"""An export that moves with the learner."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.exports.export import Export
from clickflock.exports.opening import open_export
from clickflock.exports.sink import FILE_MODE
from clickflock.models.published import Labelled
from clickflock.settings import Settings
from clickflock.storage.disk import explained, locked

_MAX_TARGETS = 256


class Exporting:
    """Workers may each name another target, or none.

    The state has a position for each, so a file is continued when its worker is the learner again.
    """

    def __init__(self, settings: Settings, state: State | None) -> None:
        state = state or {"positions": {}, "waiting": []}
        self._target, self._waiting = settings.export.sessions or "", state["waiting"]
        self._positions: State = dict(list(state["positions"].items())[-_MAX_TARGETS:])
        self._export: Export | None = None
        self.is_new = bool(self._target) and self._target not in self._positions
        if self._target:
            position = self._positions.pop(self._target, {})
            if "length" in position:
                _displace_holder(Path(self._target).expanduser().resolve(), position["length"])
            self._export = open_export(settings, True, {"position": position, "waiting": self._waiting})

    @property
    def backlogged(self) -> bool:
        return bool(self._export and self._export.backlogged)

    @property
    def faults(self) -> list[str]:
        return [self._export.fault] if self._export and self._export.fault else []

    def write(self, batches: Iterable[Labelled]) -> None:
        for labelled in batches:
            if self._export:
                self._export.write(labelled)

    def state(self) -> State:
        if not self._export:
            return {"positions": self._positions, "waiting": self._waiting}
        own = self._export.state()
        return {"positions": self._positions | {self._target: own["position"]}, "waiting": own["waiting"]}

    def sync(self) -> None:
        if self._export:
            self._export.sync()

    def committed(self, state: State) -> None:
        if self._export:
            self._export.committed({"position": state["positions"][self._target]})

    def close(self) -> None:
        if self._export:
            self._export.close()


def _displace_holder(path: Path, length: int) -> None:
    """A paused learner keeps its lock and may yet append, so leave it the old file and go on in a copy."""
    with explained(f"write {path}"):
        if not path.is_file():
            return
        with suppress(UserError), locked(path, FILE_MODE):
            return
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
            copy = Path(shutil.copy(path, folder))
            with copy.open("r+b") as file:
                file.truncate(min(length, copy.stat().st_size))
            copy.replace(path)
