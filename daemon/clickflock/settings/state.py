"""Settings of snapshots and exports."""

from clickflock.settings.section import Duration, Section


class StateSettings(Section):
    url: str | None = None
    """A folder, or an `s3://`, `gs://` or `az://` URL (`--state`). `run` defaults to `clickflock-state`."""
    snapshot_every: Duration = 60
    """The time between snapshots (`--snapshot-every`)."""


class ExportSettings(Section):
    sessions: str | None = None
    """Where sessions go: a `.jsonl`, `.csv` or `.parquet` path, or a Kafka URL (`--sessions-out`)."""
