"""What the file system says of a file, by which a change is noticed."""

import os
import time
from typing import NamedTuple

_CLOCK_GRAIN = 0.1


class Stamp(NamedTuple):
    """A file is taken to be unchanged while this is, unless it is `fresh`."""

    device: int
    inode: int
    size: int
    modified: float
    fresh: bool
    """So recent that another change could get the same time."""

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        fresh = abs(time.time() - status.st_mtime) < _CLOCK_GRAIN
        return cls(status.st_dev, status.st_ino, status.st_size, status.st_mtime, fresh)

    @property
    def file(self) -> tuple[int, int]:
        return self.device, self.inode

    @property
    def age(self) -> float:
        return time.time() - self.modified


def stamp_of(file: str | int) -> Stamp | None:
    try:
        return Stamp.of(os.stat(file))  # noqa: PTH116
    except OSError:
        return None
