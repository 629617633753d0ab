"""Notices changes on the disk at little cost, on any kind of file system."""

import heapq
import time

from clickflock.sources.files.listing import Listing
from clickflock.sources.files.stamps import Stamp, stamp_of

_ACTIVE = 60
"""Seconds. Files that changed since are likely to change again."""
_FEWEST_FILES, _MOST_FILES, _FOLDERS = 8, 200, 4
"""How many are looked at on every poll."""
_IDLE_SHARE, _BUSY_SHARE = 0.001, 0.05
"""The shares of a core that listings may take when nothing calls for one, and when something does."""


class Watch:
    """Looks at the files and folders that are likely to change. Listings find the changes of the others."""

    def __init__(self, listing: Listing, cost: float) -> None:
        """`cost` is the processor time that the listing took."""
        live = [entry for entry in listing.entries if entry.stamp.age < _ACTIVE or not entry.superseded]
        active = sum(entry.stamp.age < _ACTIVE for entry in live)
        count = min(max(active, _FEWEST_FILES), _MOST_FILES)
        likeliest = heapq.nlargest(count, live, lambda entry: (not entry.superseded, entry.stamp.modified))
        self.files: dict[str, Stamp | None] = {entry.path: entry.stamp for entry in likeliest}
        folders = {path: folder.stamp for path, folder in listing.folders.items()}
        newest = heapq.nlargest(_FOLDERS, folders, lambda path: getattr(folders[path], "modified", 0))
        self._folders = {path: folders[path] for path in newest}
        now = time.monotonic()
        self._earliest, self._due = now + cost / _BUSY_SHARE, now + max(1.0, cost / _IDLE_SHARE)

    def changed_files(self) -> list[tuple[str, Stamp | None]]:
        changed = [(path, now) for path, stamp in self.files.items() if (now := stamp_of(path)) != stamp]
        self.files.update(changed)
        return changed

    def hasten(self, delay: float = 0.0) -> None:
        """Call for a listing."""
        self._due = min(self._due, max(self._earliest, time.monotonic() + delay))

    def listing_is_due(self) -> bool:
        if any(stamp_of(path) != stamp for path, stamp in self._folders.items()):
            self.hasten()
        return time.monotonic() >= self._due
