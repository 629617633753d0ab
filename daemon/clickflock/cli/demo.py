"""`clickflock demo`."""

import tempfile
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from clickflock.cli.options import KEEPING, with_settings, with_state
from clickflock.cli.run import follow
from clickflock.cli.signals import stop_on_signals

if TYPE_CHECKING:
    from clickflock.settings import Settings

_GOALS = ("/checkout/thanks", "/newsletter")


def _seconds(text: str) -> float:
    from clickflock.settings.section import seconds

    try:
        return float(seconds(text))
    except ValueError as error:
        raise BadParameter(str(error)) from error


@with_settings(*KEEPING, "listen")
def demo(
    settings: "Settings",
    rate: Annotated[float, Option(min=0.01, max=5000, metavar="N", help="Visits a second.")] = 2,
    break_after: Annotated[
        float | None,
        Option(parser=_seconds, metavar="DURATION", help="Make the checkout fail after this long."),
    ] = None,
    write: Annotated[Path | None, Option(metavar="FILE", help="Only write the log, to this file.")] = None,
) -> None:
    """Simulate a shop, and follow its access log."""
    from clickflock.demo.writer import writing
    from clickflock.settings.goals import GoalSettings
    from clickflock.storage.disk import explained

    if write:
        stop_on_signals(stop := threading.Event())
        with explained(f"write to {write}"), writing(write, rate, settings.models.seed, break_after):
            stop.wait()
        return
    if not settings.goals.paths:
        settings = settings.model_copy(update={"goals": GoalSettings(paths=_GOALS)})
    with tempfile.TemporaryDirectory(prefix="clickflock-demo-") as folder:
        log = Path(folder, "access.log")
        with writing(log, rate, settings.models.seed, break_after):
            follow([str(log)], with_state(settings, f"{folder}/state"))
