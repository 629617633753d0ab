"""The routes that follow a session's membership page by page."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from clickflock.insight.traces import Trace, example_traces, trace
from clickflock.serve.lookups import session_with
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
        found = await session_with(id, service)
        return await run_in_threadpool(trace, found.session, service.published)

    return routes
