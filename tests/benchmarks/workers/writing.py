"""Writes a log to the mock cluster in batches that were compressed beforehand, so that it takes no time."""

import socket
import struct
import zlib
from typing import NamedTuple

import crc32c
import zstandard
from kafka.record.default_records import DefaultRecordBatchBuilder

from clickflock.sources.kafka.client import Address
from tests.support.logs import line

PARTITIONS, BLOCK = 4, 20_000
_ZSTD, _PRODUCE, _VERSION = 4, 0, 7


class Block(NamedTuple):
    lines: int
    batches: list[bytes]
    """One for each partition."""


def on_day(text, number):
    """The same log, so many days later and as long as before."""
    first, later = (line(day * 86_400).partition("[")[2][:11].encode() for day in (0, number))
    return text.replace(first, later)


def days_of(lines, count, keyed=False):
    """The blocks of each day. Lines are dealt out in turn, or else keyed by their address."""
    plain = [_block(lines[start : start + BLOCK], keyed) for start in range(0, len(lines), BLOCK)]
    return [
        [Block(size, [_compressed(batch, number) for batch in batches]) for size, batches in plain]
        for number in range(count)
    ]


def _block(lines, keyed):
    builders = [DefaultRecordBatchBuilder(2, 0, False, -1, -1, -1, 1 << 30) for _ in range(PARTITIONS)]
    counts = [0] * PARTITIONS
    for index, text in enumerate(lines):
        key = text.partition(b" ")[0] if keyed else None
        number = (zlib.crc32(key) if key else index) % PARTITIONS
        builders[number].append(counts[number], None, key, text, [])
        counts[number] += 1
    return Block(len(lines), [bytes(builder.build()) for builder in builders])


def _compressed(batch, day):
    """A batch's head has its length at byte 8, its checksum at 17 and its codec at 21, and ends at 61."""
    checked = struct.pack(">h", _ZSTD) + batch[23:61] + zstandard.compress(on_day(batch[61:], day), 1)
    rest = batch[12:17] + struct.pack(">I", crc32c.crc32c(checked)) + checked
    return batch[:8] + _sized(rest)


def _sized(data):
    return struct.pack(">i", len(data)) + data


def write(url, block):
    """One Produce request, since no client takes batches that are ready."""
    broker, topic = Address.of(url)
    request = struct.pack(">hhihhhiih", _PRODUCE, _VERSION, 0, -1, -1, 1, 60_000, 1, len(topic))
    request += topic.encode() + struct.pack(">i", PARTITIONS)
    request += b"".join(struct.pack(">i", n) + _sized(batch) for n, batch in enumerate(block.batches))
    with socket.create_connection(broker.split(":")) as connection:
        connection.sendall(_sized(request))
        assert connection.recv(1)
