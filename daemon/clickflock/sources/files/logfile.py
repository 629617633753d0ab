"""One open file, as uncompressed text."""

import os
from contextlib import suppress
from functools import partial

from clickflock.sources.decoding import MAGIC_BYTES, Decoder, codec_of
from clickflock.sources.files.stamps import Stamp
from clickflock.sources.fingerprints import BEGINNING, WINDOW, digest, header_of
from clickflock.sources.lines import LOOK_AHEAD, Position, between
from clickflock.sources.spool import Pending, Spool

END = 1 << 62
_DIRECTIVE = b"#Fields:"


class LogFile:
    """Going far into an archive raises Pending while another thread gets there."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.is_archive = codec_of(os.pread(descriptor, MAGIC_BYTES, 0)) is not None
        self._spool = self._new_spool()
        self._places: dict[int, Position] = {}

    @classmethod
    def open(cls, path: str, stamp: Stamp) -> "LogFile":
        """Raises FileNotFoundError if the path has come to name another file."""
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            if Stamp.of(os.fstat(descriptor)).file != stamp.file:
                raise FileNotFoundError(path)
            return cls(descriptor)
        except OSError:
            os.close(descriptor)
            raise

    def _new_spool(self) -> Spool:
        return Spool(Decoder(partial(os.pread, self.descriptor)))

    @property
    def decoder(self) -> Decoder:
        return self._spool.decoder

    def stamp(self) -> Stamp:
        return Stamp.of(os.fstat(self.descriptor))

    def read_into(self, offset: int, buffer: memoryview) -> int:
        if not self.is_archive:
            return os.preadv(self.descriptor, [buffer], offset)
        if offset < self._spool.start:
            self._spool.close(lambda: None)
            self._spool = self._new_spool()
        return self._spool.read_into(offset, buffer)

    def beginning(self) -> bytes:
        """The first text after any NULs, read afresh."""
        hole = 0
        with suppress(OSError):
            hole = os.lseek(self.descriptor, 0, os.SEEK_DATA)
        decoder, text = Decoder(lambda size, offset: os.pread(self.descriptor, size, hole + offset)), b""
        while len(text) < BEGINNING and (block := decoder.block(BEGINNING)):
            text = (text + block).lstrip(b"\0")
        return text[:BEGINNING]

    def place(self, offset: int) -> Position:
        """The position at an offset, or at the end if that comes first."""
        if offset in self._places:
            return self._places[offset]
        window = between(self, offset - WINDOW, offset)
        if len(window) < min(offset, WINDOW):
            length = self._spool.end if self.is_archive else self.stamp().size
            reached = min(offset, length)
            position = Position(reached, digest(between(self, reached - WINDOW, reached)))
        else:
            position = Position(offset, digest(window))
        if self.is_archive:  # so that a caller who was put off can ask all its questions again
            self._places[offset] = position
        return position

    def reach(self, offset: int) -> Position:
        """As `place`, however long it takes."""
        while True:
            with suppress(Pending):
                return self.place(offset)

    def last_line_end(self) -> Position:
        end = self.reach(END).offset
        while True:
            with suppress(Pending):
                text = between(self, end - LOOK_AHEAD, end)
                return self.reach(end - len(text) + text.rfind(b"\n") + 1)

    def header(self, offset: int) -> bytes:
        """The first lines, and in a W3C log the line that last named the columns before an offset."""
        header = header_of(self.beginning())
        if _DIRECTIVE in header and not self.is_archive:
            for stop in range(offset, len(header), -(1 << 20)):
                text = between(self, stop - (1 << 20) - WINDOW, stop)
                if (found := text.rfind(b"\n" + _DIRECTIVE)) >= 0:
                    start = stop - len(text) + found + 1
                    return header + between(self, start, start + WINDOW).partition(b"\n")[0] + b"\n"
        return header

    def close(self) -> None:
        self._spool.close(partial(os.close, self.descriptor))
