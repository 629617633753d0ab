"""What the routes need of the process that they serve."""

from typing import Protocol

from clickflock.insight.findings import Insight
from clickflock.insight.live import Live
from clickflock.models.published import Published
from clickflock.serve.status import Status
from clickflock.sessions.cleaner import Cleaner
from clickflock.sessions.sessionizer import Found
from clickflock.settings import Settings


class Unavailable(Exception):
    """The answer is not known yet. Asking again in a moment may work."""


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

    async def look_up(self, visitor: int, start: int = 0) -> Found | None:
        """The visitor's session with this start or, if that is 0, the current one. Raises Unavailable."""

    def status(self) -> Status: ...

    def rename(self, model: str, cluster: int, name: str | None) -> None: ...
