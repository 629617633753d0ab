"""One request, as each product's own documents or source say that it is written."""

import json

import pytest

from tests.support.parsing import parse

AGENT = "Fox/1 (X11; a+b)"
ENCODED = "Fox/1%20(X11;%20a+b)"
LOCAL, ISO, EPOCH = "14/Mar/2025:10:15:30 +0000", "2025-03-14T10:15:30Z", 1741947330
REQUEST = '"GET /a?x=1 HTTP/1.1"'
COMMON = f"192.0.2.10 - - [{LOCAL}] {REQUEST} 200 512"
LINE = f'{COMMON} "-" "{AGENT}"'
CLOUDFRONT = {
    "date": "2025-03-14",
    "time": "10:15:30",
    "x-edge-location": "FRA56-P1",
    "c-ip": "192.0.2.10",
    "cs-method": "GET",
    "cs(Host)": "d1.cloudfront.net",
    "cs-uri-stem": "/a",
    "sc-status": "200",
    "cs(User-Agent)": ENCODED,
    "cs-uri-query": "x=1",
    "x-host-header": "example.com",
    "x-forwarded-for": "-",
}
CLOUDFRONT_2 = {"timestamp": str(EPOCH), "DistributionId": "E1", **CLOUDFRONT, "timestamp(ms)": f"{EPOCH}000"}
CLOUDFLARE = {
    "ClientIP": "192.0.2.10",
    "ClientRequestMethod": "GET",
    "ClientRequestURI": "/a?x=1",
    "ClientRequestUserAgent": AGENT,
    "EdgeResponseStatus": 200,
    "OriginResponseStatus": 0,
}
ENVOY = {
    "start_time": ISO,
    "method": "GET",
    "response_code": 200,
    "downstream_remote_address": "192.0.2.10:4711",
    "upstream_host": "10.0.0.2:80",
    "x_forwarded_for": None,
    "user_agent": AGENT,
}
PARSED = {"method": "GET", "path": "/a?x=1", "agent": AGENT}
SHIPPER = {"@timestamp": "2025-03-14T10:15:39Z", "path": "/srv/out", "user": "root"}


def table(opening, separator, row):
    return f"{opening}{(' ' if opening else separator).join(row)}\n{separator.join(row.values())}"


LOGS = {
    **{f"cloudflare {t}": CLOUDFLARE | {"EdgeStartTimestamp": t} for t in (EPOCH, EPOCH * 10**9, ISO)},
    "cloudflare, end only": CLOUDFLARE | {"EdgeEndTimestamp": ISO},
    "cloudfront 2 json": CLOUDFRONT,
    "cloudfront 2 json, all fields": CLOUDFRONT_2,
    "cloudfront 2 w3c, all fields": table("#Version: 1.0\n#Fields: ", "\t", CLOUDFRONT_2),
    "cloudfront 2 w3c, spaces": table("#Fields: ", " ", CLOUDFRONT),
    "cloudfront under a header row": table("", "\t", CLOUDFRONT),
    "alb, http/2": f"h2 {ISO} app/lb/1 192.0.2.10:4711 10.0.0.2:80 0.000 0.001 0.000 200 200 34 366"
    f' "GET https://example.com:443/a?x=1 HTTP/2.0" "{AGENT}" - - arn "Root=1" "-" "-" 0 {ISO} "forward"',
    "alb, no target": f"https {ISO} app/lb/1 192.0.2.10:4711 - -1 -1 -1 200 - 34 366"
    f' "GET https://example.com:443/a?x=1 HTTP/1.1" "{AGENT}" - - - "-" "-" "-" -1 {ISO} "fixed-response"',
    "iis, a date without zeros": "#Fields: date time c-ip cs-uri-stem cs-uri-query cs(User-Agent)\n"
    f'2025-3-14 10:15:30 192.0.2.10 /a x=1 "{AGENT}"',
    "rfc 5424, structured data": f'<190>1 {ISO} web1 nginx - - [a@1 b="c\\] \\"d\\\\"][e@1] {LINE}',
    "cri, parts with more tags": f"{ISO} stdout P:x {LINE[:11]}\n{ISO} stdout P {LINE[11:]}\n{ISO} stdout F ",
    "istio json": ENVOY | {"path": "/a?x=1"},
    "envoy gateway json": ENVOY | {"x-envoy-origin-path": "/a?x=1", ":authority": "example.com"},
    "istio": f'[{ISO}] {REQUEST} 200 - via_upstream - "-" 0 512 3 2 "-" "{AGENT}" "id" "example.com"'
    ' "10.0.0.2:80" outbound|80||web.default.svc 10.0.0.1:5 10.0.0.1:8080 192.0.2.10:4711 - default',
    "ingress-nginx": LINE + " 80 0.004 [default-web-80] [] 10.0.0.2:80 512 0.004 200 0f3c",
    "ingress-nginx, early": LINE.replace("- -", "- [192.0.2.10] - -") + " 80 0.004 [web] 10.0.0.2:80",
    "traefik": LINE + ' 4 "web@file" "http://10.0.0.2:80" 0ms',
    "iis": "#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port c-ip sc-status sc-substatus"
    ' cs(User-Agent)\n2025-03-14 10:15:30 10.0.0.2 GET /a x=1 443 192.0.2.10 200 0 "' + AGENT + '"',
    "rfc 3164": f"<190>Mar  4 10:15:35 10.0.0.2 nginx[7]: {LINE}",
    "rfc 5424, marked as UTF-8": f"<190>1 {ISO} web1 nginx 7 - - \ufeff{LINE}",
    "rfc 5424, no time": f"<190>1 - - - - - - {LINE}",
    "rfc 3164, a tag that begins with a digit": f"<190>Mar 14 10:15:35 web1 1shop: {LINE}",
    "rfc 3164, no colon": f"<190>Mar 14 10:15:35 web1 nginx[7] {LINE}",
    "rfc 3164, an IPv6 host": f"<190>Mar 14 10:15:35 fd00:: nginx: {LINE}",
    "syslog with microseconds": f"Mar 14 10:15:35.123456 web1 nginx[7]: {LINE}",
    "rsyslog": f"2025-03-14T11:15:35.123456+01:00 web1 nginx: {LINE}",
    "docker with a terminal": {"log": LINE + "\r\n", "stream": "stdout", "attrs": {"tag": "a"}, "time": ISO},
    "docker to syslog": f"Mar 14 10:15:35 web1 0f3c9a1b2c3d[811]: {LINE}",
    "cri-o": f"2025-03-14T11:15:35.123456789+01:00 stdout F {LINE}",
    "filebeat": {"@timestamp": ISO, "log": {"file": {"path": "/x"}}, "agent": {"id": "1"}, "message": LINE},
    "a shipper's path and user": SHIPPER | {"message": LINE},
    "a shipper's path and address": {"time": ISO, "path": "/srv/out", "ip": "10.0.0.2", "log": LINE},
    "a shipper that escapes slashes": json.dumps(SHIPPER | {"message": LINE}).replace("/", "\\/"),
    **{
        f"a shipper's {path} around json": SHIPPER
        | {"path": path, "message": json.dumps(ENVOY | {"path": "/a?x=1"})}
        for path in ("/var/log/envoy/out", "/srv/access.log")
    },
    "a shipper's fields beside the line": PARSED
    | {"time": ISO, "remote": "192.0.2.10", "log": f"in no known format {REQUEST}"},
    "a click event with a message": {"time": ISO, "ip": "192.0.2.10", "path": "/a?x=1", "agent": AGENT}
    | {"message": 'said "hello" over HTTP/1.1 at 10:15:30'},
    "fluent bit, nginx parser": PARSED
    | {"date": EPOCH + 0.0, "remote": "192.0.2.10", "host": "-", "code": "200"},
    "fluent bit, apache parser": PARSED
    | {"date": EPOCH + 0.0, "host": "192.0.2.10", "user": "-", "code": "200"},
    "vector, syslog source": {"host": "10.0.0.2", "source_ip": "10.0.0.2", "timestamp": ISO, "message": LINE},
    "vector, parse_apache_log": PARSED
    | {"timestamp": ISO, "host": "192.0.2.10", "status": 200, "message": REQUEST.strip('"')},
}

NGINX = '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent '
NGINX += '"$http_referer" "$http_user_agent"'
APACHE = r"%l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\""
PASTED = [
    (
        f"log_format t '{NGINX} '\n  'rt=$request_time uct=\"$upstream_connect_time\"';",
        LINE + ' rt=0.1 uct="-"',
    ),
    (f"log_format v '$host:$server_port {NGINX}'; # by site", "example.com:443 " + LINE),
    (
        "log_format p '" + NGINX.replace("$remote_addr", "$proxy_protocol_addr") + "';",
        LINE,
    ),
    (
        "log_format cf '" + NGINX.replace("$remote_addr", "$http_cf_connecting_ip") + " $http_cf_ray';",
        LINE + " 8a-FRA",
    ),
    (
        "log_format c '$remote_addr $upstream_response_time $upstream_cache_status [$time_local] '\n"
        '\'$http_host "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"\';',
        f'192.0.2.10 0.1, 0.2 MISS [{LOCAL}] example.com {REQUEST} 200 512 "-" "{AGENT}"',
    ),
    (
        "$remote_addr|$time_iso8601|$request_method|$scheme://$host$request_uri|$status|$http_user_agent",
        f"192.0.2.10|2025-03-14T10:15:30+00:00|GET|https://example.com/a?x=1|200|{AGENT}",
    ),
    (
        '$remote_addr [$time_local] $ssl_protocol/$ssl_cipher "$request_method $uri$is_args$args'
        ' $server_protocol" $status "$http_user_agent"',
        f'192.0.2.10 [{LOCAL}] TLSv1.3/AES {REQUEST} 200 "{AGENT}"',
    ),
    (
        "log_format j escape=json\n  '{'\n    '\"t\": \"$time_iso8601\", ' # when\n"
        '    \'"a": "$remote_addr", "r": "$request", "s": $status, "u": "$http_user_agent"\'\n  \'}\';',
        f'{{"t": "2025-03-14T10:15:30+00:00", "a": "192.0.2.10", "r": {REQUEST}, "s": 200, "u": "{AGENT}"}}',
    ),
    (f"# ours\nlog_format main '{NGINX}';\naccess_log /var/log/x main;", LINE),
    (f"main escape=default '{NGINX}';", LINE),
    (f"log-format-upstream: '{NGINX}'", LINE),
    (f'"%h {APACHE}" combined', LINE),
    (f'LogFormat "%v:%p %h {APACHE}" vhost_combined', "example.com:80 " + LINE),
    (f'LogFormat "%{{X-Forwarded-For}}i {APACHE}" proxy', "203.0.113.7, " + LINE),
    (f'LogFormat "%{{c}}a %a {APACHE}" remoteip', "10.0.0.1 " + LINE),
    (f'LogFormat "%^FB %{{ms}}T %h {APACHE} %I" timed', f"310 4 {LINE} 80"),
    (f'LogFormat "%h (%{{X-Forwarded-For}}i) {APACHE}"', LINE.replace(" - -", " (-) - -")),
    (
        r'CustomLog "|/usr/bin/rotatelogs /x 86400" \ '.strip()
        + '\n  "%t %h %{SSL_PROTOCOL}x %{SSL_CIPHER}x \\"%r\\" %b \\"%{User-Agent}i\\""',
        f'[{LOCAL}] 192.0.2.10 TLSv1.3 AES {REQUEST} 512 "{AGENT}"',
    ),
    (
        r'LogFormat "{ \"time\":\"%{%Y-%m-%dT%T}t.%{msec_frac}tZ\", \"ip\":\"%a\", \"file\":\"%f\",'
        r' \"path\":\"%U\", \"query\":\"%q\", \"status\":\"%>s\", \"agent\":\"%{User-agent}i\" }" json',
        '{ "time":"2025-03-14T10:15:30.250Z", "ip":"192.0.2.10", "file":"/srv/a", "path":"/a",'
        f' "query":"?x=1", "status":"200", "agent":"{AGENT}" }}',
    ),
    (
        r'LogFormat "time:%{%d/%b/%Y:%H:%M:%S %z}t\thost:%h\treq:%r\tstatus:%>s\tua:%{User-Agent}i" ltsv',
        f"time:{LOCAL}\thost:192.0.2.10\treq:GET /a?x=1 HTTP/1.1\tstatus:200\tua:{AGENT}",
    ),
]


def check(text, form):
    parsed = parse(text, format={"name": form})
    names = ("time", "client", "method", "path", "query", "status", "user_agent")
    found = [[request[name] for name in names] for request in parsed.requests]
    assert (found, parsed.dropped) == ([[ISO, "192.0.2.10", "GET", "/a", "x=1", 200, AGENT]], {})


@pytest.mark.parametrize("log", LOGS.values(), ids=LOGS)
def test_a_product_s_log_is_recognised(log):
    check(log if isinstance(log, str) else json.dumps(log), "auto")


@pytest.mark.parametrize(("form", "line"), PASTED, ids=range(len(PASTED)))
def test_a_usual_server_setting_is_read_as_it_was_pasted(form, line):
    check(line, form)
