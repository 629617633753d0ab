"""Formats that a line of the log itself declares: W3C's `#Fields` and the header row of CSV or TSV."""

import csv
import re
from typing import NamedTuple

from clickflock.formats.descriptions import Description, Field
from clickflock.formats.scanner import CELL
from clickflock.formats.slots import DATE, EVENTS, IGNORED, MESSAGE, PERCENTS, PLUSES, TIME, W3C
from clickflock.formats.vocabulary import Vocabulary, missing_parts, plain

_SEPARATORS = ",;\t|"
_ASIDE = re.compile(r"#(Version|Fields|Software|(Start-|End-)?Date|Remark|Filter|GMT-Offset):.*|sep=.|\s*")


class Header(NamedTuple):
    separator: str
    """Empty for W3C, whose rows have spaces or tabs."""
    names: tuple[str, ...]
    """Only those that have a meaning are kept, since a state holds this."""


def is_aside(line: str, header: Header | None) -> bool:
    """Whether a line is a W3C directive, a spreadsheet's note of its separator, or an empty row."""
    return bool(_ASIDE.fullmatch(line) or (header and not line.strip(header.separator + '" ')))


def cells(line: str) -> tuple[str, list[str]]:
    """The likeliest separator of a row, and its cells."""
    separator = max(_SEPARATORS, key=line.count)
    rows = csv.reader([re.sub("[\r\n]", " ", line)], delimiter=separator, skipinitialspace=True)
    return separator, next(rows)


def read_header(line: str, words: Vocabulary, formats: frozenset[str]) -> Header | None:
    if line.startswith("#Fields:") and "w3c" in formats:
        return _header("", line.removeprefix("#Fields:").split(), words)
    if "csv" in formats and line:
        header = _header(*cells(line), words)
        if _is_enough(words.slots(header.names)):
            return header
    return None


def _header(separator: str, names: list[str], words: Vocabulary) -> Header:
    return Header(separator, tuple(name if name in words.meanings else "" for name in map(plain, names)))


def _is_enough(slots: list[int]) -> bool:
    return not {"time", "url"} & set(missing_parts(slots))


def describe_header(header: Header, words: Vocabulary) -> list[Description]:
    slots = [IGNORED if slot == MESSAGE else slot for slot in words.slots(header.names)]
    if not _is_enough(slots):
        return []
    is_w3c = not header.separator or "csuristem" in header.names  # CloudFront's plain text has a header row
    if is_w3c and TIME in slots and header.names[slots.index(TIME)] != "time":  # but a whole `timestamp`
        slots = [IGNORED if slot == DATE else slot for slot in slots]
    while slots[-1] == IGNORED:
        slots.pop()

    def columns(separator: str) -> tuple[Field, ...]:
        last = len(slots) - 1
        return tuple(Field(slot, separator.encode(), CELL, last=at == last) for at, slot in enumerate(slots))

    if not is_w3c:
        return [Description("tsv" if header.separator == "\t" else "csv", columns(header.separator), EVENTS)]
    return [
        Description("cloudfront", columns(separator), EVENTS | W3C | PERCENTS)
        if separator == "\t" or "xhostheader" in header.names
        else Description("w3c", columns(separator), EVENTS | W3C | PLUSES)
        for separator in header.separator or "\t "
    ]
