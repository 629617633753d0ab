"""Settings of the sources."""

from typing import Literal

from pydantic import Field

from clickflock.settings.section import Duration, Section


class SourceSettings(Section):
    start: Literal["start", "end"] | Duration = "start"
    """Where a new state begins to read: `start`, `end`, or this long ago (`--from`)."""
    chunk_bytes: int = Field(1 << 20, ge=1, le=1 << 26)
    """Bytes read at a time. Results do not depend on it."""


class KafkaSettings(Section):
    client: Literal["kafka-python", "confluent"] = "kafka-python"
    """The client library. `confluent` needs the extra of that name."""
