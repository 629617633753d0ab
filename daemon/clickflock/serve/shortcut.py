"""Lets the busiest route skip FastAPI's layers, which cost as much as its work."""

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from clickflock.serve.service import Unavailable


class Shortcut:
    """`route` is a GET route with no parameters in its path, whose function takes just the request."""

    def __init__(self, app: ASGIApp, route: APIRoute) -> None:
        self._app, self._route = app, route

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope.get("path") == self._route.path and scope.get("method") == "GET":
            scope["route"] = self._route
            try:
                answer = await self._route.endpoint(Request(scope))
            except HTTPException as error:
                answer = JSONResponse({"detail": error.detail}, error.status_code)
            except Unavailable as error:
                answer = try_again(error)
        await answer(scope, receive, send)


def try_again(error: Unavailable) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 503, {"Retry-After": "1"})
