"""What `docker logs`, `docker compose logs` and `kubectl logs` put before each line."""

import json

import pytest

from tests.support import log_lines
from tests.support.parsing import parse

STAMP = "2025-03-14T10:15:40.123456789Z "
PREFIXES = [
    STAMP,
    "2025-03-14T11:15:40.123456789+01:00 ",
    "web-1  | ",
    "shop_web_1       | " + STAMP,
    "\x1b[36mweb-1  | \x1b[0m",
    "\x1b[33;1mweb_1  |\x1b[0m ",
    "[pod/web-5d/nginx] ",
    "[pod/web-5d/nginx] " + STAMP,
]
REQUEST = {"request": {"remote_ip": "192.0.2.1", "uri": "/a"}}
LOGS = {
    **{name: log_lines.log(name, list(log_lines.hits(20))) for name in log_lines.WRITERS if name != "cri"},
    "caddy console": "2025/03/14 10:15:30.250\tINFO\thttp.log.access\thandled request\t"
    + json.dumps(REQUEST),
    "spaced json": json.dumps({"ts": 1741947330, **REQUEST}),
    "ipv6": '2001:db8:: - - [14/Mar/2025:10:15:30 +0000] "GET /a HTTP/1.1" 200 5 "-" "a | b"\n\n',
}


def prefixed(prefix, log):
    text = log if isinstance(log, str) else log.decode()
    return "".join(prefix + line for line in text.splitlines(keepends=True))


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("name", LOGS)
def test_a_prefixed_log_gives_what_the_clean_one_does(name, prefix):
    clean = parse(LOGS[name])
    assert clean.requests
    assert parse(prefixed(prefix, LOGS[name])) == clean


@pytest.mark.parametrize("prefix", ["2025-03-14T10:15:40Z ", "2025-03-14T11:15:40.12+01:00 "])
@pytest.mark.parametrize("name", ["combined", "common", "haproxy", "spaced json"])
def test_a_coarse_time_is_a_prefix_before_a_line_with_a_time_of_its_own(name, prefix):
    assert parse(prefixed(prefix, LOGS[name])) == parse(LOGS[name])


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("user  | time | url\nada   | 1741947330 | /a", "auto"),
        ('user | "time" | "url"\nada | "1741947330" | "/a"', "auto"),
        ("time,user,url,title\n1741947330,ada,/a,Shop | Home", "auto"),
        ("time,user,url,title\n2025-03-14T10:15:30.000000001Z,ada,/a,Shop [1]", "auto"),
        ("2025-03-14T10:15:30.000000001Z ::1 [x] /a", "$time_iso8601 $remote_addr [$x] $uri"),
        ("192.0.2.1 | 1741947330 /a", "$remote_addr | $msec $uri"),
    ],
)
def test_a_first_field_that_looks_like_a_prefix_is_kept(text, form):
    (request,) = parse(text, format={"name": form}).requests
    assert (request["time"], request["path"]) == ("2025-03-14T10:15:30Z", "/a")
    assert request["client"] or request["visitor"] == "ada"
