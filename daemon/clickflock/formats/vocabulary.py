"""What the name of a variable, column or key means. All formats share the one list."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from clickflock.batches import AGENT, CLIENT, FORWARDED, HOST, METHOD, PATH, PURPOSE, QUERY, REFERRER, VISITOR
from clickflock.errors import UserError
from clickflock.formats.slots import (
    COOKIES,
    DATE,
    IGNORED,
    MESSAGE,
    REQUEST,
    SESSION_ID,
    STATUS,
    TIME,
    URI,
    USER_ID,
)
from clickflock.settings import Settings

_HEADER_PREFIXES = ("http", "request.headers", "request", "headers", "cs", "")


def _header(*names: str) -> str:
    return " ".join(f"{prefix}.{name}" for name in names for prefix in _HEADER_PREFIXES)


# The first name of each that a line has is the one that counts.
_NAMES = {
    TIME: """msec StartUTC EdgeStartTimestamp time_iso8601 time_local event_time event_timestamp timestamp ts
        datetime start_time StartLocal time timestamp_ms time_ms occurred_at created_at epoch
        collector_tstamp EdgeEndTimestamp @timestamp""",
    DATE: "date event_date",
    CLIENT: """request.client_ip request.remote_ip request.remote_addr remote_addr ClientAddr client_ip c-ip
        remote_ip ip ip_address ip_addr client_address remote_address source.ip source.address context.ip
        user_ip httpRequest.remoteIp downstream_remote_address proxy_protocol_addr remote_host remote
        client""",
    METHOD: """request_method ClientRequestMethod cs-method http_method http.request.method
        httpRequest.requestMethod method verb""",
    REQUEST: "request request_line",
    URI: """request_uri ClientRequestURI RequestPath cs-uri-stem cs-uri ClientRequestPath url.original
        httpRequest.requestUrl x-envoy-origin-path""",
    PATH: """url page_url page_location context.page.url properties.url properties.current_url current_url
        request_url href uri document_uri path page_path url_path pathname context.page.path
        properties.path page page_name screen_name""",
    QUERY: "query_string args cs-uri-query url.query query",
    STATUS: """EdgeResponseStatus DownstreamStatus sc-status status_code http_status response_code
        response_status http.response.status_code httpRequest.status status code response""",
    AGENT: _header("user_agent")
    + " ClientRequestUserAgent user_agent.original context.userAgent httpRequest.userAgent ua agent",
    REFERRER: _header("referer", "referrer")
    + """ ClientRequestReferer page_referrer context.page.referrer properties.referrer http.request.referrer
        httpRequest.referer""",
    HOST: f"x-host-header ClientRequestHost {_header('host')} authority vhost server_name url.domain domain",
    FORWARDED: _header("x_forwarded_for", "cf_connecting_ip", "true_client_ip", "x_real_ip")
    + " proxy_add_x_forwarded_for forwarded_for xff ClientHost",
    PURPOSE: _header("sec_purpose") + " http_purpose request.headers.purpose request_purpose cs(Purpose)",
    USER_ID: """visitor_id visitor anonymous_id user_pseudo_id domain_userid distinct_id cookie_id device_id
        user_id uid user client_id customer_id username""",
    SESSION_ID: "session_id session visit_id sid",
    MESSAGE: "message log event.original",
}
_USERS = "remote_user cs-username ClientUsername user.name user username user_id"
_TARGETS = (REQUEST, URI, PATH)
_NEEDS = {
    "time": (TIME, DATE),
    "url": _TARGETS,
    "visitor": (CLIENT, FORWARDED, VISITOR, COOKIES, USER_ID, SESSION_ID),
}
_PARTS = "time, date, url, query, client, visitor, method, status, user_agent, referrer, host, forwarded_for"


def plain(name: str) -> str:
    """A name without its case, spaces and punctuation. `@timestamp`, a shipper's, stays apart."""
    letters = unicodedata.normalize("NFC", name).encode(errors="replace").lower()
    return re.sub(rb"[^@a-z0-9\x80-\xff]", b"", letters).decode()


def missing_parts(slots: Collection[int]) -> list[str]:
    """Which of `time`, `url` and `visitor` cannot be had from these slots."""
    return [part for part, wanted in _NEEDS.items() if not any(slot in slots for slot in wanted)]


def _ranked(slot: int, names: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Ranks begin at 2: the JSON reader keeps 1 for a key that has no value."""
    return {plain(name): (slot, rank) for rank, name in enumerate(reversed(names), 2)}


class Vocabulary:
    """The usual names, changed by `format.fields` and the visitor settings."""

    def __init__(self, settings: Settings) -> None:
        self.meanings: dict[str, tuple[int, int]] = {}
        """The slot and rank of each plain name."""
        for slot, names in _NAMES.items():
            self.meanings |= _ranked(slot, names.split())
        self.visitor_slot = VISITOR
        self.visitor_setting = ""
        """The setting that names the visitor, as messages show it, if one does."""
        self._map_fields(settings.format.fields)
        self._name_visitor(settings)

    def slots(self, names: Sequence[str]) -> list[int]:
        """The slot of each name. Of several with one meaning, all but the best are IGNORED."""
        found = [self.meanings.get(plain(name), (IGNORED, 0)) for name in names]
        best = {found[at][0]: at for at in sorted(range(len(found)), key=lambda at: (found[at][1], -at))}
        return [slot if best[slot] == at else IGNORED for at, (slot, _) in enumerate(found)]

    def _forget(self, *slots: int) -> None:
        self.meanings = {name: meaning for name, meaning in self.meanings.items() if meaning[0] not in slots}

    def _map_fields(self, fields: dict[str, str]) -> None:
        mapped = {}
        for part, name in fields.items():
            if plain(part) not in self.meanings:
                raise UserError(f"format.fields names the unknown part {part!r}; the parts are {_PARTS}")
            mapped[self.meanings[plain(part)][0]] = name
        for slot in mapped:
            self._forget(*(_TARGETS if slot in _TARGETS else (slot,)))
        for slot, name in mapped.items():
            if name:
                self.meanings |= _ranked(VISITOR if slot == USER_ID else slot, [name])
        if mapped.get(USER_ID):
            self.visitor_setting = f"format.fields.visitor={mapped[USER_ID]}"
        if USER_ID in mapped:
            self._forget(SESSION_ID)

    def _name_visitor(self, settings: Settings) -> None:
        cookie, header, field = settings.visitor.cookie, settings.visitor.header, settings.visitor.field
        names = []
        if field:
            names += _USERS.split() if field == "user" else [field]
            self.visitor_setting = f"visitor.field={field}"
        if header:
            names += _header(header).split()
            self.visitor_setting = f"visitor.header={header}"
        if cookie:
            names += [f"cookie.{cookie}", f"cookies.{cookie}"]
            self.meanings |= _ranked(COOKIES, _header("cookie", "cookies").split())
            self.visitor_setting = f"visitor.cookie={cookie}"
        if names:
            self._forget(USER_ID, SESSION_ID)
        for name, meaning in _ranked(VISITOR, names).items():
            slot, _ = self.meanings.setdefault(name, meaning)
            if slot != VISITOR:  # such as X-Real-IP, which keeps its usual meaning too
                self.visitor_slot = slot
                self.meanings[name] = (slot, meaning[1] + len(self.meanings))
