"""What a command says on standard error while it works: its log and its progress."""

import logging
import sys
import time
from collections.abc import Callable
from typing import Any

import structlog

from clickflock.runner.compilation import announce_compilation
from clickflock.settings import LogSettings
from clickflock.sources.contract import SourceHealth

_SHOW_AFTER, _REFRESH = 1.0, 0.2


def start_logging(settings: LogSettings) -> None:
    # Values are written as Python or JSON literals, so a file's name cannot steer the terminal.
    renderer: Any = structlog.dev.ConsoleRenderer(
        colors=sys.stderr.isatty(),
        repr_native_str=True,
        pad_event_to=0,
        exception_formatter=structlog.dev.plain_traceback,
    )
    as_json = [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("%Y-%m-%dT%H:%M:%SZ"),
            *(as_json if settings.format == "json" else [renderer]),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(settings.level),
        # Looked up each time, since the progress bar replaces it while it is shown.
        logger_factory=lambda *_: structlog.PrintLogger(sys.stderr),
    )
    # The sources report a broker's faults once, and in the user's terms.
    logging.getLogger("kafka").addHandler(logging.NullHandler())
    announce_compilation(structlog.get_logger().info)


class ProgressBar:
    """Shown on a terminal once work has gone on for a second. It follows the sources' lag down to 0."""

    def __init__(self) -> None:
        self._next = time.monotonic() + _SHOW_AFTER if sys.stderr.isatty() else float("inf")
        self._total = 0
        self._bar: Any = None

    def __call__(self, health: Callable[[], list[SourceHealth]]) -> None:
        if self._total and time.monotonic() < self._next:
            return
        left = sum(source.lag for source in health())
        self._total = max(self._total, left, 1)
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + _REFRESH
            self._show(left)

    def _show(self, left: int) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task("Reading")
            self._bar.start()
        # A pipe has no known length.
        self._bar.update(0, total=self._total if self._total > 1 else None, completed=self._total - left)

    def close(self) -> None:
        self._next = float("inf")
        if self._bar:
            self._bar.stop()
