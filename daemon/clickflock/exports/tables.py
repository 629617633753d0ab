"""A batch as a table of `SessionRecord`s, and that table as JSON Lines or CSV."""

import io
import json
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from clickflock.batches import CLOSINGS, ROBOTS
from clickflock.book import Book
from clickflock.compiled import Ints
from clickflock.compiled.tables import table_of, values_of
from clickflock.exports.batch import Batch

_TIMES_AS_TEXT = pl.col("start", "end").dt.replace_time_zone(None).dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ")

JSON_OPENING = b'{"id":"'
CSV_OPENING = b"id,visitor,start,end,page_views,"


def table(batch: Batch, spell: Callable[[str], str] = str) -> pl.DataFrame:
    """One row for each session. `spell` rewrites each distinct page and category."""
    rows, lengths = batch.sessions.rows, batch.sessions.lengths
    numbers = pl.DataFrame({name: rows[name] for name in ("start", "end", "tag", "errors")})
    visitor, tag = pl.lit(_hexadecimal(rows["visitor"])), pl.col("tag")
    clusters = [
        pl.when(pl.lit(ids >= 0)).then(pl.lit(ids)).alias(name) for name, ids in batch.clusters.items()
    ]
    pages, categories = _paths(batch, spell)
    return numbers.select(
        id=pl.concat_str(visitor, "start", pl.when(tag != 0).then(tag), separator="-", ignore_nulls=True),
        visitor=visitor,
        start=_time("start"),
        end=_time("end"),
        page_views=lengths,
        pages=pages,
        categories=categories,
        clusters=pl.struct(clusters),
        errors=pl.col("errors").cast(pl.Int64),
        robot=pl.Series(ROBOTS, dtype=pl.String).gather(rows["robot"]),
        referrer=_texts(rows["referrer"], batch.sessions.book),
        closed_by=pl.Series(CLOSINGS).gather(rows["closing"]),
    )


def json_lines(batch: Batch) -> memoryview:
    text = io.BytesIO()
    table(batch).with_columns(_TIMES_AS_TEXT).write_ndjson(text)
    return text.getbuffer()


def csv_header(models: Sequence[str]) -> bytes:
    return _cells(Batch.empty(models)).write_csv().encode()


def csv_lines(batch: Batch) -> memoryview:
    text = io.BytesIO()
    _cells(batch).write_csv(text, include_header=False)
    return text.getbuffer()


def _cells(batch: Batch) -> pl.DataFrame:
    """A flat table in which no cell can be taken for a formula, even by a program that splits at `;`."""
    flat = table(batch, lambda text: json.dumps(text).replace(";", r"\u003b")).unnest(
        "clusters", separator="."
    )
    host = pl.col("referrer").str.replace_all(r"[;\p{Cc}]", "\ufffd")
    return flat.with_columns(
        _TIMES_AS_TEXT,
        *(pl.format("[{}]", pl.col(name).list.join(",")).alias(name) for name in ("pages", "categories")),
        referrer=host.str.replace(r"^[^\p{L}\p{N}]", "'$0"),
    )


def _paths(batch: Batch, spell: Callable[[str], str]) -> tuple[pl.Series, pl.Series]:
    """Each session's list of pages, and of categories."""
    sessions = batch.sessions
    views = pl.DataFrame(
        {
            "session": pl.Series(np.repeat(np.arange(len(sessions), dtype=np.uint32), sessions.lengths)),
            "pages": _texts(sessions.pages, sessions.book, spell),
            "categories": pl.Series(map(spell, batch.names), dtype=pl.String).gather(batch.categories),
        }
    )
    lists = views.set_sorted("session").group_by("session", maintain_order=True).agg(pl.all())
    return lists["pages"], lists["categories"]


def _texts(keys: Ints, book: Book, spell: Callable[[str], str] = str) -> pl.Series:
    """The text of each key, and null for key 0."""
    distinct = pl.Series(keys).unique().to_numpy(writable=True)
    places = values_of(table_of(distinct, np.arange(len(distinct))), keys, len(distinct))
    return pl.Series([*map(spell, book.texts(distinct)), None], dtype=pl.String).gather(places)


def _hexadecimal(numbers: Ints) -> pl.Series:
    digits = numbers.astype(">i8").tobytes().hex().encode()
    return pl.Series(np.frombuffer(digits, "S16")).cast(pl.String)


def _time(column: str) -> pl.Expr:
    return pl.when(pl.col("end") != 0).then(pl.col(column)).cast(pl.Datetime("ms", "UTC"))
