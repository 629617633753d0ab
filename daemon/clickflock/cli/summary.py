"""The tables that end a replay, for a site's owner to read."""

import shutil
import sys
import textwrap

from rich.cells import cell_len

from clickflock.cli.terminal import print_table, printable
from clickflock.insight.findings import Insight
from clickflock.insight.outcomes import Outcomes
from clickflock.pipeline.totals import Totals

_PIPED_WIDTH, _GAP, _LEAST_COLUMNS, _LEAST_PATH = 160, 3, 5, 28
_TITLES = {
    "markov": "Kinds of visit, by how they move through the site (markov)",
    "fuzzy": "Kinds of visit, by what they look at (fuzzy)",
    "paths": "Kinds of visit, by how they begin (paths)",
}
_DROPS = {
    "asset": "images, styles, scripts and other static files",
    "crawler": "agents that say they are programs",
    "status": "errors and redirects",
    "method": "neither GET nor POST",
    "prefetch": "fetched by a browser ahead of a click",
    "health_check": "probes of whether the site is up",
    "background": "polling, cron calls and robots.txt",
    "feed": "RSS and Atom",
    "ignored": "under a prefix in cleaning.ignore",
    "other_host": "for a host that is not in cleaning.hosts",
    "before_start": "older than --from",
    "unparsed": "no request that could be read; `clickflock parse` shows them",
    "too_long": "over 64 KiB",
}


def print_summary(totals: Totals, insight: Insight, sequences: bool) -> None:
    published = insight.published
    for name, model in published.models.items():
        if model.ids:
            _print_clusters(name, insight)
    if site := insight.site.outcomes:
        for goal in site.conversions:
            reach = f"{goal.rate:.2%} of sessions reach it ({goal.low:.2%} to {goal.high:.2%})"
            print(f"Goal {printable(goal.goal)}: {reach if goal.rate else 'no session reached it'}.")
        print(end="\n" if site.conversions else "")
    _print_drops(totals)
    read = f"{totals.page_views:,} page views in {totals.sessions:,} sessions."
    print(read if sequences else f"{totals.lines:,} lines held {read}")
    if totals.robots:
        signs = ", ".join(f"{sign.replace('_', ' ')} {count:,}" for sign, count in totals.robots.items())
        print(f"{sum(totals.robots.values()):,} of the sessions were robots' and taught nothing ({signs}).")
    if published.warming_up:
        print("That is too few sessions to find clusters in.")
    for warning in totals.warnings:
        print(f"Warning: {warning}")


def _print_clusters(name: str, insight: Insight) -> None:
    model, outcomes = insight.published.models[name], insight.outcomes(name)
    ranked = sorted(zip(model.shares, model.roster.clusters, strict=True), key=lambda pair: -pair[0])
    ids = [cluster.id for _, cluster in ranked]
    columns = {
        ">id": list(map(str, ids)),
        "name": [cluster.name for _, cluster in ranked],
        ">share": [f"{share:.1%}" for share, _ in ranked],
    }
    cells = [_outcome_cells(outcomes[id], insight.sample.timed) if id in outcomes else {} for id in ids]
    room = _width() - sum(map(_room_for, columns.items()))
    for heading in dict.fromkeys(heading for row in cells for heading in row):
        column = [row.get(heading, "-") for row in cells]
        # A long name wraps rather than push out the first outcomes.
        if len(columns) < _LEAST_COLUMNS or _room_for((heading, column)) <= room:
            columns[heading] = column
            room -= _room_for((heading, column))
    if room >= _LEAST_PATH:
        columns["typical path"] = [_path(cluster.typical_path, room) for _, cluster in ranked]
    print_table(_TITLES[name], list(columns), zip(*columns.values(), strict=True))
    if (strays := 1 - sum(model.shares)) >= 0.005:
        print(f"{strays:.0%} of sessions fit none of these.", end="\n\n")
    if model.note:
        print(textwrap.fill(model.note, _width()), end="\n\n")


def _outcome_cells(outcomes: Outcomes, timed: bool) -> dict[str, str]:
    """By heading, the most useful first."""
    cells = {
        f">{goal.goal}": f"{goal.rate:.{2 if 0 < goal.rate < 0.01 else 1}%}" for goal in outcomes.conversions
    }
    cells |= {">pages": f"{outcomes.mean_length:.1f}", ">bounce": f"{outcomes.bounce_rate:.0%}"}
    if timed:
        seconds = outcomes.median_seconds
        cells[">minutes"] = "-" if seconds is None else f"{seconds / 60:.1f}"
        cells[">errors"] = f"{outcomes.error_rate:.1%}"
    return cells


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH


def _room_for(column: tuple[str, list[str]]) -> int:
    heading, cells = column
    return _GAP + max(cell_len(printable(text)) for text in (heading.removeprefix(">"), *cells))


def _path(steps: list[str], room: int) -> str:
    """As many whole steps as fit, or else the end of the first."""
    for count in range(len(steps), 0, -1):
        if len(text := " → ".join(steps[:count] + ["…"] * (count < len(steps)))) <= room:
            return text
    return "…" + steps[0][1 - room :] if steps else ""


def _print_drops(totals: Totals) -> None:
    if totals.dropped:
        rows = [
            (reason, f"{count:,}", f"{count / totals.lines:.1%}", _DROPS.get(reason, ""))
            for reason, count in totals.dropped.items()
        ]
        print_table("Lines that are not page views", ("reason", ">lines", ">share", "meaning"), rows)
