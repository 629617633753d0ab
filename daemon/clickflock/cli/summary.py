"""The tables that end a replay, for a site's owner to read."""

from clickflock.cli.terminal import print_table
from clickflock.models.published import Published, PublishedModel
from clickflock.pipeline.totals import Totals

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


def print_summary(totals: Totals, published: Published, sequences: bool) -> None:
    for name, model in published.models.items():
        if model.ids:
            _print_clusters(name, model)
    print_drops(totals)
    read = f"{totals.page_views:,} page views in {totals.sessions:,} sessions."
    print(read if sequences else f"{totals.lines:,} lines held {read}")
    if totals.robots:
        signs = ", ".join(f"{sign.replace('_', ' ')} {count:,}" for sign, count in totals.robots.items())
        print(f"{sum(totals.robots.values()):,} of the sessions were robots' and taught nothing ({signs}).")
    if published.warming_up:
        print("That is too few sessions to find clusters in.")
    for warning in totals.warnings:
        print(f"Warning: {warning}")


def _print_clusters(name: str, model: PublishedModel) -> None:
    clusters = sorted(map(model.describe, model.ids), key=lambda cluster: -cluster["share"])
    rows = [
        (
            str(cluster["id"]),
            f"{cluster['share']:.1%}",
            f"{cluster['mean_length']:.1f}",
            f"{cluster['one_page_share']:.0%}",
            cluster["name"],
            " → ".join(cluster["typical_path"]),
        )
        for cluster in clusters
    ]
    print_table(_TITLES[name], (">id", ">share", ">pages", ">one page", "name", "typical path"), rows)
    if model.note:
        print(model.note, end="\n\n")


def print_drops(totals: Totals) -> None:
    if totals.dropped:
        rows = [
            (reason, f"{count:,}", f"{count / totals.lines:.1%}", _DROPS.get(reason, ""))
            for reason, count in totals.dropped.items()
        ]
        print_table("Lines that are not page views", ("reason", ">lines", ">share", "meaning"), rows)
