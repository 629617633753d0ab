"""Closed sessions in, labelled sessions and published models out."""

from clickflock.batches import Sessions, State
from clickflock.models.learner import Learner
from clickflock.models.published import Labelled, Published
from clickflock.settings import Settings


class Modeller:
    """One thread at a time calls its methods; any thread may read `published`."""

    def __init__(self, settings: Settings) -> None:
        self.learner = Learner(settings, settings.reads_sequences)

    @property
    def published(self) -> Published:
        return self.learner.published

    def learn(self, sessions: Sessions) -> list[Labelled]:
        return self._study(self.learner.learn(sessions))

    def hurry(self) -> list[Labelled]:
        """The log is live and caught up, so do not wait for full batches."""
        return self._study(self.learner.hurry())

    def finish(self) -> list[Labelled]:
        return self._study(self.learner.finish())

    def _study(self, batches: list[Labelled]) -> list[Labelled]:
        return batches

    def state(self) -> State:
        return {"learner": self.learner.state()}

    def restore(self, state: State) -> None:
        self.learner.restore(state["learner"])
