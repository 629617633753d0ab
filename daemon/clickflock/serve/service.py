"""What the routes need of the process that they serve."""

from typing import Protocol

from clickflock.insight.findings import Insight
from clickflock.insight.live import Live
from clickflock.models.published import Published
from clickflock.serve.status import Status
from clickflock.sessions.cleaner import Cleaner
from clickflock.sessions.sessionizer import Sessionizer
from clickflock.settings import Settings


class Service(Protocol):
    """Called on the server's threads. Only `rename` may wait."""

    @property
    def settings(self) -> Settings: ...

    @property
    def published(self) -> Published: ...

    @property
    def insight(self) -> Insight:
        """Its figures take some milliseconds when first asked for, so ask off the event loop."""

    @property
    def live(self) -> Live: ...

    @property
    def cleaner(self) -> Cleaner: ...

    def sessions_of(self, visitor: int) -> Sessionizer | None:
        """Where the visitor's sessions are; None while they are still being read."""

    def status(self) -> Status: ...

    def rename(self, model: str, cluster: int, name: str | None) -> None: ...
