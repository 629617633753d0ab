"""The routes that follow a session's membership page by page."""

from contextlib import suppress

from fastapi import APIRouter, HTTPException, Response
from fastapi.concurrency import run_in_threadpool

from clickflock.insight.traces import Trace, example_traces, trace
from clickflock.serve.recent import Recent
from clickflock.serve.service import Service


def router(service: Service) -> APIRouter:
    routes, recent = APIRouter(prefix="/v1", tags=["sessions"]), Recent(service, 30)

    @routes.get("/traces", response_model=list[Trace])
    def examples() -> Response:
        """A few real sessions, with their memberships after each page."""
        return recent.answer("traces", example_traces)

    @routes.get("/sessions/{id}/trace", responses={404: {"description": "There is no such session."}})
    async def session_trace(id: str) -> Trace:
        """The memberships of an open or recently closed session after each of its pages."""
        found = None
        with suppress(ValueError, OverflowError):
            digits, start, *_ = id.split("-")
            visitor = int.from_bytes(int(digits, 16).to_bytes(8), signed=True)
            found = await service.look_up(visitor, int(start)) if 0 < int(start) < 1 << 63 else None
        if found is None:
            raise HTTPException(404, "no such session")
        return await run_in_threadpool(trace, found.session, service.published)

    return routes
