"""The Markov mixture and the learner: speed beside scikit-learn, and quality.

Speed is in CPU time, on msnbc with 20 clusters. `MiniBatchKMeans.partial_fit` gets ready-made count vectors
in batches of 2,000, and so does the mixture's online step with its categories; neither's first fit is timed.
The whole learner is timed too: from page keys, with the site map, the first fit and every review.

Quality is the bits a step on every tenth msnbc session after one pass over the others, and how well the
default settings recover planted kinds: the adjusted Rand index of the true parameters less that of the model.
"""

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from clickflock.models.learner import BATCH, WARM_UP
from clickflock.models.published import coded
from tests.benchmarks.clocks import timed
from tests.benchmarks.rows import row
from tests.support.learning import learned
from tests.support.planted import Planted, msnbc

ALL = ("markov", "fuzzy", "paths")


def counts_of(batch):
    counts = np.zeros((len(batch), batch.width), np.float32)
    np.add.at(counts, (np.repeat(np.arange(len(batch)), batch.lengths), batch.codes), 1)
    return counts


def beside_k_means(sessions):
    published = learned(sessions[: WARM_UP + BATCH], clusters=20)
    batches = [
        coded(sessions[at : at + BATCH], published.categories) for at in range(0, len(sessions), BATCH)
    ]
    vectors = list(map(counts_of, batches))
    k_means = MiniBatchKMeans(20, random_state=0).partial_fit(vectors[0])

    def ours():
        model = published.models["markov"].model
        for batch in batches:
            model = model.learned(batch, keep=1.0)

    case, unit = "online learning, msnbc, 20 clusters", "sessions/s"
    return [
        row(case, len(sessions) / timed(ours)[0], unit),
        row(
            case,
            len(sessions) / timed(lambda: list(map(k_means.partial_fit, vectors)))[0],
            unit,
            "MiniBatchKMeans",
        ),
        row(
            "whole learner, msnbc, 20 clusters",
            len(sessions) / timed(lambda: learned(sessions, clusters=20))[0],
            unit,
        ),
    ]


def all_families(count):
    sessions = Planted.sectioned(9, own=7, stray=0.05, leaving=0.14).draw(count)[0]
    learned(sessions[: WARM_UP + BATCH], ALL)
    seconds, published = timed(lambda: learned(sessions, ALL))
    singles = [sessions[at : at + 1] for at in range(2000)]
    published.answer(singles[0], open=True)
    asking, _ = timed(lambda: all(published.answer(session, open=True) for session in singles))
    return [
        row(f"whole learner, three families, {count:,} sessions", seconds, "s"),
        row("one session's answer from three families", asking / len(singles) * 1e6, "µs"),
    ]


def recovery(kinds):
    site = Planted.random(kinds)
    published, (unseen, truth, best) = learned(site.draw(30_000, 1)[0]), site.draw(5_000, 2)
    found = adjusted_rand_score(truth, published.label(unseen).labels("markov"))
    return [
        row(f"{kinds} planted kinds: found", len(published.models["markov"].ids), "clusters"),
        row(
            f"{kinds} planted kinds: Rand index short of the truth's",
            adjusted_rand_score(truth, best) - found,
            "index",
        ),
    ]


def run(scale: float) -> list[dict]:
    train, held_out = msnbc()
    stream = train[np.arange(max(int(len(train) * scale), WARM_UP + BATCH)) % len(train)]
    with threadpool_limits(1):
        rows = beside_k_means(stream) + all_families(max(int(400_000 * scale), WARM_UP + BATCH))
    scores = learned(stream[: len(train)], clusters=40).models["markov"].score(held_out)
    rows.append(row("msnbc held out, 40 clusters, one pass", scores["bits_per_step"], "bits/step"))
    return rows + [line for kinds in ((3, 7, 12) if scale >= 1 else (3,)) for line in recovery(kinds)]
