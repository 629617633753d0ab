"""What a file's name says about its place among the rotations of a log."""

import re
from functools import lru_cache
from typing import NamedTuple

_DATE = r"(?P<date>\d{4}-?\d\d-?\d\d(?:[-\dT_.:]*\d)?)"
_COMPRESSED = re.compile(r"\.(gz|zst|bz2|xz)$")
_ROTATIONS = (
    re.compile(rf"(?P<stem>.+?)[._-]{_DATE}"),  # access.log-20240131
    re.compile(r"(?P<stem>.+)\.(?P<number>\d{1,5})"),  # access.log.2
    re.compile(rf"(?P<stem>.+?)[._-]{_DATE}(?:-size|-time)?(?P<extension>\.[A-Za-z]+)"),  # as Caddy rolls
)


class Name(NamedTuple):
    """Sorts the rotations of one log together, oldest first."""

    order: tuple[str, int, str, int]
    family: str
    """The name of the live log: `access.log` for `access.log.2.gz`."""
    uncompressed: str


@lru_cache(1 << 16)
def name_of(name: str) -> Name:
    bare = _COMPRESSED.sub("", name)
    for rotation in _ROTATIONS:
        if match := rotation.fullmatch(bare):
            parts = match.groupdict()
            family = parts["stem"] + parts.get("extension", "")
            return Name(
                (natural(family), 0, parts.get("date", ""), -int(parts.get("number", 0))), family, bare
            )
    return Name((natural(bare), 1 + (bare == name), "", 0), bare, bare)


def path_order(path: str) -> tuple[object, ...]:
    folder, _, name = path.rpartition("/")
    return natural(folder), name_of(name).order, name


def natural(text: str) -> str:
    """A key by which `part2` comes before `part10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)
