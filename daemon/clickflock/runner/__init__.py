"""Drives the pipeline with real sources, clocks, threads and storage."""

from clickflock.runner.feed import read_sessions
from clickflock.runner.stored import stored_learner

__all__ = ["read_sessions", "stored_learner"]
