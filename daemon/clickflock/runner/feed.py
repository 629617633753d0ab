"""Reads a source into a cutter."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Protocol

from clickflock.batches import Sessions
from clickflock.errors import UserError
from clickflock.pipeline.cutter import Cutter
from clickflock.settings import Settings
from clickflock.sources.contract import Source, SourceHealth
from clickflock.sources.opening import open_sources
from clickflock.state.keys import new_key

_POLL_EVERY = 0.1
_PATIENCE = 0.5
"""Seconds that a step waits for a line."""
_QUIET = 1.0
"""Seconds without a hit after which wall time moves the clock."""


class Progress(Protocol):
    def __call__(self, health: Callable[[], list[SourceHealth]]) -> None:
        """Called often during long work, with a way to ask how much is left."""

    def close(self) -> None: ...


def wall_time() -> int:
    return time.time_ns() // 1_000_000


def earliest_time(settings: Settings) -> int:
    """The time before which a new state drops lines, or 0."""
    start = settings.source.start
    return 0 if isinstance(start, str) else wall_time() - round(start * 1000)


def new_cutter(settings: Settings, key: bytes | None = None) -> Cutter:
    return Cutter(settings, key or new_key(settings.secret("visitor_key")), earliest_time(settings))


def refuse_own_output(specs: list[str], settings: Settings) -> None:
    """An export that is also a source would overwrite that log, or be read back as one."""
    if settings.export.sessions not in (None, "-"):
        target = Path(settings.export.sessions or "").resolve()
        for source in (Path(spec).resolve() for spec in specs):
            if source in (target, target.parent) or target.match(str(source)):
                raise UserError(
                    f"{settings.export.sessions} is among the sources; pass another --sessions-out"
                )


class Feed:
    def __init__(self, source: Source, cutter: Cutter, follow: bool) -> None:
        self.source, self.cutter = source, cutter
        self.caught_up = False
        """True from the first time that nothing is left to read."""
        self.idle = False
        """True when the last step left nothing to read."""
        self.ended = False
        self._follow = follow
        self._merger = cutter.sessionizer.merger
        self._polled = self._heard = time.monotonic()

    def step(self) -> Iterable[Sessions]:
        """Read one chunk, or wait a moment for one, and give the sessions that close."""
        self._poll()
        if (stream := self._merger.laggard) is None:
            self.ended = not self._follow
            yield from self._wait()
        else:
            hits, wall = self.cutter.hits, wall_time() if self.caught_up else 0
            yield from self.cutter.feed(self.source.read(stream), wall, watched=self._follow)
            if self.cutter.hits > hits:
                self._heard = time.monotonic()
        self.idle = self._follow and self._merger.laggard is None and not self._has_fault()
        self.caught_up |= self.idle

    def _poll(self) -> None:
        is_behind = self._merger.laggard is not None
        if not is_behind or (self._follow and time.monotonic() - self._polled > _POLL_EVERY):
            self._merger.expect(self.source.poll(0 if is_behind else _PATIENCE))
            self._polled = time.monotonic()
            for stream in self.source.retired():
                self.cutter.retire(stream)

    def _wait(self) -> Iterable[Sessions]:
        if self.ended:
            self.cutter.intake.parser.finish()
        elif self._has_fault():
            self._heard = time.monotonic()
        quiet = time.monotonic() - self._heard
        if self._follow and quiet > _QUIET:
            return self.cutter.wait(round(quiet * 1000), wall_time())
        return self.cutter.sessionizer.advance()

    def _has_fault(self) -> bool:
        return any(health.fault for health in self.source.health())


def read_sessions(
    specs: list[str], settings: Settings, cutter: Cutter | None = None, progress: Progress | None = None
) -> Iterator[Sessions]:
    """All the sessions of some sources, in batches, read afresh."""
    cutter = cutter or new_cutter(settings)
    with closing(open_sources(specs, settings, False, None)) as source:
        feed = Feed(source, cutter, follow=False)
        while not feed.ended:
            yield from filter(len, feed.step())
            if progress:
                progress(source.health)
    yield from cutter.finish()
