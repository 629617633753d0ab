"""What is refused as no text, and what is mended in text that another system saved."""

import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from functools import reduce
from operator import and_

import numpy as np

from clickflock.compiled import Bytes, kernel
from clickflock.errors import UserError

_RETURN, _NEWLINE = b"\r\n"
_ACCENTS = (b"\xcc", b"\xcd", b"\xe1\x85", b"\xe3\x82\x99", b"\xe3\x82\x9a")
"""How the combining accents, Hangul's vowels and kana's voicing marks begin."""
_ACCENT = re.compile(b"|".join(_ACCENTS))


class NotText(UserError):
    """A log that must be converted before it can be read."""


def check_text(beginning: bytes, name: str) -> None:
    if beginning.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise NotText(
            f"{name} is UTF-16 text; save it as UTF-8, or pipe it through: iconv -f utf-16 -t utf-8"
        )
    if beginning.startswith(b"PK\3\4"):
        raise NotText(f"{name} is a zip archive or a workbook; unpack it, or save it as text")
    if beginning[257:262] == b"ustar" and b"\0" in beginning[:257]:
        raise NotText(f"{name} is a tar archive; unpack it")


@kernel
def is_plain(data: Bytes) -> bool:
    """Whether it is all ASCII with no NUL or CR, and so needs no mending. One pass tells."""
    odd = False
    for i in range(len(data)):
        odd |= (np.int8(data[i]) <= np.int8(0)) | (data[i] == np.uint8(_RETURN))
    return not odd


def with_newlines(text: bytes | bytearray, start: int, stop: int) -> bytes | None:
    """text[start:stop] with LF for each lone CR, if it has any. A last CR is left, as its LF may yet come."""
    if text.find(_RETURN, start, stop) < 0:
        return None
    data = np.frombuffer(text, np.uint8)[start:stop]
    lone = (data[:-1] == _RETURN) & (data[1:] != _NEWLINE)
    return np.where(np.append(lone, False), _NEWLINE, data).tobytes() if lone.any() else None


def may_have_accents(text: bytearray, start: int, stop: int) -> bool:
    """A quick test of whether `composed` may change text[start:stop]."""
    data = np.frombuffer(text, np.uint8)[start:stop]
    return any(text.find(mark[0], start, stop) >= 0 and _holds(data, mark) for mark in _ACCENTS)


def _holds(data: Bytes, mark: bytes) -> bool:
    """Many times faster than `in`, where the mark's bytes are common."""
    places = max(0, len(data) - len(mark) + 1)
    return bool(reduce(and_, (data[at : at + places] == byte for at, byte in enumerate(mark))).any())


def composed(text: bytes) -> bytes:
    """The text with each accent joined to its letter (NFC), which macOS may leave apart."""
    return b"\n".join(_nfc(line) if _ACCENT.search(line) else line for line in text.split(b"\n"))


def _nfc(line: bytes) -> bytes:
    text = line.decode(errors="surrogateescape")
    return unicodedata.normalize("NFC", text).encode(errors="surrogateescape")
