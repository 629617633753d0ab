"""Logs that real servers write give the sessions that the test drove."""

import json
import subprocess
import time
from datetime import datetime

import pytest

from tests.support.needs import CLICKFLOCK, eventually
from tests.support.parsing import parse
from tests.support.webservers import BROWSER, Apache, Caddy, HAProxy, Nginx

ODD_BROWSER = BROWSER + ' (Slate 8" C:\\Apps)'
VISITS = {
    ("127.0.0.2", BROWSER): ["/", "/shop/chairs?sort=price", "/missing", "/cart"],
    ("127.0.0.3", ODD_BROWSER): ["/blog/first", "/style.css", "/blog/second"],
    ("127.0.0.4", BROWSER): ["/help"],
}
SESSIONS = [["/", "/shop/chairs", "/cart"], ["/blog/first", "/blog/second"], ["/help"]]
NGINX_TEXT = """log_format custom '$time_iso8601|$status|$remote_addr:$remote_port '  # who
    '$request_method $scheme://$host$uri$is_args$args rt=$request_time '
    "ua=\\"$http_user_agent\\" up=$upstream_addr";"""
NGINX_JSON = """log_format custom escape=json '{"t":$msec,"a":"$remote_addr",'
    '"r":"$request","s":$status,"b":"$http_user_agent"}';"""
APACHE_TEXT = (
    r'LogFormat "%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t\t%v:%p\t%a\t%m\t%U%q\t%>s\t%{User-Agent}i" custom'
)
APACHE_VHOST = r'LogFormat "%v:%p %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"" custom'
HAPROXY_TEXT = 'log-format "%Ts.%ms %ci:%cp %ST %HM %HU %{+Q,+E}[var(txn.user_agent)]"'
SETUPS = {
    "nginx": (Nginx, "", "auto"),
    "nginx-text": (Nginx, NGINX_TEXT, NGINX_TEXT),
    "nginx-json": (Nginx, NGINX_JSON, NGINX_JSON),
    "apache": (Apache, "", "auto"),
    "apache-vhost": (Apache, APACHE_VHOST, "auto"),
    "apache-text": (Apache, APACHE_TEXT, APACHE_TEXT),
    "caddy": (Caddy, "", "auto"),
    "caddy-iso-times": (Caddy, "format json {\n time_format iso8601\n}", "auto"),
    "caddy-console": (Caddy, "format console", "auto"),
    "haproxy": (HAProxy, "", "auto"),
    "haproxy-text": (HAProxy, HAPROXY_TEXT, HAPROXY_TEXT),
}


@pytest.fixture(scope="module", params=SETUPS)
def driven(request, tmp_path_factory):
    """The setup's name, its log, and what to pass as the format."""
    kind, directive, option = SETUPS[request.param]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC" if request.param.startswith("haproxy") else "Asia/Kolkata")
        with kind(tmp_path_factory.mktemp("server"), directive) as server:
            for (client, agent), paths in VISITS.items():
                for path in paths:
                    server.get(path, agent, client)
            eventually(lambda: b"/help" in server.log.read_bytes())
    return request.param, server.log, option


def test_the_log_gives_the_requests_that_were_made(driven):
    name, log, option = driven
    requests = parse(log.read_bytes(), format={"name": option}).requests
    expected = [
        (
            client,
            None if name == "haproxy" else agent,
            *target.partition("?")[::2],
            404 if "miss" in target else 200,
        )
        for (client, agent), targets in VISITS.items()
        for target in targets
    ]
    found = [(r["client"], r["user_agent"], r["path"], r["query"] or "", r["status"]) for r in requests]
    assert found == expected
    for request in requests:
        assert abs(datetime.fromisoformat(request["time"]).timestamp() - time.time()) < 600


def test_a_replay_of_the_log_gives_the_sessions_that_were_driven(driven, tmp_path):
    _, log, option = driven
    out = tmp_path / "sessions.jsonl"
    command = [*CLICKFLOCK, "replay", log, "--format", option, "--models", "markov", "--sessions-out", out]
    subprocess.run(command, check=True, capture_output=True)
    assert sorted(json.loads(line)["pages"] for line in out.read_text().splitlines()) == SESSIONS
