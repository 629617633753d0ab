"""`client.Admin` on librdkafka."""

from collections.abc import Mapping

from confluent_kafka import KafkaError
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import KafkaFault, Partition
from clickflock.sources.kafka.confluent.connection import Connection


class Admin(Connection):
    def __init__(self, brokers: str, settings: KafkaSettings) -> None:
        super().__init__(AdminClient, brokers, settings, {"allow.auto.create.topics": False})

    def partitions(self, topic: str) -> list[Partition]:
        with self._explained():
            try:
                found = self._client.list_topics(topic, self._timeout).topics[topic]
            finally:
                self._client.poll(0)  # delivers the cause of a failure to connect
            self._last_error = ""
            if found.error and found.error.code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise KafkaFault(self._brokers, f"{found.error.str()}: {topic}")
        return [Partition(topic, number) for number in range(len(found.partitions))]

    def create_topic(self, topic: str, partitions: int, config: Mapping[str, str]) -> None:
        wanted = [NewTopic(topic, partitions, config=dict(config))]
        with self._explained():
            error = self._client.create_topics(wanted, request_timeout=self._timeout)[topic].exception()
            if error and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise error

    def close(self) -> None:
        del self._client
