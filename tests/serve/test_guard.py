import asyncio

import httpx
import pytest
from starlette.responses import Response

from clickflock.serve.guard import Guard
from clickflock.settings import Settings

TOKENS = {"token": "all", "metrics_token": "read"}
OUTSIDE = {"token": "all", "serve": {"listen": "0.0.0.0:8470"}}
PROXIED = {"serve": {"hosts": "flock.example"}}


@pytest.mark.parametrize(
    ("settings", "path", "headers", "status"),
    [
        ({}, "/v1/status", {}, 200),
        ({}, "/v1/status", {"Host": "localhost:9000"}, 200),
        ({}, "/v1/status", {"Host": "[::1]:8470"}, 200),
        ({}, "/v1/status", {"Host": "other.example"}, 403),
        ({}, "/", {"Host": "127.0.0.1.other.example"}, 403),
        ({}, "/healthz", {"Host": "other.example"}, 200),
        ({}, "/v1/status", {"Origin": "http://127.0.0.1:8470"}, 200),
        ({}, "/v1/status", {"Origin": "http://127.0.0.1:3000"}, 403),
        ({}, "/v1/status", {"Origin": "https://other.example"}, 403),
        ({}, "/v1/status", {"Origin": "null"}, 403),
        ({}, "/v1/session", {"Sec-Fetch-Site": "cross-site"}, 403),
        ({}, "/", {"Sec-Fetch-Site": "cross-site"}, 200),
        (PROXIED, "/v1/status", {"Host": "flock.example"}, 200),
        (PROXIED, "/v1/status", {"Origin": "https://flock.example"}, 200),
        (TOKENS, "/v1/status", {}, 401),
        (TOKENS, "/v1/status", {"Authorization": "Bearer al"}, 401),
        (TOKENS, "/v1/status", {"Authorization": "bearer all"}, 200),
        (TOKENS, "/v1/status", {"Authorization": "Bearer read"}, 401),
        (TOKENS, "/metrics", {"Authorization": "Bearer read"}, 200),
        (TOKENS, "/metrics", {"Authorization": "Bearer all"}, 200),
        (TOKENS, "/metrics", {}, 401),
        (TOKENS, "/readyz", {}, 200),
        (TOKENS, "/", {}, 200),
        (OUTSIDE, "/v1/status", {"Host": "flock.example", "Authorization": "Bearer all"}, 200),
        (OUTSIDE, "/v1/status", {"Host": "flock.example"}, 401),
    ],
)
def test_who_is_let_in(settings, path, headers, status):
    async def ask():
        transport = httpx.ASGITransport(Guard(Response(), Settings(**settings)))
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1:8470") as client:
            return await client.get(path, headers=headers)

    assert asyncio.run(ask()).status_code == status
