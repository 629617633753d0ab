"""Settings of the sources."""

from typing import Literal, Self

from pydantic import Field, FilePath, SecretStr, model_validator

from clickflock.settings.section import Duration, Section


class SourceSettings(Section):
    start: Literal["start", "end"] | Duration = "start"
    """Where a new state begins to read: `start`, `end`, or this long ago (`--from`)."""
    chunk_bytes: int = Field(2 << 20, ge=1, le=1 << 26)
    """Bytes read at a time. Results do not depend on it."""
    list_every: Duration = Field(30, gt=0)
    """The time between looks for new logs in object storage."""


class KafkaSettings(Section):
    client: Literal["kafka-python", "confluent"] = "kafka-python"
    """The client library. `confluent` needs the extra of that name."""
    group: str = Field("clickflock", min_length=1)
    """The consumer group that offsets are committed to."""
    timeout: Duration = Field(10, ge=1, le=300)
    """How long the brokers may take to answer before they count as unreachable."""
    session_timeout: Duration = Field(10, ge=1, le=300)
    """How long a member of a group may be silent before its partitions move."""
    tls: bool = False
    """Connect with TLS, and check the brokers' certificates. Each of the three files implies it."""
    ca_file: FilePath | None = None
    """PEM certificates to trust in place of the system's."""
    cert_file: FilePath | None = None
    """The PEM certificate of this client, for brokers that ask for one."""
    key_file: FilePath | None = None
    """The PEM key of that certificate."""
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    """How to log in, when there is a user name."""
    username: str | None = None
    """The SASL user name."""
    password: SecretStr | None = None
    """The SASL password."""

    @model_validator(mode="after")
    def _whole_login(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("set both kafka.username and kafka.password, or neither")
        return self

    @property
    def security_protocol(self) -> str:
        encrypted = self.tls or self.ca_file or self.cert_file or self.key_file
        return ("SASL_" if self.username else "") + ("SSL" if encrypted else "PLAINTEXT")
