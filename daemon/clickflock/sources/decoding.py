"""Undoes gzip, zstd, bzip2 or xz, which it knows by their first bytes."""

import bz2
import lzma
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from isal import igzip_lib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAGIC_BYTES = 6
_CODECS: dict[bytes, Callable[[], Any]] = {
    rb"\x1f\x8b": partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP),
    rb"\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18": zstd.ZstdDecompressor,
    rb"BZh[1-9]1A": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\0": lzma.LZMADecompressor,
}
_MAGIC, _BY_GROUP = re.compile(b"(%b)" % b")|(".join(_CODECS)), dict(enumerate(_CODECS.values(), 1))
_DAMAGE: tuple[Any, ...] = (igzip_lib.IsalError, zstd.ZstdError, lzma.LZMAError, OSError)
_PIECE = 1 << 17


def codec_of(start: bytes) -> Callable[[], Any] | None:
    return _BY_GROUP[match.lastindex or 0] if (match := _MAGIC.match(start)) else None


class Decoder:
    """The text of an input that may be compressed, in any number of members, and may still be growing.

    `read(size, offset)` gives raw bytes, or none if there are no more for now. Unless it `rewinds`, it is
    asked for each byte once, in order.
    """

    def __init__(self, read: Callable[[int, int], bytes], rewinds: bool = True) -> None:
        self._read, self._rewinds = read, rewinds
        self.consumed = 0
        """Raw bytes."""
        self._codec: Callable[[], Any] | None = None
        self._member: Any = None
        self._input = b""
        self._produced = self._given = 0
        self._careful_from: int | None = None
        self._damaged = False

    @property
    def damage(self) -> str | None:
        """What is wrong with the input, if it ends where `block` last gave nothing."""
        return "damaged" if self._damaged else "cut short" if self._member else None

    def block(self, size: int) -> bytes:
        """About `size` bytes at most; none if there are no more for now."""
        if not self.consumed:
            self._input = self._take(_PIECE)
            self._codec = codec_of(self._input)
        if not self._codec:
            text, self._input = self._input or self._take(size), b""
            return text
        while not self._damaged and self._supplied():
            text = self._decompress(size)
            self._produced += len(text)
            if (new := self._produced - self._given) > 0:
                self._given = self._produced
                return text[-new:]
        return b""

    def _take(self, size: int) -> bytes:
        if self._careful_from is not None:
            size = max(1, min(size, self._careful_from - self.consumed))
        raw = self._read(size, self.consumed)
        self.consumed += len(raw)
        return raw

    def _supplied(self) -> bool:
        """Make sure that there is a member with something to work on."""
        assert self._codec
        while not self._member:
            if not (raw := self._input or self._take(_PIECE)):
                return False
            self._input = raw.lstrip(b"\0")  # tape-style padding
            self._member = self._codec() if self._input else None
        if self._member.needs_input and not self._input:
            self._input = self._take(_PIECE)
            return bool(self._input)
        return True

    def _decompress(self, size: int) -> bytes:
        raw, self._input = self._input, b""
        try:
            text: bytes = self._member.decompress(raw, size)
        except _DAMAGE:
            self._salvage()
            return b""
        if self._member.eof:
            self._input, self._member = self._member.unused_data, None
        return text

    def _salvage(self) -> None:
        """A call that fails withholds what it had decoded, so come to the damage again, a byte at a time."""
        if self._careful_from is not None or not self._rewinds:
            self._damaged = True
        else:
            self._careful_from = max(0, self.consumed - _PIECE - 64)
            self.consumed, self._produced, self._member = 0, 0, None
