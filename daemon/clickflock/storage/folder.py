"""A store on the local disk. obstore's own neither syncs to disk nor keeps files private."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from clickflock.storage.contract import Entry
from clickflock.storage.disk import explained, locked, make_folder, sync_folder

_UNFINISHED = ".clickflock-unfinished-"


class Folder:
    """A `Store`. What it creates, only this user can read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.url = str(path)

    def entries(self, folder: str = "") -> list[Entry]:
        with explained(f"list {self.path / folder}"):
            return sorted(self._walk(self.path / folder), key=lambda entry: entry.name)

    def _walk(self, folder: Path) -> Iterator[Entry]:
        with suppress(FileNotFoundError):
            for path in folder.iterdir():
                if path.is_dir():
                    yield from self._walk(path)
                elif not path.name.startswith(_UNFINISHED):
                    with suppress(FileNotFoundError):
                        stat = path.stat()
                        yield Entry(path.relative_to(self.path).as_posix(), stat.st_size, stat.st_mtime)

    @contextmanager
    def open(self, name: str, start: int = 0) -> Iterator[BufferedReader]:
        path = self.path / name
        with explained(f"read {path}", passing=FileNotFoundError), path.open("rb") as file:
            file.seek(start)
            yield file

    def create(self, name: str, parts: Sequence[bytes | memoryview]) -> bool:
        path = self.path / name
        with explained(f"write {path}"):
            make_folder(path.parent, 0o700)
            with tempfile.NamedTemporaryFile(dir=path.parent, prefix=_UNFINISHED) as file:
                file.writelines(parts)
                file.flush()
                os.fsync(file.fileno())
                try:
                    os.link(file.name, path)  # unlike a rename, it never replaces
                except FileExistsError:
                    return False
            sync_folder(path.parent)
        return True

    def delete(self, name: str) -> None:
        with explained(f"delete {self.path / name}"):
            (self.path / name).unlink(missing_ok=True)

    def lock(self) -> BinaryIO:
        """Be the only writer until the returned file is closed or the process ends."""
        with explained(f"write to {self.path}"):
            make_folder(self.path, 0o700)
            return locked(self.path / "lock", 0o600)

    def sweep(self, folder: str) -> None:
        """Delete what a writer that was killed had begun. Only for its successor."""
        with explained(f"write to {self.path / folder}"):
            for path in (self.path / folder).glob(f"{_UNFINISHED}*"):
                path.unlink(missing_ok=True)
