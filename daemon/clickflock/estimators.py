"""The daemon's models for notebooks, in scikit-learn's manner."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, Literal, Self

from clickflock.batches import Sessions
from clickflock.compiled import Floats, Ints
from clickflock.errors import UserError
from clickflock.models.learner import Learner
from clickflock.models.published import PublishedModel
from clickflock.runner.stored import open_stored
from clickflock.sessions.cleaner import Cleaner
from clickflock.settings.loading import load_settings
from clickflock.settings.models import Family

Visits = Iterable[Iterable[object]]
"""Sessions, each of them its pages in order. A page is a path, a URL, or any token."""

_PARAMETERS = ("model", "n_clusters", "random_state", "urls", "settings")


class SessionClusters:
    """Finds the kinds of visit among sessions, and says which kind a session is.

    >>> shop = [["/", "/shoes", "/cart"], ["/blog", "/blog/news"]] * 50
    >>> kinds = SessionClusters("fuzzy").fit(shop)
    >>> len(kinds.cluster_ids_), kinds.predict([["/shoes"], ["/cart"]]).tolist() == [kinds.labels_[0]] * 2
    (2, True)

    With `urls`, pages are folded and grouped by section as a log's are; without, each is a plain token.
    None decides from the first sessions. `settings` takes what `--set` does: `{"fuzzy.method": "means"}`.
    """

    labels_: Ints
    """The cluster id of each session of the last `fit` or `partial_fit`, or -1."""

    def __init__(
        self,
        model: Family = "markov",
        n_clusters: int | Literal["auto"] = "auto",
        random_state: int = 0,
        urls: bool | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.model, self.n_clusters, self.random_state = model, n_clusters, random_state
        self.urls, self.settings = urls, settings
        self._learner: Learner | None = None
        self._page_of: Callable[[str], str] = str
        self._seen = 0

    @classmethod
    def load(cls, state: str | os.PathLike[str], model: Family = "markov") -> Self:
        """One model of a state that `run` or `replay` saved. Nothing is ever written back."""
        stored = open_stored(load_settings(None, (), {"state.url": os.fspath(state)}))
        learner, settings = stored.modeller.learner, stored.settings
        if model not in learner.published.models:
            raise UserError(
                f"the state has no model {model!r}; choose from {', '.join(learner.published.models)}"
            )
        loaded = cls(model, settings.models.clusters, settings.models.seed, not settings.reads_sequences)
        loaded._learner = learner
        loaded._page_of = stored.cutter.intake.cleaner.page_of if loaded.urls else str
        return loaded

    def fit(self, sessions: Visits, y: object = None) -> Self:
        """Forget what was learned, and learn from these sessions, in order."""
        self._learner = None
        return self._learn(sessions, Learner.finish)

    def partial_fit(self, sessions: Visits, y: object = None) -> Self:
        """Learn from more sessions. Clusters keep their ids."""
        return self._learn(sessions, Learner.hurry)

    def fit_predict(self, sessions: Visits, y: object = None) -> Ints:
        return self.fit(sessions).labels_

    def predict(self, sessions: Visits, open: bool = False) -> Ints:
        """Each session's cluster id, or -1 if none fits. An `open` session may yet go on."""
        return self._fitted.published.label(self._sessions(_listed(sessions)), open).labels(self.model)

    def predict_proba(self, sessions: Visits, open: bool = False) -> Floats:
        """[session, cluster], in the order of `cluster_ids_`. A row sums to 1, or to 0 if no cluster fits."""
        return self._published.memberships(self._sessions(_listed(sessions)), open)

    def validity(self, sessions: Visits) -> dict[str, float]:
        """The model's scores on these sessions, as `clickflock score` gives them."""
        return self._published.score(self._sessions(_listed(sessions)))

    @property
    def cluster_ids_(self) -> list[int]:
        """Empty while the model is warming up."""
        return list(self._published.ids)

    @property
    def clusters_(self) -> list[dict[str, Any]]:
        """Each cluster's id, name, share, typical path, lineage and parameters."""
        return [self._published.describe(id) for id in self.cluster_ids_]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def set_params(self, **parameters: Any) -> Self:
        """Changing any forgets what was learned."""
        self.__dict__ = type(self)(**self.get_params() | parameters).__dict__
        return self

    def __repr__(self) -> str:
        return (
            f"SessionClusters({', '.join(f'{name}={value!r}' for name, value in self.get_params().items())})"
        )

    @property
    def _fitted(self) -> Learner:
        if self._learner is None:
            raise UserError(
                "nothing has been learned yet; call fit, partial_fit or SessionClusters.load first"
            )
        return self._learner

    @property
    def _published(self) -> PublishedModel:
        return self._fitted.published.models[self.model]

    def _learn(self, sessions: Visits, flush: Callable[[Learner], object]) -> Self:
        lists = _listed(sessions)
        if self._learner is None:
            self._begin(lists)
        batch, learner = self._sessions(lists), self._fitted
        self._seen += len(batch)
        learner.learn(batch)
        flush(learner)
        self.labels_ = learner.published.label(batch).labels(self.model)
        return self

    def _begin(self, lists: list[list[str]]) -> None:
        if not lists:
            raise UserError("there are no sessions to learn from")
        urls = self.urls
        if urls is None:
            urls = all(pages[0].startswith(("/", "http://", "https://")) for pages in lists)
        own = {"enabled": [self.model], "clusters": self.n_clusters, "seed": self.random_state}
        settings = load_settings(None, (), {**(self.settings or {}), "models": own})
        self._learner, self._seen = Learner(settings, literal=not urls), 0
        self._page_of = Cleaner(settings, bytes(16)).page_of if urls else str

    def _sessions(self, lists: list[list[str]]) -> Sessions:
        """Each session counts as a visitor of its own."""
        if self._page_of is not str:
            page_of = cache(self._page_of)
            lists = [list(map(page_of, pages)) for pages in lists]
        return Sessions.of(lists, self._seen + 1)


def _listed(sessions: Visits) -> list[list[str]]:
    lists = [[] if isinstance(pages, str) else list(map(str, pages)) for pages in sessions]
    if not all(lists):
        raise UserError(f"session {lists.index([])} is not a list of pages, such as ['/', '/pricing']")
    return lists
