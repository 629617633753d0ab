"""Sessions drawn from a known mixture of Markov chains, and the measures that compare a result with it."""

import gzip
from dataclasses import dataclass

import numpy as np

from clickflock.batches import Sessions, offsets_of
from clickflock.book import Book
from tests.support import needs


def sessions_of(offsets, codes, names, first_visitor=1):
    book = Book()
    return Sessions.untimed(offsets, book.add(names)[codes], book, first_visitor)


@dataclass
class Planted:
    """`steps` is [kind, source, target]. The last source is the start and the last target the end."""

    steps: np.ndarray
    shares: np.ndarray

    @classmethod
    def random(cls, kinds, seed=0, pages=17, concentration=0.3, leaving=0.15):
        """Every row of every kind is a Dirichlet draw, so all kinds use all pages."""
        rng = np.random.default_rng([seed, kinds])
        rows = rng.dirichlet(np.full(pages, concentration), (kinds, pages + 1))
        return cls._leaving(rows, leaving, rng)

    @classmethod
    def sectioned(cls, kinds, seed=0, own=4, stray=0.1, leaving=0.2):
        """Each kind keeps to pages of its own, but for a share of steps that go anywhere."""
        rng = np.random.default_rng([seed, kinds])
        rows = np.full((kinds, kinds * own + 1, kinds * own), stray / (kinds * own))
        for kind in range(kinds):
            rows[kind, :, kind * own : (kind + 1) * own] += (1 - stray) * rng.dirichlet(
                np.ones(own), len(rows[0])
            )
        return cls._leaving(rows, leaving, rng)

    @classmethod
    def _leaving(cls, rows, leaving, rng):
        ends = np.repeat(leaving * rng.uniform(0.7, 1.3, (len(rows), 1, 1)), rows.shape[1], 1)
        ends[:, -1] = 0
        return cls(np.concatenate((rows * (1 - ends), ends), 2), rng.dirichlet(np.full(len(rows), 8)))

    def draw(self, count, seed=0, shares=None):
        """Sessions, their true kinds, and the kinds that the true parameters give them."""
        rng, edge = np.random.default_rng([seed, count]), self.steps.shape[1] - 1
        shares = self.shares if shares is None else np.asarray(shares) / np.sum(shares)
        kinds, ladders = rng.choice(len(shares), count, p=shares), self.steps.cumsum(2)
        logs, scores = np.log(self.steps + 1e-300), np.tile(np.log(shares + 1e-300), (count, 1))
        walking, at, owners, codes = np.arange(count), np.full(count, edge), [], []
        while len(walking):
            to = np.minimum((ladders[kinds[walking], at] < rng.random((len(at), 1))).sum(1), edge)
            scores[walking] += logs[:, at, to].T
            walking, at = walking[to < edge], to[to < edge]
            owners.append(walking)
            codes.append(at)
        owners, codes = np.concatenate(owners), np.concatenate(codes)
        codes, names = codes[np.argsort(owners, kind="stable")], [f"/p{page}" for page in range(edge)]
        sessions = sessions_of(offsets_of(np.bincount(owners)), codes, names, 1 + (seed << 32))
        return sessions, kinds, scores.argmax(1)


def msnbc():
    """The msnbc sessions to learn from, and every tenth one held out."""
    with gzip.open(needs.data("msnbc990928.seq.gz"), "rt") as file:
        lines = [line for line in file if line[:1].isdigit()]
    lengths = [len(line.split()) for line in lines]
    codes = np.array("".join(lines).split(), np.int64) - 1
    sessions = sessions_of(offsets_of(lengths), codes, [str(code + 1) for code in range(17)])
    held_out = np.arange(len(sessions)) % 10 == 9
    return sessions[~held_out], sessions[held_out]
