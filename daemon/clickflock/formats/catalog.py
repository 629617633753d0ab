"""The formats that are recognised without an option, and the choice that `format.name` makes among them."""

from dataclasses import dataclass, replace

from clickflock.batches import FORWARDED
from clickflock.errors import UserError
from clickflock.formats.descriptions import Description, Field
from clickflock.formats.directives import nginx_pieces, read_template
from clickflock.formats.scanner import NOTHING
from clickflock.formats.slots import BACKSLASHES, BARE, IGNORED, UNSURE_FORWARDED
from clickflock.formats.templates import describe
from clickflock.formats.vocabulary import Vocabulary, missing_parts

# `$word` and `$username` have no spaces; `$text` is any value. Only `$status` must have three digits.
_COMMON = '[$time_local] "$request" $status '
_COMBINED = _COMMON + '$word "$http_referer" "$http_user_agent"'
_BALANCER = (
    '$time $word $remote_addr:$port $word $word $word $word $status_code $word $word $word "$request" '
)
_ENVOY = '$word $word $word $word "$http_x_forwarded_for" "$http_user_agent" "$text" "$host"'
_CATALOG = (
    ("combined", "$remote_addr - $remote_user " + _COMBINED, BACKSLASHES | UNSURE_FORWARDED),
    ("common", "$remote_addr - $remote_user " + _COMMON, BACKSLASHES | BARE),
    ("vhost", "$host $remote_addr - $remote_user " + _COMBINED, BACKSLASHES | UNSURE_FORWARDED),
    ("vhost", "$host $remote_addr - $remote_user " + _COMMON, BACKSLASHES | BARE),
    ("combined", "$remote_addr $word $username " + _COMBINED, BACKSLASHES | UNSURE_FORWARDED),
    ("common", "$remote_addr $word $username " + _COMMON, BACKSLASHES | BARE),
    ("haproxy", '$remote_addr:$port [$time] $word $word $word $status_code $text"$request"', 0),
    ("alb", "$word " + _BALANCER + '"$http_user_agent"', BACKSLASHES),
    ("elb", _BALANCER + '"$http_user_agent"', BACKSLASHES),
    ("envoy", '[$time] "$request" $status_code $word ' + _ENVOY, 0),
    (
        "istio",
        f'[$time] "$request" $status_code $word $word $word "$text" {_ENVOY} "$text" $word $word $word '
        "$remote_addr:$port",
        0,
    ),
)
_ALIASES = {
    **dict.fromkeys(("common", "combined", "nginx", "apache", "ingress-nginx"), "combined common"),
    **dict.fromkeys(("jsonl", "caddy", "cloudflare"), "json"),
    **dict.fromkeys(("iis", "cloudfront"), "w3c"),
    "traefik": "combined common json",
    "tsv": "csv",
}
_NAMES = (*dict.fromkeys(name for name, _, _ in _CATALOG), "w3c", "csv", "json")
_IN_QUOTES = "in single quotes, so that the shell keeps its $ signs"
_EXAMPLES = {
    "time": "time, such as $time_local or %t",
    "url": "request, such as $request, $request_uri, %r or %U",
    "visitor": "client, such as $remote_addr or %h",
}


@dataclass(frozen=True, slots=True)
class Choice:
    """What a line may be."""

    descriptions: tuple[Description, ...]
    names: frozenset[str] = frozenset()
    """The formats that were chosen by name; `w3c`, `csv` and `json` have no description beforehand."""
    date_order: str | None = None


def choose(setting: str, words: Vocabulary) -> Choice:
    if "$" in setting or "%" in setting:
        return _pasted(setting, words)
    name = setting.strip().lower()
    names = frozenset(_NAMES if name == "auto" else _ALIASES.get(name, name).split())
    if not names or not names.issubset(_NAMES):
        raise UserError(
            f"{setting!r} is not a format. Pass auto, sequences, {', '.join(sorted({*_NAMES, *_ALIASES}))},"
            f" or your server's format string {_IN_QUOTES}"
        )
    known = (describe(name, nginx_pieces(text), traits, words) for name, text, traits in _CATALOG)
    # `format.fields` can take away the meaning of a variable that a format depends on.
    usable = (entry for entry in known if entry.name in names and not missing_parts(entry.slots))
    return Choice(tuple(map(_with_trailing_forwarded, usable)), names)


def _with_trailing_forwarded(description: Description) -> Description:
    trailing = (Field(IGNORED, b' "', NOTHING), Field(FORWARDED, b'"'))
    return replace(description, optional=trailing) if description.traits & UNSURE_FORWARDED else description


def _pasted(text: str, words: Vocabulary) -> Choice:
    template = read_template(text)
    description = describe("custom", template.pieces, BACKSLASHES * template.backslashes, words)
    if missing := missing_parts(description.slots):
        raise UserError(f"the format has no {_EXAMPLES[missing[0]]}. Pass all of it, {_IN_QUOTES}")
    return Choice((description,), date_order=template.date_order)
