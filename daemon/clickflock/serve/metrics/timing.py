"""Times requests. A prometheus-client histogram takes two locks a request; one event loop needs none."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Awaitable
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

BOUNDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0)
"""Seconds."""


class Latencies(defaultdict[tuple[str, int], list[float]]):
    """By route template and status: the requests up to each bound, those past the last, and their seconds."""

    def __init__(self) -> None:
        super().__init__(lambda: [0.0] * (len(BOUNDS) + 2))


class Timing:
    def __init__(self, app: ASGIApp, latencies: Latencies) -> None:
        self._app, self._latencies = app, latencies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status = 500  # what the server answers if the application raises

        def noting(message: Message) -> Awaitable[None]:
            nonlocal status
            status = message.get("status", status)
            return send(message)

        start = perf_counter()
        try:
            await self._app(scope, receive, noting)
        finally:
            seconds, route = perf_counter() - start, scope.get("route")
            row = self._latencies[route.path if route else "other", status]
            row[bisect_left(BOUNDS, seconds)] += 1
            row[-1] += seconds
