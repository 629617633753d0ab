"""Settings of snapshots and exports."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from clickflock.settings.section import Duration, Section


class StateSettings(Section):
    url: str | None = None
    """A folder, or an `s3://`, `gs://` or `az://` URL (`--state`). `run` defaults to `clickflock-state`."""
    snapshot_every: Duration = 60
    """The time between snapshots (`--snapshot-every`)."""
    keep: int = Field(3, ge=2)
    """How many snapshots are kept. The older ones stand in for a damaged newest one."""
    storage: dict[str, Annotated[str, BeforeValidator(str)]] = Field({}, repr=False, exclude=True)
    """Options of object storage, such as `endpoint`, `region`, `access_key_id` and `secret_access_key`."""


class ExportSettings(Section):
    sessions: str | None = None
    """Where sessions go: a `.jsonl`, `.csv` or `.parquet` path, `-`, or a Kafka URL (`--sessions-out`)."""
