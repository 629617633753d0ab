"""What every client of librdkafka has: its settings, and the cause of its last failure."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import KafkaFault

# It logs every attempt to reconnect; callers report a fault once.
_SILENT = logging.Logger("librdkafka", logging.CRITICAL + 1)


class Connection:
    def __init__(self, kind: Any, brokers: str, settings: KafkaSettings, options: dict[str, Any]) -> None:
        self._brokers, self._timeout = brokers, settings.timeout
        self._last_error = ""
        config = {
            "bootstrap.servers": brokers,
            "client.id": "clickflock",
            "reconnect.backoff.max.ms": 2000,
            "security.protocol": settings.security_protocol,
            "ssl.ca.location": settings.ca_file,
            "ssl.certificate.location": settings.cert_file,
            "ssl.key.location": settings.key_file,
            "sasl.mechanism": settings.username and settings.sasl_mechanism,
            "sasl.username": settings.username,
            "sasl.password": settings.password and settings.password.get_secret_value(),
            "log_level": 0,
            "logger": _SILENT,
            "error_cb": self._note,
            **options,
        }
        with self._explained():
            self._client = kind({name: value for name, value in config.items() if value is not None})

    def _note(self, error: KafkaError) -> None:
        """A timeout says less than an earlier refusal."""
        is_vague = error.code() == KafkaError._TIMED_OUT and self._last_error
        if error.code() != KafkaError._ALL_BROKERS_DOWN and not is_vague:
            self._last_error = error.str()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            cause, self._last_error = self._last_error or error.args[0].str(), ""
            raise KafkaFault(self._brokers, cause) from None
