"""What every client of kafka-python has: its settings, and the cause of a failure to connect."""

import logging
import re
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from kafka import errors
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector
from kafka.protocol.broker_version_data import BrokerVersionData

from clickflock.settings.sources import KafkaSettings
from clickflock.sources.kafka.client import KafkaFault

_TIMEOUT = re.compile(r"timed? ?out", re.IGNORECASE)
_OLDER = (2, 3)

# It logs every attempt to reconnect; callers report a fault once.
logging.getLogger("kafka").addHandler(logging.NullHandler())
logging.getLogger("kafka").propagate = False


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    """Keeps why the first connection fails. The library tries until its deadline, and tells only of that."""

    def __init__(self, net: Any, refusals: deque[Exception], config: dict[str, Any]) -> None:
        super().__init__(net, **config)
        self._refusals = refusals

    def get_connection(self, *given: Any, **options: Any) -> Any:
        connection = super().get_connection(*given, **options)
        if not self.bootstrapped and not connection.init_future.is_done:
            connection.init_future.add_errback(self._refused)
        return connection

    def _refused(self, error: Exception) -> None:
        if isinstance(error, errors.KafkaProtocolError):
            # A server that garbles its answer to the newest greeting, like librdkafka's, gets an older one.
            self.broker_version_data = BrokerVersionData(_OLDER)
        if self.config["sasl_mechanism"] and "socket disconnected" in str(error):
            # The library drops an answer that comes together with the end of the connection.
            error = ConnectionError("the broker hung up, as it does when authentication fails")
        if not _TIMEOUT.search(repr(error)):  # the deadline may cut the last attempt short
            self._refusals.append(error)


class Connection:
    def __init__(self, kind: Any, brokers: str, settings: KafkaSettings, **options: Any) -> None:
        self._brokers = brokers
        self._timeout_ms = int(settings.timeout * 1000)
        options |= {
            "bootstrap_servers": brokers.split(","),
            "client_id": "clickflock",
            "bootstrap_timeout_ms": self._timeout_ms,
            "request_timeout_ms": self._timeout_ms,
            "reconnect_backoff_max_ms": 2000,
            "security_protocol": settings.security_protocol,
            "ssl_cafile": settings.ca_file,
            "ssl_certfile": settings.cert_file,
            "ssl_keyfile": settings.key_file,
            "sasl_mechanism": settings.sasl_mechanism if settings.username else None,
            "sasl_plain_username": settings.username,
            "sasl_plain_password": settings.password and settings.password.get_secret_value(),
        }
        self._connect(kind, options)

    def _connect(self, kind: Any, options: dict[str, Any]) -> None:
        refusals: deque[Exception] = deque(maxlen=1)
        with ExitStack() as unused:  # a client that fails to connect leaves its I/O thread running

            def network(**config: Any) -> Any:
                net = NetworkSelector(**config)
                client = KafkaNetClient(net, _Connections(net, refusals, config))
                return unused.enter_context(closing(client))

            try:
                self._client = kind(kafka_client=network, **options)
            except (errors.KafkaError, OSError) as error:
                raise KafkaFault(self._brokers, refusals[-1] if refusals else error) from None
            unused.pop_all()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (errors.KafkaError, OSError) as error:
            cause, _, _ = str(error).partition(": Request '")  # which it quotes whole, with the response
            raise KafkaFault(self._brokers, cause) from None
