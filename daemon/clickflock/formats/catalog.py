"""The formats that are recognised without an option, and the choice that `format.name` makes among them."""

from dataclasses import dataclass, replace

from clickflock.batches import CLIENT, FORWARDED, PATH
from clickflock.errors import UserError
from clickflock.formats.descriptions import Description, Field
from clickflock.formats.directives import nginx_pieces, read_template
from clickflock.formats.scanner import NOTHING
from clickflock.formats.slots import (
    BACKSLASHES,
    BARE,
    COOKIES,
    DATE,
    IGNORED,
    REQUEST,
    TIME,
    UNSURE_FORWARDED,
    URI,
)
from clickflock.formats.templates import describe
from clickflock.formats.vocabulary import Vocabulary

# `$word` is a value without spaces and `$text` any value. `$status` has three digits, `$status_code` need not.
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
_TRAILING_FORWARDED = (Field(IGNORED, b' "', NOTHING), Field(FORWARDED, b'"'))
_ALIASES = {
    **dict.fromkeys(("nginx", "apache", "ingress-nginx"), "combined common"),
    **dict.fromkeys(("jsonl", "caddy", "cloudflare"), "json"),
    **dict.fromkeys(("iis", "cloudfront"), "w3c"),
    "traefik": "combined json",
    "tsv": "csv",
}
_NAMES = (*dict.fromkeys(name for name, _, _ in _CATALOG), "w3c", "csv", "json")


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
            f"{setting!r} is not a format; pass auto, sequences, one of {', '.join(sorted([*_NAMES, *_ALIASES]))},"
            " or your server's format string in single quotes, so that the shell keeps its $ signs"
        )
    return Choice(tuple(_known(*entry, words) for entry in _CATALOG if entry[0] in names), names)


def _known(name: str, text: str, traits: int, words: Vocabulary) -> Description:
    description = describe(name, nginx_pieces(text), traits, words)
    return replace(description, optional=_TRAILING_FORWARDED) if traits & UNSURE_FORWARDED else description


def _pasted(text: str, words: Vocabulary) -> Choice:
    template = read_template(text)
    description = describe("custom", template.pieces, BACKSLASHES * template.backslashes, words)
    needs = {
        "time, such as $time_local or %t": {TIME, DATE},
        "request, such as $request, $request_uri, %r or %U": {REQUEST, URI, PATH},
        "client, such as $remote_addr or %h": {CLIENT, FORWARDED, COOKIES, words.visitor_slot},
    }
    for what, slots in needs.items():
        if not slots & description.slots:
            raise UserError(
                f"the format has no {what}; pass all of it, in single quotes so that the shell keeps its $ signs"
            )
    return Choice((description,), date_order=template.date_order)
