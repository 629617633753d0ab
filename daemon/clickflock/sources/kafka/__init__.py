"""Kafka: one thin interface over two client libraries, and the source built on it."""
