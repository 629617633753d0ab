"""Runs the application on a thread of its own."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from clickflock.errors import UserError
from clickflock.serve.guard import is_loopback
from clickflock.settings import Settings


def bind(settings: Settings) -> socket.socket:
    """Take the address first, so that a fault there stops the daemon before it touches its state."""
    host, port = settings.serve.address
    if not is_loopback(host) and not settings.secret("token"):
        raise UserError(f"{host} is not a loopback address; set CLICKFLOCK_TOKEN to serve on it")
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise _refusal(settings.serve.listen, error) from error
    return listener


def _refusal(address: str, error: OSError) -> UserError:
    return UserError(f"cannot listen on {address}: {error.strerror}; pass another --listen")


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Server(uvicorn.Server):
    """Sleeps until `stop` is set. uvicorn's own loop wakes ten times a second, to renew the Date header."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.stop = threading.Event()

    async def main_loop(self) -> None:
        await asyncio.to_thread(self.stop.wait)


@contextmanager
def serving(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    # An access log would hold the addresses in look-ups' queries.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_config=None,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        # Longer than clients keep an idle connection, or one could be closed just as a request is sent on it.
        timeout_keep_alive=120,
        timeout_graceful_shutdown=2,
    )
    server = _Server(config)
    try:
        listener.listen(config.backlog)
    except OSError as error:  # another process bound it too while this one was starting, and listened first
        raise _refusal(url_of(listener), error) from error
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.stop.set()
        thread.join()
