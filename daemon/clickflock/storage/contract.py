"""What snapshots and sources need of a store."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from io import BufferedReader
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    """Relative to the store, with `/` between folders."""
    size: int
    modified: float
    """Seconds since the epoch."""


class Store(Protocol):
    """Every failure is a UserError that holds no credentials, and comes within a bounded time."""

    url: str

    def entries(self, folder: str = "") -> list[Entry]:
        """Everything under a folder, at any depth, in the order of the names."""

    def open(self, name: str, start: int = 0) -> AbstractContextManager[BufferedReader]:
        """Stream an object from a byte offset. Raises FileNotFoundError if there is none."""

    def create(self, name: str, parts: Sequence[bytes | memoryview]) -> bool:
        """Store the parts as one object, atomically and durably. False if the name is taken.

        After an error the object may exist all the same.
        """

    def delete(self, name: str) -> None:
        """Remove an object, if it exists."""
