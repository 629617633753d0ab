"""What each cluster's sessions look like, in terms that do not depend on the family."""

from dataclasses import dataclass

import numpy as np

from clickflock.compiled import Floats, Ints
from clickflock.models.coded import Coded

LONGEST_PATH = 5


@dataclass(frozen=True)
class Profile:
    sessions: float
    mean_length: float
    one_page_share: float
    viewed: Floats
    """[category]. The share of the sessions that view it."""
    entered: Floats
    """[category]. The share that begin there."""
    position: Floats
    """[category]. The mean position of its views."""
    path: list[int]
    title: str | None = None
    """The family's own name for the cluster."""


def profiles(sample: Coded, labels: Ints, count: int) -> list[Profile]:
    """One for each label from 0 to count - 1."""
    return [profile(sample.take(labels == cluster)) for cluster in range(count)]


def profile(members: Coded) -> Profile:
    width, total, lengths = members.width, members.total, members.lengths
    if not len(members):
        return Profile(0.0, 0.0, 0.0, np.zeros(width), np.zeros(width), np.zeros(width), [])
    owners = np.repeat(np.arange(len(members)), lengths)
    weights, positions = members.weights[owners], np.arange(len(owners)) - members.offsets[owners]
    viewed = np.zeros((len(members), width))
    viewed[owners, members.codes] = weights
    views = np.bincount(members.codes, weights, width)
    return Profile(
        sessions=total,
        mean_length=members.sum(lengths) / total,
        one_page_share=members.sum(lengths == 1) / total,
        viewed=viewed.sum(0) / total,
        entered=np.bincount(members.codes[members.offsets[:-1]], members.weights, width) / total,
        position=np.bincount(members.codes, weights * positions, width) / np.maximum(views, 1e-9),
        path=_typical_path(members),
    )


def _typical_path(members: Coded) -> list[int]:
    """A walked path of up to the median length: each step is the commonest among those still on it.

    Staying in a category is no step, or it would win wherever the paths fan out.
    """
    moves = np.append(True, members.codes[1:] != members.codes[:-1])
    moves[members.offsets[:-1]] = True
    codes, offsets = members.codes[moves], np.append(0, moves.cumsum())[members.offsets]
    lengths = np.minimum(np.diff(offsets), LONGEST_PATH)
    length = int(np.searchsorted(np.bincount(lengths, members.weights).cumsum(), members.total / 2, "right"))
    followers, path = np.flatnonzero(lengths >= length), list[int]()
    for position in range(length):
        steps = codes[offsets[followers] + position]
        onward = np.bincount(steps, members.weights[followers])
        if path and onward.max() < 2:
            break
        path.append(int(onward.argmax()))
        followers = followers[steps == path[-1]]
    return path
