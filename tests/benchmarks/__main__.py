"""Runs the benchmarks and prints their figures as Markdown."""

import argparse
import importlib
import os
from collections import defaultdict

NAMES = (
    "replay",
    "formats",
    "sources",
    "markov",
    "fuzzy",
    "insight",
    "daemon",
    "lookups",
    "memory",
    "state",
    "exports",
    "workers",
    "commands",
    "routes",
    "estimators",
)


def figure(value):
    return f"{float(format(value, '.3g')):,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _advantage(ours, theirs, unit):
    """More is better of a rate; less of anything else."""
    return ours / theirs if "/" in unit else theirs / ours


def table(rows):
    cases = defaultdict(dict)
    for row in rows:
        cases[row["case"], row["unit"]][row["tool"]] = row["value"]
    yield "| Case | clickflock | Unit | Peers, and how many times better we do |\n|---|---:|---|---|"
    for (case, unit), tools in cases.items():
        ours = tools.pop("clickflock", None)
        peers = [
            f"{tool} {figure(value)}" + (f" ({_advantage(ours, value, unit):.3g}x)" if ours and value else "")
            for tool, value in tools.items()
        ]
        yield f"| {case} | {'' if ours is None else figure(ours)} | {unit} | {'; '.join(peers)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    parser.add_argument("--scale", type=float, default=1, help="10 for ten times the usual sizes")
    arguments = parser.parse_args()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in arguments.names or NAMES:
        rows = importlib.import_module(f"tests.benchmarks.{name}").run(arguments.scale)
        print(f"## {name}\n", *table(rows), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
