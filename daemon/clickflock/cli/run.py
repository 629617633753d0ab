"""`clickflock run`."""

from contextlib import closing
from typing import TYPE_CHECKING

from clickflock.cli.options import KEEPING, Sources, with_settings
from clickflock.cli.signals import stop_on_signals

if TYPE_CHECKING:
    from clickflock.settings import Settings

DEFAULT_STATE = "clickflock-state"


@with_settings(*KEEPING, "listen")
def run(sources: Sources, settings: "Settings") -> None:
    """Read what is there, then follow it and serve HTTP. State goes to ./clickflock-state by default."""
    follow(sources, settings, DEFAULT_STATE)


def follow(sources: list[str], settings: "Settings", default_state: str) -> None:
    from clickflock.cli.messages import ProgressBar
    from clickflock.runner.daemon import Daemon

    state = settings.state.model_copy(update={"url": settings.state.url or default_state})
    daemon = Daemon(sources, settings.model_copy(update={"state": state}))
    stop_on_signals(daemon.stop)
    with closing(ProgressBar()) as progress:
        daemon.serve(progress)
