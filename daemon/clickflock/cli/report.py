"""`clickflock report`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from clickflock.cli.options import with_settings, with_state
from clickflock.cli.terminal import printable

if TYPE_CHECKING:
    from clickflock.settings import Settings


@with_settings("state", "goals")
def report(
    settings: "Settings",
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE.html", help="The file to write; - for standard output.")
    ] = Path("clickflock-report.html"),
) -> None:
    """Write the page for a stored state, as one HTML file."""
    from clickflock.insight.findings import Insight
    from clickflock.runner.stored import open_stored
    from clickflock.serve.report import report_of
    from clickflock.storage.disk import explained

    stored = open_stored(with_state(settings))
    sample = stored.modeller.insight.sample.with_goals(stored.settings.goals.paths)
    document = report_of(Insight(sample, stored.modeller.published), stored.totals).encode()
    if str(output) == "-":
        sys.stdout.buffer.write(document)
        return
    with explained(f"write to {output}"):
        output.write_bytes(document)
    print(f"Wrote {printable(str(output))}.", file=sys.stderr)
