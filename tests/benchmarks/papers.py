"""The experiments of the three papers, on the public data sets: `python -m tests.benchmarks.papers`.

It prints the tables of docs/experiments.md, where the method of each is given.
"""

import itertools
import time

import numpy as np

from clickflock.models import sweep
from clickflock.models.contract import family
from clickflock.settings import Settings
from tests.support.trials import trial

PAPER = {
    "features": "pages",
    "values": "counts",
    "fuzziness": 2,
    "session_low": 1,
    "start": "random",
    "starts": 1,
}
BETTER = {"error_index": 1, "xie_beni": 1, "fukuyama_sugeno": 1, "zahid_sc": -1}
"""The sign that makes a lower score the better one."""
PATHS = 2079


def table(title, columns, rows):
    print(f"\n## {title}\n")
    for cells in (columns, ["---"] * len(columns), *rows):
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def markov_bits():
    counts, sample = [1, 5, 10, 20, 40, 80], trial("msnbc", 125_000)
    variants = sweep.variants(Settings(models={"enabled": "markov"}), chains=list(sweep.CHAINS))
    rows = [[v.method, *(f"{row['bits_per_step']:.3f}" for row in v.rows(sample, counts))] for v in variants]
    table("Bits per step by number of clusters", ["variant", *counts], rows)


def markov_scaling():
    sizes, rng = [50_000, 100_000, 200_000, 400_000], np.random.default_rng(0)
    training = trial("msnbc", 125_000).training
    sessions = training.take(rng.choice(len(training), sizes[-1], p=training.weights / training.total))
    (variant,) = sweep.variants(Settings(models={"enabled": "markov"}))
    batches = [sessions.take(np.arange(size)).weighted(np.ones(size)) for size in sizes]
    models = variant.fit(trial("msnbc").training, [20, 40, 80, 160])
    seconds = {len(model): [em_pass(model, batch) for batch in batches] for model in models}
    rows = [[count, *(f"{taken / seconds[20][0]:.1f}" for taken in row)] for count, row in seconds.items()]
    table("Relative time of one EM pass", ["clusters", *(f"{size:,} sessions" for size in sizes)], rows)


def em_pass(model, batch):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        model.learned(batch, 0.0)
        seconds.append(time.process_time() - start)
    return min(seconds)


def fuzzy_ranks(title, options):
    counts, settings = [5, 10, 20, 30, 40, 50], Settings(models={"enabled": "fuzzy"}, fuzzy=options)
    variants = sweep.variants(settings, methods=sweep.METHODS, weightings=sweep.WEIGHTINGS)
    samples = [trial(name, 3000) for name in ("NASA", "EPA", "msnbc", "Wikispeedia")]
    fits = [row for v in variants for sample in samples for row in v.rows(sample, counts)]
    scores = np.array(
        [[sign * fit.get(name, sign * np.inf) for name, sign in BETTER.items()] for fit in fits]
    )
    scores = scores.reshape(len(sweep.METHODS), len(sweep.WEIGHTINGS), -1, len(BETTER))
    rows = [
        [name, *(f"{rank:.2f}" for rank in ranks)]
        for names, axis in ((sweep.METHODS, 0), (sweep.WEIGHTINGS, 1))
        for name, ranks in zip(names, mean_ranks(np.moveaxis(scores, axis, 0)), strict=True)
    ]
    table(title, ["mean rank of three", *BETTER], rows)


def mean_ranks(scores):
    """[rival, score] from [rival, ..., ..., score]. Rivals that tie share their ranks."""
    ties = np.isclose(scores[:, None], scores)
    beaten = (scores[:, None] > scores) & ~ties
    return (0.5 + (beaten + ties / 2).sum(axis=1)).mean(axis=(1, 2))


def isodata_counts():
    starts, rows = [12, 69, 145, 251], [["the paper", "", 10, 65, 141, 229]]
    for name, least in itertools.product(("NASA", "EPA", "msnbc", "Wikispeedia"), (5, 2)):
        rng, sample = np.random.default_rng(0), trial(name, PATHS * 5 // 4 + 1).training
        settings = Settings(paths={"features": "pages", "least_sessions": least, "least_share": 0})
        model, cells = family("paths").blank(settings, sample, rng), []
        walked = np.unique(model.paths(sample), axis=0)
        for count in starts:
            run = model.isodata(sample, rng.permutation(walked)[:count])
            iterations = run.settle(count)
            cells.append(f"{len(run.trails)} ({iterations})")
        rows.append([name, least, *cells])
    table("Final clusters (and iterations) by starting centres", ["paths", "least size", *starts], rows)


if __name__ == "__main__":
    markov_bits()
    markov_scaling()
    fuzzy_ranks("Fuzzy methods and weightings, with the paper's settings", PAPER)
    fuzzy_ranks("Fuzzy methods and weightings, with the default settings", {})
    isodata_counts()
