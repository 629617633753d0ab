"""`clickflock categories`."""

from contextlib import closing
from typing import TYPE_CHECKING

from clickflock.cli.options import READING, Json, Sources, with_settings
from clickflock.cli.terminal import print_table

if TYPE_CHECKING:
    from clickflock.settings import Settings


@with_settings(*READING)
def categories(sources: Sources, settings: "Settings", as_json: Json = False) -> None:
    """Show how a log's pages are grouped, and which are dropped."""
    from pydantic_core import to_json

    from clickflock.cli.messages import ProgressBar
    from clickflock.runner.survey import survey

    with closing(ProgressBar()) as progress:
        found = survey(sources, settings, progress)
    if as_json:
        print(to_json(found, indent=2).decode())
        return
    rows = [
        (c["name"], f"{c['share']:.1%}", f"{c['pages']:,}", "  ".join(c["top_pages"]))
        for c in found["categories"]
    ]
    print_table("Categories of people's page views", ("category", ">share", ">pages", "top pages"), rows)
    drops = [(d["reason"], f"{d['lines']:,}", "  ".join(d["top_pages"])) for d in found["drops"]]
    if drops:
        print_table("Lines that are not page views", ("reason", ">lines", "top pages"), drops)
