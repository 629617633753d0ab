"""`client.Producer` on kafka-python."""

from collections import deque
from typing import Any

import kafka

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.kafka_python.connection import Connection


class Producer(Connection):
    def __init__(self, brokers: str, settings: KafkaSettings) -> None:
        super().__init__(
            kafka.KafkaProducer,
            brokers,
            settings,
            acks="all",
            linger_ms=5,
            batch_size=1 << 18,
            compression_type="lz4",
            max_block_ms=int(settings.timeout * 1000),
            metrics_enabled=False,
        )
        self._unacknowledged: deque[Any] = deque()

    def send(
        self, topic: str, value: bytes | None, key: bytes | None = None, partition: int | None = None
    ) -> None:
        waiting = self._unacknowledged
        while waiting and waiting[0].succeeded():
            waiting.popleft()
        with self._explained():
            waiting.append(self._client.send(topic, value, key, partition=partition))

    def flush(self, timeout: float) -> None:
        waiting, self._unacknowledged = self._unacknowledged, deque()
        with self._explained():
            self._client.flush(timeout)
            for future in waiting:
                future.get(0)

    def close(self) -> None:
        self._client.flush = lambda timeout: None  # or an outage would fail the close, and leave its thread
        self._client.close(timeout=0)
