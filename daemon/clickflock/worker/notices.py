"""What each worker tells the others. They are for answers and pacing; who owns what is Kafka's to say."""

import hashlib
import json

from pydantic import BaseModel

from clickflock.pipeline.totals import Totals
from clickflock.serve.status import SnapshotStatus
from clickflock.settings import Settings
from clickflock.shuffle.envelopes import VERSION
from clickflock.state.charter import Charter, Kind
from clickflock.state.manifest import FORMAT

Stamp = tuple[int, int]
"""Orders what learners publish: the learner's claim, then its count of changes."""


class Report(BaseModel):
    """The condition of one role."""

    kind: Kind
    number: int
    claim: int
    lag: int
    lost: int
    snapshot: SnapshotStatus
    faults: list[str] = []
    caught_up: bool = False
    totals: Totals = Totals()
    clock: int = 0
    """Event time."""
    has_agents: bool = False


class Introduction(BaseModel):
    """The part of a notice that every release can read."""

    id: str
    url: str
    started: float
    sent: float
    terms: dict[str, str]
    """Digests of what workers must have in common."""
    leaving: bool = False


class Notice(Introduction):
    seal: str
    """Shows that `url` comes from a holder of the visitor key, since the token is sent there."""
    reports: list[Report]
    stamps: dict[str, Stamp]
    """Of what is on its shelf."""
    faults: list[str]


def seal_of(url: str, key: bytes) -> str:
    return hashlib.blake2b(url.encode(), digest_size=16, key=key, person=b"worker address").hexdigest()


def terms_of(settings: Settings, charter: Charter) -> dict[str, str]:
    """The state stands for the visitor key and the shards too, which it records."""
    sections = settings.lasting() | settings.model_dump(
        mode="json", include={"format"}, exclude_defaults=True
    )
    terms = {f"{name}.{key}": value for name, section in sections.items() for key, value in section.items()}
    terms |= {
        "--state": charter.id,
        "release": [VERSION, FORMAT],
        "worker.idle_after": settings.worker.idle_after * 1.0,
    }
    return {name: _digest(value) for name, value in terms.items()}


def _digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=4).hexdigest()
