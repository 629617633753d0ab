"""One object, as it is being read."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from io import BufferedReader

from clickflock.errors import UserError
from clickflock.sources.decoding import Decoder
from clickflock.sources.lines import Position
from clickflock.sources.spool import Spool
from clickflock.storage.bucket import Bucket
from clickflock.storage.contract import Entry

AT_ONCE = 16
_DOWNLOADS = ThreadPoolExecutor(AT_ONCE, "download")


@dataclass(slots=True)
class Unread:
    entry: Entry
    position: Position
    needs_header: bool
    header: bytes = b""
    consumed: int = 0
    """Bytes of the object."""


class Download:
    """Streams an object up to its listed size, and takes a broken connection up where it broke."""

    def __init__(self, bucket: Bucket, entry: Entry) -> None:
        self._bucket, self._entry = bucket, entry
        self._connection = ExitStack()
        self._body: BufferedReader | None = None
        self._offset = 0
        self.spool = Spool(Decoder(self._read), _DOWNLOADS)

    def _read(self, size: int, offset: int) -> bytes:
        if not (size := min(size, self._entry.size - offset)):
            return b""
        if self._body and offset == self._offset:
            with suppress(UserError):  # servers drop a download that has waited long for its turn
                return self._take(self._body, size)
        self._disconnect()
        body = self._connection.enter_context(self._bucket.open(self._entry.name, offset))
        self._offset = offset
        return self._take(body, size)

    def _take(self, body: BufferedReader, size: int) -> bytes:
        self._body = None
        raw = body.read(size)
        self._body, self._offset = body, self._offset + len(raw)
        return raw

    def _disconnect(self) -> None:
        self._body = None
        self._connection.close()

    def close(self) -> None:
        self.spool.close(self._disconnect)
