"""Hashes by which a log is known again, whatever its name and however it is compressed."""

from codecs import BOM_UTF8
from hashlib import sha256
from io import BytesIO
from itertools import islice

from clickflock.sources.text import with_newlines

WINDOW = 4096
"""A place in a log is known by the hash of this many bytes before it."""
BEGINNING = 1 << 15
"""The bytes that heads are taken from."""

Heads = tuple[int, ...]
"""The hashes of a log up to the end of its 1st, 2nd, 4th, ... 64th line, so they grow as it does.

Comments are not counted as lines, since all the files of a W3C log begin with the same ones.
"""


def digest(data: bytes | memoryview) -> int:
    return _number(sha256(data).digest())


def _number(hashed: bytes) -> int:
    return int.from_bytes(hashed[:8], "little", signed=True)


def heads_of(beginning: bytes, whole: bool) -> Heads:
    """No heads, if there is no line yet; `whole` says that none is to be waited for."""
    beginning = _with_newlines(beginning)
    heads: list[int] = []
    reader, running, hashed = BytesIO(beginning), sha256(), 0
    lines = (line for line in reader if line[0] not in b"#\r\n")
    for skipped in (0, 0, 1, 3, 7, 15, 31):
        if not next(islice(lines, skipped, None), b"").endswith(b"\n"):
            break
        start, hashed = hashed, reader.tell() - 1
        running.update(beginning[start:hashed])
        heads.append(_number(running.digest()))
    if not heads and beginning and (whole or len(beginning) == BEGINNING):
        return (digest(beginning),)
    return tuple(heads)


def agree(some: Heads, others: Heads) -> bool:
    """Whether one log may be the beginning of the other."""
    return some[: len(others)] == others[: len(some)]


def header_of(beginning: bytes) -> bytes:
    return beginning[: _with_newlines(beginning).rfind(b"\n") + 1].removeprefix(BOM_UTF8)


def _with_newlines(text: bytes) -> bytes:
    return with_newlines(text, 0, len(text)) or text
