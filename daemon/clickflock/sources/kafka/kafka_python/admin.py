"""`client.Admin` on kafka-python."""

from collections.abc import Mapping
from contextlib import suppress

import kafka
from kafka import errors

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import Partition
from clickflock.sources.kafka.kafka_python.connection import Connection


class Admin(Connection):
    def __init__(self, brokers: str, settings: KafkaSettings) -> None:
        super().__init__(kafka.KafkaAdminClient, brokers, settings)

    def partitions(self, topic: str) -> list[Partition]:
        with self._explained():
            [found] = self._client.describe_topics([topic])
            error = errors.for_code(found["error_code"])
            if error not in (errors.NoError, errors.UnknownTopicOrPartitionError):
                raise error(topic)
        return [Partition(topic, number) for number in range(len(found["partitions"]))]

    def create_topic(self, topic: str, partitions: int, config: Mapping[str, str]) -> None:
        options = {"num_partitions": partitions, "configs": dict(config)}
        # The library raises ValueError, after the topic is made, if a setting's origin is left unsaid.
        with self._explained(), suppress(errors.TopicAlreadyExistsError, ValueError):
            self._client.create_topics({topic: options}, wait_for_metadata=True)

    def close(self) -> None:
        self._client.close()
