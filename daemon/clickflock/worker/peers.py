"""How workers ask each other: a look-up goes to the visitor's shard, and a rename to the learner.

The routes here answer only from this process, so nothing is passed on twice.
"""

from typing import Annotated, Protocol

import httpx
from fastapi import APIRouter, Path, Response
from pydantic import BaseModel

from clickflock.batches import Sessions
from clickflock.errors import UserError
from clickflock.serve.service import Unavailable
from clickflock.sessions.sessionizer import Found
from clickflock.settings import Settings
from clickflock.shuffle.envelopes import decoded, encoded
from clickflock.state.encoding import Damaged
from clickflock.worker.notices import Stamp

_PREFIX = "/v1/worker"
_LOOK_UP_TIMEOUT = 1.0
_LIMITS = httpx.Limits(max_connections=100, keepalive_expiry=2.0)
"""An idle connection is given up well before the other side closes it, so that no request meets the close."""
RENAME_TIMEOUT = 10.0
Word = Annotated[int, Path(ge=-(1 << 63), lt=1 << 63)]


class Rename(BaseModel):
    model: str
    cluster: int
    name: str | None


class Owner(Protocol):
    """Both raise Unavailable if this worker is not the one to ask."""

    def look_up_here(self, visitor: int, start: int) -> Found | None: ...

    def rename_here(self, rename: Rename) -> Stamp: ...


def router(owner: Owner) -> APIRouter:
    routes = APIRouter(prefix=_PREFIX, include_in_schema=False)

    @routes.get("/sessions/{visitor}/{start}")
    async def session(visitor: Word, start: Word) -> Response:
        found = owner.look_up_here(visitor, start)
        body = encoded({"session": found.session.state(), "open": found.open} if found else {})
        return Response(body, media_type="application/octet-stream")

    @routes.post("/rename")
    def rename(body: Rename) -> Stamp:
        return owner.rename_here(body)

    return routes


class Peers:
    def __init__(self, settings: Settings) -> None:
        # Every worker knows `localhost` as a name of its own, whatever address it advertises.
        self._headers = {"Host": "localhost"}
        if token := settings.secret("token"):
            self._headers["Authorization"] = f"Bearer {token}"
        self._client = httpx.AsyncClient(
            headers=self._headers, timeout=_LOOK_UP_TIMEOUT, limits=_LIMITS, trust_env=False
        )

    async def look_up(self, url: str, visitor: int, start: int) -> Found | None:
        try:
            answer = await self._client.get(f"{url}{_PREFIX}/sessions/{visitor}/{start}")
            found = decoded(_checked(answer, url).content)
        except (httpx.HTTPError, Damaged):
            raise _unreachable(url) from None
        return Found(Sessions.restored(found["session"]), found["open"]) if found else None

    def rename(self, url: str, rename: Rename) -> Stamp:
        try:
            with httpx.Client(headers=self._headers, timeout=RENAME_TIMEOUT, trust_env=False) as client:
                answer = client.post(f"{url}{_PREFIX}/rename", json=rename.model_dump())
            if answer.status_code == httpx.codes.UNPROCESSABLE_ENTITY:
                raise UserError(answer.json()["detail"])
            claim, count = _checked(answer, url).json()
        except httpx.HTTPError:
            raise _unreachable(url) from None
        return claim, count


def _checked(answer: httpx.Response, url: str) -> httpx.Response:
    if answer.status_code == httpx.codes.UNAUTHORIZED:
        raise Unavailable(f"the worker at {url} has another CLICKFLOCK_TOKEN; give all workers the same")
    if answer.status_code == httpx.codes.SERVICE_UNAVAILABLE:
        raise Unavailable(f"the worker at {url} is handing over or catching up")
    return answer.raise_for_status()


def _unreachable(url: str) -> Unavailable:
    return Unavailable(f"the worker at {url} does not answer; if that lasts, check its worker.advertise")
