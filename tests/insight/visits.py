"""Made-up closed sessions, and what the modeller finds in them."""

import numpy as np

from clickflock.batches import Sessions
from clickflock.insight.findings import Insight
from clickflock.insight.sampler import Sampler
from clickflock.models.learner import Learner
from clickflock.pipeline.modeller import Modeller
from clickflock.settings import Settings

EPOCH = 1_700_000_000_000


def visits(pages, referrer=None, inner_referrer=None, **columns):
    """Sessions a second apart, unless `end` is given. Other columns are those of a session's row."""
    sessions = Sessions.of(pages)
    rows = sessions.rows
    rows["start"] = rows["end"] = columns.pop("end", EPOCH + 1000 * np.arange(len(rows)))
    for name, hosts in (("referrer", referrer), ("inner_referrer", inner_referrer)):
        if hosts:
            rows[name] = sessions.book.add(hosts) * np.array([bool(host) for host in hosts])
    for name, values in columns.items():
        rows[name] = values
    return sessions


def mixed(kinds, choices, end=None):
    """A session of kinds[i] for each i of `choices`."""
    sessions = visits(kinds)[np.asarray(choices)]
    sessions.rows["visitor"] = 1 + np.arange(len(sessions))
    sessions.rows["start"] = sessions.rows["end"] = (
        EPOCH + 1000 * np.arange(len(sessions)) if end is None else end
    )
    return sessions


def learned(sessions, **settings):
    modeller = Modeller(Settings(**{"models": {"enabled": ["markov"]}} | settings))
    modeller.learn(sessions)
    modeller.finish()
    return modeller.insight


def sampled(sessions, **settings):
    """The whole site, with no models."""
    settings = Settings(**settings)
    sampler = Sampler(settings)
    for at in range(0, len(sessions), 2000):
        sampler.add(sessions[at : at + 2000])
    return Insight(sampler.sample, Learner(settings, False).published)
