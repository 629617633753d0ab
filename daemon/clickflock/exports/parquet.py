"""Sessions in Parquet, whose files cannot be appended to or cut back.

An export has a random token and numbers its rows. They are written in parts, named by the token and the
first row, to a hidden folder beside the destination (inside it, Polars would read them). A part moves to a
destination folder once a snapshot covers it. To a single file, all are joined when the export closes.
"""

import os
import secrets
import shutil
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.exports.batch import Batch
from clickflock.exports.sink import FILE_MODE, FOLDER_MODE, Sink, set_aside
from clickflock.exports.tables import concatenated, table, write_parquet
from clickflock.storage.disk import explained, locked, make_folder, sync_folder

PART_VIEWS = 1 << 20
"""Page views that are held in memory before they become a part, if no snapshot comes first."""

_TOKEN, _STOP = "clickflock.export", "clickflock.next_row"
"""Keys of each file's metadata."""


class Parquet(Sink):
    """A folder if one is asked for or is there already, else a file. `replace` is as for `LineFile`."""

    def __init__(
        self, path: Path, models: Sequence[str], position: State, folder: bool, replace: bool
    ) -> None:
        self.position = position if "token" in position else {"token": secrets.token_hex(4), "rows": 0}
        self._path, self._token = path, self.position["token"]
        self._staging = path.with_name(f".{path.name}.parts")
        self._is_folder = folder or path.is_dir()
        self._written: int = self.position["rows"]
        self._held = [Batch.empty(models)]
        self._holding = threading.Lock()
        self._staged: deque[tuple[Path, int]] = deque()
        """The parts that wait for a snapshot, each with the number of the row after its last."""
        with self._explained():
            make_folder(self._staging, FOLDER_MODE)
            self._lock = locked(self._staging / "lock", FILE_MODE)
            owner = _owner(path)
            if path.is_file() and owner != self._token and not (replace and owner):
                set_aside(path)
            self._cut_back()
            if self._is_folder:
                self._become_folder()

    def append(self, batch: Batch) -> None:
        with self._holding:
            if sum(held.views for held in self._held) >= PART_VIEWS:
                self._write_part(self.position["rows"])
            self._held.append(batch)
            self.position = {**self.position, "rows": self.position["rows"] + len(batch.sessions)}

    def sync(self, position: State) -> None:
        with self._holding:
            self._write_part(position["rows"])

    def commit(self, position: State) -> None:
        with suppress(OSError):  # the next commit or start moves it
            self._show(position["rows"])

    def close(self) -> None:
        with self._lock, self._explained():
            if self._is_folder:
                self.sync(self.position)
                self._show(self._written)
            else:
                with self._holding:
                    self._join()
            shutil.rmtree(self._staging)

    def _write_part(self, stop: int) -> None:
        """Write the held rows before `stop`."""
        if stop > self._written:
            held, count = Batch.joined(self._held), stop - self._written
            part = self._part(self._written)
            with self._explained():
                self._write(table(held.between(0, count)), part, stop)
            self._staged.append((part, stop))
            self._held, self._written = [held.between(count, len(held.sessions))], stop

    def _show(self, rows: int) -> None:
        while self._is_folder and self._staged and self._staged[0][1] <= rows:
            part, _ = self._staged[0]
            self._path.mkdir(FOLDER_MODE, exist_ok=True)
            part.rename(self._path / part.name)
            self._staged.popleft()

    def _cut_back(self) -> None:
        """Leave no part with a row from `_written` on."""
        for first, part in reversed(self._parts(self._staging, self._path)):
            if first < self._written:
                if _stop(part) > self._written:
                    self._write(_rows_before(part, self._written), part, self._written)
                return
            part.unlink()

    def _earlier_rows(self) -> tuple[list[pl.LazyFrame], int]:
        """What the single file has that the parts do not, and the number of the row after that."""
        stop = min((first for first, _ in self._parts(self._staging)), default=self._written)
        ours = _owner(self._path) == self._token and stop > 0
        return [_rows_before(self._path, stop)] if ours else [], stop

    def _become_folder(self) -> None:
        if self._path.is_file():
            earlier, stop = self._earlier_rows()
            for rows in earlier:
                self._write(rows, self._part(0), stop)
            self._path.unlink()
        make_folder(self._path, FOLDER_MODE)
        if self._path.stat().st_dev != self._staging.stat().st_dev:
            raise UserError(f"{self._path} is a mount point; export to a folder inside it")
        self._staged += ((part, self._written) for _, part in self._parts(self._staging))
        self._show(self._written)

    def _join(self) -> None:
        earlier, _ = self._earlier_rows()
        parts = [part for _, part in self._parts(self._staging)]
        rows = concatenated([*earlier, *map(_scan, parts), table(Batch.joined(self._held))])
        self._write(rows, self._path, self.position["rows"])
        for part in parts:  # in order, as `_earlier_rows` takes all before the first that is left
            part.unlink()

    def _part(self, first: int) -> Path:
        return self._staging / f"part-{self._token}-{first:012}.parquet"

    def _parts(self, *folders: Path) -> list[tuple[int, Path]]:
        """This export's parts, in order, each with the number of its first row."""
        pattern = f"part-{self._token}-{'[0-9]' * 12}.parquet"
        return sorted((int(path.stem[-12:]), path) for folder in folders for path in folder.glob(pattern))

    def _write(self, rows: pl.LazyFrame, path: Path, stop: int) -> None:
        """Create or replace a file, atomically and durably."""
        unfinished, is_final = self._staging / "unfinished", self._is_folder or path == self._path
        try:
            unfinished.touch(FILE_MODE)
            with unfinished.open("wb") as file:
                write_parquet(rows, file, {_TOKEN: self._token, _STOP: str(stop)}, compress=is_final)
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
        sync_folder(path.parent)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with explained(f"write {self._path}"):
                yield
        except pl.exceptions.PolarsError as error:
            cause = str(error).splitlines()[0].rpartition("IO error: ")[2]
            raise UserError(
                f"cannot write {self._path}: {cause}; free some space, or move a damaged file away"
            ) from error


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False)


def _metadata(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        return pl.read_parquet_metadata(file)


def _owner(path: Path) -> str | None:
    """The token of the export that wrote a file."""
    with suppress(FileNotFoundError, IsADirectoryError, pl.exceptions.PolarsError):
        return _metadata(path).get(_TOKEN)
    return None


def _stop(path: Path) -> int:
    return int(_metadata(path)[_STOP])


def _rows_before(path: Path, row: int) -> pl.LazyFrame:
    count = _scan(path).select(pl.len()).collect().item()
    return _scan(path).head(max(0, count - max(0, _stop(path) - row)))
