"""The routes that say which cluster a session is in."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from urllib.parse import unquote_plus

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic_core import to_json

from clickflock.batches import ROBOTS, Sessions, session_id, visitor_id
from clickflock.serve.answers import Classified, ClassifiedBatch, Classify, SessionAnswer, Who
from clickflock.serve.service import Service
from clickflock.sessions.sessionizer import Found

_ID = re.compile(r"([0-9a-f]{16})-([1-9]\d{0,14})(-\d+)?")
_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {"model": SessionAnswer},
    404: {"description": "There is no such session."},
    503: {"description": "The log is still being read; see Retry-After."},
}
_UNSEEN = (
    "no such session; a visitor is known once a page view of theirs is in the log, by client and user_agent"
    " exactly as logged, or by visitor if visitor.cookie, visitor.header or visitor.field is set"
)
_FIELDS = tuple(Who.model_fields)
_unescaped = lru_cache(maxsize=1024)(unquote_plus)
"""Agents repeat, and are full of escapes."""
_QUERY = [
    {"name": name, "in": "query", "schema": schema}
    for name, schema in Who.model_json_schema()["properties"].items()
]


def _json(body: object) -> Response:
    """Answers are built as plain data, since validating them again would double their cost."""
    return Response(to_json(body, inf_nan_mode="null"), media_type="application/json")


async def session_with(id: str, service: Service) -> Found:
    if parts := _ID.fullmatch(id):
        visitor = int.from_bytes(bytes.fromhex(parts[1]), signed=True)
        if found := await service.look_up(visitor, int(parts[2])):
            return found
    raise HTTPException(404, "no such session")


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1", tags=["sessions"])

    def answer(found: Found) -> Response:
        session = found.session
        visitor, start, end, tag, _, _, _, robot, _ = session.rows.item(0)
        about = {
            "id": session_id(visitor, start, tag),
            "visitor": visitor_id(visitor),
            "open": found.open,
            "start": datetime.fromtimestamp(start // 1000, UTC),
            "end": datetime.fromtimestamp(end // 1000, UTC),
            "robot": ROBOTS[robot],
            "page_views": len(session.pages),
        }
        return _json(about | service.published.answer(session, found.open)[0])

    async def current(client: str, agent: str, named: str, host: str) -> Response:
        if not (client or named):
            raise HTTPException(422, "give client and user_agent, or visitor")
        if found := await service.look_up(service.cleaner.visitor(client, agent, named, host)):
            return answer(found)
        raise HTTPException(404, _UNSEEN)

    @routes.get("/session", responses=_ANSWERS, openapi_extra={"parameters": _QUERY})
    async def current_session(request: Request) -> Response:
        """A visitor's current session."""
        pairs = (pair.partition("=") for pair in request.scope["query_string"].decode("latin-1").split("&"))
        query = {name: value for name, _, value in pairs}
        return await current(*(_unescaped(query.get(name, "")) for name in _FIELDS))

    @routes.post("/session", responses=_ANSWERS)
    async def current_session_by_body(who: Who) -> Response:
        """The same, keeping the address out of URLs and so out of proxies' logs."""
        return await current(who.client, who.user_agent, who.visitor, who.host)

    @routes.get("/sessions/{id}", responses=_ANSWERS)
    async def session_by_id(id: str) -> Response:
        """An open or recently closed session."""
        return answer(await session_with(id, service))

    @routes.post("/classify", responses={200: {"model": Classified | ClassifiedBatch}})
    def classify(body: Classify) -> Response:
        """Scores lists of pages. Nothing is stored or learned."""
        lists = [body.pages] if body.pages else body.sessions or []
        if not service.settings.reads_sequences:
            page_of = {url: service.cleaner.page_of(url) for url in {url for urls in lists for url in urls}}
            lists = [[page_of[url] for url in urls] for urls in lists]
        answers = [
            {"open": body.open, "page_views": len(answer["categories"])} | answer
            for answer in (service.published.answer(Sessions.of(lists), body.open) if lists else [])
        ]
        return _json(answers[0] if body.pages else {"sessions": answers})

    return routes
