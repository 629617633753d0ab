"""Reads a format as nginx, Apache or HAProxy is configured with it, into text and nginx's variables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from clickflock.errors import UserError


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    sample: str = ""
    """The shortest value, of a time that may hold the text that follows it."""


@dataclass(slots=True)
class Template:
    pieces: list[str | Variable] = field(default_factory=list)
    backslashes: bool = True
    date_order: str | None = None


_QUOTED = r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)\""""
_TOKEN = re.compile(rf"#[^\n]*|{_QUOTED}|((?:[^\s;\\]|\\.)+)|(;)", re.DOTALL)
_NGINX_ARGUMENTS = re.compile(r"(?P<name>[\w-]+:?\s+)?(escape=\w+\s+)?('([^'\\]|\\.)*'\s*)+;?", re.DOTALL)
_APACHE_ARGUMENTS = re.compile(r'"([^"\\]|\\.)*"(;|\s+[\w-]+)?', re.DOTALL)
_NGINX = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_APACHE = re.compile(r"%[<>]?!?[\d,]*(?:\{([^}]*)\})?[<>]?(\^[a-zA-Z]{2}|[a-zA-Z%])")
_HAPROXY = re.compile(r"%(?:\([^)]*\))?(?:\{([^}]*)\})?(\[[^\]]*\]|[a-zA-Z]+|%)")

_LOCAL_TIME = Variable("time_local", "01/May/2025:00:00:00 +0000")
_SAMPLES = {"time_local": _LOCAL_TIME.sample, "time_iso8601": "2025-05-01T00:00:00+00:00"}
_APACHE_NAMES = {
    "a": "remote_addr",
    "h": "remote_host",
    "u": "remote_user",
    "r": "request",
    "s": "status",
    "m": "request_method",
    "U": "uri",
    "q": "query_string",
    "v": "server_name",
    "V": "host",
    "p": "port",
}
_HAPROXY_NAMES = {
    "ci": Variable("remote_addr"),
    "cp": Variable("port"),
    "ST": Variable("status_code"),
    "r": Variable("request"),
    "HM": Variable("request_method"),
    "HU": Variable("request_uri"),
    "HP": Variable("uri"),
    "HPO": Variable("uri"),
    "HQ": Variable("query_string"),
    "CC": Variable("cookie"),
    "Ts": Variable("epoch"),
    **dict.fromkeys(("t", "tr"), Variable("time", "01/May/2025:00:00:00.000")),
    **dict.fromkeys(("T", "Tl", "trg", "trl"), _LOCAL_TIME),
}


def read_template(text: str) -> Template:
    """Read a whole directive, what follows its keyword, its quoted pieces, or a bare format string."""
    keyword, string, escapes = _unwrapped(re.sub(r"\\\r?\n|\A(\s*#.*\n)+", "", text).strip())
    if "%START_TIME" in string:
        raise UserError("Envoy's format strings are not understood; describe the line with nginx's variables")
    if keyword == "log-format" or (not keyword and re.search(r"%(\{[^}]*\})?(ci|ST)\b", string)):
        return _haproxy(string)
    if keyword == "log_format" or (not keyword and _NGINX.search(string)):
        return Template(nginx_pieces(string), escapes)
    return _apache(string)


def _unwrapped(text: str) -> tuple[str, str, bool]:
    """The directive's keyword if it has one, its format string, and whether that escapes its values."""
    directive = re.match(r"(log_format|logformat|log-format|customlog)\s", text, re.IGNORECASE)
    keyword, arguments = directive[1].lower() if directive else "", _arguments(text)
    if keyword == "log_format":
        pieces = arguments[2:]
    elif keyword:
        pieces = arguments[2:3] if keyword == "customlog" else arguments[1:2]
    elif named := _NGINX_ARGUMENTS.fullmatch(text):
        pieces = arguments[bool(named["name"]) :]
    else:
        pieces = arguments[:1] if _APACHE_ARGUMENTS.fullmatch(text) else [_unescaped(text)]
    escape = pieces.pop(0) if pieces and re.fullmatch(r"escape=\w+", pieces[0]) else ""
    return keyword, "".join(pieces), escape != "escape=none"


def _unescaped(text: str) -> str:
    return re.sub(r"\\([\"'\\t ])", lambda match: "\t" if match[1] == "t" else match[1], text)


def _arguments(text: str) -> list[str]:
    arguments = []
    for match in _TOKEN.finditer(text):
        if match[4]:
            break
        if match.lastindex:
            arguments.append(_unescaped(match[match.lastindex]))
    return arguments


def _directives(pattern: re.Pattern[str], text: str, pieces: list[str | Variable]) -> Iterator[list[str]]:
    """The two groups of each match but `%%`. The text around them is added to `pieces` on the way."""
    parts = [part or "" for part in pattern.split(text)]
    for at in range(0, len(parts) - 1, 3):
        pieces.append(parts[at])
        if parts[at + 2] == "%":
            pieces.append("%")
        else:
            yield parts[at + 1 : at + 3]
    pieces.append(parts[-1])


def nginx_pieces(text: str) -> list[str | Variable]:
    pieces: list[str | Variable] = []
    for braced, bare in _directives(_NGINX, text, pieces):
        name = (braced or bare).lower()
        pieces.append(Variable(name, _SAMPLES.get(name, "")))
    return pieces


def _apache(text: str) -> Template:
    template = Template()
    for argument, letter in _directives(_APACHE, text, template.pieces):
        if letter == "t":
            _add_time(template, re.sub("^(begin|end)(:|$)", "", argument))
        elif letter in "ah" and argument == "c":  # the proxy, where mod_remoteip has found the client
            template.pieces.append(Variable("remote"))
        elif letter in "iCen":
            prefix = {"i": "http_", "C": "cookie_"}.get(letter, "")
            template.pieces.append(Variable(prefix + argument))
        else:
            template.pieces.append(Variable(_APACHE_NAMES.get(letter, "_")))
    return template


def _add_time(template: Template, layout: str) -> None:
    """Add a `%{layout}t`. Several in a row are one time, as in `%{%F %T}t.%{msec_frac}t %{%z}t`."""
    pieces = template.pieces
    if not layout:
        pieces += ["[", _LOCAL_TIME, "]"]
        return
    if layout in ("sec", "msec", "usec"):
        pieces.append(Variable("epoch"))
        return
    if re.search("%[Dxy]", layout):
        raise UserError(f"the time %{{{layout}}}t has a year of two digits; log it with %Y")
    if order := re.search("%([dem]).%[dem].%Y", layout):
        template.date_order = "month-first" if order[1] == "m" else "day-first"
    before, core, after = re.split(r"(%.*%.Z?|%.|\w+)", layout, maxsplit=1)
    core = core.replace("%b", "May").replace("%B", "May").replace("%a", "Thu").replace("%A", "Monday")
    fractions = {"msec_frac": "000", "usec_frac": "000000"}
    sample = fractions.get(core) or datetime(2025, 5, 1, tzinfo=UTC).strftime(core)
    match pieces[-3:]:
        case [Variable("time", earlier), str(tail), str(between)] if len(tail + between + before) <= 1:
            pieces[-3:] = [Variable("time", earlier + tail + between + before + sample), after]
        case _:
            pieces += [before, Variable("_" if core in fractions else "time", sample), after]


def _haproxy(text: str) -> Template:
    template = Template(backslashes="+E" in text)
    for flags, name in _directives(_HAPROXY, re.sub(" +", " ", text), template.pieces):
        if name == "o" and "+Q" in flags:
            raise UserError("%{+Q}o is not understood; put {+Q} on each quoted field, as in %{+Q}r")
        if name != "o":
            sample = re.match(r"\[(?:req\.f?hdr|(req\.cook)|var)\((?:\w+\.)?([^,)]*)", name)
            named = Variable(("cookie_" if sample[1] else "") + sample[2]) if sample else Variable("_")
            quote = '"' if "+Q" in flags else ""
            template.pieces += [quote, _HAPROXY_NAMES.get(name, named), quote]
    return template
