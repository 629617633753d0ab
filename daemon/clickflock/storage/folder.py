"""A store on the local disk. obstore's own neither syncs to disk nor keeps files private."""

import errno
import fcntl
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from clickflock.errors import UserError
from clickflock.storage.contract import Entry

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


def locked(path: Path, mode: int) -> BinaryIO:
    """Open or create a file to read and append to, unless another process has it open in this way."""
    file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, mode), "r+b", buffering=0)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise UserError(
            f"{path} is locked by another clickflock process; stop that one, or choose another path"
        ) from None
    return file


def make_folder(path: Path, mode: int) -> None:
    """Create a folder and its parents durably. One that exists keeps its mode."""
    if not path.is_dir():
        make_folder(path.parent, mode)
        path.mkdir(mode, exist_ok=True)
        sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Make the names in a folder survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def explained(action: str, passing: type[OSError] | tuple[()] = ()) -> Iterator[None]:
    """Turn an OSError into a UserError: "cannot ACTION", the cause and the next step."""
    try:
        yield
    except passing:
        raise
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        step = "free some space" if full else "check the path and its permissions"
        raise UserError(f"cannot {action}: {error.strerror or error}; {step}") from error
