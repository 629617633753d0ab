"""Says why nothing could be read from a line, and what to pass."""

import json
import re
from collections.abc import Sequence

from clickflock.batches import MAX_LINE
from clickflock.formats.headers import cells
from clickflock.formats.slots import BAD_STATUS, BAD_TIME, NO_REQUEST, NO_VISITOR
from clickflock.formats.vocabulary import Vocabulary, missing_parts

_SHOWN = 300
_MISSES = {
    BAD_TIME: "Its time cannot be read. Write it like 2025-03-14 10:15:30 or as Unix time, between 1990 and"
    " 2100, and not as a spreadsheet's serial date; or name its column with --set format.fields.time=NAME.",
    BAD_STATUS: "Its status is not an HTTP status. Name the right column with"
    " --set format.fields.status=NAME, or none with --set format.fields.status=",
    NO_VISITOR: "It has no address or visitor id. Name that column with --set format.fields.visitor=NAME.",
    NO_REQUEST: "It holds no page. Name that column with --set format.fields.url=NAME.",
}
TOO_LONG = f"every line is longer than {MAX_LINE:,} bytes. Write one request a line, and not one JSON array"


def explain(name: str, line: bytes, miss: int, chosen: str, words: Vocabulary) -> str:
    text = line.decode(errors="replace")
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:_SHOWN])
    what = "no known log format fits" if chosen == "auto" else "the format that was given does not fit"
    advice = _advice(line, text, miss, chosen, words)
    return f"{what} {name}, which has this line:\n  {shown}{'...' * (len(text) > _SHOWN)}\n{advice}"


def _advice(line: bytes, text: str, miss: int, chosen: str, words: Vocabulary) -> str:
    if line.startswith((b"\xff\xfe", b"\xfe\xff")) or re.match(rb"(?:[^\0]\0){4}", line):
        return "The file is UTF-16. Save it as UTF-8, or convert it with iconv -f UTF-16 -t UTF-8."
    if miss == BAD_TIME and re.search(r"(?<![\d/-])\d\d?[/-]\d\d?[/-]\d{4}", text):
        return "Its date can be read two ways. Pass --set format.date_order=day-first or month-first."
    if miss in _MISSES and not re.search("[$%]", chosen):
        return _MISSES[miss]
    if chosen != "auto":
        return "Check --format against the server's configuration, or leave it out to have it recognised."
    if re.match(r"\[\s*(\{|$)|\{$", text):
        return "This is JSON, but not JSON Lines. Write one object a line, as jq -c '.[]' does."
    if re.match(r"\S+: \[[\d.]+, \{|\S+\t\S+\t\{", text):
        return "Have Fluent Bit or Fluentd write each record as JSON alone, with the format plain or json."
    names = _keys(text) or cells(text)[1]
    missing = missing_parts(words.slots(names))
    if missing and len(names) > 1 and (text.startswith("{") or not re.search(r"\d:\d\d", text)):
        pairs = ",".join(f"{part}=NAME" for part in missing)
        return f"For click events, say which column or key is which: --set format.fields={pairs}"
    if not re.search(r'\d:\d\d|["{\ufffd]', text):
        return "If each line is one session's pages, pass --format sequences; else your server's log format."
    return (
        "Pass --format with your nginx log_format, Apache LogFormat or HAProxy log-format, in single quotes."
        " CSV needs a header row, and a W3C log its #Fields line."
    )


def _keys(text: str) -> Sequence[str]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return ()
    return list(value) if isinstance(value, dict) else ()
