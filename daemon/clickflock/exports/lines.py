"""Sessions as lines of text: in a file that is cut back after a crash, or in a stream that cannot be."""

import hashlib
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from clickflock.batches import State
from clickflock.exports.batch import Batch
from clickflock.exports.forms import TextFormat
from clickflock.exports.sink import FILE_MODE, FOLDER_MODE, Sink, set_aside
from clickflock.storage.disk import explained, locked, make_folder, sync_folder

_SAMPLE = 4096
"""Bytes at each end of what a snapshot covers, by which the file is known again."""


class LineFile(Sink):
    """A regular file. If it is rotated, by renaming or truncating, writing goes on at the same path.

    With `replace`, an earlier export at the path is overwritten.
    """

    def __init__(self, path: Path, form: TextFormat, position: State, replace: bool) -> None:
        self._path, self._form = path, form
        self._swapping = threading.Lock()
        with explained(f"write {path}"):
            self._file = self._open()
            continues = self._continues(position)
            if continues or (replace and self._begins_with(form.opening)):
                self._file.truncate(position["length"] if continues else 0)
            # The header differs if other models are enabled now.
            if self._length() and not (continues and self._begins_with(form.header)):
                set_aside(path)
            self._follow_rotation()
            self._add(b"")

    def append(self, batch: Batch) -> None:
        lines = self._form.lines(batch)
        with explained(f"write {self._path}"):
            self._follow_rotation()
            self._add(lines)

    def sync(self, position: State) -> None:
        with explained(f"write {self._path}"), self._swapping:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._file:
            self.sync({})

    def _open(self) -> BinaryIO:
        make_folder(self._path.parent, FOLDER_MODE)
        file = locked(self._path, FILE_MODE)
        sync_folder(self._path.parent)
        return file

    def _follow_rotation(self) -> None:
        with suppress(FileNotFoundError):
            if os.path.samestat(self._path.stat(), os.fstat(self._file.fileno())):
                return
        with self._swapping:
            os.fsync(self._file.fileno())
            rotated, self._file = self._file, self._open()
            rotated.close()

    def _add(self, lines: bytes | memoryview) -> None:
        """Append all of the lines or none, so that a full disk leaves no half of one."""
        length = self._length()
        try:
            for rest in (b"" if length else self._form.header, lines):
                while rest:
                    rest = rest[os.write(self._file.fileno(), rest) :]
            self.position = self._position_at(self._length())
        except OSError:
            self._file.truncate(min(length, self._length()))
            raise

    def _length(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def _begins_with(self, opening: bytes) -> bool:
        """True also of a file that ends before it could differ."""
        return opening.startswith(os.pread(self._file.fileno(), len(opening), 0))

    def _position_at(self, length: int) -> State:
        size = min(length, _SAMPLE)
        ends = [os.pread(self._file.fileno(), size, start) for start in (0, length - size)]
        # Without a record in it, nothing in a file tells it from another.
        inode = os.fstat(self._file.fileno()).st_ino if length <= len(self._form.header) else None
        digest = hashlib.sha256(b"".join(ends)).hexdigest()
        return {"name": self._path.name, "length": length, "ends": digest, "inode": inode}

    def _continues(self, position: State) -> bool:
        known = "length" in position and self._position_at(position["length"]) == position
        return known and self._begins_with(self._form.opening)


class LineStream(Sink):
    """Standard output, a named pipe or a device."""

    def __init__(self, file: BinaryIO, name: str, form: TextFormat) -> None:
        self._file, self._name, self._form = file, name, form
        self.position = {}
        self._sent = 0
        self._send(form.header)

    def append(self, batch: Batch) -> None:
        self._send(self._form.lines(batch))

    def close(self) -> None:
        self._file.close()

    def _send(self, lines: bytes | memoryview) -> None:
        """After a failure, go on from the byte that was not taken."""
        with explained(f"write to {self._name}", passing=BrokenPipeError):
            while self._sent < len(lines):
                self._sent += os.write(self._file.fileno(), lines[self._sent :])
        self._sent = 0
