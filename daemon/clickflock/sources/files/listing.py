"""Finds the files that paths, folders and globs stand for, and the rotations of those files."""

# A Path for each of thousands of files would cost more than listing them.
# ruff: noqa: PTH100, PTH111, PTH112, PTH116, PTH118, PTH119, PTH207

import glob
import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from fnmatch import fnmatchcase

from clickflock.sources.files.names import name_of, natural, path_order
from clickflock.sources.files.stamps import Stamp, stamp_of


class Role(IntEnum):
    NAMED = 0
    ROTATION = 1
    """Of a file that is named."""
    MOVED = 2
    """It has the inode that such a file had."""


@dataclass(slots=True)
class Entry:
    path: str
    stamp: Stamp
    spec: str
    role: Role
    superseded: bool
    """A later rotation of the same log exists."""


def absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))


def family_of(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, name_of(name).family)


class _Folder:
    def __init__(self, path: str, origins: Mapping[int, str]) -> None:
        self.stamp = stamp_of(path)  # before the listing, so that a change during it is noticed
        self.fault: OSError | None = None
        self.names: list[str] = []
        self.relatives: dict[str, list[tuple[str, Role]]] = defaultdict(list)
        self.links: set[str] = set()
        try:
            with os.scandir(path) as items:
                for item in items:
                    self._add(item, origins.get(item.inode()))
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self.fault = error

    def _add(self, item: os.DirEntry[str], origin: str | None) -> None:
        self.names.append(item.name)
        if item.is_symlink():
            self.links.add(item.name)
        name = name_of(item.name)
        for relative in {name.family, name.uncompressed} - {item.name}:
            self.relatives[relative].append((item.name, Role.ROTATION))
        if origin and origin != item.path:
            self.relatives[os.path.basename(origin)].append((item.name, Role.MOVED))


class Listing:
    """One look at the disk. Specs are absolute. `origins` has the first path of each known inode."""

    def __init__(self, specs: list[str], origins: Mapping[int, str], excluded: list[str]) -> None:
        self._origins = origins
        self.folders: dict[str, _Folder] = {}
        self.found: set[str] = set()
        """The specs that name a file."""
        self.faults: dict[str, OSError] = {}
        entries: dict[tuple[int, int], Entry] = {}
        own = tuple(path + os.sep for path in excluded)
        for spec in specs:
            for entry in self._entries(spec):
                known = entries.get(entry.stamp.file)
                if not (entry.path + os.sep).startswith(own):
                    if entry.role == Role.NAMED:
                        self.found.add(spec)
                    if not known or entry.role < known.role:
                        entries.pop(entry.stamp.file, None)
                        entries[entry.stamp.file] = entry
        self.entries = list(entries.values())
        """In the order of the specs, and within one, older rotations first."""

    def _folder(self, path: str) -> _Folder:
        if path not in self.folders:
            self.folders[path] = _Folder(path, self._origins)
        return self.folders[path]

    def _entries(self, spec: str) -> Iterator[Entry]:
        if os.path.isdir(spec):
            pattern = os.path.join(glob.escape(spec), "**", "*")
        elif os.path.lexists(spec) or not re.search(r"[*?[]", spec):
            yield from self._in_folder(spec, *os.path.split(spec), literal=True)
            return
        else:
            pattern = os.path.join(spec, "*") if os.path.basename(spec) == "**" else spec
        folders, name = os.path.split(pattern)
        for folder in sorted(glob.glob(os.path.join(folders, ""), recursive=True), key=natural):
            yield from self._in_folder(spec, os.path.normpath(folder), name, literal=False)

    def _in_folder(self, spec: str, path: str, pattern: str, literal: bool) -> Iterator[Entry]:
        folder = self._folder(path)
        named, families = [pattern], [pattern]
        if not literal:
            named, families = _matching(folder.names, pattern), _matching(list(folder.relatives), pattern)
            if folder.fault:
                self.faults[spec] = folder.fault
        roles = dict.fromkeys(named, Role.NAMED)
        for family in families:
            for name, role in folder.relatives.get(family, ()):
                roles[name] = min(role, roles.get(name, role))
        names = sorted(roles, key=path_order)
        for name, following in zip(names, [*names[1:], None], strict=False):
            superseded = following is not None and name_of(following).family == name_of(name).family
            file = os.path.join(path, name)
            if name in folder.links and roles[name] == Role.NAMED:  # its rotations lie beside its target
                target = os.path.split(os.path.realpath(file))
                if target[1] not in self._folder(target[0]).links:
                    around = self._in_folder(spec, *target, literal=True)
                    yield from (entry for entry in around if entry.role != Role.NAMED)
            try:
                with suppress(FileNotFoundError, NotADirectoryError):
                    if stat.S_ISREG((status := os.stat(file)).st_mode):
                        yield Entry(file, Stamp.of(status), spec, roles[name], superseded)
            except OSError as error:
                self.faults[spec] = error


def _matching(names: list[str], pattern: str) -> list[str]:
    return [name for name in names if fnmatchcase(name, pattern) and (name[0] != "." or pattern[0] == ".")]
