"""Writes the same requests in each known format."""

import json
import random
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import quote

AGENTS = (
    "Mozilla/5.0 (X11; Linux x86_64; rv:136.0) Gecko/20100101 Firefox/136.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko)"
    " Chrome/134.0.0.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_3 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)"
    " Version/18.3 Mobile/15E148 Safari/604.1",
)
SECTIONS = ("blog", "shop/garden", "shop/kitchen", "docs/guide", "docs/reference", "account", "help")


class Hit(NamedTuple):
    seconds: int
    client: str
    path: str
    query: str
    status: int
    referrer: str
    agent: str

    @property
    def target(self):
        return self.path + (f"?{self.query}" if self.query else "")

    @property
    def request(self):
        return f"GET {self.target} HTTP/1.1"

    def at(self, layout="%Y-%m-%dT%H:%M:%S.000Z"):
        return datetime.fromtimestamp(self.seconds, UTC).strftime(layout)


def hits(count, seed=0):
    """Twenty requests a second, half of them for assets, from visitors who come and go."""
    rng = random.Random(seed)
    for i in range(count):
        visitor = i // 13 + rng.randrange(300)
        client = f"198.{18 + visitor % 2}.{visitor // 500 % 256}.{visitor // 2 % 250}"
        page = f"/{SECTIONS[(visitor + rng.choice((0, 0, 0, 1))) % 7]}/page-{'abcdefgh'[rng.randrange(8)]}"
        path = page if rng.random() < 0.5 else f"/static/{'x' * rng.randrange(1, 20)}.css"
        query = f"ref={rng.randrange(1000)}" if rng.random() < 0.2 else ""
        referrer = f"https://www.example.com{page}" if rng.random() < 0.75 else ""
        status = rng.choices((200, 304, 404), (90, 7, 3))[0]
        yield Hit(1_741_947_330 + i // 20, client, path, query, status, referrer, AGENTS[visitor % 3])


def common(h):
    return f'{h.client} - - [{h.at("%d/%b/%Y:%H:%M:%S")} +0000] "{h.request}" {h.status} {len(h.path) ** 3}'


def combined(h):
    return f'{common(h)} "{h.referrer or "-"}" "{h.agent}"'


def haproxy(h):
    return (
        f"{h.at('%b %d %H:%M:%S')} lb1 haproxy[812]: {h.client}:50412 [{h.at('%d/%b/%Y:%H:%M:%S')}.000]"
        f' public~ site/web1 0/0/1/20/21 {h.status} 2210 - - ---- 3/3/0/0/0 0/0 "{h.request}"'
    )


def alb(h):
    return (
        f"https {h.at()} app/site/1122334455667788 {h.client}:50412 192.0.2.200:8080 0.001 0.020 0.000"
        f' {h.status} {h.status} 420 2210 "GET https://www.example.com:443{h.target} HTTP/1.1"'
        f' "{h.agent}" TLS_AES_128_GCM_SHA256 TLSv1.3'
        " arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/site/0a1b"
        f' "Root=1-67d401c2-00112233445566778899aabb" "www.example.com" "-" 0 {h.at()} "forward" "-" "-"'
    )


def envoy(h, details=""):
    return (
        f'[{h.at()}] "{h.request}" {h.status} - {details}0 512 21 20 "{h.client}" "{h.agent}"'
        ' "00112233-4455-6677-8899-aabbccddeeff" "www.example.com" "192.0.2.200:8080"'
    )


def istio(h):
    upstream = "outbound|80||web.example.com 192.0.2.5:41000 192.0.2.5:8443"
    return envoy(h, 'via_upstream - "-" ') + f" {upstream} {h.client}:50412 - default"


def iis(h):
    return (
        f"{h.at('%Y-%m-%d %H:%M:%S')} 192.0.2.1 GET {h.path} {h.query or '-'} 443 - {h.client}"
        f" {h.agent.replace(' ', '+')} {h.referrer or '-'} {h.status} 0 0 15"
    )


def cloudfront(h):
    agent = quote(h.agent, "/(;:),")
    return (
        f"{h.at('%Y-%m-%d %H:%M:%S')} FRA56-P4 2210 {h.client} GET cdn.example.com {h.path} {h.status}"
        f" {h.referrer or '-'} {agent} {h.query or '-'} - Miss {'c2FtcGxl' * 7}"
        " www.example.com https 310 0.021 -"
        " TLSv1.3 TLS_AES_128_GCM_SHA256 Miss HTTP/2.0 - - 50412 0.020 Miss text/html 1800 - -"
    ).replace(" ", "\t")


def _compact(value):
    return json.dumps(value, separators=(",", ":"))


def nginx_json(h):
    names = ("time_iso8601", "remote_addr", "request_method", "request_uri", "status", "http_referer")
    values = (h.at(), h.client, "GET", h.target, h.status, h.referrer)
    return _compact(dict(zip(names, values, strict=True)) | {"bytes_sent": 512, "http_user_agent": h.agent})


def caddy(h):
    headers = {"Accept": ["text/html"], "Accept-Encoding": ["gzip, br"], "User-Agent": [h.agent]}
    request = {"remote_ip": h.client, "remote_port": "50412", "proto": "HTTP/2.0", "method": "GET"}
    request |= {"host": "www.example.com", "uri": h.target, "headers": headers}
    entry = {"level": "info", "ts": float(h.seconds), "logger": "http.log.access", "msg": "handled request"}
    answer = {"duration": 0.0021, "size": 512, "status": h.status, "resp_headers": {"Server": ["Caddy"]}}
    return _compact(entry | {"request": request, "user_id": ""} | answer)


WRITERS = {
    "combined": combined,
    "common": common,
    "vhost": lambda h: f"www.example.com:443 {combined(h)}",
    "forwarded": lambda h: f'{combined(h)} "{h.client}"',
    "ingress-nginx": lambda h: (
        f"{combined(h)} 420 0.021 [shop-web-80] [] 192.0.2.200:8080 512 0.020 200 {'0' * 32}"
    ),
    "haproxy": haproxy,
    "alb": alb,
    "envoy": envoy,
    "istio": istio,
    "iis": iis,
    "cloudfront": cloudfront,
    "csv": lambda h: f'{h.at()},{h.client},{h.target},{h.status},{h.referrer},"{h.agent}"',
    "syslog": lambda h: f"<190>{h.at('%b %d %H:%M:%S')} web1 nginx: {combined(h)}",
    "cri": lambda h: f"{h.at()} stdout F {combined(h)}",
    "docker": lambda h: _compact({"log": combined(h) + "\n", "stream": "stdout", "time": h.at()}),
    "nginx-json": nginx_json,
    "caddy": caddy,
}
HEADERS = {
    "iis": "#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent)"
    " cs(Referer) sc-status sc-substatus sc-win32-status time-taken\n",
    "cloudfront": "#Fields: date time x-edge-location sc-bytes c-ip cs-method cs(Host) cs-uri-stem sc-status"
    " cs(Referer) cs(User-Agent) cs-uri-query cs(Cookie) x-edge-result-type x-edge-request-id x-host-header"
    " cs-protocol cs-bytes time-taken x-forwarded-for ssl-protocol ssl-cipher\n",
    "csv": "timestamp,ip,url,status,referrer,user_agent\n",
}


def log(name, requests):
    return (HEADERS.get(name, "") + "".join(WRITERS[name](hit) + "\n" for hit in requests)).encode()
