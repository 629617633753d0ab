import os
from contextlib import closing

from clickflock.runner.background import Background


def test_jobs_run_where_a_sandbox_forbids_a_lower_priority(monkeypatch):
    def forbidden(_increment):
        raise PermissionError

    monkeypatch.setattr(os, "nice", forbidden)
    with closing(Background("test")) as background:
        assert background.ask(lambda: 7).result(60) == 7
