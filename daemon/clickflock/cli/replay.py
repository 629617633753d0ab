"""`clickflock replay`."""

import sys
from contextlib import closing, redirect_stdout
from typing import TYPE_CHECKING

from clickflock.cli.options import KEEPING, Json, Sources, with_settings
from clickflock.cli.signals import stop_on_signals
from clickflock.errors import UserError

if TYPE_CHECKING:
    from clickflock.settings import Settings


@with_settings(*KEEPING)
def replay(sources: Sources, settings: "Settings", as_json: Json = False) -> None:
    """Read a log to its end, and print its kinds of visit. Without --state, nothing is stored."""
    from clickflock.cli.messages import ProgressBar
    from clickflock.cli.summary import print_summary
    from clickflock.runner.runner import Runner
    from clickflock.serve.status import summary_of

    with Runner(sources, settings, follow=False) as runner, closing(ProgressBar()) as progress:
        if settings.state.url:
            stop_on_signals(runner.stop)
        runner.run(progress)
        if not runner.feed.ended:
            raise UserError("stopped early; the same command continues from the stored state")
        runner.finish()
        read = runner.feed.source.health()
    totals, published = runner.cutter.totals(), runner.modeller.published
    totals.warnings += [
        f"{source.lost:,} {source.unit} of {source.name} were gone or damaged before they could be read."
        for source in read
        if source.lost
    ]
    with redirect_stdout(sys.stderr if settings.export.sessions == "-" else sys.stdout):
        if as_json:
            print(summary_of(totals, published).model_dump_json(indent=2))
        else:
            print_summary(totals, runner.modeller.insight, settings.reads_sequences)
