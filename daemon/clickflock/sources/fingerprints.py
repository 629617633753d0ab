"""Hashes by which a log is known again, whatever its name and however it is compressed."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from hashlib import sha256

from clickflock.errors import UserError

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
    heads: list[int] = []
    running, count, start, hashed = sha256(), 0, 0, 0
    while count < 64 and (end := beginning.find(b"\n", start)) >= 0:
        if beginning[start] not in b"#\r\n" and (count := count + 1) == 1 << len(heads):
            running.update(beginning[hashed:end])
            heads.append(_number(running.digest()))
            hashed = end
        start = end + 1
    if not heads and beginning and (whole or len(beginning) == BEGINNING):
        return (digest(beginning),)
    return tuple(heads)


def agree(some: Heads, others: Heads) -> bool:
    """Whether one log may be the beginning of the other."""
    return some[: len(others)] == others[: len(some)]


def header_of(beginning: bytes) -> bytes:
    return beginning[: beginning.rfind(b"\n") + 1].removeprefix(BOM_UTF8)


class NotText(UserError):
    """A log that must be converted before it can be read."""


def check_text(beginning: bytes, name: str) -> None:
    if beginning.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise NotText(
            f"{name} is UTF-16 text; save it as UTF-8, or pipe it through: iconv -f utf-16 -t utf-8"
        )
    if b"\n" not in beginning and b"\r" in beginning[:-1]:
        raise NotText(f"{name} ends its lines with CR alone; pipe it through: tr '\\r' '\\n'")
    if beginning.startswith(b"PK\3\4"):
        raise NotText(f"{name} is a zip archive or a workbook; unpack it, or save it as text")
    if beginning[257:262] == b"ustar" and b"\0" in beginning[:257]:
        raise NotText(f"{name} is a tar archive; unpack it")
