"""The client interface on confluent-kafka, which wraps librdkafka."""

from clickflock.sources.kafka.confluent.admin import Admin
from clickflock.sources.kafka.confluent.consumer import Consumer
from clickflock.sources.kafka.confluent.producer import Producer

__all__ = ["Admin", "Consumer", "Producer"]
