import pytest


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    """So that short logs too are merged piece by piece."""
    monkeypatch.setattr("clickflock.pipeline.cutter._REPLAY_BATCH", 16)
