"""`clickflock score`."""

import sys
from contextlib import closing, redirect_stdout
from typing import TYPE_CHECKING

from clickflock.cli.options import READING, Json, Sources, with_settings, with_state
from clickflock.cli.terminal import print_table

if TYPE_CHECKING:
    from clickflock.settings import Settings


@with_settings(*READING, "state", "models", "sessions-out")
def score(sources: Sources, settings: "Settings", as_json: Json = False) -> None:
    """Label a log's sessions with stored models. It says how well they fit, and learns nothing."""
    from pydantic_core import to_json

    from clickflock.cli.messages import ProgressBar
    from clickflock.runner.scoring import score_sources

    with closing(ProgressBar()) as progress:
        scored = score_sources(sources, with_state(settings), progress)
    with redirect_stdout(sys.stderr if settings.export.sessions == "-" else sys.stdout):
        if as_json:
            print(to_json(scored, indent=2, inf_nan_mode="null").decode())
            return
        for name, model in scored["models"].items():
            rows = [(str(c["id"]), f"{c['sessions']:,}", c["name"]) for c in model["members"]]
            scores = ", ".join(
                f"{key} {value:.4g}" for key, value in model.items() if isinstance(value, float)
            )
            print_table(f"{name}: {scores}", (">id", ">sessions", "name"), rows)
        print(f"{scored['sessions']:,} sessions.")
