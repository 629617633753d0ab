"""What stored snapshots hold, and whether they are sound."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel

from clickflock.state.encoding import Damaged
from clickflock.state.manifest import Manifest
from clickflock.state.snapshots import Snapshots
from clickflock.storage.contract import Entry


class Inspection(BaseModel):
    role: str | None = None
    """In the state of a group of workers, whose snapshot it is."""
    number: int
    size: int
    stored: datetime
    damage: str | None = None
    format: int | None = None
    release: str | None = None
    summary: dict[str, Any] = {}
    parts: dict[str, int] = {}
    """Bytes of arrays under each branch of the state, largest first."""


def inspect(snapshots: Snapshots, number: int, entry: Entry) -> Inspection | None:
    """Read a snapshot through to verify it. None if it has been pruned since it was listed."""
    found = Inspection(number=number, size=entry.size, stored=datetime.fromtimestamp(entry.modified, UTC))
    try:
        manifest = snapshots.manifest(entry)
        found.stored, found.format, found.release = manifest.created, manifest.format, manifest.release
        found.summary, found.parts = manifest.summary, _parts(manifest)
        snapshots.read(entry)
    except FileNotFoundError:
        return None
    except Damaged as damage:
        found.damage = str(damage)
    return found


def _parts(manifest: Manifest) -> dict[str, int]:
    sizes = Counter[str]()
    for array in manifest.arrays:
        sizes[".".join(map(str, array.path[:3]))] += array.size
    return {part: size for part, size in sizes.most_common() if size}
