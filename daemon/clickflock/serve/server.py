"""Runs the application on a thread of its own."""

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
        raise UserError(
            f"cannot listen on {settings.serve.listen}: {error.strerror}; pass another --listen"
        ) from error
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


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
        timeout_graceful_shutdown=2,
    )
    server = uvicorn.Server(config)
    listener.listen(config.backlog)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
