"""The daemon's models for notebooks, in scikit-learn's manner."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from itertools import chain, count
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from clickflock.batches import Sessions, offsets_of
from clickflock.book import Book
from clickflock.compiled import Floats, Ints
from clickflock.errors import UserError
from clickflock.models.learner import Learner
from clickflock.models.published import PublishedModel
from clickflock.runner.compilation import announce_compilation
from clickflock.runner.stored import open_stored
from clickflock.sessions.cleaner import Cleaner
from clickflock.settings.loading import load_settings
from clickflock.settings.models import Family

Visits = Iterable[Collection[Hashable]]
"""Sessions, each of them its pages in order. A page is a path, a URL, or any token."""

_PARAMETERS = ("model", "n_clusters", "random_state", "urls", "settings")

announce_compilation(lambda message: print("clickflock:", message, file=sys.stderr))


class _Listed(NamedTuple):
    """Session i viewed the pages whose indices are views[offsets[i]:offsets[i + 1]]."""

    offsets: Ints
    views: Ints
    pages: list[str]

    @classmethod
    def of(cls, sessions: Visits) -> Self:
        lists = list(sessions)
        lengths = [
            len(pages) if hasattr(pages, "__len__") and not isinstance(pages, str) else 0 for pages in lists
        ]
        if not all(lengths):
            raise UserError(f"session {lengths.index(0)} is not a list of pages, such as ['/', '/pricing']")
        index: dict[Hashable, int] = defaultdict(count().__next__)
        views = np.fromiter(map(index.__getitem__, chain.from_iterable(lists)), np.int64)
        return cls(offsets_of(lengths), views, list(map(str, index)))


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
        return self._fitted.published.label(self._folded(_Listed.of(sessions)), open).labels(self.model)

    def predict_proba(self, sessions: Visits, open: bool = False) -> Floats:
        """[session, cluster], in the order of `cluster_ids_`. A row sums to 1, or to 0 if no cluster fits."""
        return self._published.memberships(self._folded(_Listed.of(sessions)), open)

    def validity(self, sessions: Visits) -> dict[str, float]:
        """The model's scores on these sessions, as `clickflock score` gives them."""
        return self._published.score(self._folded(_Listed.of(sessions)))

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
        listed = _Listed.of(sessions)
        if self._learner is None:
            self._begin(listed)
        batch, learner = self._folded(listed), self._fitted
        self._seen += len(batch)
        learner.learn(batch)
        flush(learner)
        self.labels_ = learner.published.label(batch).labels(self.model)
        return self

    def _begin(self, listed: _Listed) -> None:
        if not listed.pages:
            raise UserError("there are no sessions to learn from")
        urls = self.urls
        if urls is None:
            urls = all(page.startswith(("/", "http://", "https://")) for page in listed.pages)
        own = {
            "models.enabled": [self.model],
            "models.clusters": self.n_clusters,
            "models.seed": self.random_state,
        }
        settings = load_settings(None, (), {**(self.settings or {}), **own})
        self._learner, self._seen = Learner(settings, literal=not urls), 0
        self._page_of = Cleaner(settings, bytes(16)).page_of if urls else str

    def _folded(self, listed: _Listed) -> Sessions:
        """Each session counts as a visitor of its own."""
        book = Book()
        keys = book.add([self._page_of(page) for page in listed.pages])
        return Sessions.untimed(listed.offsets, keys[listed.views], book, self._seen + 1)
