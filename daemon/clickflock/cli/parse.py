"""`clickflock parse`."""

import sys
from typing import TYPE_CHECKING

from clickflock.cli.options import Sources, with_settings
from clickflock.cli.terminal import printable

if TYPE_CHECKING:
    from clickflock.settings import Settings

_SHOWN = 300


@with_settings("format", "from")
def parse(sources: Sources, settings: "Settings") -> None:
    """Show how each line of a log is understood, as JSON."""
    from clickflock.exports.requests import request_lines
    from clickflock.runner.feed import new_cutter
    from clickflock.runner.requests import read_requests

    intake = new_cutter(settings).intake
    for chunk, requests, drops in read_requests(sources, settings, intake):
        visitors = intake.cleaner.visitors(requests.data, requests.spans)
        sys.stdout.buffer.write(request_lines(requests, visitors, drops))
        for start, stop in requests.unparsed.tolist():
            line = requests.data[start : min(stop, start + _SHOWN)].tobytes().decode(errors="replace")
            print(printable(f"{chunk.name}: no request in: {line}"), file=sys.stderr)
        for _ in range(chunk.too_long + requests.dropped.get("too_long", 0)):
            print(printable(f"{chunk.name}: a line is too long"), file=sys.stderr)
    sys.stdout.buffer.flush()
