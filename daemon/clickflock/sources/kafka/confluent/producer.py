"""`client.Producer` on librdkafka."""

import time

import confluent_kafka
from confluent_kafka import KafkaError, Message

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import KafkaFault
from clickflock.sources.kafka.confluent.connection import Connection


class Producer(Connection):
    def __init__(self, brokers: str, settings: KafkaSettings) -> None:
        options = {
            "enable.idempotence": True,
            "compression.type": "lz4",
            "partitioner": "murmur2_random",
            "delivery.report.only.error": True,
            "on_delivery": self._failed,
        }
        super().__init__(confluent_kafka.Producer, brokers, settings, options)
        self._failure: str | None = None

    def _failed(self, error: KafkaError | None, _: Message) -> None:
        if error:
            self._failure = error.str()

    def send(
        self, topic: str, value: bytes | None, key: bytes | None = None, partition: int | None = None
    ) -> None:
        deadline = time.monotonic() + self._timeout
        while time.monotonic() < deadline:
            try:
                with self._explained():
                    self._client.produce(topic, value, key, -1 if partition is None else partition)
                return
            except BufferError:
                self._client.poll(0.02)
        raise KafkaFault(self._brokers, self._last_error or "records are not being accepted")

    def flush(self, timeout: float) -> None:
        with self._explained():
            waiting = self._client.flush(timeout)
        failure, self._failure = self._failure, None
        if failure or waiting:
            raise KafkaFault(self._brokers, failure or self._last_error or "records were not acknowledged")

    def close(self) -> None:
        self._client.purge()
        self._client.flush(0)
