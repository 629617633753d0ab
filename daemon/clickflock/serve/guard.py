"""Refuses requests that lack the token, come from another site's page, or are too large."""

import hmac
from contextlib import suppress
from ipaddress import ip_address

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clickflock.settings import Settings

MAX_BODY = 1 << 20
_PROBES = ("/healthz", "/readyz")
_TOO_LARGE = f"the request body is over the limit of {MAX_BODY} bytes"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _host_name(authority: str) -> str:
    return authority[1:].partition("]")[0] if authority.startswith("[") else authority.partition(":")[0]


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._token, self._metrics_token = settings.secret("token"), settings.secret("metrics_token")
        self._names = {_host_name(host.lower()) for host in settings.serve.hosts}
        self._usual = settings.serve.listen
        # Off loopback there is a token, which a page that rebinds its name to this address does not have.
        self._any_host = not is_loopback(settings.serve.address[0]) and not self._names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in _PROBES:
            headers = dict(scope["headers"])
            if refusal := self._refusal(scope["path"], headers):
                status, reason = refusal
                challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
                return await JSONResponse({"detail": reason}, status, challenge)(scope, receive, send)
            if b"transfer-encoding" in headers:
                receive = _limited(receive)
        return await self._app(scope, receive, send)

    def _refusal(self, path: str, headers: dict[bytes, bytes]) -> tuple[int, str] | None:
        host = headers.get(b"host", b"").decode("latin-1").lower()
        if not (host == self._usual or self._any_host or self._is_known(_host_name(host))):
            return 403, "this Host is not known; add it to serve.hosts"
        if self._is_foreign(path, host, headers):
            return 403, "pages of other origins may not use this API"
        if not self._is_allowed(path, headers.get(b"authorization", b"")):
            return 401, "send the token as `Authorization: Bearer TOKEN`"
        return (413, _TOO_LARGE) if int(headers.get(b"content-length", 0)) > MAX_BODY else None

    def _is_foreign(self, path: str, host: str, headers: dict[bytes, bytes]) -> bool:
        if origin := headers.get(b"origin"):
            authority = origin.decode("latin-1").lower().partition("://")[2]
            return authority != host and _host_name(authority) not in self._names
        # An image or a script tag sends no Origin, yet learns whether the answer was an error.
        return path != "/" and headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")

    def _is_known(self, name: str) -> bool:
        return name in self._names or is_loopback(name)

    def _is_allowed(self, path: str, authorization: bytes) -> bool:
        tokens = [token for token in (self._token, path == "/metrics" and self._metrics_token) if token]
        # The page holds no data, and has to load in order to ask for the token.
        if not tokens or path == "/":
            return True
        scheme, _, given = authorization.partition(b" ")
        return scheme.lower() == b"bearer" and any(hmac.compare_digest(given, t.encode()) for t in tokens)


def _limited(receive: Receive) -> Receive:
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counted
