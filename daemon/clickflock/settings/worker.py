"""Settings of cooperating workers."""

from pydantic import Field

from clickflock.settings.section import Duration, Section


class WorkerSettings(Section):
    advertise: str | None = Field(None, pattern=r"^([\w.:-]+|\[[0-9a-fA-F:.]+\](:\d+)?)$")
    """`HOST` or `HOST:PORT` at which the other workers reach this one. Default: the address it listens on."""
    shards: int | None = Field(None, ge=1, le=1024)
    """The parts that visitors are divided into, for good. Default: one for each partition, at least 4."""
    idle_after: Duration = Field(0.75, ge=0.25, le=600)
    """How long hits wait for a partition that has nothing to read. It must cover the machines' clock skew."""
    max_lag: Duration = Field(5, ge=3)
    """How much further behind the log a shard may be before its look-ups answer 503."""
    max_ahead: int = Field(500_000, ge=1)
    """Hits by which a partition may lead one that is behind, before it waits. Shards hold them in memory."""
