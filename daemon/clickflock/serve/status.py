"""What `/v1/status` answers and `replay --json` prints."""

from pydantic import BaseModel, ConfigDict

from clickflock.models.published import Published
from clickflock.pipeline.totals import Totals
from clickflock.sources.contract import SourceHealth


class ModelStatus(BaseModel):
    clusters: int
    version: int
    validity: dict[str, float | None]
    note: str | None


class SnapshotStatus(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    age_seconds: float
    """Since the last one was stored or, before that, since the start."""
    failures: int
    fault: str | None


class Share(BaseModel):
    """What a worker has been assigned."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    id: str
    """New at each start."""
    url: str
    inputs: list[int]
    """The partitions of the log that it parses."""
    shards: list[int]
    learner: bool


class WorkerStatus(Share):
    own: Totals
    """What this process has counted since it started, and the sessions that are open in its shards now."""
    workers: int
    """How many are alive, this one included."""
    others: list[Share]


class Summary(Totals):
    warming_up: bool
    """True until there have been enough sessions to find clusters."""
    models: dict[str, ModelStatus]


class Status(Summary):
    caught_up: bool
    """False until what was in the sources at the start has been read."""
    event_time: float | None
    """The log's clock, in seconds since the epoch."""
    sources: list[SourceHealth]
    snapshot: SnapshotStatus | None
    faults: list[str]
    """What is wrong with sources, snapshots or the export now. The daemon keeps trying."""
    worker: WorkerStatus | None = None
    """On a worker, its own part. All else is then of the whole group, and the same on every worker."""


def summary_of(totals: Totals, published: Published) -> Summary:
    models = {
        name: ModelStatus(
            clusters=len(model.ids), version=model.version, validity=model.validity, note=model.note
        )
        for name, model in published.models.items()
    }
    return Summary(**dict(totals), warming_up=published.warming_up, models=models)
