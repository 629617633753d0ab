"""What outcomes and history add to a replay, and what they cost to work out.

The sessions are msnbc's, in the batches that the learner hands on.
All figures are CPU time, the best of three. No peer does this job.
"""

import gzip

from clickflock.batches import Chunk
from clickflock.compiled.hashing import as_bytes
from clickflock.formats.sequences import SequenceReader
from clickflock.insight.findings import Insight
from clickflock.insight.sampler import Sampler
from clickflock.models.learner import BATCH, Learner
from clickflock.serve import descriptions
from clickflock.settings import Settings
from tests.benchmarks.clocks import cpu_seconds
from tests.benchmarks.rows import row
from tests.support.needs import data


def _sampled(batches, settings):
    sampler = Sampler(settings)
    for batch in batches:
        sampler.add(batch)
    return sampler.sample


def run(scale):
    text = gzip.decompress(data("msnbc990928.seq.gz").read_bytes()).decode()
    every = SequenceReader().read(Chunk(0, "msnbc", as_bytes(text), False))
    count = round(400_000 * scale)
    batches = [every[at % (len(every) - BATCH) :][:BATCH] for at in range(0, count, BATCH)]
    learner = Learner(Settings(), True)
    learner.learn(every[:20_000])
    sample, published = _sampled(batches, Settings()), learner.published
    cases = {
        f"sampling {count:,} sessions": lambda: _sampled(batches, Settings()),
        "the same with two goals": lambda: _sampled(batches, Settings(goals=["weather", "bbs"])),
        "markov's clusters with outcomes": lambda: descriptions.clusters(
            Insight(sample, published), "markov"
        ),
        "fuzzy's history": lambda: Insight(sample, published).models["fuzzy"].history,
    }
    return [row(case, 1000 * min(cpu_seconds(work) for _ in range(3)), "ms") for case, work in cases.items()]
