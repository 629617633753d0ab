"""Driving a learner, and comparing its states."""

import copy
import json

import numpy as np

from clickflock.models.learner import Learner
from clickflock.settings import Settings


def learner_of(enabled="markov", sections=None, literal=True, **models):
    return Learner(Settings(models={"enabled": enabled, **models}, **(sections or {})), literal)


def learned(sessions, *args, **models):
    learner = learner_of(*args, **models)
    learner.learn(sessions)
    learner.finish()
    return learner.published


def fed(learner, sessions, piece=None, finish=True):
    """Learn, and return a tuple of each model's label for every session that came back."""
    piece = piece or max(len(sessions), 1)
    batches = [b for at in range(0, len(sessions), piece) for b in learner.learn(sessions[at : at + piece])]
    batches += learner.finish() if finish else []
    return [
        row
        for b in batches
        for row in zip(*(b.labels(name).tolist() for name in b.published.models), strict=True)
    ]


def arrays_of(state):
    if isinstance(state, np.ndarray):
        yield state
    elif isinstance(state, dict | list):
        for item in state.values() if isinstance(state, dict) else state:
            yield from arrays_of(item)


def through_a_snapshot(state):
    """A copy that holds only what a snapshot can: JSON and arrays."""
    arrays = []

    def shelve(array):
        assert isinstance(array, np.ndarray), f"{array!r} cannot be stored"
        arrays.append(copy.deepcopy(array))
        return {"$array": len(arrays) - 1}

    text = json.dumps(state, default=shelve, allow_nan=False)
    return json.loads(text, object_hook=lambda item: arrays[item["$array"]] if "$array" in item else item)


def frozen(state):
    """Equal for states that are the same bit for bit. Books may list their texts in any order."""

    def plain(item):
        if isinstance(item, dict):
            if item.keys() == {"entries", "text"}:
                return sorted(item["entries"][:, 0].tolist())
            return {key: plain(value) for key, value in item.items()}
        if isinstance(item, list | tuple):
            return list(map(plain, item))
        return (item.shape, item.tobytes()) if isinstance(item, np.ndarray) else item

    return plain(state)
