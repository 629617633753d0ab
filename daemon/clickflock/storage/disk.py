"""Locks, durable folders and clear errors, for all that writes to the local disk."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from clickflock.errors import UserError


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
