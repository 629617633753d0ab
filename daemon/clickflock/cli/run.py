"""`clickflock run`."""

from contextlib import closing
from typing import TYPE_CHECKING

from clickflock.cli.options import KEEPING, Sources, with_settings, with_state
from clickflock.cli.signals import stop_on_signals

if TYPE_CHECKING:
    from clickflock.settings import Settings


@with_settings(*KEEPING, "listen")
def run(sources: Sources, settings: "Settings") -> None:
    """Follow a log, and serve the page and the API. State goes to ./clickflock-state by default."""
    follow(sources, with_state(settings))


def follow(sources: list[str], settings: "Settings") -> None:
    from clickflock.cli.messages import ProgressBar
    from clickflock.runner.daemon import Daemon

    daemon = Daemon(sources, settings)
    stop_on_signals(daemon.stop)
    with closing(ProgressBar()) as progress:
        daemon.serve(progress)
