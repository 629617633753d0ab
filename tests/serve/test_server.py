import httpx
import pytest
from starlette.responses import Response

from clickflock.errors import UserError
from clickflock.serve.server import bind, serving, url_of
from clickflock.settings import Settings
from tests.support.needs import free_port


def at(port):
    return Settings(serve={"listen": f"127.0.0.1:{port}"})


def test_of_two_daemons_that_start_at_once_on_one_port_the_slower_is_told_so():
    with bind(at(0)) as slower, bind(at(slower.getsockname()[1])) as quicker, serving(Response(), quicker):
        with pytest.raises(UserError, match="in use; pass another --listen"), serving(Response(), slower):
            pass
        with pytest.raises(UserError, match="in use; pass another --listen"):
            bind(at(quicker.getsockname()[1]))


def test_a_restart_can_serve_on_the_same_port_at_once():
    port = free_port()
    for _ in range(2):
        client = httpx.Client(trust_env=False, timeout=60)
        with client, bind(at(port)) as listener, serving(Response(), listener):
            assert client.get(url_of(listener)).is_success
