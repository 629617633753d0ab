"""A worker's one producer."""

from clickflock.sources.kafka.client import Cluster, KafkaFault, Producer


class Outbox:
    """After a KafkaFault some records may be missing, and all who sent must go back to their snapshots."""

    def __init__(self, cluster: Cluster, timeout: float) -> None:
        self._cluster, self._timeout = cluster, timeout
        self._producer: Producer | None = None

    def send(self, topic: str, partition: int, records: list[bytes]) -> None:
        self._producer = self._producer or self._cluster.producer()
        try:
            for record in records:
                self._producer.send(topic, record, partition=partition)
        except KafkaFault:
            self.close()
            raise

    def flush(self) -> bool:
        """Whether anything has been acknowledged since the last fault."""
        try:
            if self._producer:
                self._producer.flush(self._timeout)
        except KafkaFault:
            self.close()
            raise
        return self._producer is not None

    def close(self) -> None:
        if self._producer:
            self._producer.close()
        self._producer = None
