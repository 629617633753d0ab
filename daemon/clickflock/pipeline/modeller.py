"""Closed sessions in, labelled sessions and published models out."""

from clickflock.batches import Sessions, State
from clickflock.insight.findings import Insight
from clickflock.insight.sampler import Sampler
from clickflock.models.learner import Learner
from clickflock.models.published import Labelled, Published
from clickflock.settings import Settings


class Modeller:
    """One thread at a time calls its methods; any thread may read `published` and `insight`."""

    def __init__(self, settings: Settings) -> None:
        self.learner = Learner(settings, settings.reads_sequences)
        self._sampler = Sampler(settings)
        self._insight = Insight(self._sampler.sample, self.published)

    @property
    def published(self) -> Published:
        return self.learner.published

    @property
    def insight(self) -> Insight:
        """The same object until something is learned, so that what it has worked out is kept."""
        insight, sample, published = self._insight, self._sampler.sample, self.published
        if insight.sample is not sample or insight.published is not published:
            insight = self._insight = Insight(sample, published)
        return insight

    def learn(self, sessions: Sessions) -> list[Labelled]:
        return self._study(self.learner.learn(sessions))

    def hurry(self) -> list[Labelled]:
        """The log is live and caught up, so do not wait for full batches."""
        return self._study(self.learner.hurry())

    def finish(self) -> list[Labelled]:
        return self._study(self.learner.finish())

    def _study(self, batches: list[Labelled]) -> list[Labelled]:
        for batch in batches:
            self._sampler.add(batch.sessions)
        return batches

    def state(self) -> State:
        return {"learner": self.learner.state(), "insight": self._sampler.state()}

    def restore(self, state: State) -> None:
        self.learner.restore(state["learner"])
        self._sampler.restore(state["insight"])
