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


def summary_of(totals: Totals, published: Published) -> Summary:
    models = {
        name: ModelStatus(
            clusters=len(model.ids), version=model.version, validity=model.validity, note=model.note
        )
        for name, model in published.models.items()
    }
    return Summary(**dict(totals), warming_up=published.warming_up, models=models)
