"""The fields of web servers' lines, in known formats and pasted ones."""

import gzip
import random
import re
from datetime import datetime

import pytest

from clickflock.batches import MAX_LINE
from clickflock.errors import UserError
from tests.support import log_lines, needs
from tests.support.parsing import parse

TIME = "[14/Mar/2025:10:15:30 +0000]"
LINE = f'192.0.2.10 - ada {TIME} "GET /a?x=1 HTTP/1.1" 200 512 "https://example.org/" "Fox/1 (X11)"'
NAIVE = re.compile(
    r'(\S+) \S+ \S+ \[(.*?)\] "([A-Z]+) ([^?]*?)(?:\?(.*?))?(?: HTTP/[\d.]+)?" (\d{3})'
    r'(?: \S+)?(?: "(?:[^"\\]|\\.)*" "((?:[^"\\]|\\.)*)")?'
)


def one(line, form="auto", **settings):
    (request,) = parse(line, format={"name": form}, **settings).requests
    return request


@pytest.mark.parametrize("name", log_lines.WRITERS)
def test_every_format_gives_back_the_requests_that_were_written(name):
    hits = list(log_lines.hits(500))
    parsed = parse(log_lines.log(name, hits), lines_a_chunk=97)
    found = [(r["ms"], r["client"], r["path"], r["query"], r["status"]) for r in parsed.requests]
    assert found == [(h.seconds * 1000, h.client, h.path, h.query or None, h.status) for h in hits]
    assert parsed.column("user_agent") == [None if name in ("common", "haproxy") else h.agent for h in hits]


@pytest.mark.parametrize("name", needs.LOGS)
def test_a_public_log_gives_what_a_regular_expression_finds(name):
    lines = gzip.decompress(needs.data(f"{name}.log.gz").read_bytes()).decode().split("\n")[:-1][::7]
    matches = [match for line in lines if (match := NAIVE.fullmatch(line))]
    parsed = parse("\n".join(lines))
    assert parsed.dropped.total() == len(lines) - len(matches)
    for request, match in zip(parsed.requests, matches, strict=True):
        client, time, method, path, query, status, agent = match.groups()
        assert request["ms"] == datetime.strptime(time, "%d/%b/%Y:%H:%M:%S %z").timestamp() * 1000
        assert (request["client"], request["method"], request["status"]) == (client, method, int(status))
        if "\\" not in match[0]:
            assert (request["path"], request["query"]) == (re.sub("^https?://[^/]*", "", path), query or None)
            assert request["user_agent"] == (None if agent in ("", "-") else agent)


@pytest.mark.parametrize("seed", range(3))
def test_any_bytes_survive_the_escapes_of_nginx_and_apache(seed):
    rng = random.Random(seed)
    agents = ["a" + "".join(rng.choices('"\\ x2é-,\t', k=rng.randrange(200))) for _ in range(300)]
    nginx = ["".join(chr(b) if chr(b) in "a x2-," else f"\\x{b:02X}" for b in a.encode()) for a in agents]
    apache = [a.replace("\\", "\\\\").replace('"', '\\"').replace("\t", "\\t") for a in agents]
    text = "\n".join(LINE.replace("Fox/1 (X11)", agent) for agent in nginx + apache)
    assert parse(text).column("user_agent") == agents * 2


@pytest.mark.parametrize(
    ("tail", "forwarded"),
    [
        (' "203.0.113.7"', "203.0.113.7"),
        (' "unknown, 2001:db8::1" 0.2', "unknown, 2001:db8::1"),
        (' "-"', None),
        (' "0.042"', None),
        (' "www.example.co.uk"', None),
        (' "203.0.113.7', None),
    ],
)
def test_a_quoted_field_after_the_agent_is_forwarded_for_only_if_it_holds_addresses(tail, forwarded):
    request = one(LINE + tail)
    assert (request["client"], request["forwarded"]) == ("192.0.2.10", forwarded)


@pytest.mark.parametrize("agent", ['Fox "x" bot', '"Fox"', 'a" "203.0.113.7', 'a" 1 "b" "c" 2ms', "a\\tb"])
@pytest.mark.parametrize("tail", [' 4 "web@file" "http://10.0.0.2:80" 12ms', " 4 - - 0ms"])
def test_traefik_s_agent_is_read_whole_although_nothing_in_it_is_escaped(agent, tail):
    request = one(LINE.replace("Fox/1 (X11)", agent) + tail)
    assert (request["user_agent"], request["forwarded"]) == (agent, None)


@pytest.mark.parametrize("tail", [" 12ms", ' "203.0.113.7" 12ms', ' "203.0.113.7" 4 a b 12ms'])
def test_another_ending_in_milliseconds_is_not_taken_for_traefik_s(tail):
    assert one(LINE + tail)["user_agent"] == "Fox/1 (X11)"


def test_a_forwarded_list_in_the_place_of_the_client_is_kept_whole():
    request = one("203.0.113.7, " + LINE)
    assert (request["client"], request["forwarded"]) == ("192.0.2.10", "203.0.113.7, 192.0.2.10")


def test_the_host_comes_from_its_field_or_the_url_and_has_no_port():
    lines = ["shop.example:443 " + LINE, LINE.replace("/a", "https://[2001:db8::5]:8443/a", 1), LINE]
    assert parse("\n".join(lines)).column("host") == ["shop.example", "2001:db8::5", None]


@pytest.mark.parametrize("line", ["web 1 " + LINE, LINE.replace("512", "512 0.004"), LINE[:-5]])
def test_a_line_with_fields_in_unknown_places_is_dropped_and_not_misread(line):
    common = LINE.partition(' "https')[0]
    parsed = parse("\n".join([LINE, line, common, line]))
    assert (len(parsed.requests), parsed.dropped) == (2, {"unparsed": 2})


@pytest.mark.parametrize(
    ("form", "line"),
    [
        (
            """log_format main '$remote_addr - $remote_user [$time_local] "$request" '
                  '$status $body_bytes_sent "$http_referer" "$http_user_agent"';""",
            LINE,
        ),
        (r'"%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-agent}i\""', LINE),
        (r"%h %l %u %t \"%r\" %>s %b \"%400,501{Referer}i\" \"%{User-agent}i\"", LINE),
        (r'CustomLog logs/x "%h %l %u %t \"%r\" %s %b \"%{Referer}i\" \"%{User-Agent}i\"" env=!quiet', LINE),
        (
            "$upstream_addr $msec ${remote_addr}:$remote_port $request $status $http_user_agent $x",
            "10.0.0.1:80, 10.0.0.2:80 : 10.0.0.3:80 1741947330.000 192.0.2.10:4"
            " GET /a?x=1 HTTP/2 200 Fox/1 (X11) 0.1",
        ),
        (
            'log_format l escape=none "time:$time_iso8601\\tip:$remote_addr"'
            ' "\\turi:$uri?$args\\tua:$http_user_agent";',
            "time:2025-03-14T11:15:30+01:00\tip:192.0.2.10\turi:/a?x=1\tua:Fox/1 (X11)",
        ),
        (
            "$time_iso8601 $host client: $remote_addr $request_uri <$http_user_agent>",
            "2025-03-14T10:15:30+00:00 example.com client: 192.0.2.10 /a?x=1 <Fox/1 (X11)>",
        ),
        (
            '[%{%m/%d/%Y %I:%M:%S %p}t] %a %v%U%q 100%% "%{User-Agent}i"',
            '[03/14/2025 10:15:30 AM] 192.0.2.10 example.com/a?x=1 100% "Fox/1 (X11)"',
        ),
        (
            '{"message":"$request","t":"$msec","who":"$remote_addr","with":"$http_user_agent"}',
            r'{"message":"GET /a?x=1 HTTP/2","t":"1741947330","who":"192.0.2.10","with":"Fox\u002f1 (X11)"}',
        ),
        (
            "%ci:%cp [%tr] %ft %ST {%[req.hdr(user-agent)]} %{+Q}r",
            "Mar 14 10:15:30 lb haproxy[8]: 192.0.2.10:5 [14/Mar/2025:10:15:30.000] in 200"
            ' {Fox/1 (X11)} "GET /a?x=1"',
        ),
    ],
)
def test_a_format_string_is_read_as_it_was_pasted(form, line):
    request = one(line, form)
    found = [request[name] for name in ("time", "client", "method", "path", "query", "status", "user_agent")]
    assert found == ["2025-03-14T10:15:30Z", "192.0.2.10", "GET", "/a", "x=1", 200, "Fox/1 (X11)"]


@pytest.mark.parametrize(
    ("form", "message"),
    [
        (" -  [] ", "single quotes"),
        ("combind", "combined"),
        ('$remote_addr "$request"', "no time"),
        ("%t %>s %h", "no request"),
        ("$remote_addr$status $msec $uri", "nothing between remote_addr and status"),
        ("%h %{%D %T}t %U", "two digits"),
        ("[%START_TIME%] %REQ(:PATH)%", "Envoy"),
    ],
)
def test_a_format_that_cannot_work_is_refused_with_the_reason(form, message):
    with pytest.raises(UserError, match=message):
        one(LINE, form)


@pytest.mark.parametrize(
    ("visitor", "form", "line", "value"),
    [
        ({"field": "user"}, "auto", LINE, "ada"),
        ({"field": "user"}, "auto", LINE.replace("ada", "-"), None),
        ({"field": "remote_addr"}, "auto", LINE, "192.0.2.10"),
        ({"field": "$uid_got"}, "$msec $uid_got $uri", "1741947330 uid=7F /a", "uid=7F"),
        ({"cookie": "sid"}, "$msec $cookie_sid $uri", "1741947330 k1 /a", "k1"),
        ({"cookie": "sid"}, "%{sec}t %U %{sid}C", "1741947330 /a k1", "k1"),
        (
            {"cookie": "sid"},
            '$msec $uri "$http_cookie"',
            '1741947330 /a "xsid=1; sid2=2; sid=k=1; b=2"',
            "k=1",
        ),
        ({"cookie": "sid"}, '$msec $uri "$http_cookie"', '1741947330 /a "a=sid=1"', None),
        ({"header": "X-User"}, "%{sec}t %U %{x-user}i", "1741947330 /a Ada L", "Ada L"),
        (
            {"cookie": "sid"},
            "auto",
            "#Fields: date time c-ip cs-uri-stem cs(Cookie)\n2025-03-14 10:15:30 ::1 /a a=1;+sid=k+1",
            "k+1",
        ),
        (
            {"header": "X-User"},
            "auto",
            '{"ts":1741947330,"request":{"remote_ip":"::1","uri":"/","headers":{"X-User":["k1","k2"]}}}',
            "k1",
        ),
        ({}, "auto", '{"ts":1741947330,"request":{"remote_ip":"::1","uri":"/"},"user_id":"ada"}', None),
    ],
)
def test_the_visitor_is_the_configured_cookie_header_or_field(visitor, form, line, value):
    assert one(line, form, visitor=visitor)["visitor"] == value


@pytest.mark.parametrize("line", [LINE, '{"ts":1741947330,"ip":"::1","url":"/"}'])
def test_a_visitor_that_the_log_does_not_hold_is_an_error(line):
    with pytest.raises(UserError, match=r"visitor\.cookie=sid is in no field"):
        one(line, visitor={"cookie": "sid"})


def test_the_purpose_and_referrer_headers_are_kept():
    request = one(
        "1741947330 ::1 /a prefetch;prerender //x", "$msec $remote_addr $uri $http_sec_purpose $http_referer"
    )
    assert (request["purpose"], request["referrer"]) == ("prefetch;prerender", "//x")


def test_a_line_is_too_long_from_one_byte_past_the_limit():
    longest = LINE.replace("x=1", "x" * (MAX_LINE - len(LINE) + 3))
    parsed = parse(f"{longest}\n{longest}x")
    assert (len(parsed.requests), parsed.dropped) == (1, {"too_long": 1})
