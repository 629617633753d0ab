"""A state that an earlier release stored must go on working. If these fail, a stage's state has changed
shape: raise `FORMAT` and upgrade the older states, or before a release, run `make_fixture` again.
"""

import shutil

import pytest

from clickflock.settings.state import StateSettings
from clickflock.state.snapshots import Snapshots
from tests.state.make_fixture import FIXTURES, STORED_VISITS, log_of
from tests.state.trees import differences
from tests.support.daemon import as_json, clickflock


@pytest.fixture
def state(tmp_path):
    return shutil.copytree(FIXTURES / "v1", tmp_path / "state")


def replay(state, visits):
    state.with_name("access.log").write_text(log_of(visits))
    return as_json("replay", "access.log", "--state", state, cwd=state.parent)


def test_every_stage_takes_up_all_of_its_stored_state(state):
    snapshots = Snapshots(StateSettings(url=str(state)), write=False)
    before, number = snapshots.load(), max(snapshots.listing())
    replay(state, STORED_VISITS)
    after = snapshots.load()
    assert max(snapshots.listing()) > number
    changed = [path for part in ("cutter", "modeller") for path in differences(before[part], after[part])]
    assert [path for path in changed if not path.endswith("/entries")] == []  # a book's have no order


def test_a_replay_goes_on_from_it_with_only_the_new_lines(state):
    summary = replay(state, 3000)
    assert (summary["lines"], summary["sessions"]) == (log_of(3000).count("\n"), 3000)
    assert summary["models"]["markov"]["clusters"] >= 3


def test_the_command_lists_it_and_shows_what_it_holds(state):
    [listed] = as_json("snapshots", "--state", state)
    assert (listed["format"], listed["damage"]) == (1, None)
    assert listed["summary"]["sessions"] + listed["summary"]["open_sessions"] == STORED_VISITS
    shown = clickflock("snapshots", listed["number"], "--state", state).stdout
    assert "sound" in shown and "cutter.sessionizer" in shown
    assert "no snapshot 99" in clickflock("snapshots", 99, "--state", state, check=False).stderr
