"""What each cluster's sessions look like, in terms that do not depend on the family."""

from dataclasses import dataclass

import numpy as np

from clickflock.compiled import Floats, Ints
from clickflock.models.coded import Coded

_LONGEST_PATH = 6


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
        mean_length=members.sum(lengths * 1.0) / total,
        one_page_share=members.sum(lengths == 1) / total,
        viewed=viewed.sum(0) / total,
        entered=np.bincount(members.codes[members.offsets[:-1]], members.weights, width) / total,
        position=np.bincount(members.codes, weights * positions, width) / np.maximum(views, 1e-9),
        path=_typical_path(members),
    )


def _typical_path(members: Coded) -> list[int]:
    """A walked path of up to the median length: each step is the commonest among those still on it."""
    lengths = np.minimum(members.lengths, _LONGEST_PATH)
    length = int(np.searchsorted(np.bincount(lengths, members.weights).cumsum(), members.total / 2, "right"))
    followers, path = np.flatnonzero(lengths >= length), []
    for position in range(length):
        codes = members.codes[members.offsets[followers] + position]
        onward = np.bincount(codes, members.weights[followers])
        if path and onward.max() < 2:
            break
        path.append(int(onward.argmax()))
        followers = followers[codes == path[-1]]
    return path
