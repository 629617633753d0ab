"""Takes the values out of kafka-python's record batches in compiled code; its own loop is slow.

A batch passes through the library as one record, so checksums, transactions and positions stay its business.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecord

from clickflock.compiled import Bytes, Ints, inline, kernel

_FEWEST = 8
"""A batch of fewer records is left to the library."""


class Unpacked(NamedTuple):
    offsets: list[int]
    values: list[bytes | None]


def speed_up(consumer: Any) -> None:
    """From now on, the records that a KafkaConsumer gives must go through `unpacked`."""
    consumer._fetcher.PartitionRecords = _PartitionRecords


def unpacked(records: list[Any]) -> Unpacked:
    found = Unpacked([], [])
    for record in records:
        if isinstance(record.value, Unpacked):
            found.offsets.extend(record.value.offsets)
            found.values.extend(record.value.values)
        else:
            found.offsets.append(record.offset)
            found.values.append(record.value)
    return found


class _PartitionRecords(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _unpack_records(self, partition: Any, records: Any, *deserializers: Any) -> Any:
        return super()._unpack_records(partition, _Batches(records, self.fetch_offset), *deserializers)


class _Batches:
    def __init__(self, records: Any, first: int) -> None:
        self._records, self._first = records, first

    def next_batch(self) -> Any:
        batch = self._records.next_batch()
        if batch is not None and batch.magic == 2 and batch.records_count >= _FEWEST:
            return _Batch(batch, self._first)
        return batch


class _Batch:
    """It can begin before the offset that was asked for, `first`."""

    def __init__(self, batch: Any, first: int) -> None:
        self._batch, self._first = batch, first

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __iter__(self) -> Iterator[Any]:
        batch = self._batch
        batch._maybe_uncompress()
        data = bytes(memoryview(batch._buffer)[batch._pos :])
        spans = np.empty((min(batch.records_count, len(data)), 3), np.int64)
        if len(spans) < batch.records_count or not _find_values(np.frombuffer(data, np.uint8), spans):
            raise CorruptRecordError(f"the batch at offset {batch.base_offset} is malformed")
        spans[:, 0] += batch.base_offset
        offsets, starts, stops = spans[spans[:, 0] >= self._first].T.tolist()
        if offsets:
            values = [
                data[start:stop] if stop >= start else None for start, stop in zip(starts, stops, strict=True)
            ]
            yield DefaultRecord(len(data), offsets[-1], 0, 0, None, Unpacked(offsets, values), [])


@inline
def _varint(data: Bytes, at: int) -> tuple[int, int]:
    """A zigzag varint and the place after it, which is past the end of the data if there is none."""
    value, shift = 0, 0
    while 0 <= at < len(data) and shift < 64:
        byte = int(data[at])
        value, shift, at = value | (byte & 127) << shift, shift + 7, at + 1
        if byte < 128:
            return (value >> 1) ^ -(value & 1), at
    return 0, len(data) + 1


@kernel
def _find_values(data: Bytes, spans: Ints) -> bool:
    """Fill in each record's offset delta, and its value's start and stop (start - 1 for a null).

    A record is its length, attributes, time delta, offset delta, key, value and headers.
    """
    end = 0
    for record in range(len(spans)):
        length, at = _varint(data, end)
        if length < 0 or length > len(data) - at:
            return False
        end = at + length
        _, at = _varint(data, at + 1)
        delta, at = _varint(data, at)
        key_length, at = _varint(data, at)
        value_length, at = _varint(data, at + max(key_length, 0))
        if value_length < -1 or max(value_length, 0) > end - at:
            return False
        spans[record, 0], spans[record, 1], spans[record, 2] = delta, at, at + value_length
    return end == len(data)
