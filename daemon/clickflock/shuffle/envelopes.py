"""A message as Kafka records, and back. A message is a state, encoded like a snapshot and cut to size."""

import struct
from io import BytesIO
from typing import NamedTuple

import numpy as np
import structlog

from clickflock.batches import State
from clickflock.errors import UserError
from clickflock.state.encoding import Damaged, decode, encode, read_manifest

VERSION = 1
"""Raise it when a message changes shape. The head stays as it is."""
MAX_PART = 900_000
"""Bytes of a message in one record. Brokers and clients take a million by default."""
_MAGIC = b"CFLK"
_HEAD = struct.Struct("<4sHqqqII")


class Sender(NamedTuple):
    charter: int
    """The id of the group's state."""
    number: int
    claim: int
    """Higher for each later owner of this number."""


def encoded(message: State) -> bytes:
    return b"".join(encode(message, {}, ""))


def decoded(data: bytes) -> State:
    """Raises Damaged."""
    file = BytesIO(data)
    return decode(file, read_manifest(file, len(data)))


def records_of(sender: Sender, message: State) -> list[bytes]:
    body = memoryview(encoded(message))
    starts = range(0, len(body), MAX_PART)
    return [
        _HEAD.pack(_MAGIC, VERSION, *sender, part, len(starts)) + body[start : start + MAX_PART]
        for part, start in enumerate(starts)
    ]


class Assembler:
    """Passes over the records of other states, and those of an owner whose successor has been heard."""

    def __init__(self, charter: int) -> None:
        self._charter = charter
        self._claims: dict[int, int] = {}
        self._parts: dict[int, list[bytes]] = {}

    def take(self, record: bytes | None) -> tuple[int, State] | None:
        """The sender's number and its message, if this record completes one."""
        if record is None or len(record) < _HEAD.size:
            return None
        magic, version, charter, number, claim, part, count = _HEAD.unpack_from(record)
        if (magic, charter) != (_MAGIC, self._charter) or claim < self._claims.get(number, 0):
            return None
        if version != VERSION:
            raise UserError(
                f"the workers' topics hold records of version {version}, and this clickflock reads {VERSION};"
                " run the release that wrote them, or pass another --state"
            )
        parts = self._parts.pop(number, [])
        if part == 0 or claim > self._claims.get(number, 0):
            parts, self._claims[number] = [], claim
        if part != len(parts):
            return None
        parts.append(record[_HEAD.size :])
        if len(parts) < count:
            self._parts[number] = parts
            return None
        try:
            return number, decoded(b"".join(parts))
        except Damaged as damage:
            structlog.get_logger().error("a message between workers is damaged", cause=str(damage))
            return None

    def state(self) -> State:
        parts = [[n, [np.frombuffer(part, np.uint8) for part in some]] for n, some in self._parts.items()]
        return {"claims": list(self._claims.items()), "parts": parts}

    def restore(self, state: State) -> None:
        self._claims = dict(state["claims"])
        self._parts = {number: [part.tobytes() for part in parts] for number, parts in state["parts"]}
