"""The numbered snapshots of one state, and who may add to them.

Numbers only rise, and an object is never replaced. A folder has one writer, which holds a lock. In object
storage a writer first claims the next number, so the writer before it finds that number taken and gives
up. Pruning frees old numbers, so a claim or a snapshot counts only if no higher number exists afterwards.
"""

import re
import secrets
from contextlib import ExitStack, suppress
from typing import Any

import structlog

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.settings.state import StateSettings
from clickflock.state import keys
from clickflock.state.encoding import Damaged, decode, encode, read_manifest
from clickflock.state.manifest import Manifest
from clickflock.storage import open_store
from clickflock.storage.contract import Entry
from clickflock.storage.folder import Folder

_FOLDER = "snapshots"
_NAME = re.compile(rf"{_FOLDER}/(\d{{12}})\.snapshot")
_CLAIM = b"claimed by a writer\n"

log = structlog.get_logger()


class Superseded(UserError):
    """A newer writer has taken over the state."""


class Snapshots:
    """The state at `settings.url`, or a part of it under `prefix`. Readers never lock or write.

    A part moves between workers, and a paused one would keep a lock. So it is claimed even in a folder.
    """

    def __init__(self, settings: StateSettings, write: bool, prefix: str = "") -> None:
        assert settings.url is not None
        url = f"{settings.url.rstrip('/')}/{prefix}" if prefix else settings.url
        self.store = open_store(url, settings.storage)
        self._damaged: set[int] = set()
        """The snapshots that `load` had to pass over."""
        self._keep, self._is_part = settings.keep, bool(prefix)
        self._writer = secrets.token_hex(8) if write else None
        self._held = ExitStack()
        self._number = self._take_over(lock=not prefix) if write else 0
        self.claim = self._number
        """Higher for each later writer of a part."""

    def is_writer(self) -> bool:
        """Whether no newer writer has come, for the price of one listing."""
        return max(self._objects(), default=0) == self._number

    def listing(self) -> dict[int, Entry]:
        """The stored snapshots by number, newest first."""
        return {number: entry for number, entry in self._objects().items() if not self._is_claim(entry)}

    def manifest(self, entry: Entry) -> Manifest:
        """Raises Damaged, or FileNotFoundError if the snapshot was pruned."""
        with self.store.open(entry.name) as file:
            return read_manifest(file, entry.size)

    def read(self, entry: Entry) -> State:
        """Raises Damaged, or FileNotFoundError if the snapshot was pruned."""
        with self.store.open(entry.name) as file:
            return decode(file, read_manifest(file, entry.size))

    def load(self) -> State | None:
        """The newest state that opens, or None if none was ever stored."""
        listing = self.listing()
        for number, entry in listing.items():
            try:
                state = self.read(entry)
            except FileNotFoundError:
                if self.listing() != listing:
                    return self.load()
            except Damaged as damage:
                self._damaged.add(number)
                log.error("snapshot is damaged", snapshot=f"{self.store.url}/{entry.name}", cause=str(damage))
            else:
                if number != max(listing):
                    log.warning("falling back to an older snapshot", number=number)
                return state
        if listing:
            raise UserError(
                f"none of the {len(listing)} snapshots in {self.store.url} opens; restore one from a backup,"
                " or move them away to start afresh"
            )
        return None

    def save(self, state: State, summary: dict[str, Any]) -> None:
        """Store a state durably as the newest, and prune. After a UserError it can be tried again."""
        assert self._writer is not None
        parts = encode(state, summary, self._writer)
        while not self.store.create(_name(self._number + 1), parts):
            if not self._is_ours(self._number + 1):
                raise self._superseded()
            self._number += 1  # an earlier attempt arrived, though its answer did not
        self._number += 1
        objects = self._objects()
        if max(objects, default=0) > self._number:
            raise self._superseded()
        self._prune(objects)

    def visitor_key(self, given: str | None, record: bool = False) -> bytes:
        """The 16 bytes that this state's visitors are hashed with. `given` is the user's secret.

        The key of a new state is recorded by its writer, or by a reader that is told to `record` it.
        """
        if key := keys.recorded_key(self.store, given):
            return key
        key = keys.new_key(given)
        if self._writer is None and not record:
            return key
        if given is None and self.listing():
            raise UserError(
                f"{self.store.url} has snapshots but no {keys.NAME}; restore that file,"
                " or set CLICKFLOCK_VISITOR_KEY, which counts every visitor as new unless it is the old key"
            )
        created = self.store.create(keys.NAME, [keys.record_of(key, generated=given is None)])
        return key if created else self.visitor_key(given, record)

    def close(self) -> None:
        self._held.close()

    def _take_over(self, lock: bool) -> int:
        """Become the writer, and return the highest number in use."""
        if not isinstance(self.store, Folder):
            return self._claim()
        if lock:
            self._held.enter_context(self.store.lock())
        number = max(self._objects(), default=0) if lock else self._claim()
        self.store.sweep(_FOLDER)
        return number

    def _claim(self) -> int:
        highest = max(self._objects(), default=0)
        while True:
            number = highest + 1
            created = self.store.create(_name(number), [_CLAIM])
            highest = max([number, *self._objects()])
            if created and highest == number:
                return number

    def _objects(self) -> dict[int, Entry]:
        entries = reversed(self.store.entries(_FOLDER))
        return {int(match[1]): entry for entry in entries if (match := _NAME.fullmatch(entry.name))}

    def _is_claim(self, entry: Entry) -> bool:
        if entry.size != len(_CLAIM):
            return False
        with suppress(FileNotFoundError), self.store.open(entry.name) as file:
            return file.read() == _CLAIM
        return True

    def _is_ours(self, number: int) -> bool:
        objects = self._objects()
        if max(objects, default=0) < number:
            # S3 also refuses a put while another to the same name is under way.
            raise UserError(f"another write to {self.store.url} is under way; try again")
        try:
            return self.manifest(objects[number]).writer == self._writer
        except (KeyError, FileNotFoundError, Damaged):
            return False

    def _superseded(self) -> Superseded:
        if self._is_part:
            return Superseded(
                f"another worker has taken over {self.store.url}, and goes on from its last snapshot"
            )
        return Superseded(
            f"a newer clickflock process has taken over {self.store.url};"
            " to run both, give each a --state of its own"
        )

    def _prune(self, objects: dict[int, Entry]) -> None:
        """Keep the newest sound snapshots. The new one is stored, so a failure here is only reported."""
        sound = [n for n, entry in objects.items() if entry.size > len(_CLAIM) and n not in self._damaged]
        oldest = min(sound[: self._keep], default=0)
        try:
            for number, entry in objects.items():
                if number < oldest or self._is_claim(entry):
                    self.store.delete(entry.name)
        except UserError as error:
            log.warning("old snapshots were not pruned", cause=str(error))


def _name(number: int) -> str:
    return f"{_FOLDER}/{number:012}.snapshot"
