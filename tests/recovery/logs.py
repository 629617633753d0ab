"""A simulated shop's log, and what a finished replay of it leaves behind."""

from typing import NamedTuple

from clickflock.demo.traffic import Traffic
from clickflock.settings.state import StateSettings
from clickflock.state.snapshots import Snapshots
from tests.exports.traffic import read
from tests.state.trees import differences

KEY = {"CLICKFLOCK_VISITOR_KEY": "the same in every run"}
"""So that sessions have the same ids in different states."""

_START = 1_700_000_000


def shop_lines(visits, seed=0):
    """A visit every two seconds, so that most sessions close before the log ends."""
    return Traffic(_START, 0.5, seed).until(_START + 2 * visits).splitlines(keepends=True)


class Outcome(NamedTuple):
    summary: dict
    records: list
    models: dict

    @classmethod
    def of(cls, summary, export, url, options=None):
        state = Snapshots(StateSettings(url=str(url), storage=options or {}), write=False).load()
        return cls(summary, read(export), state["modeller"])

    def check_equals(self, expected):
        assert self.summary == expected.summary, (self.summary, expected.summary)
        assert len(self.records) == len(expected.records) == expected.summary["sessions"]
        for record, wanted in zip(self.records, expected.records, strict=True):
            assert record == wanted, (record, wanted)
        assert not differences(self.models, expected.models), differences(self.models, expected.models)
