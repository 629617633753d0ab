"""The client interface on kafka-python."""

from clickflock.sources.kafka.kafka_python.admin import Admin
from clickflock.sources.kafka.kafka_python.consumer import Consumer
from clickflock.sources.kafka.kafka_python.producer import Producer

__all__ = ["Admin", "Consumer", "Producer"]
