"""Makes polling cheap: an answer is worked out once, and kept for some seconds."""

import threading
import time
from collections.abc import Callable, Hashable

from fastapi import Response
from pydantic_core import to_json

from clickflock.insight.findings import Insight
from clickflock.models.published import Published
from clickflock.serve.service import Service

_MAX_ANSWERS = 256


def _names(published: Published) -> object:
    return published.categories.names, [(model.ids, model.names) for model in published.models.values()]


class Recent:
    """A new, lost or renamed cluster or category shows at once; anything else within `seconds`."""

    def __init__(self, service: Service, seconds: float) -> None:
        self._service, self._seconds = service, seconds
        self._lock = threading.Lock()
        self._insight: Insight | None = None
        self._until = 0.0
        self._answers: dict[Hashable, bytes] = {}

    def answer(self, key: Hashable, describe: Callable[[Insight], object]) -> Response:
        with self._lock:
            insight = self._renewed()
            if key not in self._answers:
                if len(self._answers) >= _MAX_ANSWERS:
                    self._answers.clear()
                self._answers[key] = to_json(describe(insight), inf_nan_mode="null")
            return Response(self._answers[key], media_type="application/json")

    def _renewed(self) -> Insight:
        held, latest, now = self._insight, self._service.insight, time.monotonic()
        if held is latest:
            return held
        if (
            held
            and held.sample.parts
            and now < self._until
            and _names(held.published) == _names(latest.published)
        ):
            return held
        self._insight, self._until, self._answers = latest, now + self._seconds, {}
        return latest
