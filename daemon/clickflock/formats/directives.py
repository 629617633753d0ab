"""Reads a format as nginx, Apache or HAProxy is configured with it, into text and nginx's variables."""

import re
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
_NGINX = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_APACHE = re.compile(r"%[<>]?!?[\d,]*(?:\{([^}]*)\})?[<>]?(\^t[io]|[a-zA-Z%])")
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
    """Read a whole directive, its quoted pieces, or a bare format string."""
    text = re.sub(r"\\\r?\n", "", text).strip()
    directive = re.match(r"(log_format|logformat|log-format|customlog)\s", text, re.IGNORECASE)
    word = directive[1].lower() if directive else ""
    escapes = True
    if word == "log_format":
        pieces = _arguments(text)[2:]
        escapes = "escape=none" not in pieces[:1]
        text = "".join(pieces[1:] if pieces and pieces[0].startswith("escape=") else pieces)
    elif word:
        text = "".join(_arguments(text)[2:3] if word == "customlog" else _arguments(text)[1:2])
    elif re.fullmatch(rf"(?:'(?:[^'\\]|\\.)*'\s*)+;?|(?:{_QUOTED});?", text, re.DOTALL):
        text = "".join(_arguments(text))
    else:
        text = _unescaped(text)
    if word == "log-format" or (not word and re.search(r"%(\{[^}]*\})?(ci|ST)\b", text)):
        return _haproxy(text)
    if word == "log_format" or (not word and _NGINX.search(text)):
        return Template(nginx_pieces(text), escapes)
    return _apache(text)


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


def nginx_pieces(text: str) -> list[str | Variable]:
    pieces: list[str | Variable] = []
    at = 0
    for match in _NGINX.finditer(text):
        name = (match[1] or match[2]).lower()
        pieces += [text[at : match.start()], Variable(name, _SAMPLES.get(name, ""))]
        at = match.end()
    return [*pieces, text[at:]]


def _apache(text: str) -> Template:
    template, at = Template(), 0
    for match in _APACHE.finditer(text):
        argument, letter = match[1] or "", match[2]
        template.pieces.append(text[at : match.start()])
        at = match.end()
        if letter == "%":
            template.pieces.append("%")
        elif letter == "t":
            _add_time(template, re.sub("^(begin|end)(:|$)", "", argument))
        elif letter in "iCen":
            prefix = {"i": "http_", "C": "cookie_"}.get(letter, "")
            template.pieces.append(Variable(prefix + argument))
        else:
            template.pieces.append(Variable(_APACHE_NAMES.get(letter, "_")))
    template.pieces.append(text[at:])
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
    template, at, always_quoted = Template(backslashes="+E" in text), 0, False
    for match in _HAPROXY.finditer(text):
        flags, name = match[1] or "", match[2]
        template.pieces.append(re.sub(" +", " ", text[at : match.start()]))
        at = match.end()
        if name == "o":
            always_quoted = "+Q" in flags
        elif name == "%":
            template.pieces.append("%")
        else:
            sample = re.match(r"\[(?:req\.f?hdr|(req\.cook)|var)\((?:\w+\.)?([^,)]*)", name)
            named = Variable(("cookie_" if sample[1] else "") + sample[2]) if sample else Variable("_")
            if always_quoted:
                raise UserError("%{+Q}o is not understood; put {+Q} on each quoted field, as in %{+Q}r")
            quote = '"' if "+Q" in flags else ""
            template.pieces += [quote, _HAPROXY_NAMES.get(name, named), quote]
    template.pieces.append(text[at:])
    return template
