"""Sessions as records of a Kafka topic, keyed by their ids."""

from clickflock.exports.batch import Batch
from clickflock.exports.forms import JSON_LINES
from clickflock.exports.sink import Sink
from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import Address, Cluster, KafkaFault, Producer


class Topic(Sink):
    """A batch is taken once the brokers have acknowledged it, so a record can repeat but is never lost."""

    def __init__(self, url: str, settings: KafkaSettings) -> None:
        self.position = {}
        self._address = Address.of(url)
        self._cluster = Cluster(self._address.brokers, settings)
        self._timeout = settings.timeout
        self._producer: Producer | None = None

    def append(self, batch: Batch) -> None:
        self._producer = self._producer or self._cluster.producer()
        start = len(JSON_LINES.opening)
        try:
            for line in JSON_LINES.lines(batch).tobytes().splitlines():
                self._producer.send(self._address.topic, line, key=line[start : line.index(b'"', start)])
            self._producer.flush(self._timeout)
        except KafkaFault:
            self.close()  # or each attempt would add a copy of the batch to the producer's queue
            raise

    def close(self) -> None:
        if self._producer:
            self._producer.close()
        self._producer = None
