"""A batch's `SessionRecord`s as JSON Lines or CSV."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from clickflock.batches import CLOSINGS, ROBOTS
from clickflock.compiled import Bytes, Ints
from clickflock.exports import texts
from clickflock.exports.batch import Batch
from clickflock.exports.record import SessionRecord
from clickflock.exports.texts import Texts, numbers

_TIME = b"####-##-##T##:##:##.###Z"
_IN_CELL = texts.escapes({'"': '""', ";": r"\u003b"})
"""No cell may be taken for a formula, even by a program that splits at `;`."""

Parts = list[Texts | bytes]


@dataclass(frozen=True, slots=True)
class TextFormat:
    lines: Callable[[Batch], memoryview]
    opening: bytes
    """What every export in this format begins with."""
    header: bytes = b""


def _json_lines(batch: Batch) -> memoryview:
    rows, (id, visitor) = batch.sessions.rows, _names(batch)
    start, end = _times(batch, b'"%s"' % _TIME, b"null")
    pages, categories = _paths(batch, texts.JSON, b'"')
    clusters: Parts = []
    for name, ids in batch.clusters.items():
        clusters += b"," if clusters else b"", b'"%s":' % name.encode(), _labels(ids, b"null")
    referrer = texts.quoted(_looked_up(batch, rows["referrer"])).where(rows["referrer"] != 0, b"null")
    return texts.lines(
        [
            *(JSON_LINES.opening, *id, b'","visitor":"', visitor, b'","start":', start, b',"end":', end),
            *(b',"page_views":', numbers(batch.sessions.lengths)),
            *(b',"pages":[', pages, b'],"categories":[', categories),
            *(b'],"clusters":{', *clusters, b'},"errors":', numbers(rows["errors"])),
            *(b',"robot":', Texts.in_json(ROBOTS).take(rows["robot"]), b',"referrer":', referrer),
            *(b',"closed_by":', Texts.in_json(CLOSINGS).take(rows["closing"]), b"}\n"),
        ]
    )


JSON_LINES = TextFormat(_json_lines, b'{"id":"')


def csv_format(models: Sequence[str]) -> TextFormat:
    labels = ",".join(f"clusters.{name}" for name in models)
    header = ",".join(SessionRecord.model_fields).replace("clusters", labels).encode() + b"\n"
    return TextFormat(_csv_lines, header[: header.index(b"pages")], header)


def _csv_lines(batch: Batch) -> memoryview:
    rows, (id, visitor) = batch.sessions.rows, _names(batch)
    start, end = _times(batch, _TIME, b"")
    pages, categories = _paths(batch, _IN_CELL, b'""')
    hosts, places = np.unique(rows["referrer"], return_inverse=True)
    return texts.lines(
        [
            *(*id, b",", visitor, b",", start, b",", end, b",", numbers(batch.sessions.lengths)),
            *(b',"[', pages, b']","[', categories, b']"'),
            *(part for ids in batch.clusters.values() for part in (b",", _labels(ids, b""))),
            *(b",", numbers(rows["errors"])),
            *(b",", Texts.of(sign or "" for sign in ROBOTS).take(rows["robot"])),
            *(b",", Texts.of(map(_host_cell, batch.sessions.book.texts(hosts))).take(places)),
            *(b",", Texts.of(CLOSINGS).take(rows["closing"]), b"\n"),
        ]
    )


def _host_cell(host: str) -> str:
    cell = re.sub(r"^[\W_]", r"'\g<0>", re.sub("[;\0-\x1f\x7f-\x9f]", "\ufffd", host))
    return '"{}"'.format(cell.replace('"', '""')) if re.search('[,"]', cell) else cell


def _names(batch: Batch) -> tuple[Parts, Texts]:
    """The parts of each `session_id`, and the visitor."""
    rows = batch.sessions.rows
    visitor, tagged = texts.hexadecimal(rows["visitor"]), rows["tag"] != 0
    tag = Texts.of(["", "-"]).take(tagged), numbers(rows["tag"]).where(tagged)
    return [visitor, b"-", numbers(rows["start"]), *tag], visitor


def _times(batch: Batch, pattern: bytes, null: bytes) -> list[Texts]:
    rows = batch.sessions.rows
    return [texts.times(rows[name], pattern).where(rows["end"] != 0, null) for name in ("start", "end")]


def _labels(ids: Ints, null: bytes) -> Texts:
    return numbers(ids.clip(0)).where(ids >= 0, null)


def _paths(batch: Batch, escapes: Bytes, quote: bytes) -> list[Texts]:
    """What is between the brackets of each session's list of pages, and of categories."""
    offsets = batch.sessions.offsets
    views = _looked_up(batch, batch.sessions.pages), Texts.of(batch.names).take(batch.categories)
    items = (texts.quoted(column, escapes, quote) for column in views)
    return [Texts(item.data, item.starts[offsets[:-1]], item.stops[offsets[1:] - 1]) for item in items]


def _looked_up(batch: Batch, keys: Ints) -> Texts:
    book = batch.sessions.book
    return Texts(book.text, *book.spans(keys))
