"""`clickflock sweep`."""

import csv
import json
import re
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from clickflock.cli import curves
from clickflock.cli.options import READING, Json, Sources, with_settings
from clickflock.cli.terminal import print_table
from clickflock.errors import UserError

if TYPE_CHECKING:
    from clickflock.settings import Settings

MOST_CLUSTERS = 256
SCORES = {
    "bits_per_step": "bits per step ↓",
    "bits_per_view": "bits per view ↓",
    "error_index": "error index ↓",
    "xie_beni": "Xie-Beni ↓",
    "fukuyama_sugeno": "Fukuyama-Sugeno ↓",
    "zahid_sc": "Zahid SC ↑",
    "least_centre_distance": "nearest centres ↑",
    "spread": "spread ↓",
    "unassigned": "unassigned ↓",
}
"""Those that the table and the plot show. The arrow points the better way."""

Row = dict[str, Any]


def _list(help: str) -> Any:
    return Option(metavar="LIST|all", help=help, show_default=False)


@with_settings(*READING, "models", "seed")
def sweep(
    sources: Sources,
    settings: "Settings",
    clusters: Annotated[
        str, Option(metavar="RANGE", help="The counts to try: FIRST:LAST, FIRST:LAST:STEP, or a list.")
    ] = "2:24",
    chains: Annotated[str, _list("Markov variants: first-order, order-0, fixed-first.")] = "",
    methods: Annotated[str, _list("Fuzzy methods: least-medians, medoids, means.")] = "",
    weightings: Annotated[str, _list("Fuzzy weightings: linear, s-curve, none.")] = "",
    sample: Annotated[
        int, Option(metavar="N", min=10, help="The most sessions to use. A fifth of them are held out.")
    ] = 25_000,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the curves: .svg or .html.")] = None,
    as_json: Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Try a range of cluster counts, and recommend one. Each fit is scored on unseen sessions."""
    from rich.console import Console
    from rich.progress import track

    from clickflock.cli.messages import ProgressBar
    from clickflock.models import sweep as fits
    from clickflock.runner.feed import read_sessions

    if as_json and as_csv:
        raise UserError("pass --json or --csv, not both")
    if plot and (plot.suffix.lower() not in (".svg", ".html") or not plot.parent.is_dir()):
        raise UserError(f"cannot plot to {plot}; name an .svg or .html file in a folder that exists")
    counts = counts_of(clusters)
    variants = fits.variants(
        settings,
        _chosen("--chains", chains, list(fits.CHAINS)),
        _chosen("--methods", methods, fits.METHODS),
        _chosen("--weightings", weightings, fits.WEIGHTINGS),
    )
    with closing(ProgressBar()) as progress:
        trial = fits.Trial.of(read_sessions(sources, settings, progress=progress), settings, sample)
    work = (row for variant in variants for row in variant.rows(trial, counts))
    bar: dict[str, Any] = {
        "console": Console(stderr=True),
        "transient": True,
        "disable": not sys.stderr.isatty(),
    }
    rows = list(track(work, "Fitting", len(variants) * len(counts), **bar))
    chosen = fits.recommended(rows)
    if as_json:
        sizes = {"fitted": round(trial.training.total), "held_out": len(trial.held_out)}
        print(json.dumps({"sessions": sizes, "fits": rows, "recommended": chosen}, indent=2))
    elif as_csv:
        _print_csv(rows, chosen)
    else:
        _print_tables(rows, chosen)
        print(
            f"Fitted to {trial.training.total:,.0f} sessions, and scored on {len(trial.held_out):,} others."
        )
    if plot:
        _save(plot, curves.svg(rows, SCORES, chosen))


def counts_of(text: str) -> list[int]:
    """Read `2:50`, `2:50:4` or `2,4,8:10`."""
    counts: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"([0-9]{1,3})(?::([0-9]{1,3})(?::([1-9][0-9]{0,2}))?)?", part.strip())
        first, last, step = (
            (int(match[1]), int(match[2] or match[1]), int(match[3] or 1)) if match else (0, 0, 1)
        )
        if not 1 <= first <= last <= MOST_CLUSTERS:
            raise UserError(
                f"--clusters {text} is not a range of counts from 1 to {MOST_CLUSTERS}; "
                "write it like 2:50, 2:50:4 or 4,8,16"
            )
        counts.update(range(first, last + 1, step))
    return sorted(counts)


def _chosen(flag: str, text: str, known: Sequence[str]) -> Sequence[str]:
    names = known if text == "all" else list(dict.fromkeys(text.replace(",", " ").split()))
    if unknown := [name for name in names if name not in known]:
        raise UserError(f"{flag} has no {unknown[0]!r}; pass all, or some of {', '.join(known)}")
    return names


def _is_chosen(row: Row, chosen: dict[str, Row]) -> bool:
    return row.items() <= chosen.get(row["model"], {}).items()


def _print_csv(rows: list[Row], chosen: dict[str, Row]) -> None:
    columns = [*dict.fromkeys(key for row in rows for key in row), "recommended"]
    writer = csv.DictWriter(sys.stdout, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(row | {"recommended": int(_is_chosen(row, chosen))} for row in rows)


def _print_tables(rows: list[Row], chosen: dict[str, Row]) -> None:
    for model in dict.fromkeys(row["model"] for row in rows):
        own = [row for row in rows if row["model"] == model]
        scores = [score for score in SCORES if any(score in row for row in own)]
        cells = [
            (
                curves.variant(row),
                f"{'* ' * _is_chosen(row, chosen)}{row['clusters']}",
                str(row["found"]),
                *(f"{row[score]:.3f}" if score in row else "" for score in scores),
            )
            for row in own
        ]
        print_table(model, ("method", ">asked", ">found", *(f">{SCORES[score]}" for score in scores)), cells)
    for model, row in chosen.items():
        caveat = " That is the top of the range, so more may do better." * row["more_may_help"]
        print(f"Recommended for {model}: --clusters {row['found']} ({curves.variant(row)}).{caveat}")


def _save(path: Path, drawing: str) -> None:
    from clickflock.storage.disk import explained

    with explained(f"write {path}"):
        path.write_text(drawing if path.suffix.lower() == ".svg" else curves.html(drawing), encoding="utf-8")
