"""The HTTP application."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from starlette.types import ASGIApp

from clickflock.errors import UserError
from clickflock.serve import clusters, lookups, metrics, page, traces
from clickflock.serve.guard import Guard
from clickflock.serve.metrics.timing import Latencies, Timing
from clickflock.serve.service import Service, Unavailable
from clickflock.serve.shortcut import Shortcut, try_again
from clickflock.serve.status import Status


def make_app(service: Service, *more: APIRouter) -> ASGIApp:
    """Call it once the state is loaded, before any line is read."""
    latencies, routes = Latencies(), lookups.router(service).routes
    api = make_api(service, latencies)
    for router in more:
        api.include_router(router)
    busiest = next(r for r in routes if isinstance(r, APIRoute) and r.name == "current_session")
    return Timing(Guard(Shortcut(api, busiest), service.settings), latencies)


def make_api(service: Service, latencies: Latencies) -> FastAPI:
    app = FastAPI(
        title="clickflock",
        version=version("clickflock"),
        # These pages would load scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        # Traces would carry the addresses in look-ups' queries to any collector that a platform injects.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.include_router(lookups.router(service))
    app.include_router(clusters.router(service))
    app.include_router(traces.router(service))
    app.include_router(page.router(service.settings))
    app.include_router(metrics.router(service, latencies))

    @app.get("/v1/status", tags=["operations"])
    def status() -> Status:
        """Totals, lag and faults."""
        return service.status()

    @app.get("/healthz", tags=["operations"])
    async def alive() -> dict[str, bool]:
        """Answers once the kernels are compiled and the state is loaded."""
        return {"alive": True}

    @app.get("/readyz", tags=["operations"], responses={503: {"description": "Catching up, or a fault."}})
    def ready() -> JSONResponse:
        """Ready means caught up, with sources, snapshots and the export working. `/v1/status` has causes."""
        status = service.status()
        is_ready = status.caught_up and not status.faults
        body = {"ready": is_ready, "caught_up": status.caught_up, "faults": len(status.faults)}
        return JSONResponse(body, 200 if is_ready else 503)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        """Like FastAPI's own answer, but without the input, which may be an address or a cookie."""
        if isinstance(error.body, bytes) and "json" not in request.headers.get("content-type", ""):
            return JSONResponse({"detail": "send JSON, with `Content-Type: application/json`"}, 422)
        faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in error.errors()[:10]]
        return JSONResponse({"detail": faults}, 422)

    @app.exception_handler(Unavailable)
    async def unavailable(_request: Request, error: Unavailable) -> JSONResponse:
        return try_again(error)

    @app.exception_handler(UserError)
    async def refused(_request: Request, error: UserError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    return app
