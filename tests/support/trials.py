"""Samples of the public data sets, ready for batch fits."""

from functools import cache

from clickflock.models.sweep import Trial
from clickflock.runner.feed import read_sessions
from clickflock.settings import Settings
from tests.support import needs

FILES = {
    "msnbc": "msnbc990928.seq.gz",
    "Wikispeedia": "wikispeedia.seq.gz",
    "EPA": "epa-1995.log.gz",
    "NASA": "nasa-1995.log.gz",
}


def reading(name):
    """The settings that read a data set."""
    return Settings(format={"name": "sequences" if ".seq" in FILES[name] else "auto"})


@cache
def batches(name):
    return list(read_sessions([str(needs.data(FILES[name]))], reading(name)))


@cache
def trial(name, sessions=25_000):
    return Trial.of(batches(name), reading(name), sessions)
